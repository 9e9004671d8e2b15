package releasefile

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func body(t *testing.T, r *Request, err error) string {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	return string(r.Body())
}

// savedAs returns a text as editors save it.
func savedAs(text string) map[string]string {
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	return map[string]string{"clean": text, "CRLF and BOM": "\uFEFF" + windows, "UTF-16": wide, "converted twice": strings.ReplaceAll(windows, "\r", "\r\r"),
		"CR": strings.ReplaceAll(text, "\n", "\r"), "no last line end": strings.TrimSuffix(text, "\n")}
}

func TestAReleaseKeepsItsText(t *testing.T) {
	for name, c := range map[string]struct{ file, want string }{
		"scalars": {"version: 1.10\nenvs: {A: no, B: 007, C: 1e3, D: 2026-01-02, E: ~, F: null, 8: 0x1F}\nreplicas: null\n",
			`{"envs":{"8":"0x1F","A":"no","B":"007","C":"1e3","D":"2026-01-02","E":"~","F":"null"},"replicas":null,"version":"1.10"}`},
		"anchors": {"---\n# ours\nx-a: &a {cpu: 1, memory: 1G}\ncommon: &b {cpu: 2, image: b}\nprocesses:\n  web: &web\n    <<: [*a, *b]\n    memory: 2G\n  worker: *web\n---\n",
			`{"processes":{"web":{"cpu":"1","image":"b","memory":"2G"},"worker":{"cpu":"1","image":"b","memory":"2G"}}}`},
		"a field that is an anchor too": {"image: &i shop\nunused: &u 1\nprocesses: {web: {image: *i}}\n", `{"image":"shop","processes":{"web":{"image":"shop"}},"unused":"1"}`},
		"a script":                      {"args:\n- |\n  one\n  two\nversion: v1\n", `{"args":["one\ntwo\n"],"version":"v1"}`},
		"JSON":                          {"{\n\t\"envs\": {\"A\": 1.10, \"B\": \"\\ud83d\\ude00\", \"C\": null},\n\t\"args\": [true, []]\n}\n", `{"args":[true,[]],"envs":{"A":1.10,"B":"\ud83d\ude00","C":null}}`},
	} {
		for saved, file := range savedAs(c.file) {
			if r, err := Read("r.yaml", []byte(file)); body(t, r, err) != c.want {
				t.Errorf("%s, %s: got %s", name, saved, body(t, r, err))
			}
		}
	}
}

func TestAWrongReleaseNamesItsLine(t *testing.T) {
	for file, want := range map[string]string{
		"# nothing\n":                            "r is empty",
		"a: b: c\n":                              "r:1: this is not valid YAML",
		"a: 1\nb: */5 * * * *\n":                 "r:2: this is not valid YAML or JSON, here or a little later: did not find expected alphabetic or numeric character; put a value that starts with * or & in quotes",
		"a: 1\nb: *secret\n":                     "r:2: this is not valid YAML or JSON, here or a little later: an alias has no anchor",
		"envs:\n  A: 1\n  COLOR: #fff\n  B: 2\n": "r:3: envs.COLOR has no value",
		"envs:\n  PASSWORD: &abc\n":              "r:2: envs.PASSWORD has no value",
		"{\"a\": 1,\n// why \"b\": 2}":           "r:2: JSON has no comments",
		"# a\n%TAG !a! tag:b\n---\na: !a!b c":    "r has a %TAG directive",
		"- a\n":                                  "r:1: a release must be a map",
		"a: 1\nenvs:\n  B: 1\n  B: 2\n":          "r:4: B is given twice, first on line 3",
		"{\"a\": 1,\n\"b\": 2,\n\"a\": 3}":       "r:3: a is given twice, first on line 1",
		"a: 1\nb:\n\tc: 2\n":                     "r:3: this is not valid YAML",
		"a: 1\n---\nb: 2\n":                      "r:2: a second document",
		"a: 1\nb: caf\xe9\n":                     "r:2: this is not UTF-8",
		"envs:\n  A: !secret x\n":                "r:2: envs.A has a YAML tag",
		"image: {{ image }}\n":                   "r:1: a key must be plain text",
		"args: &a [*a]\n":                        "refers to itself",
		"processes: &a {<<: *a}\n":               "refers to itself",
		"processes:\n  web:\n    <<: text\n":     "r:3: << takes a map",
	} {
		if _, err := Read("r", []byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", file, want, err)
		}
	}
}

func TestEachFieldHasItsPlace(t *testing.T) {
	r, _ := Read("r", []byte("image: a\nenvs: {A: 1, B: 2}\nprocesses:\n  web:\n    args:\n    - x\n    - y\n"))
	r.Set("image", "b", "--image")
	if err := r.AddEnvFile("envs", "e", []byte("\nB=3\n")); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"image": "--image", "envs.A": "r:2", "envs.B": "e:2", "processes.web.args[1]": "r:7", "processes.web.image": "r:4", "version": "r",
	} {
		if got := r.Place(path); got != want {
			t.Errorf("%s: want %s, got %s", path, want, got)
		}
	}
	if got := body(t, r, nil); !strings.HasPrefix(got, `{"envs":{"A":"1","B":"3"},"image":"b"`) {
		t.Errorf("got %s", got)
	}
}

func TestAnEnvFileReadsLikeACleanOne(t *testing.T) {
	const file = `# a comment
export A=1.10
  B = two words  # why
C="say \"hi\"\n$HOME" # why
D='it'\''s \n # kept'
E=
F=#fff
G=a=b#c
H="one
two"
I= # none
J=C:\new
`
	const want = `{"envs":{"A":"1.10","B":"two words","C":"say \"hi\"\n$HOME","D":"it's \\n # kept","E":"","F":"#fff","G":"a=b#c","H":"one\ntwo","I":"","J":"C:\\new"}}`
	for saved, text := range savedAs(file) {
		r := New()
		if got := body(t, r, r.AddEnvFile("envs", "e", []byte(text))); got != want {
			t.Errorf("%s: got %s", saved, got)
		}
	}
}

func TestAWrongEnvFileNamesItsLineAndNoValue(t *testing.T) {
	for file, want := range map[string]string{
		"A='1\n2'\nB=secret\nexport B=secret\n": "e:4: B is given twice, first on line 3",
		"A=1\nsecret==\n":                       "e:2: this line is not NAME=value",
		"A=1\nsecret/x+y=\n":                    "e:2: this line is not NAME=value",
		"A=1\nsecret\n":                         "e:2: this line is not NAME=value",
		"\nA=\"secret\nB=2\n":                   "e:2: the value of A has no closing quote",
		"A='x' secret\n":                        "e:1: more follows the closing quote of A",
	} {
		if err := New().AddEnvFile("envs", "e", []byte(file)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: want %q, got %v", file, want, err)
		}
	}
}

func TestAnyValueSurvivesAShellsQuoting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a é#$=\\\"'\n\t"))).Draw(t, "value")
		r := New()
		err := r.AddEnvFile("envs", "e", []byte("export A='"+strings.ReplaceAll(value, "'", `'\''`)+"'\nB=1"))
		if envs, _ := r.fields["envs"].(map[string]any); err != nil || envs["A"] != value || envs["B"] != "1" {
			t.Fatalf("got %q, %v", envs, err)
		}
	})
}
