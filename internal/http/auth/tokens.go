package auth

import (
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/http/reload"
)

// Tokens lets the holders of a file's tokens do anything.
type Tokens struct{ file *reload.Value[[]token] }

type token struct {
	digest [sha256.Size]byte
	// name returns the caller's name. That is a slow hash, so it is computed at the token's first use.
	name func() (string, error)
}

// NewTokens reads a file with one token a line, and follows its changes. The file
// may be emptied later, to shut everyone out, but must not start so.
func NewTokens(path string, log *zap.Logger) (*Tokens, error) {
	file, err := reload.New(log, parseTokens, path)
	if err != nil {
		return nil, err
	}
	if tokens, _ := file.Get(); len(tokens) == 0 {
		return nil, fmt.Errorf("%s holds no token", path)
	}
	return &Tokens{file}, nil
}

// Authenticate looks the caller's token up in constant time, so that timing reveals no token.
// While the file is unusable no one passes, since it may have revoked anyone.
func (t *Tokens) Authenticate(r *http.Request) (Caller, error) {
	sent, err := bearer(r)
	if err != nil {
		return Caller{}, err
	}
	tokens, err := t.file.Get()
	if err != nil {
		return Caller{}, fmt.Errorf("%w: reading the token file: %w", ErrUnavailable, err)
	}
	digest, found := sha256.Sum256([]byte(sent)), -1
	for i := range tokens {
		found = subtle.ConstantTimeSelect(subtle.ConstantTimeCompare(digest[:], tokens[i].digest[:]), i, found)
	}
	if found < 0 {
		return Caller{}, fmt.Errorf("%w: the token is not in podsvc's token file", ErrUnauthenticated)
	}
	name, err := tokens[found].name()
	return Caller{Name: name}, err
}

// Allows allows everything.
func (*Tokens) Allows(context.Context, Caller, string, string) (bool, error) { return true, nil }

func parseTokens(contents [][]byte) ([]token, error) {
	var tokens []token
	for i, line := range strings.Split(string(contents[0]), "\n") {
		// Files that were joined with cat have a byte order mark on later lines too.
		line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF"))
		if line == "" || line[0] == '#' {
			continue
		}
		if strings.ContainsFunc(line, func(c rune) bool { return c <= ' ' || c > '~' }) {
			return nil, fmt.Errorf("line %d: a token must be printable ASCII with no spaces, in a UTF-8 file", i+1)
		}
		tokens = append(tokens, token{
			digest: sha256.Sum256([]byte(line)),
			name:   sync.OnceValues(func() (string, error) { return nameOf(line) }),
		})
	}
	return tokens, nil
}

// nameOf names a token's holder. Idempotency keys belong to that name, so it must
// be the same on every replica and wherever the token stands in the file. It is
// also shown and logged, so it is a password hash, which makes guessing the token slow.
func nameOf(token string) (string, error) {
	hash, err := pbkdf2.Key(sha256.New, token, []byte("podsvc token name"), 100_000, 16)
	if err != nil {
		return "", err
	}
	return "token:" + hex.EncodeToString(hash[:6]), nil
}
