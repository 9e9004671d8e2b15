package history

import (
	"os"
	"testing"
)

func TestAHistoryOfFormatTwoKeepsScheduledTypes(t *testing.T) {
	data := must(os.ReadFile("testdata/format2-schedules.json"))
	secret := secretOf("2", data)
	h := must(Decode(secret))
	v2 := h.Entries[0]
	clock := v2.Release.Process("clock")
	wantEqual(t, []any{"30 2 29 2 *", "Europe/Berlin", true, true}, []any{clock.Schedule, clock.TimeZone, clock.RunTimeout == 60, v2.Ran["clock"].Pullable})
	wantEqual(t, []int{2, 1}, []int{len(v2.Release.Scheduled()), len(v2.Release.Running())})
	wantEqual(t, "", goneOnFrom(v2, `{"envs": {"COLOUR": "", "PORT": null}}`).Difference(v2.Release))
	h.Encode(secret)
	wantEqual(t, string(data), string(secret.Data[historyKey]))
}
