package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxMessage is the length, in characters, to which a message is cut if its detail is in the pod's events too.
const maxMessage = 200

// noise matches what the layers between a fault and podsvc wrap around it, and ids that tell a reader nothing.
var noise = regexp.MustCompile(strings.Join([]string{
	`rpc error: code = \w+ desc = `, `ErrImagePull: `, `Error: `, `Error response from daemon: `,
	`failed to (create|start) containerd (task|container)( "[^"]*")?: `, `failed to create shim( task)?: `,
	`OCI runtime \w+ failed: `, `(runc|crun|container) create failed: `, `unable to start container process: `,
	`container_linux\.go:\d+: starting container process caused:? `, `error during container init: `,
	`failed to generate (container "[^"]*" )?spec: `,
	`failed to pull and unpack image "[^"]*": `, `failed to resolve (reference|image)( "[^"]*")?: `,
	`failed to do request: \w+ "[^"]*": `, `failed to authorize: `, `(initializing source|pinging container registry) \S+: `,
	`Failed to (create pod sandbox|prepare dynamic resources): `, `MountVolume\.\w+ failed for `, `\(combined from similar events\): `,
	` or manually (created )?by (the )?system administrator.*`, `: unknown$`, ` ?"?\b[0-9a-f]{64}\b"?`,
}, "|"))

// plain returns what a runtime or the kubelet said, on one line and without its wrappers.
func plain(said string) string {
	return strings.Join(strings.Fields(noise.ReplaceAllString(said, "")), " ")
}

// WithDetail puts what the cluster said behind the cause in podsvc's own words. A long
// detail loses its middle, since the root of a nested error stands at its end.
func WithDetail(cause, said string) string {
	const minDetail = 60
	detail := []rune(plain(said))
	space := max(maxMessage-utf8.RuneCountInString(cause)-len(": "), minDetail)
	switch {
	case len(detail) == 0:
		return cause
	case len(detail) > space:
		head := space / 2
		return cause + ": " + string(detail[:head]) + "…" + string(detail[len(detail)-(space-head-1):])
	default:
		return cause + ": " + string(detail)
	}
}

// mentions reports whether text contains any of the phrases, which are in lower case.
func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
