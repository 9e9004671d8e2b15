package spec

import "testing"

const (
	tcpReadiness  = `"healthcheck": {"readinessProbe": {"tcpSocket": {"port": 80}}}`
	execReadiness = `"healthcheck": {"readinessProbe": {"exec": {"command": ["true"]}}}`
)

func TestAProcessThatTakesTrafficDrainsByDefault(t *testing.T) {
	for members, want := range map[string]struct {
		drain   int64
		traffic bool
	}{
		``:            {0, false},
		tcpReadiness:  {5, true},
		execReadiness: {0, false},
		`"healthcheck": {"readinessProbe": {"grpc": {"port": 80}}}`:   {5, true},
		`"healthcheck": {"livenessProbe": {"httpGet": {"port": 80}}}`: {0, false},
		`"routable": true`:                                              {5, true},
		`"routable": true, ` + execReadiness:                            {5, true},
		`"routable": true, "pod_termination_grace_period_seconds": 600`: {5, true},
		`"routable": true, "pod_termination_grace_period_seconds": 29`:  {4, true},
		tcpReadiness + `, "pod_termination_grace_period_each": 5`:       {0, true},
		tcpReadiness + `, "lifecycle_pre_stop": "x"`:                    {0, true},
		tcpReadiness + `, "lifecycle_pre_stop": {"worker": "x"}`:        {5, true},
		tcpReadiness + `, "drain_seconds": 0`:                           {0, true},
		`"drain_seconds": 0, "lifecycle_pre_stop": "x"`:                 {0, false},
		`"drain_seconds": 3600`:                                         {3600, true},
	} {
		if w := deployed(t, members); w.Drain != want.drain || w.TakesTraffic() != want.traffic {
			t.Errorf("with %s, the drain is %d and TakesTraffic %t, want %v", members, w.Drain, w.TakesTraffic(), want)
		}
	}
}

func TestAWrongDrainIsRefused(t *testing.T) {
	for _, members := range []string{`"drain_seconds": -1`, `"drain_seconds": 3601`, `"drain_seconds": 1.5`, `"drain_seconds": 1, "lifecycle_pre_stop": "x"`} {
		_, err := AllowAll.ReadDeploy("shop", request(members))
		wantFields(t, err, "drain_seconds")
	}
	_, err := readRelease(`"lifecycle_pre_stop": "x", "processes": {"web": {"drain_seconds": 1}, "worker": {}}`)
	wantFields(t, err, "processes.web.drain_seconds")
}

func TestBarePodsAndCommandsDoNotDrain(t *testing.T) {
	const members = `"name": "one", "routable": true, "drain_seconds": 9, "lifecycle_pre_stop": "x"`
	r := must(readRelease(`"drain_seconds": 9, "processes": {"web": {}}, "release_command": {"args": ["a"], "lifecycle_pre_stop": "x"}, "verify_command": {"args": ["b"]}`))
	for _, w := range []Workload{must(AllowAll.ReadCreate("shop", request(members))), must(AllowAll.ReadRun("shop", request(members))), *r.Command, *r.Verify} {
		wantEqual(t, false, w.Drain > 0 || w.DrainStated)
	}
	wantEqual(t, 9, r.Processes[0].Drain)
}

func TestOnlyAStatedDrainMustBeThatOfThePods(t *testing.T) {
	for members, want := range map[string][]int64{
		``: {0, 5}, `"routable": true`: {0, 5}, `"routable": true, "pod_termination_grace_period_seconds": 12`: {0, 2},
		`"lifecycle_pre_stop": "x"`: {0}, `"drain_seconds": 5`: {5}, `"drain_seconds": 0`: {0},
	} {
		var accepted []int64
		for seconds := range int64(10) {
			if deployed(t, members).AcceptsDrain(seconds) {
				accepted = append(accepted, seconds)
			}
		}
		wantEqual(t, want, accepted)
	}
}

func TestOnlyAStatedDrainThatDiffersIsOtherContent(t *testing.T) {
	release := func(members string) Release { return must(readRelease(`"processes": {"web": {` + members + `}}`)) }
	for pair, same := range map[[2]string]bool{
		{`"routable": true`, ``}:                     true,
		{`"routable": true`, `"drain_seconds": 5`}:   true,
		{``, `"drain_seconds": 0`}:                   true,
		{`"routable": true`, `"drain_seconds": 0`}:   false,
		{``, `"drain_seconds": 5`}:                   false,
		{`"drain_seconds": 6`, `"drain_seconds": 5`}: false,
	} {
		a, b := release(pair[0]), release(pair[1])
		if (a.Difference(b) == "") != same || (b.DifferenceOfDeploy(a.Processes[0]) == "") != same {
			t.Errorf("%q: want the same content to be %t", pair, same)
		}
	}
}
