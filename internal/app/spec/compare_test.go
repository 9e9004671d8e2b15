package spec

import (
	"fmt"
	"strings"
	"testing"
)

func inWords(changes []FieldChange) string {
	var words []string
	for _, c := range changes {
		words = append(words, fmt.Sprintf("%s %s>%s", c.Field, c.From, c.To))
	}
	return strings.Join(words, "; ")
}

func TestTwoProcessesDifferInWhatTheyMeanAndNotInHowItIsWritten(t *testing.T) {
	const probe = `"healthcheck": {"readinessProbe": {"tcpSocket": {"port": 1}}}`
	for _, c := range []struct{ from, to, want string }{
		{`"memory": "1G", "cpu": 0.5`, `"memory": "1024M", "cpu": "500m"`, ``},
		{`"envs": {"A": "b"}, "version": "v1"`, `"deploy_timeout": 9, "max_restarts": 0, "grace": {"quota": 0}, "rollback": false, "release_summary": "a"`, ``},
		{probe, `"healthcheck": {"readinessProbe": {"tcpSocket": {"port": "1"}, "initialDelaySeconds": 0}}`, ``},
		{`"replicas": 2`, ``, ``},
		{`"replicas": 2`, `"replicas": 0`, `replicas 2>0`},
		{`"memory": "64M/1G"`, `"image": "shop:9", "cpu": 2`, `cpu >"2"; image "shop:v7">"shop:9"; memory "64Mi/1Gi">`},
		{``, probe, `healthcheck >{"readinessProbe":{"tcpSocket":{"port":1}}}`},
		{``, `"min_ready_seconds": 0, "drain_seconds": 9, "deploy_batches": 2`, `deploy_batches >2; drain_seconds 0>9; min_ready_seconds 5>0`},
		{`"env_from": [{"secret": "a"}]`, `"strategy": "recreate"`, `env_from [{"secret":"a"}]>; strategy >"recreate"`},
	} {
		wantEqual(t, c.want, inWords(Compare(deployed(t, c.from), deployed(t, c.to))))
	}
}

func TestANewProcessIsDescribedWithoutItsDefaults(t *testing.T) {
	wantEqual(t, `image >"shop:v7"`, inWords(Describe(deployed(t, ""))))
	wantEqual(t, `image >"shop:v7"; pod_termination_grace_period_seconds >2; replicas >3`, inWords(Describe(deployed(t, `"replicas": 3, "pod_termination_grace_period_seconds": 2`))))
}
