package releasefile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/podsvc/podsvc/internal/yamlfile"
)

var (
	assignment = regexp.MustCompile(`^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=`)
	// padding matches the last line of a value in base64, which would read as a variable whose name is a part of a secret.
	padding = regexp.MustCompile(`^[A-Za-z0-9]+==[ \t]*(\n|$)`)
	// nothingMore matches the rest of a line that holds at most a comment.
	nothingMore   = regexp.MustCompile(`^[ \t]*(#.*)?(\n|$)`)
	inlineComment = regexp.MustCompile(`[ \t]#.*`)
	// quotedPart matches a value in quotes. As in a shell, several may adjoin, also with an escaped quote between them.
	quotedPart = regexp.MustCompile(`^(?s:'[^']*'|"(?:\\.|[^"\\])*"|\\')`)
	escapes    = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\\`, `\`, `\$`, "$", "\\`", "`", "\\\n", "")
)

// AddEnvFile sets, in a field such as envs, the variables of a file of NAME=value lines. Nothing in a value is expanded, and no error quotes one.
func (r *Request) AddEnvFile(field, name string, data []byte) error {
	text, err := yamlfile.Text(name, data)
	if err != nil {
		return err
	}
	lines := map[string]int{}
	for line := 1; text != ""; {
		variable, value, rest, err := readVariable(text)
		at := place(name, line)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", at, err)
		case lines[variable] > 0:
			return fmt.Errorf("%s: %s is given twice, first on line %d; keep one", at, variable, lines[variable])
		case variable != "":
			lines[variable] = line
			if err := r.SetIn(field, variable, value, at); err != nil {
				return err
			}
		}
		line, text = line+strings.Count(text[:len(text)-len(rest)], "\n"), rest
	}
	return nil
}

// readVariable reads the first line, and more if a quote is open. name is "" for a blank line or a comment.
func readVariable(text string) (name, value, rest string, err error) {
	if skipped := nothingMore.FindString(text); skipped != "" {
		return "", "", text[len(skipped):], nil
	}
	found := assignment.FindStringSubmatch(text)
	if found == nil || padding.MatchString(text) {
		return "", "", "", errors.New("this line is not NAME=value; put a value of several lines in quotes")
	}
	name, text = found[1], text[len(found[0]):]
	rest = strings.TrimLeft(text, " \t")
	if !strings.HasPrefix(rest, `"`) && !strings.HasPrefix(rest, "'") {
		value, rest, _ = strings.Cut(text, "\n")
		return name, strings.Trim(inlineComment.ReplaceAllString(value, ""), " \t"), rest, nil
	}
	if !quotedPart.MatchString(rest) {
		return "", "", "", fmt.Errorf("the value of %s has no closing quote", name)
	}
	var joined strings.Builder
	for part := quotedPart.FindString(rest); part != ""; part = quotedPart.FindString(rest) {
		joined.WriteString(unquote(part))
		rest = rest[len(part):]
	}
	if !nothingMore.MatchString(rest) {
		return "", "", "", fmt.Errorf("more follows the closing quote of %s; put the whole value in one pair of quotes", name)
	}
	return name, joined.String(), rest[len(nothingMore.FindString(rest)):], nil
}

func unquote(part string) string {
	switch inside := part[1 : len(part)-1]; part[0] {
	case '\\':
		return "'"
	case '"':
		return escapes.Replace(inside)
	default:
		return inside
	}
}
