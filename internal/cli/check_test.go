package cli

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/check"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
)

// fakeCluster gives a fixed answer, and notes what it is asked.
type fakeCluster struct {
	report check.Report
	err    error
	stdin  string

	target  check.Target
	options check.WaitOptions
}

func (c *fakeCluster) Look(_ context.Context, target check.Target) (check.Report, error) {
	c.target = target
	return c.report, c.err
}

func (c *fakeCluster) Names(context.Context, check.Target) ([]string, error) { return nil, c.err }

func (c *fakeCluster) Wait(ctx context.Context, target check.Target, options check.WaitOptions) (check.Report, error) {
	c.options = options
	options.Say(check.Item{Kind: "Deployment", Name: "web"}, "1 of 2 pods ready")
	return c.Look(ctx, target)
}

func (c *fakeCluster) check(t *testing.T, namespaceVariable, args string) *outcome {
	t.Setenv("KUBECONFIG", writeFile(t, "kubeconfig", `{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c", "namespace": "of-context"}}],
		"clusters": [{"name": "c", "cluster": {"server": "http://127.0.0.1:1"}}]}`))
	return world{cluster: c, stdin: strings.NewReader(c.stdin), env: map[string]string{"PODSVC_NAMESPACE": namespaceVariable}}.run(t, "check "+args)
}

func TestCheckTakesItsNamespaceFromTheFlagThenTheVariableThenTheContext(t *testing.T) {
	for _, c := range []struct{ args, variable, want string }{
		{"-n of-flag", "of-variable", "of-flag"},
		{"", " of-variable\n", "of-variable"},
		{"", "", "of-context"},
		{"-A", "of-variable", ""},
	} {
		var cluster fakeCluster
		if got := cluster.check(t, c.variable, c.args); got.code != 0 || cluster.target.Namespace != c.want {
			t.Errorf("%+v looks at %q: %s", c, cluster.target.Namespace, got)
		}
	}
}

func TestCheckRefusesAWrongCall(t *testing.T) {
	for args, want := range map[string]string{
		"svc/":                          "one kind and one name",
		"-f absent.yaml":                "absent.yaml",
		"-f - --wait":                   "there is no object in -f -",
		"deploy/web --timeout 1m":       "need --wait",
		"deploy/web --wait --watch -1s": "must not be negative",
		"-n a/b":                        "not the name of a namespace",
		"--kubeconfig absent.config":    "absent.config",
	} {
		if got := new(fakeCluster).check(t, "", args); got.code != exitWrongCall || !strings.Contains(got.stderr.String(), want) {
			t.Errorf("%s: %s", args, got)
		}
	}
}

func TestCheckShowsAProblemAndWhatItCouldNotSee(t *testing.T) {
	item := check.Item{Kind: "Deployment", Namespace: "shop", Name: "web"}
	item.Health, item.Problem = "down", &judge.Failure{Reason: "CrashLoop"}
	cluster := fakeCluster{report: check.Report{Items: []check.Item{item}, Unseen: []string{"no events"}}}

	got := cluster.check(t, "", "deploy/web --wait --timeout 2m --watch 30s")
	if got.code != exitFailed || !strings.Contains(got.stdout.String(), "deployment/web: CrashLoop") ||
		!strings.HasSuffix(got.stderr.String(), " deployment/web: 1 of 2 pods ready\nwarning: no events\n") {
		t.Error(got)
	}
	if cluster.options.Timeout != 2*time.Minute || cluster.options.Watch != 30*time.Second {
		t.Errorf("it waits with %+v", cluster.options)
	}
	got = cluster.check(t, "", "-o json")
	if got.code != exitFailed || !strings.Contains(got.stdout.String(), `"reason": "CrashLoop"`) || got.stderr.Len() > 0 {
		t.Error(got)
	}
}

func TestCheckShowsEachFieldOfAFailureThatTheAPIHas(t *testing.T) {
	at := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	failure := &judge.Failure{
		Reason: "CrashLoop", Message: "it ends", Hint: "read the log", Pod: "web-1", Container: "app", ExitCode: new(int32(3)), LogTail: "<boom>",
		Events: []judge.Event{{Time: at, Type: "Warning", Reason: "BackOff", Message: "again", Count: 2}},
	}
	want := &client.Failure{
		Reason: "CrashLoop", Message: "it ends", Hint: "read the log", Pod: "web-1", Container: "app", ExitCode: new(int32(3)), LogTail: "<boom>",
		Events: []client.Event{{Time: at, Type: "Warning", Reason: "BackOff", Message: "again", Count: 2}},
	}
	for failure, want := range map[*judge.Failure]*client.Failure{failure: want, {}: {Events: []client.Event{}}, nil: nil} {
		if got := asAnswer(failure); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestCheckExitsWith3IfTheClusterDoesNotAnswer(t *testing.T) {
	if got := (&fakeCluster{err: check.ErrUnreachable}).check(t, "", ""); got.code != exitUnreachable {
		t.Error(got)
	}
}

func TestCheckExitsWith0OnlyIfAllIsWellAndHasSettled(t *testing.T) {
	for healths, want := range map[string]int{
		"": 0, "healthy stopped": 0, "healthy rolling": exitUnsettled, "running": exitUnsettled, "rolling degraded": exitFailed, "down running": exitFailed,
	} {
		var cluster fakeCluster
		for health := range strings.FieldsSeq(healths) {
			item := check.Item{Kind: "Job", Name: health}
			item.Health, item.Warnings = assess.Health(health), []judge.Warning{{Message: "it may be wrong"}}
			cluster.report.Items = append(cluster.report.Items, item)
		}
		for _, args := range []string{"", "-o json"} {
			if got := cluster.check(t, "", args); got.code != want {
				t.Errorf("%q, with %q: %s", healths, args, got)
			}
		}
	}
}

func TestCheckTakesObjectsFromArgumentsFilesFoldersAndStandardInput(t *testing.T) {
	pod := func(name string) string {
		return `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "` + name + `"}}`
	}
	file, folder := writeFile(t, "any.txt", pod("file")), t.TempDir()
	if err := os.Mkdir(filepath.Join(folder, "inner.yaml"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a.yaml", "b.yml", "c.json", "README.md", "inner.yaml/d.yaml"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(pod(name)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cluster := fakeCluster{stdin: pod("piped")}
	got := cluster.check(t, "", "pod/named -f "+file+" -f - -f "+folder)
	if names := each(cluster.target.Refs, func(ref check.Ref) string { return ref.Name }); got.code != 0 || strings.Join(names, " ") != "named file piped a.yaml b.yml c.json" {
		t.Errorf("it checks %q: %s", names, got)
	}

	// None of these may be taken for the whole namespace.
	for args, want := range map[string]string{
		"-f " + t.TempDir():                             "there is no object in -f",
		"-f " + writeFile(t, "web.yaml", "\nkind: Pod"): "web.yaml:2: this Pod has no metadata.name",
		"-f - -f -":            "standard input",
		"-f " + file + " -f -": "there is no object in -f -",
	} {
		if got := new(fakeCluster).check(t, "", args); got.code != exitWrongCall || !strings.Contains(got.stderr.String(), want) {
			t.Errorf("%s: %s", args, got)
		}
	}
}

func TestCheckDoesNotCallAbsentWhatItCouldNotSee(t *testing.T) {
	cluster := fakeCluster{report: check.Report{Unseen: []string{"you may not list services"}}}
	if got := cluster.check(t, "", "svc/web"); got.code != 0 || got.stderr.String() != "warning: you may not list services\n" {
		t.Error(got)
	}
}
