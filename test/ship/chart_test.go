//go:build ship

package ship

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/podsvc/podsvc/test/rig"
)

func TestLint(t *testing.T) {
	t.Parallel()
	all := "serviceMonitor.enabled=true,prometheusRule.enabled=true,dashboard.enabled=true,networkPolicy.enabled=true,flowSchema.enabled=true," +
		"tls.secretName=tls,auth.mode=token,auth.tokenSecret=callers,namespaces={shop,blog}"
	for _, values := range []string{"image.tag=1", all} {
		contains(t, rig.Must(helm(t, os.DevNull, "lint", "--strict", chart, "--set", values))(t), "0 chart(s) failed")
	}
}

func TestValues(t *testing.T) {
	t.Parallel()
	// kinds holds pieces of JSON for each kind. One that starts with ! must be absent.
	type kinds map[string][]string
	none := []string{"!{"}
	for name, c := range map[string]struct {
		values string
		want   kinds
	}{
		"defaults": {"", kinds{
			"Deployment": {
				`"name":"podsvc","namespace":"paas"`, `"replicas":2`, `"--auth=kubernetes"`, `"--shutdown-delay=5s"`,
				`"terminationGracePeriodSeconds":30`, `"ScheduleAnyway"`, `{"name":"GOMEMLIMIT","value":"724775731"}`,
				`"path":"/healthz"`, `"path":"/readyz"`, "!--namespaces", "!--allow-fields", "--tls-cert=", "!--plain-http",
				`"secretName":"podsvc-generated-tls"`, "!ca.key", `"scheme":"HTTPS"`, `!"scheme":"HTTP"`, "!runAsUser", "!runAsGroup", "!fsGroup",
				"!canary-metrics", "!annotations",
			},
			"Service":             {`"name":"podsvc"`, `{"name":"https","port":8080,"targetPort":"api"}`},
			"Pod":                 {`"https://podsvc.paas.svc:8080/readyz"`, "--cacert", `"name":"podsvc-ca"`, "!--insecure", `"runAsUser":65532`},
			"ConfigMap":           {`"name":"podsvc-ca"`, `"ca.crt":"-----BEGIN CERTIFICATE`, "!KEY-----"},
			"Namespace":           {`"name":"paas-podsvc-state"`, `"helm.sh/resource-policy":"keep"`, `"velero.io/exclude-from-backup":"true"`},
			"PodDisruptionBudget": {`"maxUnavailable":1`},
			"ClusterRole":         {"deployments", "tokenreviews", "!*"},
			"NetworkPolicy":       none, "ServiceMonitor": none, "PrometheusRule": none, "FlowSchema": none,
		}},
		"namespaces": {"namespaces: [shop, blog]", kinds{
			"Deployment":  {`"--namespaces=shop,blog"`},
			"Role":        {`"namespace":"shop"`, `"namespace":"blog"`, `!"namespace":"paas"`},
			"ClusterRole": {"tokenreviews", "subjectaccessreviews", `!"apiGroups":[""]`, `!"apiGroups":["apps"]`, "!autoscaling"},
		}},
		"tokens": {"{namespaces: [shop], auth: {mode: token, tokenSecret: callers}}", kinds{
			"Deployment":  {`"--auth=token"`, "--token-file=", `"secretName":"callers"`},
			"ClusterRole": none, "ClusterRoleBinding": none,
		}},
		"flow schema": {"flowSchema: {enabled: true}", kinds{
			"FlowSchema": {`"name":"leader-election"`, `"name":"podsvc","namespace":"paas"`, `"namespaces":["paas-podsvc-state"]`, `"resources":["leases"]`},
		}},
		"allowed fields": {"allowFields: [volumes, service_account, env_from]", kinds{"Deployment": {`"--allow-fields=volumes,service_account,env_from"`}}},
		"metrics by app": {"metricsByApp: true", kinds{"Deployment": {`"--metrics-by-app"`}}},
		"no auth":        {"auth: {mode: none}", kinds{"Deployment": {`"--auth=none"`}, "ClusterRole": {"!tokenreviews"}}},
		"plain HTTP": {"{tls: {enabled: false}, serviceMonitor: {enabled: true}}", kinds{
			"Deployment":     {`"--plain-http"`, "!--tls", "!volumes", "!HTTPS"},
			"Service":        {`"name":"http"`},
			"ServiceMonitor": {`"port":"http"`, `"scheme":"http"`, "!tlsConfig"},
			"Pod":            {`"http://podsvc.paas.svc:8080/readyz"`, "!volumes"},
			"Secret":         none, "ConfigMap": none,
		}},
		"values from before TLS was the default": {"tls: {enabled: null, extraNames: null}", kinds{"Deployment": {"--tls-cert="}}},
		"values from before canaryMetrics":       {"{canaryMetrics: null, podAnnotations: null}", kinds{"Deployment": {"!canary-metrics"}}},
		"own user":                               {"podSecurityContext: {runAsUser: 7}", kinds{"Deployment": {`"runAsUser":7`}, "Pod": {`"runAsUser":7`, "!65532"}}},
		"no security contexts":                   {"{podSecurityContext: null, securityContext: null}", kinds{"Deployment": {"!securityContext"}}},
		"own certificate": {"{tls: {secretName: cert}, serviceMonitor: {enabled: true}}", kinds{
			"Deployment":     {"--tls-cert=", "--tls-key=", `"secretName":"cert"`, `"scheme":"HTTPS"`, `!"scheme":"HTTP"`},
			"Service":        {`"name":"https"`},
			"ServiceMonitor": {`"port":"https"`, `"scheme":"https"`, `"serverName":"podsvc.paas.svc"`, `"secret":{"key":"ca.crt","name":"cert"}`},
			"Pod":            {`"https://podsvc.paas.svc:8080/readyz"`, "!volumes"},
			"Secret":         none, "ConfigMap": none,
		}},
		"state elsewhere": {"{stateNamespace: jobs, createStateNamespace: false}", kinds{
			"Deployment": {`"--state-namespace=jobs"`}, "Role": {`"namespace":"jobs"`}, "Namespace": none,
		}},
		"numbers": {`{image: {tag: 20260101}, namespaces: [20260102], stateNamespace: 20260103, heritage: 20260104,
			tls: {secretName: 20260105}, podLabels: {build: 20260106}, imagePullSecrets: [{name: 7}], priorityClassName: 8}`, kinds{
			"Deployment": {
				`"podsvc:20260101"`, `"--namespaces=20260102"`, `"--state-namespace=20260103"`, `"--heritage=20260104"`,
				`"secretName":"20260105"`, `"build":"20260106"`, `[{"name":"7"}]`, `"priorityClassName":"8"`,
			},
			"Role": {`"namespace":"20260102"`, `"namespace":"20260103"`},
		}},
		"process": {`{extraArgs: [--job-ttl=72h], extraEnv: [{name: DEIS_DEBUG, value: 1}], shutdownDelaySeconds: 40,
			resources: {limits: {memory: 1.5G}}}`, kinds{"Deployment": {
			`"--job-ttl=72h"`, `{"name":"DEIS_DEBUG","value":"1"}`, `"terminationGracePeriodSeconds":65`, `"value":"1350000000"`,
		}}},
		"no resources":   {"resources: null", kinds{"Deployment": {"!GOMEMLIMIT", "!resources"}}},
		"own GOMEMLIMIT": {"extraEnv: [{name: GOMEMLIMIT, value: 1GiB}]", kinds{"Deployment": {`"env":[{"name":"GOMEMLIMIT","value":"1GiB"}]`}}},
		"placement": {`{replicaCount: 3, nodeSelector: {system: true}, tolerations: [{operator: Exists}], affinity: {nodeAffinity: {}},
			topologySpreadConstraints: [{topologyKey: rack}], podAnnotations: {team: paas}, podLabels: {app.kubernetes.io/name: other},
			podDisruptionBudget: {enabled: false}}`, kinds{
			"Deployment": {
				`"replicas":3`, `"system":"true"`, `"Exists"`, "nodeAffinity", `"rack"`, "!hostname", `"team":"paas"`, `!"other"`,
			},
			"PodDisruptionBudget": none,
		}},
		"service": {"service: {type: NodePort, port: 80, annotations: {internal: true}}", kinds{
			"Service": {`"NodePort"`, `"port":80,`, `"internal":"true"`}, "Pod": {`.svc:80/readyz"`},
		}},
		"network policy": {"networkPolicy: {enabled: true, from: [{podSelector: {matchLabels: {app: controller}}}]}", kinds{
			"NetworkPolicy": {`"app":"controller"`, "podsvc-test", `!"podSelector":{}`},
		}},
		"network policy with no peers": {"networkPolicy: {enabled: true, from: []}", kinds{"NetworkPolicy": {`"from":[{"podSelector":{"matchLabels"`}}},
		"monitoring": {`{serviceMonitor: {enabled: true, labels: {release: prom}, interval: 1m}, dashboard: {enabled: true},
			prometheusRule: {enabled: true, labels: {release: prom}}}`, kinds{
			"ServiceMonitor": {`"release":"prom"`, `"interval":"1m"`, `"port":"https"`, `"configMap":{"key":"ca.crt","name":"podsvc-ca"}`},
			"PrometheusRule": {`"release":"prom"`}, "ConfigMap": {`"grafana_dashboard":"1"`},
		}},
		"test": {`test: {url: "http://10.0.0.7:8080/readyz", image: "own:1"}`, kinds{"Pod": {`"http://10.0.0.7:8080/readyz"`, `"own:1"`}}},
	} {
		t.Run(name, func(t *testing.T) {
			all := render(t, "podsvc", "paas", strings.ReplaceAll(c.values, "\t", " "))
			for kind, pieces := range c.want {
				got := all.of(t, kind)
				for _, piece := range pieces {
					if text, absent := strings.CutPrefix(piece, "!"); strings.Contains(got, text) == absent {
						t.Errorf("%s: want %s in %s", kind, piece, got)
					}
				}
			}
		})
	}
}

