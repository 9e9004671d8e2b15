package cli

import (
	"testing"

	"github.com/podsvc/podsvc/internal/check"
)

func TestCheckTakesItsNamespaceFromTheFlagThenTheVariableThenTheContext(t *testing.T) {
	kubeconfig := writeFile(t, "kubeconfig", `{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c", "namespace": "of-context"}}],
		"clusters": [{"name": "c", "cluster": {"server": "http://127.0.0.1:1"}}]}`)
	for _, c := range []struct {
		flags          checkFlags
		variable, want string
	}{
		{checkFlags{namespace: "of-flag"}, "of-variable", "of-flag"},
		{checkFlags{}, " of-variable\n", "of-variable"},
		{checkFlags{}, "", "of-context"},
		{checkFlags{allNamespaces: true}, "of-variable", ""},
	} {
		t.Setenv("PODSVC_NAMESPACE", c.variable)
		c.flags.kubeconfig = kubeconfig
		var target check.Target
		if _, err := c.flags.connect(&target); err != nil || target.Namespace != c.want {
			t.Errorf("%+v looks at %q: %v", c, target.Namespace, err)
		}
	}
	t.Setenv("PODSVC_NAMESPACE", "a/b")
	if _, err := (&checkFlags{kubeconfig: kubeconfig}).connect(&check.Target{}); err == nil {
		t.Error("a/b was taken for a namespace")
	}
}
