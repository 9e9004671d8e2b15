package spec

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podsvc/podsvc/internal/judge"
)

const everyField = `"name": "one", "replicas": 3, "command": ["sh", "-c"], "args": ["", " $$ "],
	"envs": {"PORT": 5000, "EMPTY": "", "GONE": null}, "memory": {"web": "256M/1G", "cmd": "nonsense"}, "cpu": "250m",
	"tags": {"disk": "ssd"}, "build_type": "buildpack", "routable": false, "registry": {"username": "u"},
	"healthcheck": {"startupProbe": {"exec": {"command": ["true"]}}}, "image_pull_policy": "Always",
	"image_pull_secret_name": "private", "restartPolicy": "OnFailure", "pod_termination_grace_period_seconds": 9,
	"pod_termination_grace_period_each": {"web": "0"}, "deploy_timeout": 60, "deploy_batches": 2,
	"deployment_revision_history_limit": 0, "release_summary": "first", "lifecycle_post_start": {"web": "warm"},
	"lifecycle_pre_stop": {"web": "drain", "cmd": "other"}, "set_pod_ip": "True", "rollback": false,
	"min_ready_seconds": 7, "max_restarts": 0, "grace": {"image_pull": 1, "unschedulable": 2, "config": 3, "quota": 0},
	"run_timeout": 5, "labels": {"team": "a"}, "annotations": {"Example.com/Note": " x "}, "restricted": true,
	"run_as_user": 1000, "supersede": true`

func TestDefaults(t *testing.T) {
	wantEqual(t, Workload{
		Namespace: "shop", Image: "shop:v7", Version: "v7", AppType: "web",
		Content: Content{RestartPolicy: corev1.RestartPolicyAlways, TerminationGrace: 30}, Options: Options{
			Rollback:   true,
			MinReady:   5,
			RunTimeout: 1200,
			WaitLimits: judge.WaitLimits{Timeout: 120, MaxRestarts: 2, Grace: judge.Grace{ImagePull: 60, Unschedulable: 60, Config: 35, Quota: 15}},
		}}, deployed(t, ""))
}

func TestEveryFieldIsRead(t *testing.T) {
	wantEqual(t, Workload{
		Namespace: "shop", Name: "one", Image: "shop:v7", Version: "v7", AppType: "web", Replicas: new(int32(3)),
		Content: Content{
			Command: []string{"sh", "-c"},
			Args:    []string{"", " $$ "},
			Envs:    map[string]string{"PORT": "5000", "EMPTY": ""},
			Resources: corev1.ResourceRequirements{
				Requests: corev1.ResourceList{"memory": resource.MustParse("256Mi")},
				Limits:   corev1.ResourceList{"memory": resource.MustParse("1Gi"), "cpu": resource.MustParse("250m")},
			},
			NodeSelector:  map[string]string{"disk": "ssd"},
			Buildpack:     true,
			Probes:        Probes{Startup: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}}},
			PullPolicy:    corev1.PullAlways,
			PullSecret:    "private",
			RestartPolicy: corev1.RestartPolicyOnFailure,
			PostStart:     "warm",
			PreStop:       "drain",
			SetPodIP:      true,
			Labels:        map[string]string{"team": "a"},
			Annotations:   map[string]string{"Example.com/Note": " x "},
			Restricted:    true,
			RunAsUser:     new(int64(1000)),
		}, MaxSurge: 2, HistoryLimit: new(int32(0)), Summary: "first",
		Options: Options{
			MinReady:   7,
			RunTimeout: 5,
			Supersede:  true,
			WaitLimits: judge.WaitLimits{Timeout: 60, Grace: judge.Grace{ImagePull: 1, Unschedulable: 2, Config: 3}},
		}}, must(AllowAll.ReadRender("shop", request(everyField))))
}

