package draft

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/app/manifest"
)

// numbered leaves out a number that is so long that the next might be no valid version.
var numbered = regexp.MustCompile(`^v[0-9]{1,60}$`)

// nextVersion returns v<N+1>, above every v<N> in the history, on the app's objects, and among others.
func (a *App) nextVersion(others []string) string {
	seen := slices.Concat(others, a.History.Versions(), a.History.Leftovers, []string{a.History.Failed})
	for _, template := range a.Live {
		seen = append(seen, template.Version)
	}
	for _, rs := range a.objects.ReplicaSets {
		seen = append(seen, rs.Labels[manifest.LabelVersion])
	}
	for _, pod := range a.objects.Pods {
		seen = append(seen, pod.Labels[manifest.LabelVersion])
	}
	highest := new(big.Int)
	for _, version := range slices.DeleteFunc(seen, func(version string) bool { return !numbered.MatchString(version) }) {
		if n, _ := new(big.Int).SetString(strings.TrimPrefix(version, "v"), 10); n.Cmp(highest) > 0 {
			highest = n
		}
	}
	return "v" + highest.Add(highest, big.NewInt(1)).String()
}
