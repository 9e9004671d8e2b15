package manifest

import (
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
)

func templateOf(t *testing.T, members string) *corev1.PodTemplateSpec {
	t.Helper()
	w, err := spec.AllowAll.ReadDeploy("shop", []byte(`{"image": "shop:v7", "version": "v7", "app_type": "web"`+members+`}`))
	if err != nil {
		t.Fatal(err)
	}
	return &Options{Heritage: "deis"}.Deployment(w).Spec.Template
}

func runFrom(t *testing.T, template *corev1.PodTemplateSpec, members string) *corev1.Pod {
	t.Helper()
	w, err := spec.AllowAll.ReadRun("shop", []byte(`{"from": "web"`+members+`}`))
	if err != nil {
		t.Fatal(err)
	}
	return Options{Heritage: "deis"}.PodFrom(Borrow(template, &template.Spec.Containers[0]), w, "one", "own-env")
}

func wantSame[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s, -want +got:\n%s", what, diff)
	}
}

func TestMountsOfOneClaimShareAVolume(t *testing.T) {
	pod := templateOf(t, `, "volumes": [{"path": "/a", "claim": "c"}, {"path": "/b", "claim": "c", "sub_path": "b", "read_only": true},
		{"path": "/c", "empty_dir": true}, {"path": "/d", "empty_dir": true}]`).Spec
	wantSame(t, "the mounts", []corev1.VolumeMount{
		{Name: "volume-1", MountPath: "/a"}, {Name: "volume-1", MountPath: "/b", SubPath: "b", ReadOnly: true},
		{Name: "volume-2", MountPath: "/c"}, {Name: "volume-3", MountPath: "/d"},
	}, pod.Containers[0].VolumeMounts)
	wantSame(t, "the volumes", 3, len(pod.Volumes))
}

func TestARunTakesTheTemplatesConfigurationButNotItsProbes(t *testing.T) {
	template := templateOf(t, `, "command": ["entry"], "args": ["serve"], "envs": {"A": "1", "B": "2", "PORT": 80}, "routable": true, "memory": "1M/2M", "cpu": 1,
		"lifecycle_pre_stop": "x", "labels": {"traffic": "yes"}, "tags": {"pool": "a"}, "image_pull_secret_name": "pull", "restricted": true, "run_as_user": 7,
		"volumes": [{"path": "/a", "claim": "c"}], "service_account": "app", "tolerations": [{"operator": "Exists"}]`)
	want := template.Spec.DeepCopy()
	app := &want.Containers[0]
	want.RestartPolicy, app.Name, app.ReadinessProbe, app.Lifecycle = corev1.RestartPolicyNever, "shop-run", nil, nil
	pod := runFrom(t, template, "")
	wantSame(t, "with no fields", *want, pod.Spec)
	wantSame(t, "the labels", map[string]string{"app": "shop", "type": "run", "version": "v7", "heritage": "deis", "traffic": "yes"}, pod.Labels)

	pod = runFrom(t, template, `, "image": "tools:1", "command": ["echo", "$(A) $(C)"], "envs": {"B": "own"}, "memory": "1G", "run_as_user": 8,
		"tags": {"pool": "b"}, "volumes": [{"path": "/b", "secret": "s"}]`)
	got := pod.Spec.Containers[0]
	wantSame(t, "the command", [][]string{{"tools:1"}, {"echo", "$(A) $$(C)"}, nil}, [][]string{{got.Image}, got.Command, got.Args})
	wantSame(t, "the variables", []string{"A", "PORT", "B", "own-env"}, []string{got.Env[0].Name, got.Env[1].Name, got.Env[2].Name, got.Env[2].ValueFrom.SecretKeyRef.Name})
	wantSame(t, "the resources", []string{"1Gi", "0", "1"}, []string{got.Resources.Limits.Memory().String(), got.Resources.Requests.Memory().String(), got.Resources.Limits.Cpu().String()})
	wantSame(t, "the rest", []any{int64(8), true, "b", 2}, []any{*pod.Spec.SecurityContext.RunAsUser, *pod.Spec.SecurityContext.RunAsNonRoot, pod.Spec.NodeSelector["pool"], len(got.VolumeMounts)})
	wantSame(t, "the entrypoint, with args alone", []string{"entry"}, runFrom(t, template, `, "args": ["migrate"]`).Spec.Containers[0].Command)
}

