package canarymetrics

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOnlyTheThreeVariablesAreFilledIn(t *testing.T) {
	canary := subject{namespace: "shop", appType: "web", pods: []string{"a.b", "c"}}
	for text, want := range map[string]string{
		`up{namespace="$namespace", pod=~"$pods"}`:              `up{namespace="shop", pod=~"(?:a\\.b|c)"}`,
		`up{job = '$namespace-$type', instance!~ '$pods:80'}`:   `up{job = 'shop-web', instance!~ '(?:a\\.b|c):80'}`,
		"up{pod=~`$pods\\d?`, path=`\\`}":                       `up{pod=~"(?:a\\.b|c)\\d?", path=` + "`\\`}",
		`{__name__="${type}_total", a="\"$type"}`:               `{__name__="web_total", a="\"web"}`,
		`label_replace(up, "a", "$1 ${2}", "b", "(.)(.)$")`:     "",
		`label_replace(up, "a", "$types", "b", "(?P<types>.)")`: "",
		`up{path="/odata/$metadata"} # it's not "$pod"`:         "",
	} {
		if want == "" {
			want = text
		}
		if q, err := checkQuery(text); err != nil || q.about(canary) != want {
			t.Errorf("want %s, got %s, %v", want, q.about(canary), err)
		}
	}
}

func TestAMistakeWithAVariableIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`up{pod=~"$pod.*"}`:           `the nearest is "pods"`,
		`up{a="x-${namspace}"}`:       `the nearest is "namespace"`,
		`up{a="x-$TYPE"}`:             `the nearest is "type"`,
		`up{job="$job"}`:              "has $job, but podsvc fills in only",
		`rate(up[$__rate_interval])`:  "has $__rate_interval, but podsvc fills in only",
		`up{namespace=$namespace}`:    "outside a string",
		`up{pod="$pods"}`:             "use =~",
		`up{namespace="$namespace}`:   "not closed",
		`up{namespace=“$namespace”}`:  "outside a string",
		"up # a comment\nor up{a='b}": "not closed",
	} {
		if _, err := checkQuery(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", text, want, err)
		}
	}
}

func TestAnyNameStaysText(t *testing.T) {
	name := rapid.StringOf(rapid.SampledFrom([]rune("ab.*|()[\\\"'`$\n#é")))
	rapid.Check(t, func(t *rapid.T) {
		canary := subject{namespace: name.Draw(t, "namespace"), pods: rapid.SliceOfN(name, 0, 3).Draw(t, "pods")}
		filled := func(operator, variable string) string {
			text, err := strconv.Unquote(strings.TrimPrefix(query(operator+`"`+variable+`"`).about(canary), operator))
			if err != nil {
				t.Fatalf("%s does not stay in its string: %v", variable, err)
			}
			return text
		}
		if got := filled("=", "$namespace"); got != canary.namespace {
			t.Errorf("the namespace has become %q", got)
		}
		for variable, names := range map[string][]string{"$pods": canary.pods, "$namespace": {canary.namespace}} {
			pattern := regexp.MustCompile("^(?:" + filled("=~", variable) + ")$")
			for _, label := range append([]string{"", name.Draw(t, "another")}, names...) {
				if pattern.MatchString(label) != slices.Contains(names, label) {
					t.Errorf("%s, for %q, is wrong about %q", pattern, names, label)
				}
			}
		}
	})
}
