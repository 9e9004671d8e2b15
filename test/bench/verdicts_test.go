//go:build bench

package bench

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// attempt is one tool's go at one scenario, in a namespace of its own.
type attempt struct {
	app          *rig.App
	deploy       rollout
	right, named bool
	took         time.Duration
}

func (a attempt) String() string {
	verdict := map[bool]string{true: "right", false: "WRONG"}[a.right]
	if a.named {
		verdict += ", named"
	}
	return fmt.Sprintf("%-12s %4.0f s", verdict, a.took.Seconds())
}

// withPodsvc includes the rollback of a failed deploy in its time.
func withPodsvc(app *rig.App, w client.Workload) rollout {
	return func(ctx context.Context) (string, error) {
		_, accepted, err := app.Send(ctx, app.Name, rig.Request{Path: "deploy", Body: w}, "")
		if err != nil {
			return "", err
		}
		job, err := app.Client.WaitForJob(ctx, accepted.ID)
		if err != nil || job.Error == nil {
			return "", err
		}
		return job.Error.Reason + ": " + job.Error.Message, errors.New("failed")
	}
}

// BenchmarkVerdicts gives each tool the same Deployment and the same timeout, at the same time.
func BenchmarkVerdicts(b *testing.B) {
	const scenariosAtOnce = 6
	r := start(b, cluster.Real)
	s, rivals, all := leader(b, r), newRivals(b, r), slices.Concat(scenarios(r), productionScenarios(r))
	tools := []string{"podsvc", "kubectl", "helm"}

	attempts := make([][]attempt, len(all))
	for i, scenario := range all {
		for _, tool := range tools {
			a := attempt{app: s.NewApp(b)}
			deploy := func(helmVerb string, changes ...func(*client.Workload)) rollout {
				w := a.app.Web(rig.Serve)
				w.DeployTimeout = 120
				for _, change := range changes {
					change(&w)
				}
				d, timeout := rendered(a.app, w), time.Duration(w.DeployTimeout)*time.Second
				return map[string]rollout{
					"podsvc": withPodsvc(a.app, w), "kubectl": rivals.withKubectl(d, timeout), "helm": rivals.withHelm(helmVerb, d, timeout),
				}[tool]
			}
			if a.deploy = deploy("install", scenario.change); scenario.earlier != nil {
				rig.Must(deploy("install", scenario.earlier)(b.Context()))(b)
				a.deploy = deploy("upgrade", scenario.earlier, scenario.change, func(w *client.Workload) { w.Version = "v2" })
			}
			if scenario.before != nil {
				must(b, scenario.before(b.Context(), a.app))
			}
			attempts[i] = append(attempts[i], a)
		}
	}
	each(b, len(all), scenariosAtOnce, func(i int) error { return play(b.Context(), all[i], attempts[i]) })

	say("%-28s %-10s %-21s %-21s %s", "", "must", tools[0], tools[1], tools[2])
	for i, scenario := range all {
		say("%-28s %-10s %-21v %-21v %v", scenario.name, map[bool]string{true: "succeed", false: "fail"}[scenario.cause == ""], attempts[i][0], attempts[i][1], attempts[i][2])
	}
	basic := len(scenarios(r))
	summarize("the basic scenarios", tools, all[:basic], attempts[:basic])
	summarize("those of a production cluster", tools, all[basic:], attempts[basic:])
}

func summarize(title string, tools []string, scenarios []scenario, attempts [][]attempt) {
	say("%s:", title)
	for t, tool := range tools {
		var right, named int
		var failing []time.Duration
		for i, scenario := range scenarios {
			if attempts[i][t].right {
				right++
			}
			if attempts[i][t].named {
				named++
			}
			if scenario.cause != "" {
				failing = append(failing, attempts[i][t].took)
			}
		}
		say("%-8s right in %d of %d; of %d that must fail, named the cause in %d and took a median of %.0f s",
			tool, right, len(scenarios), len(failing), named, quantile(failing, 0.5).Seconds())
	}
}

func play(ctx context.Context, s scenario, attempts []attempt) error {
	var group errgroup.Group
	for i := range attempts {
		a := &attempts[i]
		group.Go(func() error {
			began := time.Now()
			said, failure := a.deploy(ctx)
			a.took, a.right = time.Since(began), (failure == nil) == (s.cause == "")
			a.named = a.right && s.cause != "" && regexp.MustCompile(s.cause).MatchString(said)
			return nil
		})
		if s.cure != nil {
			group.Go(func() error { time.Sleep(s.after); return s.cure(ctx, a.app) })
		}
	}
	return group.Wait()
}
