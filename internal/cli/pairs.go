package cli

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

// setPairs puts NAME=value arguments into the map of a field. place says where they stand. No error quotes a value.
func setPairs(request *releasefile.Request, field string, pairs []string, place string) error {
	for _, pair := range pairs {
		name, value, complete := strings.Cut(pair, "=")
		switch {
		case !complete || name == "":
			return fmt.Errorf("%s must be NAME=value", place)
		case !utf8.ValidString(pair):
			return notText(name)
		}
		if err := request.SetIn(field, name, value, place); err != nil {
			return err
		}
	}
	return nil
}

func notText(name string) error {
	return fmt.Errorf("the value of %s is not UTF-8 text; encode it, as with base64", name)
}
