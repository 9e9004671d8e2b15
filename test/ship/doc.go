// Package ship tests the Helm chart: what it renders, and how it works on a real
// node. The tests need the build tag ship.
package ship
