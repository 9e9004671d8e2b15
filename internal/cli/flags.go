package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// refuseRepeatedFlags sees to it that no flag of a verb drops a value. A list adds up,
// and any other flag is refused if it is repeated with another value.
func refuseRepeatedFlags(root *cobra.Command) {
	wrapSingleValues(root)
	// The check is not made in Set, whose error would be shown with the value, which may be a token.
	root.PersistentPreRunE = func(verb *cobra.Command, _ []string) (err error) {
		verb.Flags().Visit(func(flag *pflag.Flag) {
			if value, isSingle := flag.Value.(*singleValue); isSingle && value.replaced {
				err = fmt.Errorf("--%s is given more than once, with different values; keep one", flag.Name)
			}
		})
		return err
	}
}

// wrapSingleValues wraps each flag that is no list, of a command and of all below it.
func wrapSingleValues(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, isList := flag.Value.(pflag.SliceValue); !isList {
			flag.Value = &singleValue{Value: flag.Value}
		}
		if flag.DefValue == "0s" {
			flag.DefValue = "0" // The help leaves out a default of zero, but cannot tell that of a wrapped duration.
		}
	})
	for _, verb := range cmd.Commands() {
		wrapSingleValues(verb)
	}
}

// singleValue is a flag's value that notes when a second one takes the place of the first.
type singleValue struct {
	pflag.Value
	given, replaced bool
}

func (v *singleValue) Set(text string) error {
	before := v.String()
	err := v.Value.Set(text)
	v.replaced = v.replaced || v.given && v.String() != before
	v.given = true
	return err
}
