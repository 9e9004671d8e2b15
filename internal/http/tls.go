package httpapi

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"errors"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/http/reload"
)

// NewTLSConfig serves the pair in two PEM files, and follows their changes. While
// they are not a whole, matching pair, the last good one stays in use.
func NewTLSConfig(certFile, keyFile string, log *zap.Logger) (*tls.Config, error) {
	pair, err := reload.New(log, parsePair, certFile, keyFile)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			certificate, _ := pair.Get() // It has logged the error.
			return certificate, nil
		},
	}, nil
}

func parsePair(contents [][]byte) (*tls.Certificate, error) {
	// X509KeyPair would take a chain that breaks off after its first certificate.
	block, rest := pem.Decode(contents[0])
	for block != nil {
		block, rest = pem.Decode(rest)
	}
	if bytes.Contains(rest, []byte("-----")) {
		return nil, errors.New("the certificate file ends in the middle of a PEM block")
	}
	certificate, err := tls.X509KeyPair(contents[0], contents[1])
	return &certificate, err
}
