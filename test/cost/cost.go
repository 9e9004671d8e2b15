// Package cost tests that what a parser allocates is in proportion to the size of its input.
package cost

import (
	"bytes"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Budget is what a parser may allocate, in bytes.
type Budget struct {
	// MaxSize is the size of the largest input.
	MaxSize int
	// Base is for any input, and PerByte for each of its bytes.
	Base, PerByte int
}

// Check has parse read inputs of each shape: the largest, and others of random sizes. Nothing else may run meanwhile.
//
// A shape is a text in which each «part» is repeated to make up the size, with a running number in place of each §.
func (b Budget) Check(t *testing.T, shapes []string, parse func(input []byte)) {
	t.Helper()
	check := func(t rapid.TB, shape string, size int) {
		input := Fill(shape, size)
		got, allowed := Allocated(func() { parse(input) }), b.Base+b.PerByte*len(input)
		t.Logf("%d kB for %d kB of %.150q", got/1000, len(input)/1000, shape)
		if got > allowed {
			t.Errorf("%d bytes of %.150q took %d bytes, and may take %d", len(input), shape, got, allowed)
		}
	}
	for _, shape := range shapes {
		check(t, shape, b.MaxSize)
	}
	if !t.Failed() {
		rapid.Check(t, func(t *rapid.T) {
			check(t, rapid.SampledFrom(shapes).Draw(t, "shape"), b.MaxSize/rapid.IntRange(4, 200).Draw(t, "divisor"))
		})
	}
}

// Fill returns an input of a shape, of about this size. Its parts get equal shares.
func Fill(shape string, size int) []byte {
	var input bytes.Buffer
	share := (size - len(shape)) / max(strings.Count(shape, "«"), 1)
	for shape != "" {
		var fixed, part string
		fixed, shape, _ = strings.Cut(shape, "«")
		part, shape, _ = strings.Cut(shape, "»")
		input.WriteString(fixed)
		for n, end := 0, input.Len()+share; part != "" && input.Len()+len(part) <= end; n++ {
			input.WriteString(strings.ReplaceAll(part, "§", strconv.Itoa(n)))
		}
	}
	return input.Bytes()
}

// Allocated returns the bytes that are allocated while run runs.
func Allocated(run func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}
