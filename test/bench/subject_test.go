//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/test/rig"
)

// subject is a podsvc under measurement, and an app of its. Its calls go through
// a plain HTTP client, since the rig's own checks every answer, which takes time.
type subject struct {
	*rig.App
	b     *testing.B
	http  *http.Client
	pprof string
}

func serve(b *testing.B, r *rig.Rig, state string, flags ...string) *subject {
	pprof := rig.Must(rig.FreeAddress())(b)
	app := r.Serve(b, state, append(flags, "--pprof-listen", pprof)...).NewApp(b)
	return &subject{app, b, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}, "http://" + pprof + "/debug/pprof/"}
}

// leader returns a podsvc with a state namespace of its own, once it leads.
func leader(b *testing.B, r *rig.Rig, flags ...string) *subject {
	s := serve(b, r, rig.Name("state"), flags...)
	rig.Eventually(b, "podsvc leads", s.Leads)
	return s
}

// post starts a job, and holds for its verdict if that is to be "succeeded".
func (s *subject) post(operation string, request any, succeed bool) (job client.Job, err error) {
	body := spec.Encode(request) // Escaping would make some bodies too large.
	r, err := http.NewRequestWithContext(s.b.Context(), http.MethodPost, s.URL+"/v1/namespaces/"+s.Name+"/"+operation, bytes.NewReader(body))
	if err != nil {
		return job, err
	}
	if succeed {
		r.Header.Set("Prefer", "wait=300")
	}
	response, err := s.http.Do(r)
	if err != nil {
		return job, err
	}
	defer response.Body.Close()
	body, _ = io.ReadAll(response.Body) // Half an answer is no job either.
	if json.Unmarshal(body, &job) != nil || job.ID == "" || succeed && job.Status != client.JobStatusSucceeded {
		return job, fmt.Errorf("%s: %s", operation, body)
	}
	return job, nil
}

func (s *subject) get(url string, to io.Writer) error {
	response, err := s.http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	_, err = io.Copy(to, response.Body)
	return err
}

func (s *subject) metric(name string, parts ...string) float64 {
	return rig.Must(s.Metric(name, parts...))(s.b)
}

func (s *subject) resident() float64 { return s.metric("process_resident_memory_bytes") / mib }

// live returns the MiB of heap and stacks that a collection leaves.
func (s *subject) live() float64 {
	for range 2 { // The second empties the pools.
		must(s.b, s.get(s.pprof+"heap?gc=1", io.Discard))
	}
	return (s.metric("go_memstats_heap_alloc_bytes") + s.metric("go_memstats_stack_inuse_bytes")) / mib
}

// cpu returns the time that the process has run. The metric for it moves in steps of 10 ms.
func (s *subject) cpu() (total time.Duration) {
	for _, thread := range rig.Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.PID)))(s.b) {
		stat, _ := os.ReadFile(thread) // A thread that has ended counts for nothing.
		ran, _, _ := strings.Cut(string(stat), " ")
		nanoseconds, _ := strconv.ParseInt(ran, 10, 64)
		total += time.Duration(nanoseconds)
	}
	return total
}

func (s *subject) calls() float64 { return s.metric("podsvc_kube_requests_total") }

// settle waits until podsvc makes no calls but the Lease's renewals.
func (s *subject) settle() {
	const window, renewals = 6 * time.Second, 7 // Progress writes may be held back for 5 s.
	for before, deadline := 0.0, time.Now().Add(5*time.Minute); ; time.Sleep(window) {
		now := s.calls()
		if now-before <= renewals {
			return
		}
		if before = now; time.Now().After(deadline) {
			s.b.Fatal("podsvc does not come to rest")
		}
	}
}
