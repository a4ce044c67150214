// Package csharp_test runs the C# client's tests, which are in the folder tests, under .NET and under Mono.
package csharp_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/deemster/deemster/internal/testkit/dotnettest"
)

var only = flag.String("only", "", "run only the C# tests whose Class.Method holds one of these texts, with commas between")

func TestUnits(t *testing.T) {
	t.Parallel()
	// Go runs a test again when a file that it has looked at changes, and does not know what a child process reads.
	for _, file := range []string{"../vectors.json", "../addresses.json", "../../internal/protocol/godot/variant/testdata/variants.json"} {
		if _, err := os.Stat(file); err != nil {
			t.Fatal(err)
		}
	}
	dotnettest.Each(t, func(t *testing.T, runtime dotnettest.Runtime) {
		t.Log(runtime.Test(t, strings.Split(*only, ",")...))
	})
}

func TestAScenarioTalksToItsTest(t *testing.T) {
	t.Parallel()
	dotnettest.Each(t, func(t *testing.T, runtime dotnettest.Runtime) {
		scenario := runtime.Start(t, "AddsWhatItHears", 1.5)
		if got := scenario.Expect("runtime"); got != string(runtime) {
			t.Errorf("it runs under %s", got)
		}
		scenario.Send("four")
		if got := scenario.Expect("sum"); got != "5.5" {
			t.Errorf("the sum is %s", got)
		}
		scenario.Wait()
	})
}
