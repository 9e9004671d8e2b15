package config

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/podsvc/podsvc/internal/app/spec"
)

// TestMain fixes the property tests' seed. -rapid.seed=0 picks a random one.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestAStoredChangeCanBeMadeAndUndoneTwice(t *testing.T) {
	anyValues := rapid.MapOf(rapid.SampledFrom([]string{"A", "B", "C"}), rapid.SampledFrom([]string{"", "x", "y"}))
	rapid.Check(t, func(t *rapid.T) {
		var before Values
		if rapid.Bool().Draw(t, "has a config") {
			before = anyValues.Draw(t, "before")
		}
		after := Values(anyValues.Draw(t, "after"))
		var c Change
		if err := json.Unmarshal(spec.Encode(Between(before, after)), &c); err != nil {
			t.Fatal(err)
		}
		got, want := []Values{c.Apply(before), c.Apply(after), c.Undo(after), c.Undo(before)}, []Values{after, after, before, before}
		if !reflect.DeepEqual(got, want) || c.Writes() == reflect.DeepEqual(before, after) {
			t.Fatalf("%+v gives %#v, want %#v", c, got, want)
		}
	})
}

func TestAChangeLeavesWhatSomeoneHasAddedMeanwhile(t *testing.T) {
	for _, before := range []Values{nil, {"A": "old", "B": "old"}} {
		c := Between(before, before.With(spec.ConfigChange{Set: map[string]string{"A": "new"}, Unset: []string{"B"}}))
		live := before.With(spec.ConfigChange{Set: map[string]string{"THEIRS": "x"}})
		if changed := c.Apply(live); !reflect.DeepEqual(changed, Values{"A": "new", "THEIRS": "x"}) || !reflect.DeepEqual(c.Undo(changed), live) {
			t.Errorf("%q becomes %q, and then %q", live, changed, c.Undo(changed))
		}
	}
}
