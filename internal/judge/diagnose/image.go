package diagnose

import (
	"fmt"
	"strings"

	"github.com/podsvc/podsvc/internal/judge"
)

// image is one that a container needs: its own, or that of an image volume. The kubelet reports
// a fault of either in the container's status, but the events of a volume's are about the pod as a whole.
type image struct {
	reference string
	// Either container or volume is set.
	container, volume string
}

func (i image) String() string {
	if i.volume == "" {
		return i.reference
	}
	return i.reference + " (of volume " + i.volume + ")"
}

func (c container) ownImage() image { return image{reference: c.spec.Image, container: c.Name} }

// images returns the images of the pod's volumes and then the container's own, in the order in which they are pulled.
func (c container) images() (images []image) {
	for i := range c.pod.Spec.Volumes {
		if volume := &c.pod.Spec.Volumes[i]; volume.Image != nil {
			images = append(images, image{reference: volume.Image.Reference, volume: volume.Name})
		}
	}
	return append(images, c.ownImage())
}

// pullEvent returns the newest event of an image's pull that has the reason, or nil.
func (s *subject) pullEvent(i image, reason string) *judge.Event {
	var words string
	if reason == "Failed" {
		words = "Failed to pull "
	}
	if i.volume != "" {
		words += fmt.Sprintf("image %q", i.reference)
	}
	return s.lastEvent(i.container, words, reason)
}

// pullUnderWay returns the event that began the present pull of an image, or nil.
func (s *subject) pullUnderWay(i image) *judge.Event {
	start := s.pullEvent(i, "Pulling")
	if start == nil {
		return nil
	}
	for _, end := range []*judge.Event{s.pullEvent(i, "Pulled"), s.pullEvent(i, "Failed")} {
		if end != nil && !end.Time.Before(start.Time) {
			return nil
		}
	}
	return start
}

// awaitedPull returns the image whose pull a container is waiting for, and the event that began it; nil if there is none.
func (s *subject) awaitedPull(c container) (image, *judge.Event) {
	if c.started() {
		return image{}, nil
	}
	for _, i := range c.images() {
		if start := s.pullUnderWay(i); start != nil {
			return i, start
		}
	}
	return image{}, nil
}

// failingImage returns the image that a waiting container cannot get. That is the one which the
// status names or, since some errors name none, the one whose last pull the events show to have failed.
func (s *subject) failingImage(c container) image {
	var named image
	for _, i := range c.images() {
		// One reference may be a part of another.
		if strings.Contains(c.State.Waiting.Message, i.reference) && len(i.reference) >= len(named.reference) {
			named = i
		}
	}
	if named.reference != "" {
		return named
	}
	for _, i := range c.images() {
		failed, pulled := s.pullEvent(i, "Failed"), s.pullEvent(i, "Pulled")
		if failed != nil && (pulled == nil || pulled.Time.Before(failed.Time)) {
			return i
		}
	}
	return c.ownImage()
}
