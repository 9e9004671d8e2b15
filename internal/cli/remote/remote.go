// Package remote is the command line's connection to a podsvc. It repeats each call through
// a restart of podsvc, and takes up a stream again where it broke off.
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
	"sync/atomic"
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
	// RetryFor is how long a call is repeated. FirstRetryFor replaces it until podsvc has answered once, since the address may be wrong.
	RetryFor, FirstRetryFor time.Duration
	// OnTrouble is told when a call begins to be repeated.
	OnTrouble func(message string)
}

// Server is one podsvc.
type Server struct {
	// API makes the calls that are given to Call.
	API *client.Client

	config  Config
	url     string
	reached atomic.Bool
}

// New checks a Config, and makes no call.
func New(config Config) (*Server, error) {
	address := withScheme(strings.TrimSpace(config.Address), config.CAFile)
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("--server must be an address such as 127.0.0.1:8080 or https://podsvc.example.com")
	}
	s := &Server{config: config, url: strings.TrimSuffix(parsed.Redacted(), "/")}
	if _, err := s.token(); err != nil {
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
	s.API, err = client.NewClient(address,
		client.WithHTTPClient(&http.Client{Transport: ownerTransport{transport}, CheckRedirect: keepRedirect}), client.WithRequestEditorFn(s.authorize))
	return s, err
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

// token reads the token file anew, since a projected token rotates.
func (s *Server) token() (string, error) {
	token, flag := s.config.Token, "--token"
	if s.config.TokenFile != "" {
		data, err := os.ReadFile(s.config.TokenFile)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		token, flag = string(data), "--token-file"
	}
	token = strings.TrimPrefix(strings.TrimSpace(strings.TrimPrefix(token, "\uFEFF")), "Bearer ")
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) || token == "" && s.config.TokenFile != "" {
		return "", fmt.Errorf("%s must hold one token, and nothing else", flag)
	}
	return token, nil
}

func (s *Server) authorize(_ context.Context, request *http.Request) error {
	token, err := s.token()
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return err
}
