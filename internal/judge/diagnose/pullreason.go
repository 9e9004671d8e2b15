package diagnose

import (
	"regexp"
	"strings"

	"github.com/podsvc/podsvc/internal/judge"
)

var (
	// nextCredential parts the errors that the kubelet lists, one for each credential that it tried.
	nextCredential = regexp.MustCompile(`, (rpc error|failed to pull|initializing source|reading manifest|unable to pull|error response)`)
	// nextSource parts the errors that CRI-O lists, for each mirror and then for the registry itself.
	nextSource = regexp.MustCompile(`\]\n\[|\]\): `)

	// chosenName matches a name of the user's choosing: in quotes, with a slash
	// in it, or after the words that introduce a bare tag or host.
	chosenName = regexp.MustCompile(`"[^" ]*"|'[^' ]*'|\S*/\S*[^\s:,]|` +
		`\b(?:reading manifest|manifests|manifest for|tag|from host|container registry|lookup|dial tcp|denied for|failed for|project) \S*[^\s:,]`)

	// notThere matches the answers for a missing image that have no phrase of their own: containerd's, Harbor's and Red Hat's.
	notThere = regexp.MustCompile(`failed to resolve (reference _|image): _: not found|unknown: ((artifact|repository) _ )?not found`)
	// refused matches the error codes of the registry protocol that stand for 401 and 403.
	refused = regexp.MustCompile(`: (denied|unauthorized)(:|\]?$)`)
)

// pullReason reads a runtime's error. It is final only if every attempt that it
// lists ended in a wording known to be final; all else may pass.
func pullReason(said string) string {
	reason := judge.ImagePullDenied
	for _, credential := range strings.Split(nextCredential.ReplaceAllString(strings.ToLower(said), "\x00$1"), "\x00") {
		// CRI-O tries again as an OCI artifact, which says nothing new of the image.
		credential, _, _ = strings.Cut(credential, "; artifact err: ")
		var last string
		for _, source := range nextSource.Split(credential, -1) {
			if last = attemptReason(source); last == judge.ImagePullFailed {
				return judge.ImagePullFailed
			}
		}
		// A credential that was let in knows better than those that were not.
		if last == judge.ImageNotFound {
			reason = judge.ImageNotFound
		}
	}
	return reason
}

// attemptReason reads the error, in lower case, of one credential at one registry.
func attemptReason(said string) string {
	said = chosenName.ReplaceAllString(said, "_")
	switch {
	// These may come wrapped in a refusal, or wrap one.
	case mentions(said, "toomanyrequests", "too many requests", "rate limit", "quota", "timeout", "timed out", "deadline exceeded",
		"connection refused", "connection reset", "no such host", "500 internal", "502 bad", "503 service", "504 gateway",
		"registry is unavailable", "signature validation failed", "failed to inspect",
		// A node's own files, and a layer that is still on its way to a mirror.
		"failed to extract layer", "failed to prepare", "content digest", "failed to copy", "reading blob"):
		return judge.ImagePullFailed
	case mentions(said, "pull access denied", "401 unauthorized", "403 forbidden", "403 (forbidden)", "authentication required",
		"requested access to the resource is denied", "no basic auth credentials", "unable to retrieve auth token: invalid"),
		refused.MatchString(said):
		return judge.ImagePullDenied
	case mentions(said, "manifest unknown", "name unknown", "no match for platform",
		"no image found in manifest list", "no image found in image index"),
		notThere.MatchString(said):
		return judge.ImageNotFound
	default:
		return judge.ImagePullFailed
	}
}
