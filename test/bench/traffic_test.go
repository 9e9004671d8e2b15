//go:build bench

package bench

import (
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
	"github.com/podsvc/podsvc/test/traffic"
)

var (
	trafficRounds = flag.Int("rounds", 5, "how often TestTraffic plays each case")
	trafficApps   = flag.Int("apps", 4, "how many apps TestTraffic changes at once")
)

// badWindow is the least time for which the visitors of a bad release are counted.
// Some tools report success and leave it serving, so their count would have no end.
const badWindow = time.Minute

// change is one thing that is done to an app while it has visitors.
type change struct {
	name string
	do   func(deployer) error
	// A good change stops so many of the pods that served before it, and leaves so many pods.
	stops, leaves int
	bad           bool
}

var (
	goodChanges = []change{
		{name: "a good release", do: func(d deployer) error { return d.release() }, stops: replicas, leaves: replicas},
		{name: "a restart", do: deployer.restart, stops: replicas, leaves: replicas},
		{name: "a rollback", do: deployer.rollBack, stops: replicas, leaves: replicas},
		{name: "a scale from 8 to 4", do: func(d deployer) error { return d.scale(4) }, stops: replicas - 4, leaves: 4},
	}
	dies       = change{name: "a release that dies after 20 s", do: func(d deployer) error { return d.release("-die-after", "20s") }, bad: true}
	answers500 = change{name: "a release that is ready and answers 500", do: func(d deployer) error { return d.release("-status", "500") }, bad: true}
)

// The tools, and podsvc with one more field in its release.
const (
	podsvcTool, kubectlTool, helmTool = "podsvc", "kubectl", "helm"
	noCanaryTool                      = "podsvc with no canary"
	verifyTool                        = "podsvc with a `verify_command`"
)

func deployerOf(tool string, app *rig.App, r rivals) deployer {
	verify := []string{"sh", "-c", "wget -qO- http://$PODSVC_NEW_WEB:8000/"}
	return map[string]deployer{
		podsvcTool: byPodsvc{app: app}, kubectlTool: byKubectl{app, r}, helmTool: byHelm{app, r},
		noCanaryTool: byPodsvc{app: app, canary: &client.Canary{Pods: new(int32(0))}},
		verifyTool:   byPodsvc{app: app, verify: client.Process{Command: verify}},
	}[tool]
}

// stories are what happens to each app, and with which tools. The longest come first, so that all end at about the same time.
var stories = []struct {
	changes []change
	tools   []string
}{
	{goodChanges, []string{podsvcTool, kubectlTool, helmTool}},
	{[]change{dies}, []string{podsvcTool, noCanaryTool, kubectlTool, helmTool}},
	{[]change{answers500}, []string{podsvcTool, verifyTool, kubectlTool, helmTool}},
}

// outcome is what one change did to the visitors and the pods.
type outcome struct {
	traffic.Tally
	stopped int   // of the pods that served before
	verdict error // the tool's
	took    time.Duration
}

// trafficCase names the outcomes of all rounds.
type trafficCase struct{ change, tool string }

// TestTraffic counts what the visitors of an app see while each tool changes it. It is a test, and no
// benchmark, since those cannot run side by side.
func TestTraffic(t *testing.T) {
	if *trafficRounds < 1 || *trafficApps < 1 {
		t.Fatal("-rounds and -apps must be at least 1")
	}
	r := start(t, cluster.Real)
	must(t, traffic.Push(t.Context(), r.Cluster))
	podsvc, others := r.Serve(t, rig.Name("state")), newRivals(t, r)

	var mu sync.Mutex
	outcomes := map[trafficCase][]outcome{}
	var plays []func()
	for round := range *trafficRounds {
		for _, story := range stories {
			for _, tool := range story.tools {
				play := func(t *testing.T) {
					app := podsvc.NewApp(t)
					d, service := deployerOf(tool, app, others), rig.Must(r.Expose(t.Context(), app.Name))(t)
					must(t, d.install())
					for _, c := range story.changes {
						o := c.play(app, d, traffic.Visit(t, r.Cluster, service))
						mu.Lock()
						outcomes[trafficCase{c.name, tool}] = append(outcomes[trafficCase{c.name, tool}], o)
						mu.Unlock()
					}
				}
				plays = append(plays, func() { t.Run(fmt.Sprintf("%s, by %s, round %d", story.changes[0].name, tool, round+1), play) })
			}
		}
	}
	each(t, len(plays), *trafficApps, func(i int) error { plays[i](); return nil })
	printTraffic(outcomes)
	checkTargets(t, outcomes)
}

// play makes the change, and stops the visitors once they can see no more of it.
func (c change) play(app *rig.App, d deployer, visitors *traffic.Visitors) (o outcome) {
	before := webPods(app)
	o.took = timed(func() { o.verdict = c.do(d) })
	if c.bad {
		time.Sleep(badWindow - o.took)
	} else {
		must(app.T, o.verdict)
		rig.Eventually(app.T, "the old pods are gone", func() bool { return len(webPods(app)) == c.leaves })
		time.Sleep(2 * time.Second) // kube-proxy may still lead to the last of them.
	}
	o.Tally = visitors.Stop()
	after := webPods(app)
	for _, old := range before {
		if !slices.ContainsFunc(after, func(pod corev1.Pod) bool { return pod.UID == old.UID && pod.DeletionTimestamp == nil }) {
			o.stopped++
		}
	}
	app.T.Logf("%s: answers %v, %d failed (the first: %v), %d pods stopped; after %.0f s the tool's error is: %v",
		c.name, o.Answers, o.Failed, o.FirstFailure, o.stopped, o.took.Seconds(), o.verdict)
	if !c.bad && o.stopped != c.stops {
		app.T.Errorf("%s has stopped %d pods, and should stop %d", c.name, o.stopped, c.stops)
	}
	return o
}

func webPods(app *rig.App) []corev1.Pod {
	return rig.Must(app.Kube.CoreV1().Pods(app.Name).List(app.T.Context(), metav1.ListOptions{LabelSelector: "type=web"}))(app.T).Items
}

// checkTargets fails the test where podsvc does not keep its promise.
func checkTargets(t *testing.T, outcomes map[trafficCase][]outcome) {
	for _, c := range goodChanges {
		for _, o := range outcomes[trafficCase{c.name, podsvcTool}] {
			if o.Failed > 0 {
				t.Errorf("in %s by podsvc, %d requests failed; the first: %v", c.name, o.Failed, o.FirstFailure)
			}
		}
	}
	for _, caught := range []trafficCase{{dies.name, podsvcTool}, {answers500.name, verifyTool}} {
		for _, o := range outcomes[caught] {
			if o.stopped > 0 || o.verdict == nil {
				t.Errorf("%s, by %s, must fail and stop no good pod, but stopped %d, with the error %v", caught.change, caught.tool, o.stopped, o.verdict)
			}
		}
	}
	failed := func(tool string) (sum int) {
		for _, o := range outcomes[trafficCase{dies.name, tool}] {
			sum += o.Failed
		}
		return sum
	}
	if with, without := failed(podsvcTool), failed(noCanaryTool); 5*with > without {
		t.Errorf("in %s, %d requests failed with a canary, which is over a fifth of the %d without", dies.name, with, without)
	}
}
