package deemster

import (
	"encoding/json"
	"io"

	"github.com/deemster/deemster/internal/protocol/native/wire"
)

// printSchema writes the game's tables, requests and events as a WELCOME lists them, with the names of the structs inside.
// It opens no room, store or socket.
func printSchema(out io.Writer, game *Game) error {
	if err := game.Check(); err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(wire.DescribeSource(game.core()))
}
