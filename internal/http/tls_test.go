package httpapi

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
)

// newPair returns a self-signed certificate for a name, and its key, as PEM.
func newPair(t *testing.T, name string) (cert, key string) {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{DNSNames: []string{name}}
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(certErr, keyErr); err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

func TestTLSServesTheLastWholePair(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		certFile, keyFile := filepath.Join(t.TempDir(), "tls.crt"), filepath.Join(t.TempDir(), "tls.key")
		save := func(cert, key string) {
			if err := errors.Join(os.WriteFile(certFile, []byte(cert), 0o600), os.WriteFile(keyFile, []byte(key), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		oldCert, oldKey := newPair(t, "old")
		newCert, newKey := newPair(t, "new")
		save(oldCert, newKey)
		if _, err := NewTLSConfig(certFile, keyFile, zap.NewNop()); err == nil {
			t.Error("started with another certificate's key")
		}
		save(oldCert, oldKey)
		config, err := NewTLSConfig(certFile, keyFile, zap.NewNop())
		if err != nil {
			t.Fatal(err)
		}

		for _, step := range []struct{ name, cert, key, want string }{
			{"the key lags", newCert, oldKey, "old"},
			{"empty files", "", "", "old"},
			{"half a chain", newCert + oldCert[:100], newKey, "old"},
			{"a whole chain", newCert + oldCert, newKey, "new"},
			{"both in one file", oldKey + oldCert, oldKey + oldCert, "old"},
		} {
			save(step.cert, step.key)
			time.Sleep(time.Second)
			served, err := config.GetCertificate(nil)
			if err != nil {
				t.Fatalf("%s: %v", step.name, err)
			}
			equal(t, step.name, served.Leaf.DNSNames, []string{step.want})
		}
	})
}
