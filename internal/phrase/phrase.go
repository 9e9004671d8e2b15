// Package phrase writes counts, durations, long quotes and suggestions the same way in all messages.
package phrase

import (
	"fmt"
	"strings"
	"time"
)

// Pods gives "1 pod" or "3 pods".
func Pods[N int | int32](n N) string {
	if n == 1 {
		return "1 pod"
	}
	return fmt.Sprintf("%d pods", n)
}

// Ready gives "2 of 3 pods ready".
func Ready(ready, desired int) string { return fmt.Sprintf("%d of %s ready", ready, Pods(desired)) }

// Seconds gives a duration in whole seconds, as requests do: "90s".
func Seconds(d time.Duration) string {
	return fmt.Sprintf("%ds", int64(d.Round(time.Second)/time.Second))
}

// Clip shortens text to at most limit bytes, and marks the cut.
func Clip(text string, limit int) string {
	const mark = "…"
	if len(text) <= limit {
		return text
	}
	if limit < len(mark) {
		return ""
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}
