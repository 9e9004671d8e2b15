package canarymetrics

import (
	"math"
	"testing"
)

func TestTheWorstValueIsWorded(t *testing.T) {
	atMost, atLeast, between := limits{max: new(0.05)}, limits{min: new(1e6)}, limits{min: new(1.0), max: new(10.0)}
	for _, c := range []struct {
		limits        limits
		values        []float64
		value, breach string
	}{
		{atMost, nil, "", ""},
		{atMost, []float64{math.NaN()}, "", ""},
		{atMost, []float64{0.01, math.NaN(), 0.05}, "0.05", ""},
		{atMost, []float64{0.1, 1.0 / 3, 0}, "0.333333", "above its max of 0.05"},
		{atMost, []float64{0.0500000001}, "0.0500000001", "above its max of 0.05"},
		{atMost, []float64{1e300, math.Inf(1)}, "+Inf", "above its max of 0.05"},
		{atMost, []float64{math.Inf(-1)}, "-Inf", ""},
		{atLeast, []float64{math.Inf(1), 3e6}, "3000000", ""},
		{atLeast, []float64{2e6, 1e-30}, "1e-30", "below its min of 1000000"},
		{between, []float64{11, -5, 5}, "-5", "below its min of 1"},
		{between, []float64{1, 5}, "1", ""},
	} {
		if value, breach := c.limits.worstOf(c.values); value != c.value || breach != c.breach {
			t.Errorf("want %q, %q; got %q, %q", c.value, c.breach, value, breach)
		}
	}
}
