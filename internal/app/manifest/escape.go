package manifest

import (
	"strings"
	"unicode/utf8"
)

// maxEnvName is the longest name that package spec accepts. Looking no further
// for the end of a reference keeps escape linear.
const maxEnvName = 253

func escapeAll(words []string, envs map[string]string) []string {
	var escaped []string
	for _, word := range words {
		escaped = append(escaped, escape(word, envs))
	}
	return escaped
}

// escape doubles each dollar sign that the kubelet would act on, except those
// of $(NAME) with NAME in envs. All other text then reaches the container as sent.
func escape(word string, envs map[string]string) string {
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(word, "$")
		b.WriteString(before)
		switch {
		case !found:
			return b.String()
		case rest == "":
			b.WriteString("$")
		case rest[0] == '$':
			b.WriteString("$$$$")
			rest = rest[1:]
		case rest[0] == '(' && !startsWithName(rest[1:], envs):
			// The kubelet also knows variables that are not in envs, such as those of Services.
			b.WriteString("$$")
		case rest[0] >= utf8.RuneSelf:
			// The kubelet takes the byte after a lone dollar sign for a whole character.
			b.WriteString("$$")
		default:
			b.WriteString("$")
		}
		word = rest
	}
}

// startsWithName reports whether s starts with a name in envs and a closing parenthesis.
func startsWithName(s string, envs map[string]string) bool {
	name, _, closed := strings.Cut(s[:min(len(s), maxEnvName+1)], ")")
	_, known := envs[name]
	return closed && known
}
