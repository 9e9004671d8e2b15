package podless

import (
	"testing"

	"github.com/podsvc/podsvc/internal/judge"
)

const owned = "ownerReferences: [{uid: owner, controller: true}]"

func TestAServiceNeedsPodsThatHaveItsPorts(t *testing.T) {
	service := func(selector, port string) string {
		return "{apiVersion: v1, kind: Service, spec: {selector: {" + selector + "}, ports: [{port: 80, protocol: TCP, targetPort: " + port + "}]}}"
	}
	workload := func(kind, name, labels, container string) string {
		return "{apiVersion: apps/v1, kind: " + kind + ", metadata: {name: " + name + "}, spec: {template: {metadata: {labels: {" + labels + "}}, spec: {containers: [{" + container + "}]}}}}"
	}
	const http = "ports: [{name: http, containerPort: 8000, protocol: TCP}]"
	web, db := workload("Deployment", "web", "app: web, tier: front", http), workload("StatefulSet", "db", "app: db", "")
	judgeCases(t, []ruleCase{
		{name: "all labels must match", object: service("app: web, tier: back", "http"), others: []string{db, web},
			want: "problem: its selector app=web,tier=back matches no pod and no workload's template; the nearest is Deployment web, with app=web,tier=front"},
		{name: "swapped letters", object: service("app: wbe", "http"), others: []string{db, web}, want: "problem: its selector app=wbe matches no pod and no workload's template; the nearest is Deployment web"},
		{name: "labels of two workloads", object: service("app: db, tier: front", "80"), others: []string{db, web}, want: "problem: its selector"},
		{name: "forbidden pods", object: service("app: web", "http"), forbidden: true, want: "well"},
		{name: "an operator's", object: "{apiVersion: v1, kind: Service, metadata: {" + owned + "}, spec: {selector: {role: replica}}}", want: "warning: NoPodsSelected"},
		{name: "a label that only a pod has", object: service("role: primary", "80"), others: []string{db, "{apiVersion: v1, kind: Pod, metadata: {labels: {role: primary}, " + owned + "}}"}, want: "well"},
		{name: "a member that is yet to come", object: service("app: db, statefulset.kubernetes.io/pod-name: db-2", "80"), others: []string{db}, want: "well"},
		{name: "such a member by its name alone", object: service("statefulset.kubernetes.io/pod-name: db-2", "80"), others: []string{db}, want: "well"},
		{name: "a member of no StatefulSet", object: service("statefulset.kubernetes.io/pod-name: web-2", "80"), others: []string{db, web}, want: "problem: its selector"},
		{name: "a pod that has been replaced", object: service("app: old", "80"),
			others: []string{"{apiVersion: v1, kind: Pod, metadata: {labels: {app: old}, " + owned + "}, status: {phase: Failed}}"}, want: "problem: its selector"},
		{name: "an emptied ReplicaSet", object: service("app: old", "80"),
			others: []string{"{apiVersion: apps/v1, kind: ReplicaSet, metadata: {" + owned + "}, spec: {replicas: 0, template: {metadata: {labels: {app: old}}}}}"}, want: "problem: its selector"},
		{name: "a port of another protocol", object: service("app: dns", "dns"), others: []string{workload("Deployment", "dns", "app: dns", "ports: [{name: dns, containerPort: 53, protocol: UDP}]")},
			want: `problem: no pod that it selects has a TCP port named "dns"; they declare dns 53/UDP`},
		{name: "a port that only some have", object: service("app: web", "http"), others: []string{web, workload("Deployment", "worker", "app: web", "")}, want: "well"},
		{name: "a number, with none declared", object: service("app: db", "5432"), others: []string{db}, want: "well"},
		{name: "a number that is probed", object: service("app: api", "9000"), others: []string{workload("Deployment", "api", "app: api", http+", livenessProbe: {grpc: {port: 9000}}")}, want: "well"},
		{name: "a number beside others", object: service("app: web", "9000"), others: []string{web}, want: "warning: PortUndeclared"},
	})
}

