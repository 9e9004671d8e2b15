package diagnose

import (
	"cmp"
	"fmt"
	"maps"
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
	switch cause.Reason = pullReason(said); cause.Reason {
	case ImageNotFound:
		cause.Message = fmt.Sprintf("the registry has no image %s: %s", c.spec.Image, said)
		cause.Hint = "Check the image's name and tag, and that it was pushed for the node's platform."
	case ImagePullDenied:
		cause.Message = fmt.Sprintf("the registry refuses image %s: %s", c.spec.Image, said)
		cause.Hint = "Check image_pull_secret_name and the credentials in it. Most registries also answer this way for a repository that does not exist."
	default:
		// Keep the first error, unless it was only the kubelet's own rate limit.
		first := s.memory.pullErrors[c.Name]
		if first == "" || mentions(first, "pull qps exceeded") {
			first = cmp.Or(said, first)
			s.memory.pullErrors = with(s.memory.pullErrors, c.Name, first)
		}
		cause.Fails, cause.retrying = AfterImagePullGrace, s.pullUnderWay(c) != nil
		cause.Message = fmt.Sprintf("image %s cannot be pulled: %s", c.spec.Image, cmp.Or(first, c.State.Waiting.Message))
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

// with returns a copy of m with one more entry, since the caller's Memory shares m.
func with(m map[string]string, key, value string) map[string]string {
	copied := make(map[string]string, len(m)+1)
	maps.Copy(copied, m)
	copied[key] = value
	return copied
}
