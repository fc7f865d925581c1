package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"
)

// work is one job that several tools do.
type work struct {
	Name     string
	Messages int
}

// cost is what one run took.
type cost struct {
	Wall, CPU time.Duration
	MemoryKiB int
	// SteadyRate is a watch's messages a second from its first commit on, which leaves out start-up.
	SteadyRate float64 `json:",omitempty"`
}

// row is one tool's medians.
type row struct {
	Tool string
	cost
}

// result holds a work's rows, ours first.
type result struct {
	work
	Runs int
	Rows []row
}

// time is how long a tool took. It leaves out start-up if that is known for all the tools, so that a JVM's does not count.
func (res result) time(r row) time.Duration {
	if slices.ContainsFunc(res.Rows, func(r row) bool { return r.SteadyRate == 0 }) {
		return r.Wall
	}
	return time.Duration(float64(res.Messages) / r.SteadyRate * float64(time.Second))
}

// rate is a tool's messages a second.
func (res result) rate(r row) float64 { return float64(res.Messages) / res.time(r).Seconds() }

type results []result

// loadResults returns none if there is no such file yet.
func loadResults(path string) (all results) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := json.Unmarshal(must(text, err), &all); err != nil {
		check(fmt.Errorf("%s: %w", path, err))
	}
	return all
}

// with adds a result. The row of a peer that did not run again stays, if it had as many messages and runs.
func (all results) with(fresh result) results {
	i := slices.IndexFunc(all, func(old result) bool { return old.Name == fresh.Name })
	if i < 0 {
		return append(all, fresh)
	}
	if old := all[i]; old.work == fresh.work && old.Runs == fresh.Runs {
		for _, kept := range old.Rows {
			if !slices.ContainsFunc(fresh.Rows, func(r row) bool { return r.Tool == kept.Tool }) {
				fresh.Rows = append(fresh.Rows, kept)
			}
		}
	}
	all[i] = fresh
	return all
}

// record prints a result and saves it at once, so that a later failure does not lose it.
func (r *rig) record(res result) {
	res.printRows()
	r.results = r.results.with(res)
	if r.resultsFile != "" {
		check(os.WriteFile(r.resultsFile, append(must(json.MarshalIndent(r.results, "", "  ")), '\n'), 0o600))
	}
}

func medianCost(costs []cost) cost {
	return cost{
		Wall:       median(costs, func(c cost) time.Duration { return c.Wall }),
		CPU:        median(costs, func(c cost) time.Duration { return c.CPU }),
		MemoryKiB:  median(costs, func(c cost) int { return c.MemoryKiB }),
		SteadyRate: median(costs, func(c cost) float64 { return c.SteadyRate }),
	}
}

func median[T any, V ~int | ~int64 | ~float64](items []T, field func(T) V) V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = field(item)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
