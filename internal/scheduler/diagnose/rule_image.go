package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// pullFailed names the faults of getting an image.
func (s *subject) pullFailed(c container) *Cause {
	cause := &Cause{Reason: ImageNotFound, pull: true}
	switch c.waitingFor() {
	case "ErrImageNeverPull":
		cause.Message = fmt.Sprintf("image %s is not on node %s, and the pull policy is Never", c.spec.Image, s.Spec.NodeName)
		cause.Hint = "Load the image onto the node, or set image_pull_policy to IfNotPresent."
		return cause
	case "InvalidImageName":
		cause.Message = fmt.Sprintf("image %s has a name that the node cannot use: %s", c.spec.Image, c.State.Waiting.Message)
		cause.Hint = "Correct the image reference."
		return cause
	case "ErrImagePull", "ImagePullBackOff", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed":
	default:
		return nil
	}

	said := s.pullError(c)
	switch cause.Reason = pullReason(said, c.spec.Image); cause.Reason {
	case ImageNotFound:
		cause.Message = fmt.Sprintf("the registry has no image %s: %s", c.spec.Image, said)
		cause.Hint = "Check the image's name and tag, and that it was pushed for the node's platform."
	case ImagePullDenied:
		cause.Message = fmt.Sprintf("the registry refuses image %s: %s", c.spec.Image, said)
		cause.Hint = "Check image_pull_secret_name and the credentials in it. Most registries also answer this way for a repository that does not exist."
	default:
		// Keep the first error, unless it was only the kubelet's own rate limit.
		if s.memory.pullError == "" || mentions(s.memory.pullError, "pull qps exceeded") {
			s.memory.pullError = said
		}
		cause.Patience, cause.retrying = GraceImagePull, s.pullUnderWay(c) != nil
		cause.Message = fmt.Sprintf("image %s cannot be pulled: %s", c.spec.Image, cmp.Or(s.memory.pullError, c.State.Waiting.Message))
		cause.Hint = "Check that the node can reach the registry, and that the registry is up and not limiting it. Raise grace.image_pull to wait longer."
	}
	return cause
}

// pullError returns what the last pull failed with, or "". While it backs off,
// a kubelet before 1.32 says only that it does.
func (s *subject) pullError(c container) string {
	said := c.State.Waiting.Message
	if c.waitingFor() == "ImagePullBackOff" {
		_, said, _ = strings.Cut(said, `": `)
	}
	if event := s.latest(c.Name, "Failed to pull image", "Failed"); said == "" && event != nil {
		_, said, _ = strings.Cut(event.Message, `": `)
	}
	return strings.TrimPrefix(said, "ErrImagePull: ")
}

// quotedOrURL matches the parts of an error that repeat names of the user's choosing.
var quotedOrURL = regexp.MustCompile(`"[^" ]*[/:][^" ]*"|https?://\S+`)

// pullReason reads a runtime's error. Only wordings that are known to be final
// fail at once; all else may pass.
func pullReason(said, image string) string {
	said = quotedOrURL.ReplaceAllString(said, "")
	if repository, _, _ := strings.Cut(image, "@"); strings.ContainsAny(repository, "/:") {
		said = strings.ReplaceAll(said, repository, "")
	}
	switch {
	case mentions(said, "toomanyrequests", "too many requests", "rate limit", "quota", "timeout", "timed out", "deadline exceeded",
		"connection refused", "connection reset", "no such host", "500 internal", "502 bad", "503 service", "504 gateway",
		// A node's own files, and a layer that is still on its way to a mirror.
		"failed to extract layer", "failed to prepare", "content digest", "snapshot", "failed to copy", "reading blob"):
		return ImagePullFailed
	case mentions(said, "pull access denied", "401 unauthorized", "403 forbidden", "unauthorized: ", ": unauthorized",
		"authentication required", "requested access to the resource is denied", "insufficient_scope",
		"no basic auth credentials", "invalid username/password", ": denied: "):
		return ImagePullDenied
	case mentions(said, "manifest unknown", "name unknown", "no match for platform", "no matching manifest",
		"no image found in manifest list", "no image found in image index"),
		mentions(said, "failed to resolve") && strings.HasSuffix(said, ": not found"):
		return ImageNotFound
	default:
		return ImagePullFailed
	}
}
