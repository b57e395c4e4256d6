package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// A measure is one column of a score.
type measure struct {
	name, unit string
	values     func(*score) []float64
}

var (
	wallTime   = measure{"time", "ms", func(s *score) []float64 { return each(s.samples, func(s sample) float64 { return millis(s.wall) }) }}
	cpuTime    = measure{"CPU", "ms", func(s *score) []float64 { return each(s.samples, func(s sample) float64 { return millis(s.cpu) }) }}
	peakMemory = measure{"memory", "MiB", func(s *score) []float64 { return each(s.peaks, func(n int) float64 { return float64(n) / (1 << 20) }) }}
)

func each[T any](items []T, value func(T) float64) (values []float64) {
	for _, item := range items {
		values = append(values, value(item))
	}
	return values
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

func (m measure) median(s *score) float64 {
	sorted := slices.Sorted(slices.Values(m.values(s)))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (m measure) cell(s *score) string {
	if len(m.values(s)) == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f %s", m.median(s), m.unit)
}

func printCase(w io.Writer, c benchCase, scores map[string]*score) {
	fmt.Fprintf(w, "\n%s: %s; medians of %d rounds\n", c.name, c.title, len(scores[c.entrants[0].name].samples))
	rows := [][]string{{"Contestant", "Time", "Range, ms", "CPU", "ms a turn", "Turns/s", "Peak memory"}}
	for _, e := range c.entrants {
		s := scores[e.name]
		var perTurn, rate string
		if turns := float64(s.samples[0].turns); turns > 0 {
			perTurn, rate = fmt.Sprintf("%.3f", wallTime.median(s)/turns), fmt.Sprintf("%.0f", 1000*turns/wallTime.median(s))
		}
		times := wallTime.values(s)
		spread := fmt.Sprintf("%.1f to %.1f", slices.Min(times), slices.Max(times))
		rows = append(rows, []string{e.name, wallTime.cell(s), spread, cpuTime.cell(s), perTurn, rate, peakMemory.cell(s)})
	}
	printTable(w, rows)
}

func printTargets(w io.Writer, all results) {
	fmt.Fprintln(w, "\nTargets: the ratio is the other's median over Halter's")
	rows := [][]string{{"Case", "Halter", "Other", "Ratio", "Target", "Verdict"}}
	for _, t := range targets {
		row := []string{t.caseName + ", " + t.measure.name, t.ours.name, t.peer.name, "", fmt.Sprintf("%gx", t.factor), "not run"}
		if ours, peer := all[t.caseName][t.ours.name], all[t.caseName][t.peer.name]; ours != nil && peer != nil {
			ratio := t.measure.median(peer) / t.measure.median(ours)
			row[1] += " " + t.measure.cell(ours)
			row[2] += " " + t.measure.cell(peer)
			row[3], row[5] = fmt.Sprintf("%.2fx", ratio), "met"
			if ratio < t.factor {
				row[5] = fmt.Sprintf("missed: %.1f %s would meet it", t.measure.median(peer)/t.factor, t.measure.unit)
			}
		}
		rows = append(rows, row)
	}
	printTable(w, rows)
}

// printTable writes Markdown that also reads well in a terminal, without the columns that are empty.
func printTable(w io.Writer, rows [][]string) {
	lines := make([]string, len(rows))
	var rule string
	for column := range rows[0] {
		width := int(slices.Max(each(rows[1:], func(row []string) float64 { return float64(len(row[column])) })))
		if width == 0 {
			continue
		}
		width = max(width, len(rows[0][column]))
		if column == 0 {
			rule += "|" + strings.Repeat("-", width+2)
			width = -width
		} else {
			rule += "|" + strings.Repeat("-", width+1) + ":"
		}
		for i, row := range rows {
			lines[i] += fmt.Sprintf("| %*s ", width, row[column])
		}
	}
	fmt.Fprintf(w, "\n%s|\n", strings.Join(slices.Insert(lines, 1, rule), "|\n"))
}
