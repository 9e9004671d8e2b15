package spec

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"
)

func TestParseMemory(t *testing.T) {
	testQuantities(t, parseMemory, map[string]string{
		"512M": "512Mi", "512MB": "512Mi", "512mb": "512Mi", "512m": "512Mi", "512Mi": "512Mi", "512MiB": "512Mi",
		" 1.5G ": "1536Mi", ".5 g": "512Mi", "1024B": "1Ki", "0": "0", "129e6": "129000000", "0.1K": "103", "2T": "2Ti",
	}, "", "M", "lots", "1.5", "-1G", "1,5G", "1iB", "1MBB", "1025P", "1e999999", "1e99", strings.Repeat("9", 100000))
}

func TestParseCPU(t *testing.T) {
	testQuantities(t, parseCPU, map[string]string{
		"2": "2", "500m": "500m", "500M": "500m", " .5 ": "500m", "+1": "1", "0.0001": "1m", "1.5m": "2m", "0": "0",
	}, "", "m", "1G", "-1", "1000001", "1e-999999", "NaN", "1_0")
}

func testQuantities(t *testing.T, parse func(string) (resource.Quantity, error), good map[string]string, bad ...string) {
	t.Helper()
	for text, want := range good {
		if got, err := parse(text); err != nil || got.String() != want {
			t.Errorf("%q: got %s, %v; want %s", text, &got, err, want)
		}
	}
	for _, text := range bad {
		if got, err := parse(text); err == nil {
			t.Errorf("%.20q: got %s, want an error", text, &got)
		}
	}
}

func TestMemoryAgreesWithKubernetesBinaryUnits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := fmt.Sprintf("%d.%03d", rapid.IntRange(0, 999).Draw(t, "whole"), rapid.IntRange(0, 999).Draw(t, "fraction"))
		unit := rapid.SampledFrom([]string{"K", "M", "G", "T"}).Draw(t, "unit")
		spelling := rapid.StringMatching(` ?(?i:`+unit+`i?b?) ?`).Draw(t, "spelling")
		want, got := resource.MustParse(number+unit+"i"), must(parseMemory(number+spelling))
		wantEqual(t, want.Value(), got.Value())
	})
}

func FuzzQuantity(f *testing.F) {
	for _, seed := range []string{"512MiB", " 1.5G ", "250m", "1e3", "1024P", "-0", "0.0001"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (resource.Quantity, error){parseMemory, parseCPU} {
			q, err := parse(text)
			if err != nil {
				continue
			}
			if again, err := resource.ParseQuantity(q.String()); err != nil || !again.Equal(q) || q.Sign() < 0 {
				t.Fatalf("%q became %s, which Kubernetes reads as %s, %v", text, &q, &again, err)
			}
		}
	})
}
