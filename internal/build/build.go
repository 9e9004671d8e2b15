// Package build tells one build of an image from another. A tag can be moved to a new build, and a digest cannot. It does no I/O.
package build

import (
	"regexp"
	"strings"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
)

// Build is what a node has said of the image that it ran. The zero value stands for an unknown one.
// Its JSON is part of the formats of records and of the history.
type Build struct {
	Digest string `json:"digest,omitempty"`
	// Pullable means that a registry knows the image by that digest. Otherwise only nodes do, as
	// when the image was loaded onto them.
	Pullable bool `json:"pullable,omitempty"`
}

var (
	anchoredDigest = regexp.MustCompile(`^` + reference.DigestRegexp.String() + `$`)
	// containerd makes this repository up for an image that is loaded from a file, as kind loads them.
	importedRepository = regexp.MustCompile(`(^|/)import-\d{4}-\d\d-\d\d$`)
)

// FromImageID reads the imageID of a container's status. That is repository@digest or a bare
// digest, either of which a runtime may put behind a scheme such as docker-pullable://.
func FromImageID(imageID string) Build {
	if _, rest, hasScheme := strings.Cut(imageID, "://"); hasScheme {
		imageID = rest
	}
	repository, digest, named := strings.Cut(imageID, "@")
	if !named {
		digest = imageID
	}
	if !anchoredDigest.MatchString(digest) {
		return Build{}
	}
	return Build{Digest: digest, Pullable: named && !importedRepository.MatchString(repository)}
}

// Known reports whether there is a digest.
func (b Build) Known() bool { return b.Digest != "" }

// Valid reports whether a build that was stored can have come from FromImageID.
func (b Build) Valid() bool { return b == Build{} || anchoredDigest.MatchString(b.Digest) }

// Differs reports whether both builds are known, and are not the same.
func (b Build) Differs(other Build) bool {
	return b.Known() && other.Known() && b.Digest != other.Digest
}

// Pin returns the image's repository with the build's digest. It returns the image itself if
// that has a digest already, or if a node could not pull the build by its own.
func (b Build) Pin(image string, policy corev1.PullPolicy) string {
	if !b.Pullable || policy == corev1.PullNever || IsPinned(image) {
		return image
	}
	parsed, err := reference.Parse(image)
	named, hasName := parsed.(reference.Named)
	if err != nil || !hasName {
		return image
	}
	return named.Name() + "@" + b.Digest
}

// IsNamedBy reports whether an image has the build's digest.
func (b Build) IsNamedBy(image string) bool {
	return b.Known() && strings.HasSuffix(image, "@"+b.Digest)
}

// IsPinned reports whether an image has a digest.
func IsPinned(image string) bool { return strings.Contains(image, "@") }

// Tag returns an image's full name and its tag, so that shop and docker.io/library/shop:latest
// give the same. It returns "" for an image with a digest, which no moved tag can change.
func Tag(image string) string {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil || IsPinned(image) {
		return ""
	}
	return reference.TagNameOnly(named).String()
}

// FollowsTag reports whether each new container runs what the image's tag stands for at that moment.
func FollowsTag(image string, policy corev1.PullPolicy) bool {
	tag := Tag(image)
	return tag != "" && (policy == corev1.PullAlways || policy == "" && strings.HasSuffix(tag, ":latest"))
}
