package sqlstore_test

import (
	"slices"
	"testing"
	"time"

	"github.com/deemster/deemster/internal/persist/sqlstore"
	"github.com/deemster/deemster/internal/persist/storage"
)

func sample(t *testing.T) *storage.Export {
	t.Helper()
	export, err := storage.ParseExport(contents(t, "testdata/saves.json"))
	must(t, err)
	return export
}

func exported(t *testing.T, s *sqlstore.Store) *storage.Export {
	t.Helper()
	export, err := s.Export(t.Context())
	must(t, err)
	return export
}

func coinShape(field string, bits int) map[string]storage.Shape {
	return map[string]storage.Shape{"Coin": {Kind: storage.Struct, Fields: map[string]storage.Shape{field: {Kind: storage.Int, Bits: bits}}}}
}

func TestDeclareWidensAllOrNone(t *testing.T) {
	onBoth(t, func(t *testing.T, address string) {
		s := open(t, address)
		must(t, s.Declare(t.Context(), coinShape("Worth", 32)))
		must(t, s.Declare(t.Context(), coinShape("Worth", 64)))
		narrower := coinShape("Worth", 32)
		narrower["Added"] = storage.Shape{Kind: storage.Struct}
		wantErr(t, s.Declare(t.Context(), narrower), storage.ErrNarrower)
		must(t, s.Declare(t.Context(), nil))
		same(t, exported(t, s).Shapes, coinShape("Worth", 64))
	})
}

func TestExportIsOneSnapshotWhileAServerWrites(t *testing.T) {
	onBoth(t, func(t *testing.T, address string) {
		s, h := open(t, address), hold(t, address, long, hall)
		h.write(storage.Batch{Put: put(hall, coin("a", 1))})
		done := make(chan error)
		go func() { // the coin keeps moving to a player who was not there before
			var err error
			for _, player := range coins(15, 0) {
				var got storage.Hold
				got, err = h.Take(t.Context(), storage.Owner{Kind: storage.Player, Name: player.ID}, false)
				if err != nil {
					break
				}
				h.tokens[got.Owner] = got.Token
				_, err = h.send(storage.Batch{Put: put(got.Owner, coin("a", 1))})
				if err != nil {
					break
				}
			}
			done <- err
		}()
		for {
			select {
			case err := <-done:
				must(t, err)
				return
			default:
				if saves := exported(t, s).Saves; len(saves) != 1 || len(saves[0].Records) != 1 {
					t.Errorf("exported %+v", saves)
				}
			}
		}
	})
}

func TestImportReplacesOnlyItsSavesAndFencesTheirLastHolder(t *testing.T) {
	onBoth(t, func(t *testing.T, address string) {
		s, dead := open(t, address), hold(t, address, ended, ann, bob, hall)
		must(t, s.Declare(t.Context(), coinShape("Worth", 64)))
		dead.write(storage.Batch{Put: slices.Concat(put(ann, coin("a", 1), coin("old", 1)), put(bob, coin("b", 1)), put(hall, coin("c", 1)))})
		swapped := slices.Concat(put(ann, coin("b", 2)), put(bob, coin("a", 2)))
		must(t, s.Import(t.Context(), &storage.Export{Shapes: coinShape("Worth", 8), Saves: swapped}))
		same(t, exported(t, s), &storage.Export{Format: 1, Shapes: coinShape("Worth", 64), Saves: append(swapped, put(hall, coin("c", 1))...)})
		_, err := dead.send(storage.Batch{})
		wantErr(t, err, storage.ErrStale)
		same(t, hold(t, address, long).take(ann), storage.Hold{Save: swapped[0], Token: 3, Made: true})
	})
}

func TestRefusedImportChangesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, address string) {
		s, h := open(t, address), hold(t, address, long, ann, hall)
		must(t, s.Declare(t.Context(), coinShape("Worth", 8)))
		h.write(storage.Batch{Put: append(put(ann, coin("a", 1)), put(hall, coin("b", 1))...), Release: list(ann)})
		before := exported(t, s)
		for want, last := range map[string][]storage.Save{
			`saves[1] (room "ann"): a server holds it`:                                put(hall),
			`lease that has yet to run out. If that server was killed, try again in `: put(hall),
			`(id "b"): the store has this id in the save of room "ann"`:               put(bob, coin("b", 1)),
			`(id "c"): fields.Worth is saved as int8, and 1000 does not fit`:          put(bob, coin("c", 1000)),
		} {
			wantText(t, s.Import(t.Context(), &storage.Export{Shapes: coinShape("Year", 16), Saves: append(put(ann), last...)}), want)
			same(t, exported(t, s), before)
		}
		same(t, h.take(ann).Token, 2)
	})
}

func TestDeleteWaitsForTheHolderAndLeavesNoName(t *testing.T) {
	onBoth(t, func(t *testing.T, address string) {
		s, h := open(t, address), hold(t, address, long, ann, hall)
		wantText(t, s.Delete(t.Context(), bob), "the store has no player")
		done := make(chan error, 1)
		go func() { done <- s.Delete(t.Context(), ann) }()
		for len(h.write(storage.Batch{})) == 0 && len(done) == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		h.write(storage.Batch{Put: append(put(ann, coin("a", 1)), put(hall, coin("b", 1))...), Release: list(ann)})
		must(t, <-done)
		left, err := s.List(t.Context())
		if err != nil || len(left) != 1 || left[0].Owner != hall || left[0].Records != 1 || !left[0].Held {
			t.Errorf("%+v, %v", left, err)
		}
		same(t, h.take(ann), storage.Hold{Save: storage.Save{Owner: ann}, Token: 3})
	})
}
