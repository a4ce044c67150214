package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/deemster/deemster/internal/persist/records"
	"github.com/deemster/deemster/internal/persist/storage"
)

// Delete removes a save and its owner's name. While a server holds a player, Delete asks for it until ctx ends.
// A room that a server holds gives storage.ErrHeld at once.
func (s *Store) Delete(ctx context.Context, owner storage.Owner) error {
	for asked := false; ; asked = true {
		deleted, err := s.deleteUnlessHeld(ctx, owner)
		switch {
		case deleted:
			return nil
		case err != nil && ctx.Err() == nil:
			return err
		case err != nil && !asked:
			return context.Cause(ctx)
		case owner.Kind == storage.Room:
			held := s.read(ctx, func(t transaction) error { return t.explainHold(owner) })
			return fmt.Errorf("room %q was not deleted: %w", owner.Name, held)
		}
		if err := pause(ctx, 100*time.Millisecond); err != nil {
			return fmt.Errorf("%s %q: %w, and has not sent the player away yet, so nothing was deleted: %w", owner.Kind, owner.Name, storage.ErrHeld, err)
		}
	}
}

func (s *Store) deleteUnlessHeld(ctx context.Context, owner storage.Owner) (deleted bool, err error) {
	err = s.edit(ctx, func(t transaction, lease string) error {
		owner, err := t.resolve(owner)
		if err != nil {
			return err
		}
		if err := t.find(owner); err != nil {
			return err
		}
		hold, err := t.claim(lease, owner, owner.Kind == storage.Player)
		if err != nil {
			return err
		}
		if hold.Token == 0 {
			return t.exec("UPDATE deemster_owners SET deleting_until = wanted_until WHERE "+isOwner, owner.Kind, owner.Name)
		}
		deleted = true
		if err := t.remove(owner, hold.Token); err != nil {
			return err
		}
		if owner.Kind == storage.Room {
			return t.forgetLastRoom(lease, owner.Name)
		}
		if err := t.exec("UPDATE deemster_owners SET founder = '' WHERE founder = $1", string(storage.PlayerFounder(owner.Name))); err != nil {
			return err
		}
		if err := t.deleteData(owner.Name); err != nil {
			return err
		}
		return t.unlink(owner.Name)
	})
	return deleted && err == nil, err
}

// deleteData covers both names of a player who is linked, since a game may have been given either.
func (t transaction) deleteData(identity string) error {
	links, err := t.links("identity = $1", identity)
	if err != nil {
		return err
	}
	return t.editData(func(data *records.Tx) {
		records.DeletePlayer(data, identity)
		for _, link := range links {
			records.DeletePlayer(data, link.Account)
		}
	})
}

func (t transaction) remove(owner storage.Owner, token uint64) error {
	for _, table := range []string{"deemster_records", "deemster_owners"} {
		if err := t.exec("DELETE FROM "+table+" WHERE "+isOwner, owner.Kind, owner.Name); err != nil {
			return err
		}
	}
	return t.exec("UPDATE deemster_store SET deleted_token = $1 WHERE deleted_token < $1", int64(token))
}

// forgetLastRoom keeps the next login of those who were last in a deleted room from making it again. It leaves alone
// the players whom a server holds.
func (t transaction) forgetLastRoom(lease, room string) error {
	var players []storage.Owner
	err := t.each(func(rows *sql.Rows) error {
		player := storage.Owner{Kind: storage.Player}
		err := rows.Scan(&player.Name)
		players = append(players, player)
		return err
	}, "SELECT name FROM deemster_owners WHERE kind = 'player' AND place LIKE $1 ORDER BY name", `%"room":"`+room+`"%`)
	if err != nil {
		return err
	}
	places := map[storage.Owner]storage.Place{}
	for _, player := range players {
		hold, err := t.claim(lease, player, false)
		if err != nil {
			return err
		}
		if hold.Token != 0 && hold.Place.Room == room {
			hold.Place.Room = ""
			places[player] = hold.Place
		}
	}
	return t.execRows(putPlaces, placeRows(places), lease)
}
