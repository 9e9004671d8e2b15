package canarymetrics

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/podsvc/podsvc/internal/phrase"
)

const knownVariables = "podsvc fills in only $namespace, $type and $pods"

var (
	variableNames = []string{"namespace", "type", "pods"}
	// variable matches $name and ${name}, but neither the $1 of a label_replace nor the $ that ends a pattern.
	variable = regexp.MustCompile(`\$(?:[A-Za-z_]\w*|\{[A-Za-z_]\w*\})`)
	// token matches the parts of PromQL that matter here: a comment; a string, with the operator
	// of the label matcher that it belongs to; a variable outside any string; a quote that is not closed.
	token = regexp.MustCompile(`#.*|(=~|!~|!=|=)?\s*("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`)|" + variable.String() + "|[\"'`]")
	// inQuotes escapes text for a string in single or double quotes.
	inQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\x22`, `'`, `\x27`, "\n", `\n`)
)

// query is PromQL whose variables all stand inside strings.
type query string

// subject is the canary that a query is about.
type subject struct {
	namespace, appType string
	pods               []string
}

// checkQuery refuses mistakes with variables. Most of them would be valid PromQL that never has data, and so lets every canary pass.
// The rest of the syntax is left to the server, which may know more than PromQL.
func checkQuery(text string) (query, error) {
	for _, found := range token.FindAllStringSubmatch(text, -1) {
		switch whole, operator, literal := found[0], found[1], found[2]; {
		case literal != "":
			for _, written := range variable.FindAllString(literal, -1) {
				if err := checkVariable(written, operator, literal, text); err != nil {
					return "", err
				}
			}
		case whole[0] == '#':
		case whole[0] != '$':
			return "", errors.New("has a quote that is not closed")
		case slices.Contains(variableNames, nameOf(whole)):
			return "", fmt.Errorf(`has %s outside a string; write "%[1]s"`, whole)
		default:
			return "", fmt.Errorf("has %s, but %s", whole, knownVariables)
		}
	}
	return query(text), nil
}

func checkVariable(written, operator, literal, text string) error {
	name := nameOf(written)
	suggestion := phrase.Suggestion(name, variableNames)
	isGroup := strings.Contains(text, "<"+name+">") // A label_replace may refer to (?P<name>...).
	isWholeMatcher := operator != "" && literal[1:len(literal)-1] == written
	switch {
	case name == "pods" && (operator == "=" || operator == "!="):
		return fmt.Errorf("compares with %s by %s, but that is a pattern; use =~ or !~", written, operator)
	case slices.Contains(variableNames, name), isGroup:
		return nil
	case suggestion != "" || isWholeMatcher:
		return fmt.Errorf("has %s, but %s%s", written, knownVariables, suggestion)
	default:
		return nil
	}
}

func nameOf(variable string) string { return strings.Trim(variable, "${}") }

// about fills in the variables, so that no name can end its string or act as a pattern.
func (q query) about(canary subject) string {
	return token.ReplaceAllStringFunc(string(q), func(whole string) string {
		found := token.FindStringSubmatch(whole)
		operator, literal := found[1], found[2]
		if !variable.MatchString(literal) {
			return whole
		}
		if literal[0] == '`' { // Such a string has no escapes.
			literal = strconv.Quote(strings.Trim(literal, "`"))
		}
		values := canary.variables(strings.HasSuffix(operator, "~"))
		return strings.TrimSuffix(whole, found[2]) + variable.ReplaceAllStringFunc(literal, func(written string) string {
			if value, known := values[nameOf(written)]; known {
				return inQuotes.Replace(value)
			}
			return written
		})
	})
}

func (s subject) variables(inPattern bool) map[string]string {
	if inPattern {
		s.namespace, s.appType = regexp.QuoteMeta(s.namespace), regexp.QuoteMeta(s.appType)
	}
	return map[string]string{"namespace": s.namespace, "type": s.appType, "pods": anyOf(s.pods)}
}

// anyOf returns a pattern for exactly these names, which may be part of a longer one.
func anyOf(names []string) string {
	if len(names) == 0 {
		return `[^\s\S]` // An empty pattern would match each series that lacks the label.
	}
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return "(?:" + strings.Join(quoted, "|") + ")"
}
