package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// pullFailed names the faults of getting an image.
func (s *subject) pullFailed(c container) *judge.Failure {
	switch c.waitingFor() {
	case "ErrImageNeverPull":
		return &judge.Failure{
			Reason:       judge.ImageNotFound,
			Message:      fmt.Sprintf("image %s is not on node %s, and the pull policy is Never", s.failingImage(c), s.Spec.NodeName),
			Hint:         "Load the image onto the node, or let the node pull it (image_pull_policy).",
			ManifestHint: "Load the image onto the node, or let the node pull it (imagePullPolicy).",
			Clues:        judge.Clues{OfPull: true},
		}
	case "InvalidImageName":
		return &judge.Failure{
			Reason: judge.ImageNotFound, Hint: "Correct the image reference.",
			Message: WithDetail(fmt.Sprintf("image %s has a name that the node cannot use", s.failingImage(c)), c.State.Waiting.Message),
			Clues:   judge.Clues{OfPull: true},
		}
	case "ErrImagePull", "ImagePullBackOff", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed":
	default:
		return nil
	}

	image := s.failingImage(c)
	said := s.pullError(c, image)
	cause := &judge.Failure{Reason: pullReason(said), Clues: judge.Clues{OfPull: true}}
	switch cause.Reason {
	case judge.ImageNotFound:
		cause.Message = WithDetail("the registry has no image "+image.String(), strings.ReplaceAll(said, image.reference+": ", ""))
		cause.Hint = "Check the image's name and tag, and that it was pushed for the node's platform."
	case judge.ImagePullDenied:
		cause.Message = WithDetail("the registry refuses image "+image.String(), said)
		cause.Hint = "Check the registry's credentials (image_pull_secret_name). Most registries also answer this way for a repository that does not exist."
		cause.ManifestHint = "Check the registry's credentials (imagePullSecrets). Most registries also answer this way for a repository that does not exist."
		cause.Retrying = s.pullUnderWay(image) != nil
		// If a node's credential plugin fails for a moment, the kubelet pulls without credentials.
		if s.countDenials(c, image) < 2 || cause.Retrying || s.policy.PulledByAnother != nil && s.policy.PulledByAnother(image.reference) {
			cause.Fails = judge.AfterImagePullGrace
		}
	default:
		// Keep the first error, unless it was only the kubelet's own rate limit.
		first := s.memory.pullErrors[c.Name]
		if first == "" || mentions(first, "pull qps exceeded") {
			first = cmp.Or(said, first)
			s.memory.pullErrors = with(s.memory.pullErrors, c.Name, first)
		}
		cause.Fails, cause.Retrying = judge.AfterImagePullGrace, s.pullUnderWay(image) != nil
		cause.Message = WithDetail("image "+image.String()+" cannot be pulled", cmp.Or(first, c.State.Waiting.Message))
		cause.Hint = "Check that the node can reach the registry, and that the registry is up and not limiting it. podsvc can wait longer for it (grace.image_pull)."
		cause.ManifestHint = "Check that the node can reach the registry, and that the registry is up and not limiting it."
	}
	return cause
}

// denials counts a container's denied pulls twice over, since either count may miss some.
type denials struct {
	// inStatus counts the times that the status turned to ErrImagePull, and backingOff is what it said last.
	inStatus   int32
	backingOff bool
	// inEvents counts by the events, of which lastEvent is the latest.
	inEvents  int32
	lastEvent judge.Event
}

// countDenials returns how often the registry has denied the pull of a container whose last pull it denied.
func (s *subject) countDenials(c container, i image) int32 {
	d, backingOff := s.memory.denials[c.Name], c.waitingFor() == "ImagePullBackOff"
	if d.inStatus == 0 || d.backingOff && !backingOff {
		d.inStatus++
	}
	d.backingOff = backingOff
	// Two denials are one event with a count, unless their wording differs, as it does with a request's id.
	if e := s.pullEvent(i, "Failed"); e != nil && *e != d.lastEvent && pullReason(afterImageName(e.Message)) == judge.ImagePullDenied {
		d.inEvents, d.lastEvent = max(d.inEvents+1, e.Count), *e
	}
	s.memory.denials = with(s.memory.denials, c.Name, d)
	return max(d.inStatus, d.inEvents)
}

// PulledImages returns the images that a pod's node has got for it.
func PulledImages(pod *corev1.Pod, events []judge.Event) (images []string) {
	s := subject{Pod: pod, events: events}
	for c := range containers(pod) {
		hasRun := c.started() || c.lastExit() != nil
		for _, i := range c.images() {
			// A container that does not mount a volume starts without its image.
			if hasRun && i.volume == "" || ready(pod) || s.pullEvent(i, "Pulled") != nil {
				images = append(images, i.reference)
			}
		}
	}
	return images
}

// afterImageName returns the runtime's error from a message of the kubelet's that begins by quoting the image.
func afterImageName(message string) string {
	_, said, _ := strings.Cut(message, `": `)
	return said
}

// pullError returns what the last pull failed with, or "". While it backs off,
// a kubelet before 1.32 says only that it does.
func (s *subject) pullError(c container, i image) string {
	said := c.State.Waiting.Message
	if c.waitingFor() == "ImagePullBackOff" {
		said = afterImageName(said)
	}
	if event := s.pullEvent(i, "Failed"); event != nil && said == "" {
		said = afterImageName(event.Message)
	}
	return strings.TrimPrefix(said, "ErrImagePull: ")
}

// with returns a copy of m with one more entry, since the caller's Memory shares m.
func with[V any](m map[string]V, key string, value V) map[string]V {
	copied := make(map[string]V, len(m)+1)
	maps.Copy(copied, m)
	copied[key] = value
	return copied
}