func TestAnIngressNeedsWhatItNames(t *testing.T) {
	ingress := func(metadata, spec string) string {
		return "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {" + metadata + "}, spec: {" + spec + "}}"
	}
	to := func(port string) string {
		return ingress("", "defaultBackend: {service: {name: web, port: {"+port+"}}}")
	}
	service := func(spec string) []string {
		return []string{"{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {" + spec + "}}"}
	}
	judgeCases(t, []ruleCase{
		{name: "a default backend", object: to("number: 80"), want: "problem: its Service web does not exist"},
		{name: "forbidden Services", object: to("number: 80"), forbidden: true, want: "well"},
		{name: "a port's name", object: to("name: http"), others: service("ports: [{port: 80}]"), want: "problem: Service web has no port http; it has 80"},
		{name: "an alias", object: to("number: 443"), others: service("type: ExternalName"), want: "well"},
		{name: "an action of AWS's", object: to("name: use-annotation"), want: "well"},
		{name: "a resource as its backend", object: ingress("", "rules: [{host: a}, {http: {paths: [{backend: {resource: {kind: Bucket, name: a}}}]}}]"), want: "well"},
		{name: "the default certificate", object: ingress("", "tls: [{hosts: [a]}]"), want: "well"},
		{name: "a certificate on order", object: ingress("annotations: {cert-manager.io/issuer: ca}", "tls: [{secretName: cert}]"), want: "slow: its TLS Secret cert"},
	})
}

func TestAClaimGoesByItsPhaseAndItsEvents(t *testing.T) {
	claim := func(annotations, more string) string {
		return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {annotations: {" + annotations + "}}, " + more + "}"
	}
	const fast, placed = "spec: {storageClassName: fast}", annotationSelectedNode + ": node"
	class := []string{"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}}"}
	waits, begun := judge.Event{Reason: "WaitForFirstConsumer", Message: "waiting for a pod"}, judge.Event{Reason: "Provisioning", Message: "making it"}
	fails, repeats := judge.Event{Type: "Warning", Reason: "ProvisioningFailed", Message: "no disks left"}, judge.Event{Reason: "ExternalProvisioning", Message: "waiting"}
	judgeCases(t, []ruleCase{
		{name: "lost", object: claim("", "spec: {volumeName: disk}, status: {phase: Lost}"), want: "problem: its volume disk is gone"},
		{name: "waits for a pod", object: claim("", fast), others: class, events: []judge.Event{waits}, want: "well"},
		{name: "has had its pod", object: claim(placed, fast), others: class, events: []judge.Event{waits}, want: "problem: it has no volume"},
		{name: "is being made", object: claim(placed, fast), others: class, events: []judge.Event{waits, begun, repeats}, want: "slow: it has no volume"},
		{name: "cannot be made", object: claim(placed, fast), others: class, events: []judge.Event{begun, fails, repeats}, want: "problem: it has no volume: no disks left"},
		{name: "no events", object: claim("", fast), others: class, want: "unsure"},
		{name: "the older way to name a class", object: claim("volume.beta.kubernetes.io/storage-class: gold", fast), others: class, want: "problem: its storage class gold"},
	})
}

func TestABudgetWarnsOnlyIfItNeverAllowsAnEviction(t *testing.T) {
	budget := func(status string) string {
		return "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {generation: 2}, status: {" + status + "}}"
	}
	judgeCases(t, []ruleCase{
		{name: "never", object: budget("observedGeneration: 2, expectedPods: 2, desiredHealthy: 2"), want: "warning: NoEviction"},
		{name: "not just now", object: budget("observedGeneration: 2, expectedPods: 2, desiredHealthy: 1, currentHealthy: 1"), want: "well"},
		{name: "has changed since", object: budget("observedGeneration: 1, expectedPods: 2, desiredHealthy: 2"), want: "well"},
		{name: "no pods", object: budget("observedGeneration: 2, desiredHealthy: 1"), want: "well"},
	})
}

func TestAnyOtherKindGoesByItsConditions(t *testing.T) {
	queue := func(status string) string {
		return "{apiVersion: example.com/v1, kind: Queue, metadata: {name: q, generation: 2}, status: " + status + "}"
	}
	judgeCases(t, []ruleCase{
		{name: "an empty status", object: queue("{}"), want: "unsure"},
		{name: "no conditions", object: queue("{size: 3}"), want: "well"},
		{name: "conditions of another form", object: queue("{conditions: fine}"), want: "well"},
		{name: "ready at an earlier generation", object: queue(`{observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}`), want: "slow: it is not ready"},
		{name: "at work", object: queue(`{conditions: [{type: Reconciling, status: "True", message: growing}]}`), want: "slow: it is not ready: growing"},
		{name: "only a reason", object: queue(`{conditions: [{type: Stalled, status: "True", reason: BadSize}]}`), want: "problem: it has failed: BadSize"},
	})
}
