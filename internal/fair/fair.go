// Package fair shares a limit among namespaces, so that one which takes all it can
// does not shut the others out.
//
// Any namespace may use the whole limit. Beyond the limit lies a reserve of a quarter,
// which is only for namespaces that hold little: less than a twentieth of the limit.
package fair

import "maps"

const (
	littleDivisor  = 20
	reserveDivisor = 4
)

// IsLittle reports whether an amount is so small a part of a limit that its holder must not suffer for others.
func IsLittle(amount, limit int64) bool { return amount <= (limit-1)/littleDivisor }

// Holdings counts how much of something each namespace holds. The zero value is
// ready to use. It is not safe for concurrent use.
type Holdings struct {
	total       int64
	byNamespace map[string]int64
}

// Add changes what a namespace holds by amount, which may be negative.
func (h *Holdings) Add(namespace string, amount int64) {
	if h.byNamespace == nil {
		h.byNamespace = map[string]int64{}
	}
	h.total += amount
	h.byNamespace[namespace] += amount
	if h.byNamespace[namespace] == 0 {
		delete(h.byNamespace, namespace)
	}
}

// Total returns what all namespaces hold together.
func (h *Holdings) Total() int64 { return h.total }

// Of returns what one namespace holds.
func (h *Holdings) Of(namespace string) int64 { return h.byNamespace[namespace] }

// Most returns the most that any one namespace holds.
func (h *Holdings) Most() (most int64) {
	for _, amount := range h.byNamespace {
		most = max(most, amount)
	}
	return most
}

// Clone returns a copy that changes independently.
func (h *Holdings) Clone() Holdings { return Holdings{h.total, maps.Clone(h.byNamespace)} }

// Admits reports whether a namespace may take amount more under a limit.
func (h *Holdings) Admits(namespace string, amount, limit int64) bool {
	excess, reserve := h.total+amount-limit, reserveOf(limit)
	if excess <= 0 {
		return true
	}
	if !IsLittle(h.Of(namespace), limit) {
		return false
	}
	// What a namespace holds may have grown since it was admitted, even past the reserve.
	// The others then still get as much as the reserve.
	return excess <= reserve || h.total-h.Most()+amount <= reserve
}

// AdmitsBesideLargest is Admits for what is held for a long time. The namespace that holds most must not
// shut the others out for so long, so they are admitted if they would be without it, until one holds as much.
func (h *Holdings) AdmitsBesideLargest(namespace string, amount, limit int64) bool {
	if h.Admits(namespace, amount, limit) {
		return true
	}
	own, most := h.Of(namespace), h.Most()
	excess := h.total - most + amount - limit
	return own < most && (excess <= 0 || IsLittle(own, limit) && excess <= reserveOf(limit))
}

func reserveOf(limit int64) int64 { return (limit-1)/reserveDivisor + 1 }
