package main

import (
	"regexp"
	"strings"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
	"github.com/deemster/deemster/godot"
)

const (
	chatBurst, chatPeriod = 4, 4 * time.Second
	maxStrikes, muteTime  = 3, 30 * time.Second
)

// The codes for a line that is not passed on.
const (
	codeMuted deemster.Code = "muted"
	codeEmpty deemster.Code = "empty"
)

var (
	rude = regexp.MustCompile(`(?i)\b(idiot|loser|noob)s?\b`)
	// A line break could forge another player's line.
	blank = regexp.MustCompile(`[\p{Cc}\p{Z}]+`)
)

// Voice is a player's standing in chat.
type Voice struct {
	// Muted runs while the server passes on none of this player's lines.
	Muted deemster.Cooldown `deemster:"see=owner"`
	// Ignored is those whose lines this player does not get.
	Ignored deemster.List[deemster.Peer] `deemster:"see=owner"`
	strikes int
}

func (v Voice) ignoring(peer deemster.Peer) int {
	return v.Ignored.Index(func(p deemster.Peer) bool { return p == peer })
}

func (v *Voice) setIgnored(peer deemster.Peer, ignored bool) {
	if i := v.ignoring(peer); ignored && i < 0 {
		v.Ignored.Append(peer)
	} else if !ignored && i >= 0 {
		v.Ignored.Delete(i)
	}
}

// Say has no field for the speaker, who is known from the connection.
type Say struct {
	Text string `deemster:"maxlen=120"`
}

// Line is what others hear of a Say.
type Line struct {
	Speaker deemster.Peer
	Text    string
}

// Ignore mutes a player for the sender alone, or undoes that.
type Ignore struct {
	Player  deemster.Peer
	Ignored bool
}

func (a *arena) declareChat() {
	a.voices = perPlayer(a.game, Voice{})
	a.lines = deemster.DeclareEvent[Line](a.game)
	deemster.HandleAvatar(a.game, a.voices.Avatar, a.say).Limit(chatBurst, chatPeriod).TellRefusals()
	deemster.HandleAvatar(a.game, a.voices.Avatar, a.ignore).TellRefusals()
	a.game.OnLeave(a.forget)

	node := a.project.Node("Chat")
	godot.State[Voice](node.RPC("_broadcast_muted", "Muted"))
	godot.Items[Voice]("Ignored", node.RPC("_broadcast_ignored_added", "item"), node.RPC("_broadcast_ignored_removed", "item"))
	godot.Request[Say](node.RPC("_client_request_say"))
	godot.Request[Ignore](node.RPC("_client_request_ignore"))
	godot.Event[Line](node.RPC("_broadcast_line"))
}

func (a *arena) say(tx *deemster.Tx, from deemster.Peer, me *Voice, ask Say) error {
	text := strings.TrimSpace(blank.ReplaceAllString(ask.Text, " "))
	if err := check.All(check.That(me.Muted.Left(tx) == 0, codeMuted), check.That(text != "", codeEmpty)); err != nil {
		return err
	}
	if rude.MatchString(text) {
		text = rude.ReplaceAllString(text, "***")
		me.strikes++
		if me.strikes%maxStrikes == 0 {
			me.Muted.Start(tx, muteTime)
		}
	}
	for listener, voice := range a.voices.All(tx) {
		if voice.ignoring(from) < 0 {
			a.lines.EmitTo(tx, listener.Owner(tx), Line{from, text})
		}
	}
	return nil
}

func (a *arena) ignore(tx *deemster.Tx, from deemster.Peer, me *Voice, ask Ignore) error {
	if err := check.That(ask.Player != from && ask.Player.Present(tx), codeTarget); err != nil {
		return err
	}
	me.setIgnored(ask.Player, ask.Ignored)
	return nil
}

// forget takes a leaver out of everyone's list.
func (a *arena) forget(tx *deemster.Tx, gone deemster.Peer) error {
	for peer := range tx.Peers() {
		voice, err := a.voices.Avatar(tx, peer)
		if err != nil {
			return err
		}
		voice.setIgnored(gone, false)
	}
	return nil
}
