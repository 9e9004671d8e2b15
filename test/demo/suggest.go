package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/podsvc/podsvc/test/cluster"
)

// suggest prints commands that work on this cluster as they stand, in the order given. bin is the folder with podsvc.
func suggest(out io.Writer, c *cluster.Cluster, bin, url string) {
	fmt.Fprintf(out, "\nOpen %s/ui in a browser. Try these in another terminal, in this folder:\n", url)
	try := func(purpose, command string) { fmt.Fprintf(out, "\n  # %s\n  %s\n", purpose, command) }
	release := func(example string) string {
		command := "podsvc release -n shop -f examples/" + example + ".yaml"
		if c.Existing {
			command += " --image " + quoted(c.Image)
		}
		return command
	}
	try("first of all", fmt.Sprintf(`export PATH=%s:"$PATH" PODSVC_SERVER=%s`, quoted(bin), url))
	try("what is running, and whether it is well", "podsvc status -n shop")
	if c.Node == cluster.Real {
		try("what the app has printed", "podsvc logs -n shop")
		try("a command with the app's configuration, which calls the app through its Service",
			"podsvc run -n shop -- sh -c 'echo the port is $PORT; wget -qO- $WEB_SERVICE_HOST'")
		try("a release that dies after a few seconds, and which its canary stops", release("dies-later"))
	} else {
		try("a release that no node can take, and which is taken back whole", release("no-such-node"))
	}
	try("one that works", release("shop"))
	try("go back", "podsvc rollback -n shop")
	try("the same answers from the REST API, which is described at "+url+"/docs", "curl -s "+url+"/v1/namespaces/shop/releases")
	try("what Prometheus scrapes", "curl -s "+url+"/metrics | grep ^podsvc_jobs")

	// podsvc is named by its whole path, because sudo resets PATH.
	check := quoted(filepath.Join(bin, "podsvc")) + " check -n shop --kubeconfig " + quoted(c.Kubeconfig)
	if os.Getenv("SUDO_USER") != "" && !c.Existing {
		check = "sudo " + check // Only root can read the kubeconfig.
	}
	try("ask the cluster itself, with no server; kubectl takes the same kubeconfig", check)

	if c.Node == cluster.Simulated {
		fmt.Fprint(out, "\nThe nodes are SIMULATED: a pod is ready at once and runs nothing. So there are no logs, a command never ends,\n"+
			"and a crash, a missing image or a failing probe cannot show. The README's crashing release does not work here: it waits\n"+
			"for its command, and holds up the app's next release, until you end it with podsvc cancel.\n"+c.ForRealContainers())
	}
	fmt.Fprintln(out, "\nCtrl-C stops and removes everything.")
}

// quoted returns a word as a shell reads it.
func quoted(word string) string {
	if !strings.ContainsAny(word, " \t\n\"'`$&|;<>()*?[]{}\\!#~") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
