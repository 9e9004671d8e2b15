package manifest

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEscape(t *testing.T) {
	long := strings.Repeat("N", maxEnvName)
	envs := map[string]string{"X": "", long: ""}
	for word, want := range map[string]string{
		"--bind :$PORT ${X} 5$": "--bind :$PORT ${X} 5$",
		"$(X)$(" + long + ")":   "$(X)$(" + long + ")",
		"$$":                    "$$$$",
		"$$(X)":                 "$$$$(X)",
		"$$$(X)":                "$$$$$(X)",
		"$(date)":               "$$(date)",
		"$(echo $(X))":          "$$(echo $(X))",
		"$é":                    "$$é",
	} {
		if got := escapeAll([]string{word}, envs)[0]; got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

// kubeletExpand models what the kubelet does to a command or an argument.
func kubeletExpand(s string, vars map[string]string) string {
	var out strings.Builder
	for len(s) > 0 {
		used := 2
		switch end := strings.IndexByte(s, ')'); {
		case s[0] != '$' || len(s) == 1:
			out.WriteByte(s[0])
			used = 1
		case s[1] == '$':
			out.WriteByte('$')
		case s[1] == '(' && end > 0:
			used = end + 1
			if text, ok := vars[s[2:end]]; ok {
				out.WriteString(text)
			} else {
				out.WriteString(s[:used])
			}
		default:
			out.WriteString("$" + string(rune(s[1])))
		}
		s = s[used:]
	}
	return out.String()
}

func TestTextArrivesAsSent(t *testing.T) {
	envs := map[string]string{"X": "<$$ $(X)>"}
	inContainer := map[string]string{"X": envs["X"], "SERVICE_HOST": "leaked"}
	special := regexp.MustCompile(`\$\$|\$\(X\)`)
	piece := rapid.SampledFrom([]string{"$", "$", "(", ")", "X", "$(X)", "$(SERVICE_HOST)", "$(", " ", "é"})
	rapid.Check(t, func(t *rapid.T) {
		for _, pieces := range rapid.SliceOfN(rapid.SliceOf(piece), 20, 20).Draw(t, "words") {
			word := strings.Join(pieces, "")
			want := special.ReplaceAllStringFunc(word, strings.NewReplacer("$(X)", envs["X"]).Replace)
			if got := kubeletExpand(escape(word, envs), inContainer); got != want {
				t.Fatalf("%q arrives as %q, want %q", word, got, want)
			}
		}
	})
}
