//go:build !linux

package cgroup

import "errors"

// Paths fails, since only Linux has cgroups.
func Paths(string) ([]string, error) { return nil, errors.New("it needs Linux") }

// Create has nothing to do.
func Create([]string) error { return nil }

// Remove has nothing to do.
func Remove([]string) error { return nil }
