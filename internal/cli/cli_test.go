package cli

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/remote"
	"github.com/podsvc/podsvc/test/clients/fake"
)

const succeededJob = `{"id": "j", "kind": "scale", "namespace": "shop", "status": "succeeded"}`

// world is what a verb meets: variables, standard input, a cluster, and a podsvc in memory whose jobs succeed unless a route says otherwise.
type world struct {
	env     map[string]string
	stdin   io.Reader
	cluster cluster
	// routes are by method and path.
	routes map[string]http.Handler
}

// outcome is what a verb has done.
type outcome struct {
	code           int
	stdout, stderr strings.Builder
	config         remote.Config

	mu sync.Mutex
	// requests has the method, the address and the body of each, and keys each Idempotency-Key.
	requests, keys []string
}

func (o *outcome) String() string {
	return fmt.Sprintf("exit code %d after %q\nstdout: %s\nstderr: %s", o.code, o.requests, &o.stdout, &o.stderr)
}

func (o *outcome) note(r *http.Request) {
	body, _ := io.ReadAll(cmp.Or[io.ReadCloser](r.Body, http.NoBody))
	o.mu.Lock()
	defer o.mu.Unlock()
	o.requests = append(o.requests, strings.TrimSpace(r.Method+" "+r.URL.RequestURI()+" "+string(body)))
	o.keys = append(o.keys, r.Header.Values("Idempotency-Key")...)
}

// run runs a command line, on a clock that skips each pause.
func (w world) run(t *testing.T, line string) *outcome {
	o := new(outcome)
	podsvc := http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		o.note(r)
		cmp.Or[http.Handler](w.routes[r.Method+" "+r.URL.Path], fake.JSON(succeededJob)).ServeHTTP(rw, r)
	})
	root := &cobra.Command{Use: "podsvc", SilenceErrors: true, SilenceUsage: true}
	addVerbs(root, system{
		getenv:         func(name string) string { return w.env[name] },
		connectCluster: func(*rest.Config) (cluster, error) { return w.cluster, nil },
		connectPodsvc: func(config remote.Config) (*client.Retrier, error) {
			o.config = config
			api, err := client.NewClient("http://127.0.0.1", client.WithHTTPClient(fake.InMemory{Handler: podsvc}))
			return &client.Retrier{API: api}, err
		},
	})
	root.SetArgs(strings.Fields(line))
	root.SetIn(cmp.Or[io.Reader](w.stdin, strings.NewReader("")))
	root.SetOut(&o.stdout)
	root.SetErr(&o.stderr)
	synctest.Test(t, func(t *testing.T) {
		if err := root.ExecuteContext(t.Context()); err != nil {
			o.code = Report(&o.stderr, err)
		}
	})
	return o
}

func answering(route string, answers ...http.Handler) world {
	return world{routes: map[string]http.Handler{route: fake.InTurn(answers...)}}
}

func TestEveryVerbHasAnExampleThatParses(t *testing.T) {
	root := &cobra.Command{Use: "podsvc"}
	AddVerbs(root)
	verbs := root.Commands()
	for _, verb := range root.Commands() {
		verbs = slices.Concat(verbs, verb.Commands())
	}
	for _, verb := range verbs {
		if verb.Example == "" {
			t.Errorf("%s has no example", verb.Name())
		}
		for line := range strings.Lines(verb.Example) {
			_, args, found := strings.Cut(line, verb.CommandPath())
			if err := verb.ParseFlags(strings.Fields(args)); !found || err != nil || verb.ValidateArgs(verb.Flags().Args()) != nil {
				t.Errorf("%s: %v", line, err)
			}
		}
	}
}

func TestAWrongCallIsRefusedBeforeAnyRequest(t *testing.T) {
	for line, want := range map[string]string{
		"restart web":                                 "name the app with -n",
		"scale -n shop":                               "usage: podsvc scale TYPE=N",
		"scale -n shop web":                           "such as web=3",
		"release -n shop":                             "with -f",
		"release -n shop -f absent.yaml":              "--file: open absent.yaml",
		"release -n shop -f - -f -":                   "only one of the files",
		"release -n shop -f - --env-file -":           "only one of the files",
		"release -n shop --version v2":                "with -f",
		"release -n shop --base=":                     "--base is empty",
		"release -n shop --image a --if-version=":     "--if-version is empty",
		"release -n shop --env A":                     "--env must be NAME=value",
		"rollback -n shop --if-version=":              "--if-version is empty",
		"rollback -n shop --meta commit":              "--meta must be NAME=value",
		"rollback -n shop --meta a=1 --meta a=2":      "--meta gives a two values",
		"diff -n shop":                                "usage: podsvc diff",
		"scale -n shop web=1 worker":                  "such as web=3",
		"scale -n shop web=1 web=2":                   "web is given twice",
		"terminate -n shop":                           "name one process type, or else pass --all",
		"terminate -n shop web --all --yes":           "name one process type, or else pass --all",
		"terminate -n shop --all":                     "its history of releases and its config; there is no terminal to ask on, so pass --yes",
		"job j --step=":                               "--step is empty",
		"job j --step verify_command -o json":         "leave out -o json",
		"status -o yaml":                              "--output must be text or json",
		"status --token a --token-file b":             "not both",
		"run -n shop --image= -- true":                "--image is empty",
		"run -n shop -e NOVALUE -- true":              "--env must be NAME=value",
		"run -n shop --image a -e A=1 -e A=2 -- true": "--env gives A two values",
		"run -n shop --env-file absent -- true":       "--env-file: open absent",
	} {
		if got := (world{}).run(t, line); got.code != exitWrongCall || len(got.requests) > 0 || !strings.Contains(got.stderr.String(), want) {
			t.Errorf("%s: %s", line, got)
		}
	}
}

func TestAFlagComesBeforeItsVariable(t *testing.T) {
	w := world{env: map[string]string{"PODSVC_SERVER": " a:1\n", "PODSVC_TOKEN": "t", "PODSVC_TOKEN_FILE": "f", "PODSVC_CA_FILE": "ca"}}
	for flags, want := range map[string]remote.Config{
		"":                          {Address: "a:1", Token: "t", CAFile: "ca"},
		"--server b:2 --token u":    {Address: "b:2", Token: "u", CAFile: "ca"},
		"--token-file g --ca-file=": {Address: "a:1", Token: "t", TokenFile: "g"},
	} {
		if got := w.run(t, "jobs "+flags).config; got != want {
			t.Errorf("%q gives %+v", flags, got)
		}
	}
}
