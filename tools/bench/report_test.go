package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func took(milliseconds ...time.Duration) *score {
	s := &score{}
	for _, n := range milliseconds {
		s.samples = append(s.samples, sample{wall: n * time.Millisecond})
	}
	return s
}

func TestVerdictsFollowTheMedians(t *testing.T) {
	var out strings.Builder
	printTargets(&out, results{
		"many":  {"halter": took(900, 10, 100), "dbos": took(280, 320), "eino": took(99)},
		"short": {"halter": took(1)},
	})
	table := strings.Join(strings.Fields(out.String()), " ")
	assert.Contains(t, table, "| many, time | halter 100.0 ms | dbos 300.0 ms | 3.00x | 3x | met |")
	assert.Contains(t, table, "| many, time | halter 100.0 ms | eino 99.0 ms | 0.99x | 1x | missed: 99.0 ms would meet it |")
	assert.Contains(t, table, "| short, time | halter | dbos-synced | | 2x | not run |")
}
