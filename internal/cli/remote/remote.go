// Package remote connects the command line to a podsvc: it settles the address, the trust and the token.
package remote

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/loopback"
)

const (
	connectTimeout = 5 * time.Second
	// answerTimeout is how long an answer may take to begin, before its connection counts as dead.
	answerTimeout = 45 * time.Second
)

// Config says how to reach a podsvc.
type Config struct {
	// Address is a URL, or a host and a port.
	Address                  string
	Token, TokenFile, CAFile string
}

// Connect checks a Config, and makes no call. The caller sets how long the Retrier keeps trying.
func Connect(config Config) (*client.Retrier, error) {
	address := withScheme(strings.TrimSpace(config.Address), config.CAFile)
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("--server must be an address such as 127.0.0.1:8080 or https://podsvc.example.com")
	}
	if _, err := config.readToken(); err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout, ResponseHeaderTimeout: answerTimeout,
	}
	if transport.TLSClientConfig, err = trusting(config.CAFile); err != nil {
		return nil, err
	}
	// A redirect would turn a POST into a GET.
	keepRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	api, err := client.NewClient(address,
		client.WithHTTPClient(&http.Client{Transport: ownerTransport{transport}, CheckRedirect: keepRedirect}), client.WithRequestEditorFn(config.authorize))
	return &client.Retrier{API: api, URL: strings.TrimSuffix(parsed.Redacted(), "/")}, err
}

// withScheme takes a bare host for one with TLS, unless it is this machine. A token crosses a network in the clear only after "http://".
func withScheme(address, caFile string) string {
	host, _, _ := strings.Cut(address, "/")
	switch {
	case strings.Contains(address, "://"):
		return address
	case caFile == "" && loopback.Is(host):
		return "http://" + address
	default:
		return "https://" + address
	}
}

func trusting(caFile string) (*tls.Config, error) {
	if caFile == "" {
		return nil, nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("--ca-file: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("--ca-file: %s holds no PEM certificate", caFile)
	}
	return &tls.Config{RootCAs: roots}, nil
}

// readToken reads the token file anew, since a projected token rotates.
func (c Config) readToken() (string, error) {
	token, flag := c.Token, "--token"
	if c.TokenFile != "" {
		data, err := os.ReadFile(c.TokenFile)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		token, flag = string(data), "--token-file"
	}
	token = strings.TrimPrefix(strings.TrimSpace(strings.TrimPrefix(token, "\uFEFF")), "Bearer ")
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) || token == "" && c.TokenFile != "" {
		return "", fmt.Errorf("%s must hold one token, and nothing else", flag)
	}
	return token, nil
}

func (c Config) authorize(_ context.Context, request *http.Request) error {
	token, err := c.readToken()
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return err
}
