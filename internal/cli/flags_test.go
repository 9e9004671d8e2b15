package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// tree returns all verbs, and one that was added before them. None does anything.
func tree() *cobra.Command {
	root, other := &cobra.Command{Use: "podsvc", SilenceErrors: true, SilenceUsage: true}, &cobra.Command{Use: "other"}
	other.Flags().String("listen", "", "")
	other.Flags().StringSlice("namespaces", nil, "")
	root.AddCommand(other)
	AddVerbs(root)
	for _, verb := range root.Commands() {
		verb.Args, verb.RunE = cobra.NoArgs, func(*cobra.Command, []string) error { return nil }
	}
	return root
}

func TestNoRepeatedFlagDropsAValue(t *testing.T) {
	// The first two are the same value, and the third is another.
	values := map[string][3]string{"bool": {"true", "1", "false"}, "duration": {"1m", "60s", "2m"}}
	for _, verb := range tree().Commands() {
		verb.Flags().VisitAll(func(flag *pflag.Flag) {
			given, special := values[flag.Value.Type()]
			if !special {
				given = [3]string{"7001", "7001", "7002"}
			}
			twice := func(first, second string) (value string, err error) {
				root := tree()
				root.SetArgs([]string{verb.Name(), "--" + flag.Name + "=" + first, "--" + flag.Name + "=" + second})
				ran, err := root.ExecuteC()
				return ran.Flag(flag.Name).Value.String(), err
			}
			if _, err := twice(given[0], given[1]); err != nil {
				t.Errorf("%s --%s, twice the same: %v", verb.Name(), flag.Name, err)
			}
			value, err := twice(given[0], given[2])
			refused := err != nil && strings.Contains(err.Error(), "--"+flag.Name) && !strings.Contains(err.Error(), given[2])
			if !refused && (err != nil || value != "[7001,7002]") {
				t.Errorf("%s --%s became %s: %v", verb.Name(), flag.Name, value, err)
			}
		})
		if usage := verb.UsageString(); strings.Contains(usage, "(default 0") {
			t.Errorf("the help shows a default of zero:\n%s", usage)
		}
	}
}
