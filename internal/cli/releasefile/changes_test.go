package releasefile

import (
	"strconv"
	"strings"
	"testing"
)

func readAll(hasBase bool, texts ...string) (*Request, error) {
	var files []File
	for i, text := range texts {
		files = append(files, File{"file" + strconv.Itoa(i+1), []byte(text)})
	}
	return ReadAll(files, hasBase)
}

func TestWhatFilesRemoveFromABaseIsLeftForPodsvc(t *testing.T) {
	const removals = "envs: {A: ~, B: , C: 1}\ncpu: null\nprocesses: {cron: {remove: true}, web: }\n"
	const sent = `"cpu":null,"envs":{"A":null,"B":"","C":"1"},"processes":{"cron":{"remove":true},"web":{}}}`
	for _, c := range []struct {
		hasBase bool
		files   []string
		want    string
	}{
		{true, []string{removals}, "{" + sent},
		{false, []string{"base: v1\n" + removals}, `{"base":"v1",` + sent},
		{false, []string{removals, `{"base": "v1"}`}, `{"base":"v1",` + sent},
		{true, []string{"cpu: 1\nenvs: {A: 1, C: ~}\nprocesses: {cron: {cpu: 1}}", removals}, "{" + sent},
		{true, []string{"healthcheck: {livenessProbe: ~}", "healthcheck: {livenessProbe: {a: b}}"}, `{"healthcheck":{"livenessProbe":{"a":"b"}}}`},
		{false, []string{"base: v1\nenvs: {A: 1, B: ~}", "base: ~\nenvs: {A: ~}"}, `{"envs":{"B":"~"}}`},
	} {
		r, err := readAll(c.hasBase, c.files...)
		if got := body(t, r, err); got != c.want {
			t.Errorf("%q gives %s", c.files, got)
		}
	}
}

func TestChangesThatOneRequestCannotHoldAreRefused(t *testing.T) {
	for want, files := range map[string][]string{
		"file2:1: envs cannot be both":           {"envs: null", "envs: {A: 1}"},
		"file2:1: processes.cron cannot be both": {"processes: {cron: {remove: true}}", "processes: {cron: }"},
		"file1:1: envs has no value":             {"envs:\n# A: 1"},
		"file1:1: processes.web.remove must be":  {"processes: {web: {remove: perhaps}}"},
	} {
		if _, err := readAll(true, files...); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
	r, err := readAll(true, "envs: null")
	if err == nil {
		err = r.SetIn("envs", "A", "1", "--env")
	}
	if err == nil || !strings.HasPrefix(err.Error(), "file1:1: envs cannot be both") {
		t.Errorf("got %v", err)
	}
}
