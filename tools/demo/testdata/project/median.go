// Package stats summarizes numbers.
package stats

import "slices"

// Median returns the middle of values, which must not be empty.
func Median(values []float64) float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	middle := len(sorted) / 2
	return sorted[middle]
}
