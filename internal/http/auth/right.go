package auth

import (
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
)

// attributesOf reads a right, which is written "verb resource[.group][/subresource]".
func attributesOf(namespace, right string) (*authorizationv1.ResourceAttributes, error) {
	attributes := &authorizationv1.ResourceAttributes{Namespace: namespace}
	if words := strings.Fields(right); len(words) == 2 {
		resource, subresource, _ := strings.Cut(words[1], "/")
		attributes.Verb, attributes.Subresource = words[0], subresource
		attributes.Resource, attributes.Group, _ = strings.Cut(resource, ".")
	}
	if attributes.Resource == "" {
		return nil, fmt.Errorf("%q is not a right", right)
	}
	return attributes, nil
}
