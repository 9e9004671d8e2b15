package canarymetrics

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// limits are the values that a metric may reach. At least one is set, and neither is infinite.
type limits struct{ min, max *float64 }

// worstOf words the value that is furthest beyond a limit, or else nearest to one, and the limit that it breaks.
// NaN is no data, and an infinity is a value like any other.
func (l limits) worstOf(values []float64) (value, breach string) {
	values = slices.DeleteFunc(values, math.IsNaN)
	if len(values) == 0 {
		return "", ""
	}
	worst := slices.MaxFunc(values, func(a, b float64) int { return cmp.Compare(l.excess(a), l.excess(b)) })
	// Rounding must not give "0.05, above its max of 0.05".
	if rounded, err := strconv.ParseFloat(fmt.Sprintf("%.6g", worst), 64); err == nil && l.breach(rounded) == l.breach(worst) {
		worst = rounded
	}
	return inWords(worst), l.breach(worst)
}

// excess is how far a value is beyond a limit. It is negative for one within them.
func (l limits) excess(value float64) float64 {
	excess := math.Inf(-1)
	if l.max != nil {
		excess = value - *l.max
	}
	if l.min != nil {
		excess = max(excess, *l.min-value)
	}
	return excess
}

func (l limits) breach(value float64) string {
	switch {
	case l.max != nil && value > *l.max:
		return "above its max of " + inWords(*l.max)
	case l.min != nil && value < *l.min:
		return "below its min of " + inWords(*l.min)
	default:
		return ""
	}
}

// inWords uses an exponent only where the zeros would be too many to count.
func inWords(number float64) string {
	if plain := strconv.FormatFloat(number, 'f', -1, 64); len(plain) <= 20 {
		return plain
	}
	return strconv.FormatFloat(number, 'g', -1, 64)
}
