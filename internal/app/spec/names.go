package spec

import (
	_ "crypto/sha256" // package reference accepts a digest only if its hash is linked in
	_ "crypto/sha512"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	dnsLabelRule = "must be at most 63 lower-case letters, digits and hyphens, and start and end with a letter or digit"
	dnsNameRule  = "must be at most %d lower-case letters, digits, hyphens and dots, " +
		"with a letter or digit at each end and on both sides of a dot"
)

func isDNSLabel(s string) bool { return len(validation.IsDNS1123Label(s)) == 0 }

func isDNSName(s string) bool { return len(validation.IsDNS1123Subdomain(s)) == 0 }

// readAppType reads a process type that can be a label's value and, joined to
// the namespace, a container's name.
func readAppType(v value, namespace string) string {
	appType := v.trimmedText()
	longest := validation.DNS1123LabelMaxLength - len(namespace) - len("-")
	switch {
	case v.absent():
	case !isDNSLabel(appType):
		v.fail(dnsLabelRule)
	case isDNSLabel(namespace) && len(appType) > longest:
		v.fail("is too long: the container's name, <namespace>-<app_type>, may have 63 characters, which leaves %d",
			max(longest, 0))
	}
	return appType
}

// readVersion reads a release's name, which is a label's value and part of a Secret's name.
func readVersion(v value) string {
	const maxVersion = 63
	version := v.required().trimmedText()
	if len(version) > maxVersion || !isDNSName(version) {
		v.fail(dnsNameRule, maxVersion)
	}
	return version
}

// readOptionalVersion returns "" if it is absent.
func readOptionalVersion(v value) string {
	if v.absent() {
		return ""
	}
	return readVersion(v)
}

// readObjectName reads the name of a pod or a Secret, or "" if it is absent.
func readObjectName(v value) string {
	name := v.trimmedText()
	if !v.absent() && !isDNSName(name) {
		v.fail(dnsNameRule, validation.DNS1123SubdomainMaxLength)
	}
	return name
}

// readImage accepts what the kubelet can parse, and keeps it as written.
func readImage(v value) string {
	const maxImage = 1024
	image := v.required().trimmedText()
	if strings.Contains(image, "://") {
		v.fail("must be an image reference, not a URL; leave out the scheme")
	} else if len(image) > maxImage {
		v.fail("must be at most %d characters", maxImage)
	} else if _, err := reference.ParseNormalizedNamed(image); err != nil {
		v.fail("must be an image reference such as registry.example/shop:v7, with the repository in lower case")
	}
	return image
}
