package config

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
)

func fixture(t *testing.T) (secret *corev1.Secret) {
	data, err := os.ReadFile("testdata/format1.json")
	if err = errors.Join(err, json.Unmarshal(data, &secret)); err != nil {
		t.Fatal(err)
	}
	return secret
}

func TestAConfigOfFormatOneOpensWhole(t *testing.T) {
	values, err := Decode(fixture(t))
	if want := (Values{"PASSWORD": "hidden-new", "TOKEN": "hidden-added"}); err != nil || !reflect.DeepEqual(values, want) {
		t.Fatalf("it opens as %q: %v", values, err)
	}
	secret := fixture(t)
	if values.Encode(secret); !reflect.DeepEqual(secret, fixture(t)) {
		t.Errorf("it is written back as %+v", secret)
	}
}

func TestAConfigThatIsDamagedOrNewerIsUnreadable(t *testing.T) {
	with := func(key, value string) *corev1.Secret {
		secret := fixture(t)
		secret.Data[key] = []byte(value)
		return secret
	}
	opaque, empty := fixture(t), fixture(t)
	opaque.Type, empty.Data = corev1.SecretTypeOpaque, nil
	secrets := []*corev1.Secret{opaque, empty, with(formatKey, "2"), with(formatKey, "")}
	for _, variables := range []string{
		``, `null`, `[]`, `"hidden"`, `{"A": "hidden`, `{"A": "hidden"} x`, `{"A": ["hidden"]}`, `{"A=hidden": "b"}`, `{"A": "hidden", "A": "b"}`,
		"{\"A\": \"hidden\xff\"}", `{"A": "hidden\u0000"}`, `{}, "meta": {"A": "hidden"}`,
	} {
		secrets = append(secrets, with(variablesKey, variables))
	}
	for _, secret := range secrets {
		if values, err := Decode(secret); !errors.Is(err, ErrUnreadable) || values != nil || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%q opens as %q: %v", secret.Data, values, err)
		}
	}
}

func TestAnyValueIsStoredExactly(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", " ", " a\n", "null", "\uFFFD", "\uFEFF", "<&>"})).
		Filter(func(s string) bool { return !strings.ContainsRune(s, 0) })
	rapid.Check(t, func(t *rapid.T) {
		values, secret := Values(rapid.MapOf(rapid.StringMatching(`[A-Za-z_][\w.-]{0,8}`), text).Draw(t, "values")), &corev1.Secret{}
		secret.Namespace = "shop"
		values.Encode(secret)
		if again, err := Decode(secret); err != nil || !reflect.DeepEqual(again, values) {
			t.Fatalf("%q opens as %q: %v", secret.Data, again, err)
		}
	})
}
