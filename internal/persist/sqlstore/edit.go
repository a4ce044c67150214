package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/deemster/deemster/internal/persist/records"
	"github.com/deemster/deemster/internal/persist/storage"
)

// upgrade brings a store from OpenExisting up to date, as is needed before any change.
func (s *Store) upgrade(ctx context.Context) error {
	if !s.outdated {
		return nil
	}
	err := s.update(ctx, true)
	s.outdated = err != nil
	return err
}

// edit runs do under a lease that lasts for its transaction, so that no other ever sees it.
func (s *Store) edit(ctx context.Context, do func(t transaction, lease string) error) error {
	if err := s.upgrade(ctx); err != nil {
		return err
	}
	return s.write(ctx, toolSilence, func(t transaction) error {
		if err := t.lockStore(); err != nil {
			return err
		}
		lease, err := t.startLease("", toolSilence)
		if err != nil {
			return err
		}
		if err := do(t, lease); err != nil {
			return err
		}
		return t.endLease(lease)
	})
}

// explainHold returns a storage.ErrHeld that says what to do. A store cannot tell whether the holder lives, so it covers both.
func (t transaction) explainHold(owner storage.Owner) error {
	var left int64
	err := t.row(`SELECT COALESCE(MAX(expires - {now}), 0) FROM deemster_leases
		WHERE id = (SELECT lease FROM deemster_owners WHERE `+isOwner+")", owner.Kind, owner.Name).Scan(&left)
	if err != nil {
		return err
	}
	remedy := "the room is open: wait until it has closed"
	if owner.Kind == storage.Player {
		remedy = "the player is online: wait until it has left"
	}
	wait := time.Duration(max(left, 0)/1000+1) * time.Second
	return fmt.Errorf("%w. If that server was killed, try again in %v. If it runs, %s, or stop the server", storage.ErrHeld, wait, remedy)
}

// Import replaces the saves that an export from storage.ParseExport names, and merges its shapes in, all or none.
// It gives storage.ErrHeld if a server holds one of them.
func (s *Store) Import(ctx context.Context, export *storage.Export) error {
	rows, err := recordRows(export.Saves)
	if err != nil {
		return err
	}
	return s.edit(ctx, func(t transaction, lease string) error {
		shapes, err := t.reshape(export.Shapes, storage.Merge)
		if err != nil {
			return fmt.Errorf("its shapes do not go with the store's: %w", err)
		}
		if err := export.Fit(shapes); err != nil {
			return err
		}
		owners, places := make([]storage.Owner, len(export.Saves)), map[storage.Owner]storage.Place{}
		for i, save := range export.Saves {
			owners[i] = save.Owner
			places[save.Owner] = save.Place
			if hold, err := t.claim(lease, save.Owner, false); err != nil {
				return err
			} else if hold.Token == 0 {
				return fmt.Errorf("saves[%d] (%s %q): %w", i, save.Kind, save.Name, t.explainHold(save.Owner))
			}
		}
		if err := t.execRows("DELETE FROM deemster_records WHERE "+amongOwners, ownerRows(owners)); err != nil {
			return err
		}
		if err := t.deleteJournals(owners); err != nil {
			return err
		}
		if err := t.checkAbsent(export); err != nil {
			return err
		}
		if err := t.execRows(insertRecords, rows); err != nil {
			return err
		}
		if err := t.execRows(putPlaces, placeRows(places), lease); err != nil {
			return err
		}
		if err := t.execRows(putFounders, founderRows(export.Saves)); err != nil {
			return err
		}
		if err := t.execRows(putMade, madeRows(export.Saves)); err != nil {
			return err
		}
		if err := t.editData(func(data *records.Tx) { records.Import(data, export, time.Now()) }); err != nil {
			return err
		}
		return t.importBans(export)
	})
}

const putMade = "UPDATE deemster_owners SET made = CAST(value->>2 AS BOOLEAN) FROM {rows} WHERE kind = value->>0 AND name = value->>1"

func madeRows(saves []storage.Save) [][]any {
	rows := make([][]any, len(saves))
	for i, save := range saves {
		rows[i] = []any{save.Kind, save.Name, !save.Unmade || !save.OnlyMail()}
	}
	return rows
}

// checkAbsent is there for its message. The primary key is what keeps an entity out of two saves.
func (t transaction) checkAbsent(export *storage.Export) error {
	places := map[string][2]int{}
	var ids [][]any
	for i, save := range export.Saves {
		for j, record := range save.Records {
			places[record.ID] = [2]int{i, j}
			ids = append(ids, []any{record.ID})
		}
	}
	return inChunks(ids, func(chunk string) error {
		var id string
		var owner storage.Owner
		err := t.row("SELECT id, kind, name FROM deemster_records WHERE "+amongIDs+" LIMIT 1", chunk).Scan(&id, &owner.Kind, &owner.Name)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		return fmt.Errorf("%s: the store has this id in the save of %s %q, and would then have it twice",
			export.Place(places[id][0], places[id][1]), owner.Kind, owner.Name)
	})
}
