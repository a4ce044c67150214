package check_test

import (
	"errors"
	"testing"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/check"
)

func TestThatRefusesWithTheGamesOwnCode(t *testing.T) {
	const code deemster.Code = "not_your_turn"
	if held, broken := check.That(true, code), check.That(false, code); held != nil || !errors.Is(broken, code) {
		t.Errorf("a rule that holds gave %v, and a broken one %v", held, broken)
	}
}
