package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/cobra"
)

func execute(t *testing.T, args ...string) (code int, output string) {
	var written strings.Builder
	root := &cobra.Command{Use: "podsvc", SilenceErrors: true, SilenceUsage: true}
	AddVerbs(root)
	root.SetArgs(args)
	root.SetOut(&written)
	root.SetErr(&written)
	if err := root.ExecuteContext(t.Context()); err != nil {
		code = Report(&written, err)
	}
	return code, written.String()
}

func TestEveryVerbHasAnExampleThatParses(t *testing.T) {
	root := &cobra.Command{Use: "podsvc"}
	AddVerbs(root)
	for _, verb := range root.Commands() {
		if verb.Example == "" {
			t.Errorf("%s has no example", verb.Name())
		}
		for line := range strings.Lines(verb.Example) {
			_, args, found := strings.Cut(line, "podsvc "+verb.Name())
			if err := verb.ParseFlags(strings.Fields(args)); !found || err != nil || verb.ValidateArgs(verb.Flags().Args()) != nil {
				t.Errorf("%s: %v", line, err)
			}
		}
	}
}

func TestAStartWhoseAnswerIsLostIsSentAgainWithItsKey(t *testing.T) {
	var mu sync.Mutex
	var starts []string
	podsvc := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			if starts = append(starts, r.Header.Get("Idempotency-Key")+" "+string(body)); len(starts) == 1 {
				panic(http.ErrAbortHandler)
			}
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"id": "j", "status": "succeeded"}`)
	}))
	code, output := execute(t, "scale", "--server", podsvc.URL, "-n", "shop", "web=3", "--timeout", "90s")
	podsvc.Close()
	if code != 0 || len(starts) != 2 || starts[0] != starts[1] || starts[0][0] == ' ' || !strings.HasSuffix(starts[0], `{"app_type":"web","deploy_timeout":90,"replicas":"3"}`) {
		t.Errorf("exit code %d after %q:\n%s", code, starts, output)
	}
}

func TestAWrongCallIsRefusedBeforeAnyRequest(t *testing.T) {
	t.Setenv("PODSVC_NAMESPACE", "")
	t.Setenv("PODSVC_SERVER", "")
	t.Setenv("KUBECONFIG", t.TempDir()+"/absent")
	for args, want := range map[string]string{
		"restart web":                      "name the app with -n",
		"restart -n shop":                  "usage: podsvc restart TYPE",
		"release -n shop":                  "with -f",
		"release -n shop -f absent.yaml":   "--file: open absent.yaml",
		"status -o yaml":                   "--output must be text or json",
		"status --server ftp://x":          "--server must be an address",
		"status --token a --token-file b":  "not both",
		"run -n shop -e NOVALUE -- true":   "--env must be NAME=value",
		"check svc/web":                    "no kind that can be checked",
		"check sts/db --wait":              "--wait needs one Deployment",
		"check deploy/web --timeout 1m":    "need --wait",
		"check deployments.apps web -A":    "a name needs one namespace",
		"check --kubeconfig absent.config": "absent.config",
	} {
		if code, output := execute(t, strings.Fields(args)...); code != exitWrongCall || !strings.Contains(output, want) {
			t.Errorf("%s: exit code %d, %s", args, code, output)
		}
	}
}
