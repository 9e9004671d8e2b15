package phrase

import "testing"

func TestOnlyANameThatIsReallyNearIsSuggested(t *testing.T) {
	for key, want := range map[string]string{"dry_run": "", "force": "", "async": "", "what": "", "wit": "wait", "wiat": "wait", "waitSeconds": "wait", "previus": "previous"} {
		if got := nearest(key, []string{"wait", "previous"}); got != want {
			t.Errorf("%s gets %q, want %q", key, got, want)
		}
	}
}
