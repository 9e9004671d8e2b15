package cli

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/clients/fake"
)

const scaleRoute = "POST /v1/namespaces/shop/scale"

func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAStartSendsOnlyTheFlagsThatAreGiven(t *testing.T) {
	envFile := writeFile(t, "env", "A=1\n")
	for line, want := range map[string]string{
		"scale web=3": `scale {"app_type":"web","replicas":"3"}`,
		"scale web=0 --timeout 1500ms --ignore-stuck":               `scale {"app_type":"web","deploy_timeout":2,"ignore_stuck":"true","replicas":"0"}`,
		"restart web --supersede":                                   `restart {"app_type":"web","supersede":"true"}`,
		"rollback":                                                  `rollback {}`,
		"rollback v5 --watch 0 --prune=false":                       `rollback {"prune":"false","to":"v5","watch_seconds":0}`,
		"rollback --if-version v6 --meta by=a,b=c":                  `rollback {"if_version":"v6","meta":{"by":"a,b=c"}}`,
		"release --image b --if-version v1":                         `releases {"base":"current","if_version":"v1","image":"b"}`,
		"release --base v3 -e A=1 --watch-seconds 0":                `releases {"base":"v3","envs":{"A":"1"},"watch_seconds":"0"}`,
		"config set A=b=c B=- C= --canary-pods 0":                   `config {"canary":{"pods":"0"},"set":{"A":"b=c","B":"-","C":""}}`,
		"config set B=2 --env-file " + envFile:                      `config {"set":{"A":"1","B":"2"}}`,
		"config unset A B --version v9":                             `config {"unset":["A","B"],"version":"v9"}`,
		"terminate web --ignore-stuck":                              `terminate {"app_type":"web","ignore_stuck":"true"}`,
		"terminate --all --yes --meta by=ann":                       `terminate {"all":true,"meta":{"by":"ann"}}`,
		"release -f -":                                              `releases {"image":"a","version":"v1"}`,
		"release -f - --image b --version v2 --env-file " + envFile: `releases {"envs":{"A":"1"},"image":"b","version":"v2"}`,
		"run --image a -e B=2 ls -l":                                `run {"command":["ls","-l"],"envs":{"B":"2"},"image":"a","version":"run"}`,
		"run --from worker --timeout 1m -- ls":                      `run {"command":["ls"],"from":"worker","run_timeout":60}`,
	} {
		got := world{env: map[string]string{"PODSVC_NAMESPACE": "shop"}, stdin: strings.NewReader("image: a\nversion: v1\n")}.run(t, line)
		if got.code != 0 || got.requests[0] != "POST /v1/namespaces/shop/"+want {
			t.Errorf("%s: %s", line, got)
		}
	}
}

func TestAStartFollowsTheTableOfAnswersAndKeepsItsKey(t *testing.T) {
	for _, answer := range fake.Answers(t) {
		got := answering(scaleRoute, answer, fake.JSON(succeededJob)).run(t, "scale -n shop web=3")
		if !answer.Repeat && (got.code < exitWrongCall || len(got.requests) != 1) {
			t.Errorf("%+v is repeated: %s", answer, got)
		}
		if answer.Repeat && (got.code != 0 || len(got.keys) != 2 || got.keys[0] != got.keys[1] || got.requests[0] != got.requests[1]) {
			t.Errorf("%+v is not repeated as it was, with keys %q: %s", answer, got.keys, got)
		}
	}
}

func TestAStartThatIsGivenUpSaysHowToGoOn(t *testing.T) {
	got := answering(scaleRoute, fake.Answer{}).run(t, "scale -n shop web=3 --idempotency-key k --token secret --ca-file my&ca")
	const advice = `"podsvc jobs -n shop --ca-file 'my&ca'", or call again with --idempotency-key k.`
	if got.code != exitUnreachable || got.keys[0] != "k" || !strings.Contains(got.stderr.String(), advice) {
		t.Error(got)
	}
}

func TestAPauseBeyondTheLimitEndsAVerbAtOnceAndIsNamed(t *testing.T) {
	for status, code := range map[int]int{http.StatusServiceUnavailable: exitUnreachable, http.StatusTooManyRequests: exitWrongCall} {
		got := answering(scaleRoute, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", "600")
			fake.Problem(status)(w, r)
		})).run(t, "scale -n shop web=3")
		const want = "podsvc says no (Retry-After asks for a pause of 10m0s, which would pass the limit of 5m0s for trying again)"
		if got.code != code || len(got.requests) != 1 || !strings.Contains(got.stderr.String(), want) {
			t.Errorf("%d: %s", status, got)
		}
	}
}

func TestTwoFilesAreSentAsOneAndEachIsNamedForItsErrors(t *testing.T) {
	const route = "POST /v1/namespaces/shop/releases"
	base, live := writeFile(t, "base", "memory: a\ncpu: b\n"), writeFile(t, "live", "memory: <c>\n")
	got := answering(route, fake.Reply(http.StatusUnprocessableEntity, "application/problem+json",
		`{"status": 422, "detail": "wrong", "errors": [{"field": "cpu", "message": "is wrong"}, {"field": "memory", "message": "is wrong"}]}`),
	).run(t, "release -n shop -f "+base+" -f "+live)
	message := got.stderr.String()
	if got.requests[0] != route+` {"cpu":"b","memory":"<c>"}` || !strings.Contains(message, base+":2: cpu") || !strings.Contains(message, live+":1: memory") {
		t.Error(got)
	}
}
