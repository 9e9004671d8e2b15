package httpapi

import (
	"strings"
)

const (
	keyHeader = "Idempotency-Key"
	maxKey    = 255
)

// idempotencyKey returns the request's key, or "" if it has none, which the
// generated client says with an empty header. Some clients put a key in double
// quotes and most do not, so both are one key.
func (p *params) idempotencyKey() string {
	values := p.request.Header.Values(keyHeader)
	if len(values) == 0 {
		return ""
	}
	key := values[0]
	if len(key) >= 2 && key[0] == '"' && key[len(key)-1] == '"' {
		key = key[1 : len(key)-1]
	}
	switch {
	case len(values) > 1:
		p.reject(keyHeader, "is given more than once")
	case len(key) > maxKey || strings.ContainsFunc(key, func(c rune) bool { return c < ' ' || c > '~' }):
		p.reject(keyHeader, "must be at most %d printable ASCII characters, such as a UUID", maxKey)
	}
	return key
}
