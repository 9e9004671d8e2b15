package spec

import "reflect"

// worthKeeping is the size from which a value is kept in a memo. A smaller one costs less to read again.
const worthKeeping = 256

// memo holds what has been made of a body's values. Every process of a release
// reads the fields at the top, and must not multiply their cost.
type memo map[memoKey]any

// memoKey is a value's first byte, and the type that it was read as.
type memoKey struct {
	start *byte
	as    reflect.Type
}

// once returns what read makes of v, and calls it only the first time. The result is shared, and must not be changed.
func once[T any](v value, read func() T) T {
	if len(v.raw) < worthKeeping {
		return read()
	}
	key := memoKey{&v.raw[0], reflect.TypeFor[T]()}
	result, known := v.memo[key].(T)
	if !known {
		result = read()
		v.memo[key] = result
	}
	return result
}