func TestOnOpenShiftNoPodNamesAUser(t *testing.T) {
	t.Parallel()
	all := rig.Must(helm(t, os.DevNull, "template", "podsvc", chart, "--api-versions", "security.openshift.io/v1"))(t)
	if contains(t, all, "kind: Pod\n", "runAsNonRoot"); strings.Contains(all, "runAsUser") {
		t.Errorf("a user is named in:\n%s", all)
	}
}

func TestAlertsAndDashboardArriveUnchanged(t *testing.T) {
	t.Parallel()
	all := render(t, "podsvc", "paas", "{prometheusRule: {enabled: true}, dashboard: {enabled: true}, tls: {enabled: false}}")
	var got struct {
		Spec map[string]any
		Data map[string]string
	}
	var alerts map[string]any
	for _, err := range []error{
		json.Unmarshal([]byte(all.of(t, "PrometheusRule")), &got), json.Unmarshal([]byte(all.of(t, "ConfigMap")), &got),
		yaml.NewYAMLToJSONDecoder(strings.NewReader(readFile(t, "files/alerts.yaml"))).Decode(&alerts),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(got.Spec, alerts) {
		t.Errorf("want the rules %v, got %v", alerts, got.Spec)
	}
	if got.Data["podsvc.json"] != readFile(t, "files/dashboard.json") {
		t.Errorf("the ConfigMap differs from the dashboard: %v", got.Data)
	}
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	return string(rig.Must(os.ReadFile(chart + "/" + name))(t))
}

func TestReleasesShareNoObject(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 52)
	var seen []string
	for _, r := range [][2]string{
		{"podsvc", "podsvc"}, {"podsvc", "paas"}, {"second", "paas"}, {"1.5", "123"}, {long + "a", long}, {long + "b", long},
	} {
		for _, object := range render(t, r[0], r[1], "namespaces: [shop]") {
			id := object.GetKind() + " " + object.GetNamespace() + "/" + object.GetName()
			if slices.Contains(seen, id) {
				t.Errorf("two releases have %s", id)
			}
			seen = append(seen, id)
			if object.GetKind() == "Service" && validation.IsDNS1035Label(object.GetName()) != nil ||
				object.GetKind() == "Namespace" && validation.IsDNS1123Label(object.GetName()) != nil {
				t.Errorf("%s has an invalid name", id)
			}
		}
	}
	contains(t, strings.Join(seen, "\n"), "Namespace /podsvc-state", "Deployment paas/second-podsvc")
}

