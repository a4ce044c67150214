package importer

import "testing"

func TestAMethodIsFoundInItsOwnClass(t *testing.T) {
	const source = "extends Node\r\n# func hit():\r\nclass Outer:\n\tclass Inner:\n\t\tfunc hit(): pass\n\tfunc hit(): pass\n" +
		"func hit_all(): pass\n@rpc(\"any_peer\") func hit(): pass\nfunc größe(): pass\n    private void Shoot(int at)\n"
	for place, want := range map[[2]string]int{
		{"Outer.Inner", "hit"}: 5, {"Outer", "hit"}: 6, {"", "hit"}: 8, {"", "größe"}: 9, {"", "Shoot"}: 10, {"Outer", "hit_all"}: 0,
	} {
		if line := lineOfMethod(source, place[0], place[1]); line != want {
			t.Errorf("%v is on line %d, not %d", place, want, line)
		}
	}
}
