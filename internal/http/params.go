package httpapi

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/phrase"
)

const (
	// maxUnknown bounds how many unknown parameters one answer names.
	maxUnknown = 20
	// maxMessage bounds what is said of one, since the error of a library may quote all of it.
	maxMessage = 512

	keyHeader = "Idempotency-Key"
	maxKey    = 255
)

// params reads a request's parameters and gathers all that is wrong with them.
// A handler reads each parameter that it takes and then calls err, which reports
// all others as unknown. What a read returns is meaningless unless err returns nil.
type params struct {
	request *http.Request
	query   url.Values
	known   []string
	invalid spec.Invalid
}

func paramsOf(r *http.Request) *params {
	query, err := url.ParseQuery(r.URL.RawQuery)
	p := &params{request: r, query: query}
	if err != nil {
		p.reject("query", "cannot be read: %v", err)
	}
	return p
}

func (p *params) reject(field, format string, args ...any) {
	p.invalid = append(p.invalid, spec.FieldError{Field: field, Message: phrase.Clip(fmt.Sprintf(format, args...), maxMessage)})
}

// all returns the values of a parameter that may repeat.
func (p *params) all(name string) []string {
	p.known = append(p.known, name)
	return p.query[name]
}

// text returns a parameter's one value, or "" if it is absent.
func (p *params) text(name string) string {
	if len(p.all(name)) > 1 {
		p.reject(name, "is given more than once")
	}
	return strings.TrimSpace(p.query.Get(name))
}

// flag returns a boolean parameter, which is false if it is absent.
func (p *params) flag(name string) bool {
	value, err := strconv.ParseBool(p.text(name))
	if err != nil && p.query.Has(name) {
		p.reject(name, "must be true or false")
	}
	return value
}

// count returns a parameter that is a whole number, and whether it was given.
func (p *params) count(name string) (value int, given bool) {
	text := p.text(name)
	if text == "" {
		return 0, false
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < 0 {
		p.reject(name, "must be a whole number, 0 or more")
		return 0, false
	}
	return value, true
}

// oneOfEach returns the words of a parameter that may repeat or have commas. Each must be one of those allowed.
func oneOfEach[Word ~string](p *params, name string, allowed []Word) (words []Word) {
	for text := range strings.SplitSeq(strings.Join(p.all(name), ","), ",") {
		word := Word(strings.ToLower(strings.TrimSpace(text)))
		if word == "" {
			continue
		}
		if !slices.Contains(allowed, word) {
			choices := convertAll(allowed, func(w Word) string { return string(w) })
			p.reject(name, "must be %s or %s", strings.Join(choices[:len(choices)-1], ", "), choices[len(choices)-1])
			return nil
		}
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// labelValue returns a parameter that is compared with a label, or "" if it is absent.
func (p *params) labelValue(name string) string {
	value := p.text(name)
	if len(validation.IsValidLabelValue(value)) > 0 {
		p.reject(name, "must be a label's value: up to 63 letters, digits, hyphens, underscores and dots")
		return ""
	}
	return value
}

// podName returns the name in the request's path.
func (p *params) podName() string {
	name := p.request.PathValue("name")
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		p.reject("name", "must be a pod's name: up to 253 lower-case letters, digits, hyphens and dots")
	}
	return name
}

// err returns a spec.Invalid that names each invalid or unknown parameter, or nil.
func (p *params) err() error {
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(p.query)), func(name string) bool {
		return slices.Contains(p.known, name)
	})
	for _, name := range unknown[:min(len(unknown), maxUnknown)] {
		if len(p.known) == 0 {
			p.reject(clip(name), "is not a known parameter; this route takes none")
		} else {
			p.reject(clip(name), "is not a known parameter%s", phrase.Suggestion(clip(name), p.known))
		}
	}
	if len(p.invalid) == 0 {
		return nil
	}
	return p.invalid
}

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
