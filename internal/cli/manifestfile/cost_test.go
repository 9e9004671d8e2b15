// The race detector changes what is allocated.
//go:build !race

package manifestfile

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/cost"
)

// TestMain fixes the property tests' seed. -rapid.seed=0 picks a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func read(file []byte) { _, _ = Read("f", file) }

func TestAFileCostsInProportionToItsSize(t *testing.T) {
	cost.Budget{MaxSize: 64 << 10, Base: 4 << 20, PerByte: 600}.Check(t, []string{
		"«---\nkind: A\nmetadata: {name: a§}\n»", "«---\n»", "«# c\n»kind: A", "kind: AList\nitems:\n«- metadata: {name: a}\n»", "kind: «A»List\nitems:\n«- metadata: {name: a}\n»",
		`«{"kind":"A","metadata":{"name":"a"}}»`, `«{"kind":"List"}»`, `{"kind":"List","items":[«{"kind":"List"},»{}]}`, `«{"kind":"List","items":[»`, `«{}»x`,
	}, read)
}

func TestAliasesCostLittleHoweverTheyMultiply(t *testing.T) {
	// In each value, ? stands for an alias of the line before.
	chain := func(value string) (lines string) {
		for n := 1; n <= 40; n++ {
			lines += fmt.Sprintf("x-%d: &%d %s\n", n, n, strings.ReplaceAll(value, "?", fmt.Sprint("*", n-1, " ")))
		}
		return lines
	}
	const first = "kind: List\nx-0: &0 {«k§: 0,»kind: A, metadata: {name: a}}\n"
	cost.Budget{MaxSize: 16 << 10, Base: 4 << 20, PerByte: 600}.Check(t, []string{
		first + "items: [«*0,»*0]", first + "items: [«{<<: *0},»*0]", first + chain("{kind: List, items: [?,?]}") + "items: [*40]",
		first + chain("{<<: [?,?]}") + "items: [«{<<: *40},»*0]", first + "x-1: &1 [«*0,»*0]\nitems: [«{kind: List, items: *1},»*0]",
		"&0 {kind: List, <<: *0, items: [«*0,»*0]}",
	}, read)
}
