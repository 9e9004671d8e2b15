// Package config is an app's variables that outlive its releases, as they are kept in one Secret of its namespace. It does no I/O.
package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
)

const (
	// SecretName is that of the config's Secret.
	SecretName = "podsvc-config"
	// SecretType is its type.
	SecretType corev1.SecretType = "podsvc.io/config"
	// MaxBytes bounds the names and values together, so that they fit in a Secret beside a release's envs.
	MaxBytes = 256 << 10

	// format is the one that is written. Every earlier one is read.
	format       = "1"
	formatKey    = "format"
	variablesKey = "variables"
)

// ErrUnreadable is the error of a config that is damaged or of a newer format. Such a config must not be overwritten.
var ErrUnreadable = errors.New("the config cannot be read")

// Values are the variables by name. They are nil for an app that has no config, and empty for one whose variables have all been unset.
type Values map[string]string

// Decode reads a config's Secret. Its error holds no value.
func Decode(secret *corev1.Secret) (Values, error) {
	unreadable := func(why string) error {
		return fmt.Errorf("%w: Secret %s in namespace %s %s", ErrUnreadable, secret.Name, secret.Namespace, why)
	}
	if secret.Type != SecretType {
		return nil, unreadable("is not of type " + string(SecretType))
	}
	if string(secret.Data[formatKey]) != format {
		return nil, unreadable("is damaged, or of a newer format than " + format)
	}
	values, err := spec.ReadStoredVariables(secret.Namespace, secret.Data[variablesKey])
	if err != nil || !json.Valid(secret.Data[variablesKey]) {
		return nil, unreadable("is damaged: its key " + variablesKey + " is not a JSON object of variables")
	}
	return values, nil
}

// Encode puts the config into a Secret, and keeps all else that the Secret has.
func (v Values) Encode(secret *corev1.Secret) {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Name, secret.Type = SecretName, SecretType
	secret.Data[formatKey], secret.Data[variablesKey] = []byte(format), spec.Encode(v.clone())
}

// clone never returns nil.
func (v Values) clone() Values {
	cloned := make(Values, len(v))
	maps.Copy(cloned, v)
	return cloned
}

// With returns the config as a request leaves it.
func (v Values) With(request spec.ConfigChange) Values {
	changed := v.clone()
	maps.Copy(changed, request.Set)
	for _, name := range request.Unset {
		delete(changed, name)
	}
	return changed
}
