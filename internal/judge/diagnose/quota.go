package diagnose

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

var quotaAmounts = regexp.MustCompile(`requested: (\S+), used: \S+, limited: (\S+)`)

// ExceedsWholeQuota reports whether a quota's refusal shows that the object would not fit even if nothing else
// used the quota. A limit of 0 does not count, since that is how a namespace is closed for a while.
func ExceedsWholeQuota(said string) bool {
	found := quotaAmounts.FindStringSubmatch(said)
	if found == nil {
		return false
	}
	limits := amountsOf(found[2])
	for name, requested := range amountsOf(found[1]) {
		if limit := limits[name]; !limit.IsZero() && requested.Cmp(limit) > 0 {
			return true
		}
	}
	return false
}

// amountsOf reads a list such as "limits.memory=1Gi,pods=1".
func amountsOf(list string) map[string]resource.Quantity {
	amounts := map[string]resource.Quantity{}
	for pair := range strings.SplitSeq(list, ",") {
		name, text, _ := strings.Cut(pair, "=")
		if amount, err := resource.ParseQuantity(text); err == nil {
			amounts[name] = amount
		}
	}
	return amounts
}
