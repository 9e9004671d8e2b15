package auth

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
)

func save(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTokenFileIsReadAsPeopleSaveIt(t *testing.T) {
	names := map[string]bool{}
	for _, text := range []string{
		"s3cret",
		"\uFEFFs3cret\r\nother\r\n",
		"#old\n\n  other\n\ts3cret  \n",
		"\uFEFFother\n\uFEFFs3cret\n",
	} {
		tokens, err := NewTokens(save(t, filepath.Join(t.TempDir(), "tokens"), text), zap.NewNop())
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		caller, err := tokens.Authenticate(withToken("s3cret"))
		wantError(t, text, err, nil)
		if names[caller.Name] = true; !regexp.MustCompile(`^token:[0-9a-f]{12}$`).MatchString(caller.Name) {
			t.Errorf("%q: the caller is %q", text, caller.Name)
		}
		for _, wrong := range []string{"", "s3cre", "s3crets", "S3CRET", "#old"} {
			_, err := tokens.Authenticate(withToken(wrong))
			wantError(t, "token "+wrong, err, ErrUnauthenticated)
		}
	}
	if len(names) != 1 {
		t.Errorf("one token has several names: %v", names)
	}
}

func TestUnusableTokenFileIsRefusedUnquoted(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "holds no token",
		"# s3cret\n":             "holds no token",
		"fine\ns3cret # alice\n": "line 2",
		"\xff\xfes\x003\x00":     "UTF-8",
	} {
		_, err := NewTokens(save(t, filepath.Join(t.TempDir(), "tokens"), text), zap.NewNop())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v, want %q and no token", text, err, want)
		}
	}
}

func TestTokensFollowTheirFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := save(t, filepath.Join(t.TempDir(), "tokens"), "old")
		tokens, err := NewTokens(path, zap.NewNop())
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range []struct {
			text     string
			old, new error
		}{
			{"old\nnew", nil, nil},
			{"new", ErrUnauthenticated, nil},
			{"not a token", ErrUnavailable, ErrUnavailable},
			{"", ErrUnauthenticated, ErrUnauthenticated},
			{"old", nil, ErrUnauthenticated},
		} {
			save(t, path, step.text)
			time.Sleep(time.Second)
			first, err := tokens.Authenticate(withToken("old"))
			wantError(t, "old in "+step.text, err, step.old)
			second, err := tokens.Authenticate(withToken("new"))
			wantError(t, "new in "+step.text, err, step.new)
			if err == nil && first.Name == second.Name {
				t.Errorf("two tokens share the name %s", first.Name)
			}
		}
	})
}
