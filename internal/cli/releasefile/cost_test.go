// The race detector changes what is allocated.
//go:build !race

package releasefile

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

func readAndEncode(file []byte) {
	if r, err := Read("r", file); err == nil {
		r.Body()
	}
}

// chain returns lines with the anchors 1 to count. In each value, ? stands for an alias of the line before.
func chain(count int, value string) (lines string) {
	for n := 1; n <= count; n++ {
		lines += fmt.Sprintf("x-%d: &%d %s\n", n, n, strings.ReplaceAll(value, "?", fmt.Sprint("*", n-1, " ")))
	}
	return lines
}

func TestJSONCostsInProportionToItsSize(t *testing.T) {
	deep := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	cost.Budget{MaxSize: 64 << 10, Base: 1 << 20, PerByte: 400}.Check(t, []string{
		`{"«k»": [«0,»0]}`, `{"«k»": {«"§":null,»"a":0}}`, `{"a": "«<»"}`, `{"a": [«` + deep(45) + `,»0]}`, `{"a": [«` + deep(5000) + `,»0]}`,
		"{«\n»}", "{«\r»}",
	}, readAndEncode)
}

func TestYAMLCostsInProportionToItsSize(t *testing.T) {
	cost.Budget{MaxSize: 64 << 10, Base: 4 << 20, PerByte: 600}.Check(t, []string{
		"? «k»\n: [«0,»0]", "? «k»\n:\n«  a§:\n»", "a:\n«- \n»", "a: «[»", "a:\n«- »", "«a§: &a§ 0\n»", "a: |\n«  b\n»", "a: «b »",
		"«# c\n»a: 0", "a:\n«- 0 # c\n\n# d\n»", "«---\n»a: 0", "a: 0«\r»", "a: *«b»",
	}, readAndEncode)
}

func TestAliasesCostLittleHoweverTheyMultiply(t *testing.T) {
	cost.Budget{MaxSize: 16 << 10, Base: 48 << 20, PerByte: 600}.Check(t, []string{
		"x-0: &0 «<»\na: [«*0,»0]", "x-0: &0 [«0,»0]\na: [«*0,»0]", "x-0: &0 {«k§: 0,»a: 0}\na: [«{<<: *0},»0]", "x-0: &0 {«k§: 0,»a: 0}\n<<: [«*0,»*0]",
		"x-0: &0 [«0,»0]\n" + chain(20, "[?,?]") + "a: *20", "x-0: &0 {a: 0}\n" + chain(20, "{a: ?, b: ?}") + "a: *20",
		"x-0: &0 {«k§: 0,»a: 0}\n" + chain(45, "{<<: ?}") + "a: [«*45,»0]", "x-0: &0 {«k§: 0,»a: 0}\n" + chain(45, "[?]") + "a: [«{<<: *45},»0]",
		"x-0: &0 «k»\nx-1: &1 [«0,»0]\na: {*0 : {*0 : {*0 : *1}}}",
	}, readAndEncode)
}

func TestAnEnvFileCostsInProportionToItsSize(t *testing.T) {
	cost.Budget{MaxSize: 64 << 10, Base: 1 << 20, PerByte: 150}.Check(t, []string{
		"«A§=\n»", "«A§=\"\\n\"\n»", "A=«'a'»", `A=«"a"»`, `A=''«\'»`, `A="«\n»"`, "A='«\n»", "A=a« »b", "«\n»", "«\r»", "«#\n»", "«A»",
	}, func(file []byte) { _ = New().AddEnvFile("envs", "e", file) })
}
