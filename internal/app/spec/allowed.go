package spec

import (
	"fmt"
	"slices"
	"strings"
)

// Allowed is the set of guarded fields that requests may use. They reach data and
// nodes that no other field does, so an operator has to allow each.
type Allowed uint8

// The guarded fields, and the sets of none and of all of them.
const (
	AllowVolumes Allowed = 1 << iota
	AllowTolerations
	AllowServiceAccount
	AllowEnvFrom

	AllowNone Allowed = 0
	AllowAll          = AllowVolumes | AllowTolerations | AllowServiceAccount | AllowEnvFrom
)

// guardedFields has the names in the order of their bits.
func guardedFields() []string {
	return []string{"volumes", "tolerations", "service_account", "env_from"}
}

// ParseAllowed reads the names of guarded fields.
func ParseAllowed(names []string) (allowed Allowed, err error) {
	for _, name := range names {
		bit := slices.Index(guardedFields(), strings.TrimSpace(name))
		if bit < 0 {
			return 0, fmt.Errorf("%q is none of %s", name, AllowAll)
		}
		allowed |= 1 << bit
	}
	return allowed, nil
}

// String returns the fields' names, separated by commas.
func (a Allowed) String() string {
	var names []string
	for bit, name := range guardedFields() {
		if a&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// guarded returns a field, and reports it if it is used although it is not allowed.
func (a Allowed) guarded(o *object, field Allowed) value {
	v := o.get(field.String())
	if a&field == 0 && !v.empty() {
		v.fail("is not allowed here; podsvc's operator can allow it with --allow-fields %s", field)
		v.raw = nil
	}
	return v
}

// Guarded returns the guarded fields that the request uses.
func (w Workload) Guarded() (used Allowed) {
	for field, isUsed := range map[Allowed]bool{
		AllowVolumes: len(w.Volumes) > 0, AllowTolerations: len(w.Tolerations) > 0, AllowServiceAccount: w.ServiceAccount != "",
		AllowEnvFrom: len(w.EnvFrom) > 0,
	} {
		if isUsed {
			used |= field
		}
	}
	return used
}
