package durable

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/podsvc/podsvc/internal/app/config"
	"github.com/podsvc/podsvc/test/rig"
)

// nameOfWrite names a request that changes something for a job, and gives "" for
// any other. The name is the same in each run of a scenario, however many
// progress writes fall in between: a record's is what the record says.
func nameOfWrite(r *http.Request) string {
	_, path, namespaced := strings.Cut(r.URL.Path, "/namespaces/")
	parts := strings.Split(path, "/")
	if r.Method == http.MethodGet || !namespaced || len(parts) < 2 || rig.IsLease(r) || r.URL.Query().Has("dryRun") {
		return ""
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if !strings.HasPrefix(parts[0], "state-") {
		name := r.Method + " " + parts[1]
		// A release makes the same call for several objects.
		for _, which := range []string{"-worker", "-history"} {
			if strings.HasSuffix(r.URL.Path, which) {
				name += which
			}
		}
		if bytes.Contains(body, []byte(config.SecretType)) {
			name += "-config"
		}
		// It writes a Deployment once for its canary, and again to go on or back.
		if bytes.Contains(body, []byte("go_back_to")) {
			name += " on hold"
		}
		// A CronJob that is put back loses the job's mark.
		if name == "PUT cronjobs" && !hasJobsMark(body) {
			name += " back"
		}
		return name
	}

	var secret corev1.Secret
	_, _, _ = scheme.Codecs.UniversalDeserializer().Decode(body, nil, &secret)
	data, isRecord := secret.Data["record"]
	if !isRecord {
		return r.Method + " output"
	}
	var record struct {
		Status     string
		CanceledBy string `json:"canceled_by"`
		State      map[string]any
		Steps      []struct {
			Name  string
			State map[string]any
		}
	}
	_ = json.Unmarshal(unpacked(data), &record)
	words := append([]string{r.Method, "record", record.Status}, slices.Sorted(maps.Keys(record.State))...)
	// Which of a release's types gets how far before a write differs from run to run, so they are taken together.
	inSteps := map[string]bool{}
	for _, step := range record.Steps {
		for key := range step.State {
			inSteps[strings.Split(step.Name, ":")[0]+"."+key] = true
		}
	}
	words = append(words, slices.Sorted(maps.Keys(inSteps))...)
	if record.CanceledBy != "" {
		words = append(words, "flagged")
	}
	return strings.Join(words, " ")
}

func hasJobsMark(body []byte) bool {
	var cronJob batchv1.CronJob
	_, _, _ = scheme.Codecs.UniversalDeserializer().Decode(body, nil, &cronJob)
	return cronJob.Annotations["podsvc.io/job"] != ""
}

// unpacked returns a record's JSON, which is compressed if it is large.
func unpacked(record []byte) []byte {
	if packed, err := gzip.NewReader(bytes.NewReader(record)); err == nil {
		record, _ = io.ReadAll(packed)
	}
	return record
}
