package access

import "testing"

func TestAPublicAddressGoesByItsOwnNameAlone(t *testing.T) {
	g := New("game1", false, "", nil)
	for host, want := range map[string]bool{"GAME1": true, "localhost": true, "192.0.2.1": true, "game1.example": false, "": false} {
		if g.knows(host) != want {
			t.Errorf("knows(%q) is not %v", host, want)
		}
	}
}
