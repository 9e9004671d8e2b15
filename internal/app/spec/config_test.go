package spec

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
)

func TestAChangeOfConfigHoldsItsValuesOnlyInSet(t *testing.T) {
	c := must(ReadConfigChange("shop", []byte(`{"set": {"B": "hunter2", "A": 1.10, "EMPTY": ""}, "unset": ["D", "C", "D"],
		"version": "v9", "if_version": "v8", "supersede": true, "watch_seconds": 0, "canary": {"pods": 2, "seconds": 5}, "meta": {"user": "ann"}}`)))
	wantEqual(t, ConfigChange{
		Namespace: "shop", Set: map[string]string{"A": "1.10", "B": "hunter2", "EMPTY": ""}, Unset: []string{"C", "D"}, Version: "v9", IfVersion: "v8", Supersede: true,
		Changes: []byte(`{"canary":{"pods":2,"seconds":5},"envs":{"C":null,"D":null},"release_summary":"config: set A, B, EMPTY; unset C, D","watch_seconds":0}`),
	}, c)
}

func TestUnsetTakesANameOutOfTheReleasesOwnEnvs(t *testing.T) {
	c := must(ReadConfigChange("shop", []byte(`{"unset": ["A", "ABSENT"], "canary": {"pods": 0}}`)))
	r := must(AllowAll.Merge("shop", newBase(), c.Changes, nil))
	wantEqual(t, []any{map[string]string{"B": "own", "PORT": "8000"}, "config: unset A, ABSENT", int32(0)}, []any{r.Envs, r.Summary(), r.Canary.Pods})
}

func TestAChangeOfConfigsErrorsNameTheirPathAndNoValue(t *testing.T) {
	for body, want := range map[string]string{
		`{}`: "set", `{"set": {}, "unset": []}`: "set", `{"set": "A=hunter2"}`: "set", `{"unset": "A"}`: "unset",
		`{"set": {"A": null}}`: "set.A", `{"set": {"1A": "hunter2"}}`: "set.1A", `{"set": {"A": ["hunter2"]}}`: "set.A",
		`{"set": {"A": "hunter2\u0000"}}`: "set.A", `{"set": {"A": "hunter2", "A": "b"}}`: "set.A",
		`{"set": {"A": "` + strings.Repeat("hunter2", 20_000) + `"}}`: "set.A",
		`{"unset": ["A=hunter2"]}`:                                    "unset[0]", `{"unset": [null]}`: "unset[0]", `{"set": {"A": "hunter2"}, "unset": ["A"]}`: "unset[0]",
		`{"unset": ["A"], "image": "shop:9"}`: "image", `{"unset": ["A"], "canary": {"pods": -1}}`: "canary.pods", `{"unset": ["A"], "version": "V 9"}`: "version",
	} {
		_, err := ReadConfigChange("shop", []byte(body))
		if wantFields(t, err, want); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.50s: %v", body, err)
		}
	}
}

func TestMetaIsReadFromAnyStartWithinItsLimits(t *testing.T) {
	body := request(`"meta": {"user": "ann", "build": 17, "none": null}`)
	wantEqual(t, deployed(t, ""), must(AllowAll.ReadDeploy("shop", body)))
	for _, body := range [][]byte{body, inUTF16("\uFEFF"+string(body), binary.LittleEndian), []byte("\n{ \"a\" : [ 1 ] ,\n \"meta\" : { \"user\" : \"ann\" , \"build\" : 17\n} }\n")} {
		wantEqual(t, map[string]string{"user": "ann", "build": "17"}, MetaOf(body))
	}
	wantEqual(t, 0, len(MetaOf(nil))+len(MetaOf([]byte(" \n")))+len(MetaOf(request(""))))

	entries := func(count int) string {
		notes := map[string]string{}
		for n := range count {
			notes[fmt.Sprintf("%063d", n)] = strings.Repeat("x", 256)
		}
		return string(Encode(notes))
	}
	must(ReadRollback("shop", []byte(`{"meta": `+entries(16)+`}`)))
	for _, meta := range []string{entries(17), `"ann"`, `{"a": {}}`, `{"a\nb": "c"}`, `{"` + strings.Repeat("k", 64) + `": "a"}`, `{"a": "` + strings.Repeat("x", 257) + `"}`} {
		if wrong := invalid(t, second(ReadRollback("shop", []byte(`{"meta": `+meta+`}`)))); len(wrong) != 1 || !strings.HasPrefix(wrong[0].Field, "meta") {
			t.Errorf("%.50s: %v", meta, wrong)
		}
	}
}