func TestARunKeepsOthersAnnotationsButNotThoseThatReachTheNode(t *testing.T) {
	template := templateOf(t, `, "labels": {"team": "shop"}, "annotations": {"note": "theirs"}`)
	template.Labels["pod-template-hash"] = "5d8f7c9b64"
	maps.Copy(template.Annotations, map[string]string{
		judge.AnnotationJob: "an earlier one", "iam.amazonaws.com/role": "shop-web", "vault.hashicorp.com/agent-inject-containers": "proxy,shop-web",
		"container.apparmor.security.beta.kubernetes.io/shop-web": "unconfined", "cni.projectcalico.org/ipAddrs": `["10.0.0.1"]`,
	})
	pod := runFrom(t, template, `, "labels": {"team": "data"}, "annotations": {"note": "own"}`)
	wantSame(t, "the labels", map[string]string{"app": "shop", "type": "run", "version": "v7", "heritage": "deis", "team": "data"}, pod.Labels)
	wantSame(t, "the annotations", map[string]string{
		"note": "own", "iam.amazonaws.com/role": "shop-web", "vault.hashicorp.com/agent-inject-containers": "proxy,shop-run",
	}, pod.Annotations)
}

func TestARunCannotBorrowWhatNoRequestCouldAskFor(t *testing.T) {
	mount := func(source corev1.VolumeSource) func(*corev1.PodSpec) {
		return func(p *corev1.PodSpec) {
			p.Volumes = append(p.Volumes, corev1.Volume{Name: "v", VolumeSource: source})
			p.Containers[0].VolumeMounts = append(p.Containers[0].VolumeMounts, corev1.VolumeMount{Name: "v"})
		}
	}
	secure := func(context corev1.SecurityContext) func(*corev1.PodSpec) {
		return func(p *corev1.PodSpec) { p.Containers[0].SecurityContext = &context }
	}
	for _, each := range []struct {
		change  func(*corev1.PodSpec)
		allowed spec.Allowed
		want    string
	}{
		{func(p *corev1.PodSpec) { p.ServiceAccountName = "default" }, spec.AllowNone, ""},
		{func(p *corev1.PodSpec) { p.ServiceAccountName = "admin" }, spec.AllowVolumes, "service_account"},
		{func(p *corev1.PodSpec) { p.Tolerations = []corev1.Toleration{{}} }, spec.AllowNone, "tolerations"},
		{func(p *corev1.PodSpec) { p.HostPID = true }, spec.AllowAll, "the node's"},
		{func(p *corev1.PodSpec) { p.SecurityContext = &corev1.PodSecurityContext{Sysctls: []corev1.Sysctl{{}}} }, spec.AllowAll, "privileges"},
		{secure(corev1.SecurityContext{Privileged: new(true)}), spec.AllowAll, "privileges"},
		{secure(corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"SYS_ADMIN"}}}), spec.AllowAll, "privileges"},
		{secure(corev1.SecurityContext{SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeUnconfined}}), spec.AllowAll, "privileges"},
		{mount(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{}}), spec.AllowAll, "a path on the node"},
		{mount(corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{}}), spec.AllowAll, "volume v"},
		{mount(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}), spec.AllowNone, "volumes"},
		{mount(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}), spec.AllowVolumes, ""},
	} {
		template := templateOf(t, `, "build_type": "buildpack"`)
		each.change(&template.Spec)
		if got := (Options{Allowed: each.allowed}).Refusal(template, &template.Spec.Containers[0]); !strings.HasPrefix(got, each.want) || (got == "") != (each.want == "") {
			t.Errorf("want the refusal %q, got %q", each.want, got)
		}
	}
}
