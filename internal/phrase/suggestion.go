package phrase

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggestion returns the end of a message about an unknown name, which gives the nearest known one, or "".
func Suggestion(key string, known []string) string {
	if near := nearest(key, known); near != "" {
		return fmt.Sprintf("; the nearest is %q", near)
	}
	return ""
}

// nearest returns the known key that a key was most likely meant to be, or "" if none is
// really near: a slip of a letter or two away, or the same with a word more or less.
func nearest(key string, known []string) string {
	key = fold(key)
	best, least := "", math.MaxInt
	for _, candidate := range known {
		folded := fold(candidate)
		short, long := key, folded
		if len(short) > len(long) {
			short, long = long, short
		}
		edits := levenshtein.ComputeDistance(key, folded)
		cost := 20 * edits
		switch {
		case len(short) >= 3 && (strings.HasPrefix(long, short) || strings.Contains(long, short) && (short == key || 2*len(short) > len(long))):
			cost /= 5
		case edits > min(len(long)/3, 3) && (edits > 2 || !sameLetters(key, folded)):
			continue
		}
		if cost < least {
			best, least = candidate, cost
		}
	}
	return best
}

// fold makes the same of tail_lines, tail-lines and tailLines.
func fold(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(key), "_", ""), "-", "")
}

// sameLetters reports whether two words differ only in the order of their letters.
func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
