// The race detector changes what is allocated.
//go:build !race

package history

import (
	"fmt"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/cost"
)

func TestADamagedHistoryCannotMultiplyItsCostWithoutEnd(t *testing.T) {
	request := fmt.Sprintf(`{"version": "v§", "image": "a", "args": [%q], "processes": {%s}}`, strings.Repeat("x", 10_000), processes(50))
	var err error
	history := cost.Fill(`{"releases": [«{"request": `+request+`},»{}]}`, 1<<20)
	if got := cost.Allocated(func() { _, err = Decode(secretOf("2", history)) }); got > 256<<20 || !strings.Contains(fmt.Sprint(err), "larger than podsvc would have kept") {
		t.Errorf("it took %d bytes: %v", got, err)
	}
}
