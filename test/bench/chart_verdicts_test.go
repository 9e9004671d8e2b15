//go:build bench

package bench

import (
	"context"
	"errors"
	"regexp"
	"testing"
	"time"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// The order of the tools in a chart's scenario.
const podsvcWaits, helmWaits = 0, 1

// chartScenario is an upgrade of the small chart with one value changed. The scenarios and their right answers are model-labelled.
type chartScenario struct {
	scenario
	value string
	// broken is the one object that is to blame.
	broken string
}

func chartScenarios() []chartScenario {
	return []chartScenario{
		{scenario{name: "sound"}, "", ""},
		{scenario{name: "the Deployment crashes", cause: "CrashLoop|code 3"}, "web.script=echo cannot reach the database; exit 3", "Deployment/web"},
		{scenario{name: "the StatefulSet has no image", cause: "busybox:nope|ImagePull"}, "db.image=" + cluster.Registry + "/busybox:nope", "StatefulSet/db"},
		{scenario{name: "the DaemonSet lacks a Secret", cause: "agent-keys|ConfigError"}, "agent.secret=agent-keys", "DaemonSet/agent"},
		{scenario{name: "the Job fails", cause: "no such table|code 4"}, "migrate.script=echo no such table; exit 4", "Job/migrate-2"},
		{scenario{name: "the Service selects nothing", cause: "name=wbe"}, "service.selects=wbe", "Service/web"},
	}
}

// BenchmarkChartVerdicts upgrades two sound releases of a chart at the same time. helm
// waits for one, and podsvc check for the other. podsvc's time includes that of helm's upgrade.
func BenchmarkChartVerdicts(b *testing.B) {
	const scenariosAtOnce = 2
	r := start(b, cluster.Real)
	tools, all := newRivals(b, r), chartScenarios()
	scenarios, attempts, reports := make([]scenario, len(all)), make([][]attempt, len(all)), make([]string, len(all))
	namespaces := make([][2]string, len(all))
	for i, s := range all {
		scenarios[i], namespaces[i] = s.scenario, [2]string{newNamespace(b, r), newNamespace(b, r)}
	}
	each(b, len(all), scenariosAtOnce, func(i int) (err error) {
		attempts[i], reports[i], err = all[i].play(b.Context(), r, tools, namespaces[i])
		return err
	})

	var failing [2][]time.Duration
	say("%-30s %-21s %s", "", "podsvc", "helm")
	for i, s := range all {
		say("%-30s %-21v %v", s.name, attempts[i][podsvcWaits], attempts[i][helmWaits])
		if !attempts[i][podsvcWaits].right || !s.isBlamedRightly(b, reports[i]) {
			b.Errorf("%s: podsvc is wrong, or does not name the cause:\n%s", s.name, reports[i])
		}
		if s.cause != "" {
			failing[podsvcWaits], failing[helmWaits] = append(failing[podsvcWaits], attempts[i][podsvcWaits].took), append(failing[helmWaits], attempts[i][helmWaits].took)
		}
	}
	summarize("a chart", []string{"podsvc", "helm"}, scenarios, attempts)
	share := quantile(failing[podsvcWaits], 0.5).Seconds() / quantile(failing[helmWaits], 0.5).Seconds()
	say("for the failures, podsvc takes %.2f of helm's time", share)
	if b.ReportMetric(share, "podsvc/helm"); share > 0.25 {
		b.Error("that is over a quarter")
	}
}

// play returns each tool's attempt, and podsvc's report. It removes the releases, so that their pods do not slow the next.
func (s chartScenario) play(ctx context.Context, r *rig.Rig, tools rivals, namespaces [2]string) (attempts []attempt, report string, err error) {
	const timeout = 2 * time.Minute
	image, change := "--set=image="+r.Image, "--set="+s.value
	waits := []string{image, "--wait", "--wait-for-jobs", "--timeout=" + timeout.String()}
	for _, namespace := range namespaces {
		if _, err := tools.upgrade(ctx, namespace, smallChart, waits...); err != nil {
			return nil, "", err
		}
	}
	attempts = []attempt{
		podsvcWaits: {deploy: func(ctx context.Context) (_ string, err error) {
			if report, err = tools.upgrade(ctx, namespaces[podsvcWaits], smallChart, image, change); err == nil {
				report, err = tools.checkRelease(ctx, r.Binary, namespaces[podsvcWaits], timeout)
			}
			return report, err
		}},
		helmWaits: {deploy: func(ctx context.Context) (string, error) {
			return tools.upgrade(ctx, namespaces[helmWaits], smallChart, append(waits, change)...)
		}},
	}
	err = play(ctx, s.scenario, attempts)
	for _, namespace := range namespaces {
		_, removal := tools.run(ctx, tools.helm, "uninstall", "app", "-n", namespace)
		err = errors.Join(err, removal)
	}
	return attempts, report, err
}

// isBlamedRightly reports whether the broken object has the cause in podsvc's report, and no other has a problem.
func (s chartScenario) isBlamedRightly(b *testing.B, report string) bool {
	named := s.broken == ""
	for _, item := range itemsIn(b, report) {
		switch p := item.Problem; {
		case p == nil:
		case item.Kind+"/"+item.Name != s.broken:
			return false
		default:
			named = regexp.MustCompile(s.cause).MatchString(p.Reason + ": " + p.Message + "\n" + p.LogTail)
		}
	}
	return named
}
