package jsonrest

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type part struct {
	N int `json:"n,omitempty"`
}

type document struct {
	Text    string `json:"text"`
	Result  part   `json:"result,omitzero"`
	Verdict *part  `json:"verdict,omitempty"`
	Log     []part `json:"log,omitempty"`
}

func TestUnknownFieldsOutliveAChange(t *testing.T) {
	for name, each := range map[string]struct {
		before string
		change func(*document)
		after  string
	}{
		"at the top":                            {`{"text":"a","new":[1,{"big":12345678901234567890}]}`, func(d *document) { d.Text = "b" }, `{"text":"b","new":[1,{"big":12345678901234567890}]}`},
		"in a part":                             {`{"text":"","result":{"n":1,"new":null}}`, func(d *document) { d.Result.N = 2 }, `{"text":"","result":{"n":2,"new":null}}`},
		"in a part that was empty and stays so": {`{"text":"","result":{"new":1}}`, func(*document) {}, `{"text":"","result":{"new":1}}`},
		"in a part that was empty":              {`{"text":"","result":{"new":1}}`, func(d *document) { d.Result.N = 2 }, `{"text":"","result":{"n":2,"new":1}}`},
		"in a list that grows": {
			`{"text":"","log":[{"n":1},{"n":2,"new":true}]}`, func(d *document) { d.Log = append(d.Log, part{3}) }, `{"text":"","log":[{"n":1},{"n":2,"new":true},{"n":3}]}`,
		},
		"but not in a part that is dropped": {`{"text":"","verdict":{"n":1,"new":1}}`, func(d *document) { d.Verdict = nil }, `{"text":""}`},
	} {
		var d document
		rest, err := Unmarshal([]byte(each.before), &d)
		if err != nil {
			t.Fatal(err)
		}
		each.change(&d)
		encoded, _ := Marshal(d, rest)
		var got, want map[string]json.RawMessage
		if json.Unmarshal(encoded, &got) != nil || json.Unmarshal([]byte(each.after), &want) != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: got %s, want %s", name, encoded, each.after)
		}
	}
}

func TestAKnownDocumentHasNoRestAndKeepsItsSize(t *testing.T) {
	const text = `{"text":"<a href=\"?x&y\">"}`
	var d document
	rest, err := Unmarshal([]byte(text), &d)
	if encoded, _ := Marshal(d, rest); rest != nil || err != nil || string(encoded) != text {
		t.Errorf("got %s, with rest %v and error %v", encoded, rest, err)
	}
}

func TestStrictlyMeansAllOfIt(t *testing.T) {
	for text, sound := range map[string]bool{`{"text":"a"} ` + "\n": true, `{"result":{"new":1}}`: false, `{} {}`: false, ``: false} {
		if err := UnmarshalStrictly([]byte(text), &document{}); (err == nil) != sound {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
