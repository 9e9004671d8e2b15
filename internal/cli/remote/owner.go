package remote

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/loopback"
)

// errNewToken has a call repeated that met a podsvc in the moment before it wrote its token.
var errNewToken = errors.New("podsvc has just started, with a new token")

// ownerTransport gives a request that has no token the one of the user's own podsvc, if it is addressed to that.
type ownerTransport struct{ *http.Transport }

func (t ownerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get("Authorization") != "" {
		return t.Transport.RoundTrip(request)
	}
	tokens := ownerTokens(request.URL)
	response, err := t.send(request, tokens)
	if err == nil && response.StatusCode == http.StatusUnauthorized && !maps.Equal(tokens, ownerTokens(request.URL)) {
		_ = response.Body.Close()
		return nil, errNewToken
	}
	return response, err
}

// send puts a token only on a new connection to that token's address. Another user may listen at
// localhost's other address, or be at the far end of a connection from before podsvc started.
func (t ownerTransport) send(request *http.Request, tokens map[netip.AddrPort]string) (*http.Response, error) {
	for _, address := range slices.SortedFunc(maps.Keys(tokens), netip.AddrPort.Compare) {
		connection, err := t.DialContext(request.Context(), "tcp", address.String())
		if err != nil {
			continue // A podsvc that was killed has left its file.
		}
		once := t.Clone()
		once.Proxy, once.DisableKeepAlives = nil, true
		once.DialContext = func(context.Context, string, string) (net.Conn, error) { return connection, nil }
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+tokens[address])
		return once.RoundTrip(request)
	}
	return t.Transport.RoundTrip(request)
}

// ownerTokens returns the user's tokens for the addresses that a URL's host stands for.
func ownerTokens(server *url.URL) map[netip.AddrPort]string {
	hosts := []string{server.Hostname()}
	if strings.EqualFold(server.Hostname(), "localhost") {
		hosts = []string{"127.0.0.1", "::1"}
	}
	port := cmp.Or(server.Port(), map[string]string{"http": "80", "https": "443"}[server.Scheme])
	tokens := map[netip.AddrPort]string{}
	for _, host := range hosts {
		address, err := netip.ParseAddrPort(net.JoinHostPort(host, port))
		if err != nil {
			continue // Any other name may lead anywhere.
		}
		if token := loopback.ReadToken(address); token != "" {
			tokens[address] = token
		}
	}
	return tokens
}