func TestSpellingsThatMeanTheSame(t *testing.T) {
	for plain, spellings := range map[string][]string{
		``: {
			`"tags": null, "cpu": null, "replicas": null, "envs": {"A": null}, "name": "Ignored By Deploy"`,
			`"image_pull_secret_name": "", "image_pull_policy": " ", "replicas": "", "command": "", "memory": ""`,
			`"envs": [], "memory": [], "args": {}, "healthcheck": {"livenessProbe": {}, "readinessProbe": null}`,
			`"pod_termination_grace_period_each": {"web": "", "cmd": 1}, "lifecycle_pre_stop": {"web": null}`,
			`"build_type": "dockerfile", "restartPolicy": "Always", "set_pod_ip": "False", "deploy_batches": 0`,
			`"image": " shop:v7\n", "version": " v7", "app_type": "web "`,
		},
		`"replicas": 3`:                             {`"replicas": "3"`, `"replicas": 3.0`, `"replicas": " 3 "`, `"replicas": 0.3e1`},
		`"replicas": 10`:                            {`"replicas": "010"`},
		`"restricted": true`:                        {`"restricted": "True"`, `"restricted": 1`, `"restricted": "yes"`},
		`"version": "1.10"`:                         {`"version": 1.10`},
		`"args": ["5", "true"]`:                     {`"args": [5, true]`},
		`"tags": {"a": "1", "b": "true"}`:           {`"tags": {"a": 1, "b": true}`},
		`"image_pull_policy": "IfNotPresent"`:       {`"image_pull_policy": "ifnotpresent"`},
		`"build_type": "buildpack"`:                 {`"build_type": "Buildpack"`},
		`"lifecycle_pre_stop": {"web": "x"}`:        {`"lifecycle_pre_stop": "x"`},
		`"pod_termination_grace_period_seconds": 4`: {`"pod_termination_grace_period_each": 4`},
		`"memory": "1048576", "cpu": "0.5"`:         {`"memory": 1048576, "cpu": 0.5`, `"memory": {"web": "1M"}, "cpu": {"web": 0.5}`},
		`"memory": "1M/2M"`:                         {`"memory": " 1 MB / 2 MiB "`},
		`"envs": {"A": "1.10", "B": "12345678901234567890", "C": "1e999999", "D": "false", "E": "😀\\ud800"}`: {
			`"envs": {"A": 1.10, "B": 12345678901234567890, "C": 1e999999, "D": false, "E": "\ud83d\ude00\\ud800"}`,
		},
	} {
		for _, spelling := range spellings {
			t.Run(spelling, func(t *testing.T) { wantEqual(t, deployed(t, plain), deployed(t, spelling)) })
		}
	}
}

func TestCreate(t *testing.T) {
	w := must(AllowAll.ReadCreate("shop", request(everyField)))
	if w.Name != "one" || w.RestartPolicy != corev1.RestartPolicyOnFailure || w.Replicas != nil || w.Supersede {
		t.Errorf("got %+v", w)
	}
	for _, members := range []string{``, `"name": "One"`} {
		_, err := AllowAll.ReadCreate("shop", request(members))
		wantFields(t, err, "name")
	}
}

func TestRun(t *testing.T) {
	w := must(AllowAll.ReadRun("shop", request(`"app_type": null, "replicas": 1, "routable": true, "build_type": "buildpack",
		"healthcheck": {"livenessProbe": {"httpGet": {"path": "/"}}}, "memory": {"run": "1G", "web": "2G"}`)))
	if w.AppType != "run" || w.RestartPolicy != corev1.RestartPolicyNever || w.Replicas != nil || w.MinReady != 0 {
		t.Errorf("got %+v", w)
	}
	wantEqual(t, Probes{}, w.Probes)
	wantEqual(t, "1Gi", w.Resources.Limits.Memory().String())

	_, err := AllowAll.ReadRun("shop", request(`"restartPolicy": "Always"`))
	wantFields(t, err, "restartPolicy")
}

func TestOnlyAStatedWatchOfZeroIsNoWatch(t *testing.T) {
	for fields, noWatch := range map[string]bool{`"watch_seconds": 0`: true, `"watch_seconds": 5`: false, `"watch_seconds": null`: false, `"replicas": 1`: false} {
		if must(AllowNone.ReadDeploy("shop", request(fields))).NoWatch != noWatch {
			t.Errorf("with %s, NoWatch should be %t", fields, noWatch)
		}
	}
}

func TestOnlyADeploymentIsRecreated(t *testing.T) {
	const members = `"name": "one", "strategy": "Recreate"`
	r := must(readRelease(`"strategy": "recreate", "processes": {"clock": {}, "web": {"strategy": "rolling"}}`))
	wantEqual(t, []bool{true, true, false, false, false}, []bool{
		deployed(t, members).Recreate, r.Processes[0].Recreate, r.Processes[1].Recreate,
		must(AllowAll.ReadCreate("shop", request(members))).Recreate, must(AllowAll.ReadRun("shop", request(members))).Recreate,
	})
	_, err := AllowAll.ReadDeploy("shop", request(`"strategy": "blue-green"`))
	wantFields(t, err, "strategy")
}
