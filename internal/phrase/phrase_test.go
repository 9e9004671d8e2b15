package phrase

import "testing"

func TestClip(t *testing.T) {
	for limit, want := range map[int]string{0: "", 2: "", 3: "…", 5: "a…", 6: "aé…", 7: "aé…", 9: "aéééé"} {
		if got := Clip("aéééé", limit); got != want {
			t.Errorf("Clip to %d gave %q, want %q", limit, got, want)
		}
	}
}
