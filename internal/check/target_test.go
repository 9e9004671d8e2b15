package check_test

import (
	"strings"
	"testing"

	"github.com/podsvc/podsvc/internal/check"
)

func TestArgumentsAreReadAsKubectlReadsThem(t *testing.T) {
	for args, want := range map[string]string{
		"":                      "",
		"deploy":                "deploy/",
		"deploy/web svc/web":    "deploy/web svc/web",
		"deploy web api":        "deploy/web deploy/api",
		"deploy,svc web":        "deploy/web svc/web",
		"deploy,sts":            "deploy/ sts/",
		"deploy sts":            "deploy/ sts/",
		"deploy job web":        "deploy/job deploy/web",
		"deploy/job":            "deploy/job",
		"sts deploy/web":        "sts/ deploy/web",
		"queues.example.com q1": "queues.example.com/q1",
		"deploy/":               "error",
		"/web":                  "error",
		"deploy/web/1":          "error",
		"deploy/web,svc/web":    "error",
		"deploy/web,api":        "error",
	} {
		refs, err := check.ParseArguments(strings.Fields(args))
		var got []string
		for _, ref := range refs {
			got = append(got, ref.Kind+"/"+ref.Name)
		}
		if err != nil {
			got = []string{"error"}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, %v", args, got, err)
		}
	}
}

func TestATargetThatCannotBeMetSaysWhy(t *testing.T) {
	r := loadRecording(t, "sets-sound")
	for want, target := range map[string]check.Target{
		`no kind "deploymnet"; the nearest is "deployment"`: {Refs: []check.Ref{{Kind: "deploymnet"}}},
		`no kind "pod.apps"`: {Refs: []check.Ref{{Kind: "pod.apps", Name: "x"}}},
		`f:7: the cluster has no kind "Topic" in example.com/v1`: {Refs: []check.Ref{{APIVersion: "example.com/v1", Kind: "Topic", Name: "x", Origin: "f:7"}}},
		"a name needs one namespace":                             {AllNamespaces: true, Refs: []check.Ref{{Kind: "sts", Name: "db"}}},
		`the label selector "a b" is wrong`:                      {Selector: "a b"},
		"namespace absent does not exist":                        {Namespace: "absent", Refs: []check.Ref{{Kind: "deploy"}}},
	} {
		if got := look(t, r.Timeline, r.moment(t, "end"), target); got.err == nil || !strings.Contains(got.err.Error(), want) {
			t.Errorf("got %v, want %s", got.err, want)
		}
	}
}
