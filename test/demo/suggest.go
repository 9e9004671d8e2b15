package main

import (
	"fmt"
	"io"

	"github.com/podsvc/podsvc/test/cluster"
)

// suggest prints commands that work as they stand, in the order given.
func suggest(out io.Writer, c *cluster.Cluster, url, job string) {
	app := url + "/v1/namespaces/" + appNamespace
	fmt.Fprintln(out, "\nTry these in another terminal:")
	try := func(purpose, arguments string) { fmt.Fprintf(out, "\n  # %s\n  curl %s\n", purpose, arguments) }
	try("the job, with its timings", url+"/v1/jobs/"+job)
	try("what is running, and whether it is well", app+"/status")
	if c.Node == cluster.Real {
		try("what the app has printed", app+"/logs")
	}
	try("release a new version, and wait for the verdict", "-H 'Prefer: wait=60' "+app+"/releases -d '"+release(c.Image, "v3", c.Node != cluster.Simulated)+"'")
	try("the history", app+"/releases")
	try("go back", "-H 'Prefer: wait=60' -X POST "+app+"/rollback")
	try("terminate the app", "-H 'Prefer: wait=60' "+app+`/terminate -d '{"all": true}'`)
	try("what Prometheus scrapes", "-s "+url+"/metrics | grep ^podsvc_jobs")
	fmt.Fprintf(out, "\nFor kubectl, use --kubeconfig %s\n", c.Kubeconfig)
	if c.Node == cluster.Simulated {
		fmt.Fprintln(out, "The nodes are SIMULATED: pods become ready, but run nothing and have no logs.")
	}
	fmt.Fprintln(out, "Ctrl-C stops and removes everything.")
}
