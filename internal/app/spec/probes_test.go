package spec

import (
	"encoding/json"
	"testing"
)

func TestProbes(t *testing.T) {
	const defaultTCP = `"readiness":{"tcpSocket":{"port":8000},"initialDelaySeconds":5,"timeoutSeconds":5,` +
		`"periodSeconds":5,"successThreshold":1,"failureThreshold":1}`
	for name, tc := range map[string]struct {
		members, want string
		minReady      int32
	}{
		"routable":           {`"routable": true, "envs": {"PORT": " 8000"}`, `{` + defaultTCP + `,"initial_delay":5}`, 0},
		"routable, no port":  {`"routable": true, "envs": {"PORT": ""}`, `{}`, 5},
		"PORT is not needed": {`"envs": {"PORT": "http"}`, `{}`, 5},
		"liveness keeps the default": {
			`"routable": true, "envs": {"PORT": 8000}, "healthcheck": {"livenessProbe": {"tcpSocket": {}}}`,
			`{"liveness":{"tcpSocket":{"port":8000}},` + defaultTCP + `,"initial_delay":50}`, 0,
		},
		"a stated delay of 0": {
			`"routable": true, "healthcheck": {"readinessProbe": {"grpc": {"port": "81", "service": "s"}, "initialDelaySeconds": "0", "successThreshold": 2}}`,
			`{"readiness":{"grpc":{"port":81,"service":"s"},"successThreshold":2}}`, 0,
		},
		"a startup probe adds no delay": {
			`"healthcheck": {"startupProbe": {"exec": null, "terminationGracePeriodSeconds": 2, "httpGet":
				{"host": "", "port": 81.0, "scheme": "https", "httpHeaders": [{"name": "X-A", "value": 1}]}}}`,
			`{"startup":{"httpGet":{"port":81,"scheme":"HTTPS","httpHeaders":[{"name":"X-A","value":"1"}]},"terminationGracePeriodSeconds":2}}`, 5,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := deployed(t, tc.members)
			wantEqual(t, tc.want, string(must(json.Marshal(w.Probes))))
			wantEqual(t, tc.minReady, w.MinReady)
		})
	}
}

func TestWrongProbes(t *testing.T) {
	const tcp = `"tcpSocket": {"port": 1}`
	for _, tc := range []struct{ key, members, path, says string }{
		{"securityContext", `"privileged": true`, "", "not a known field"},
		{"readiness", tcp, "", `"readinessProbe"`},
		{"readinessProbe", `"periodSeconds": 1`, "", "exactly one"},
		{"readinessProbe", tcp + `, "grpc": {"port": 1}`, "", "exactly one"},
		{"readinessProbe", tcp + `, "period": 1`, ".period", `"periodSeconds"`},
		{"readinessProbe", tcp + `, "timeoutSeconds": -1`, ".timeoutSeconds", "from 0"},
		{"readinessProbe", tcp + `, "terminationGracePeriodSeconds": 1`, ".terminationGracePeriodSeconds", "readiness"},
		{"livenessProbe", tcp + `, "terminationGracePeriodSeconds": 0`, ".terminationGracePeriodSeconds", "from 1"},
		{"livenessProbe", tcp + `, "successThreshold": 2`, ".successThreshold", "must be 1"},
		{"startupProbe", tcp + `, "successThreshold": 2`, ".successThreshold", "must be 1"},
		{"startupProbe", tcp + `, "failureThreshold": 2147483647`, "", "at most"},
		{"readinessProbe", `"exec": {}`, ".exec.command", "required"},
		{"readinessProbe", `"httpGet": "/health"`, ".httpGet", "an object"},
		{"readinessProbe", `"httpGet": {"port": 1, "host": "localhost"}`, ".httpGet.host", "not allowed"},
		{"readinessProbe", `"tcpSocket": {"port": 1, "host": "localhost"}`, ".tcpSocket.host", "not allowed"},
		{"readinessProbe", `"httpGet": {}`, ".httpGet.port", "no PORT"},
		{"readinessProbe", `"httpGet": {"port": "http"}`, ".httpGet.port", "1 to 65535"},
		{"readinessProbe", `"grpc": {"port": 65536}`, ".grpc.port", "1 to 65535"},
		{"readinessProbe", `"httpGet": {"port": 1, "scheme": "ftp"}`, ".httpGet.scheme", "HTTPS"},
		{"readinessProbe", `"httpGet": {"port": 1, "httpHeaders": ["a: b"]}`, ".httpGet.httpHeaders[0]", "an object"},
		{"readinessProbe", `"httpGet": {"port": 1, "httpHeaders": [{"name": "a b"}]}`, ".httpGet.httpHeaders[0].name", "letters"},
		{"readinessProbe", `"httpGet": {"port": 1, "httpHeaders": [{"name": "a", "value": "\n"}]}`, ".httpGet.httpHeaders[0].value", "line break"},
	} {
		t.Run(tc.key+tc.path, func(t *testing.T) {
			wantRefused(t, `"healthcheck": {"`+tc.key+`": {`+tc.members+`}}`, "healthcheck."+tc.key+tc.path, tc.says)
		})
	}
	wantRefused(t, `"routable": true, "envs": {"PORT": 0}, "healthcheck": {"livenessProbe": {"httpGet": {}}}`, "envs.PORT", "a probe")
}
