package spec

import (
	"encoding/json"
	"testing"
)

func decoded(members string) (fields map[string]any) {
	if err := json.Unmarshal([]byte("{"+members+"}"), &fields); err != nil {
		panic(err)
	}
	return fields
}

func TestOneReleaseIsMergedIntoAnother(t *testing.T) {
	const (
		byHTTP = `"healthcheck": {"livenessProbe": {"httpGet": {}, "periodSeconds": 1}, "startupProbe": {"grpc": {}}}`
		byTCP  = `"healthcheck": {"livenessProbe": {"tcpSocket": {}}}`
		byBoth = `"healthcheck": {"livenessProbe": {"tcpSocket": {}}, "startupProbe": {"grpc": {}}}`
	)
	for name, c := range map[string]struct{ base, changes, want string }{
		"objects merge":                {`"envs": {"A": 1, "B": 1}, "cpu": 1`, `"envs": {"B": 2, "C": 2}`, `"envs": {"A": 1, "B": 2, "C": 2}, "cpu": 1`},
		"all else replaces":            {`"args": [1, 2], "cpu": 1, "memory": {"web": 1}`, `"args": [3], "cpu": {"web": 2}, "memory": 2`, `"args": [3], "cpu": {"web": 2}, "memory": 2`},
		"null removes":                 {`"envs": {"A": 1, "B": 1}, "release_command": {"args": [1]}`, `"envs": {"A": null}, "release_command": null`, `"envs": {"B": 1}`},
		"a misspelt null stays":        {`"image": "a"`, `"imge": null`, `"image": "a", "imge": null`},
		"a probe at the top":           {byHTTP, byTCP, byBoth},
		"a probe of a process":         {`"processes": {"web": {` + byHTTP + `}}`, `"processes": {"web": {` + byTCP + `}}`, `"processes": {"web": {` + byBoth + `}}`},
		"a probe of the command":       {`"release_command": {` + byHTTP + `}`, `"release_command": {` + byTCP + `}`, `"release_command": {` + byBoth + `}`},
		"null removes a probe":         {byBoth, `"healthcheck": {"startupProbe": null}`, byTCP},
		"a process called healthcheck": {`"processes": {"healthcheck": {"tags": {"a": 1}}}`, `"processes": {"healthcheck": {"tags": {"b": 1}}}`, `"processes": {"healthcheck": {"tags": {"a": 1, "b": 1}}}`},
		"an empty process":             {`"processes": {"a": {"cpu": 1}, "b": {"cpu": 1}, "c": {"cpu": 1}, "d": null}`, `"processes": {"a": null, "b": {}, "c": "", "e": null}`, `"processes": {"a": {"cpu": 1}, "b": {"cpu": 1}, "c": {"cpu": 1}, "d": null, "e": {}}`},
		"a process is removed":         {`"processes": {"a": {}, "b": null, "c": {}}`, `"processes": {"a": {"remove": true}, "b": {"remove": "yes"}, "c": {"remove": false}}`, `"processes": {"c": {}}`},
		"remove is only for a process": {`"envs": {"A": 1}`, `"envs": {"remove": true}`, `"envs": {"A": 1, "remove": true}`},
		"a process that is not a map":  {`"processes": {"a": {}}`, `"processes": {"a": "./run"}`, `"processes": {"a": "./run"}`},
	} {
		t.Run(name, func(t *testing.T) {
			base, changes := decoded(c.base), decoded(c.changes)
			wantEqual(t, decoded(c.want), must(MergeRelease(base, changes)))
			wantEqual(t, []any{decoded(c.base), decoded(c.changes)}, []any{base, changes})
		})
	}
	_, err := MergeRelease(nil, decoded(`"processes": {"web": {"remove": "perhaps"}}`))
	wantFields(t, err, "processes.web.remove")
}
