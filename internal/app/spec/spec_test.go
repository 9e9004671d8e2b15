package spec

import (
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestMain fixes the property tests' seed. -rapid.seed=0 picks a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func second[T any](_ T, err error) error { return err }

// request returns the smallest valid deploy with these members added or replaced.
func request(members string) []byte {
	var given map[string]json.RawMessage
	if err := json.Unmarshal([]byte("{"+members+"}"), &given); err != nil {
		panic(err)
	}
	all := map[string]json.RawMessage{"image": []byte(`"shop:v7"`), "version": []byte(`"v7"`), "app_type": []byte(`"web"`)}
	maps.Copy(all, given)
	return must(json.Marshal(all))
}

func deployed(t tester, members string) Workload {
	t.Helper()
	w, err := AllowAll.ReadDeploy("shop", request(members))
	if err != nil {
		t.Fatalf("%.200s: %v", members, err)
	}
	return w
}

func invalid(t tester, err error) Invalid {
	t.Helper()
	list, ok := errors.AsType[Invalid](err)
	if !ok {
		t.Fatalf("got error %v, want Invalid", err)
	}
	return list
}

func wantFields(t tester, err error, want ...string) {
	t.Helper()
	var got []string
	for _, e := range invalid(t, err) {
		got = append(got, e.Field)
	}
	wantEqual(t, want, got)
}

func wantEqual[T any](t tester, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}