func TestWrongValuesAreRefused(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"replicas: 3":                            "replicas",
		"replicaCount: -1":                       "replicaCount",
		"image: {tags: v1}":                      "tags",
		"image: {tag: 1.10}":                     "tag",
		`image: {repository: ""}`:                "repository",
		"namespaces: shop":                       "namespaces",
		"namespaces: [Shop]":                     "namespaces",
		"namespaces: [shop, shop]":               "namespaces",
		"namespaces: [kube-system]":              "never serves",
		"namespaces: [paas]":                     "never serves",
		"namespaces: [paas-podsvc-state]":        "never serves",
		"stateNamespace: paas":                   "a namespace of its own",
		"stateNamespace: default":                "a namespace of its own",
		`heritage: ""`:                           "heritage",
		"auth: {mode: basic}":                    "mode",
		"auth: {mode: token}":                    "needs auth.tokenSecret",
		"auth: {tokenSecret: callers}":           "would be ignored",
		`extraArgs: ["--namespaces=shop"]`:       "set the value namespaces",
		"extraArgs: [--auth, none]":              "set the value auth.mode",
		"resources: {limits: {memory: 512MB}}":   "memory",
		`serviceMonitor: {enabled: "sometimes"}`: "enabled",
		"extraArgs: [--plain-http]":              "set the value tls.enabled",
		`tls: {enabled: "no"}`:                   "enabled",
		"tls: {enabled: false, secretName: a}":   "tls.secretName would be ignored",
		"tls: {extraNames: [a], secretName: a}":  "tls.extraNames would be ignored",
		`tls: {extraNames: ["a.example:443"]}`:   "extraNames",
		"test: {url: podsvc}":                    "url",
		"extraArgs: [--canary-metrics=f]":        "set the value canaryMetrics",

		"canaryMetrics: {url: a}":                                                    "metrics",
		"canaryMetrics: {url: a, metrics: [{name: a, query: a}]}":                    "max",
		"canaryMetrics: {url: a, metrics: [{name: a, query: a, max: 5%}]}":           "max",
		"canaryMetrics: {url: a, metrics: [{name: a, query: a, max: 1, type: web}]}": "type",
	} {
		if _, err := template(t, "podsvc", "paas", values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want an error with %q, got %v", values, want, err)
		}
	}
}
