package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The figures of one run. One that a system does not have is NaN.
const (
	access = iota
	ready
	grant
	revocation
	writes
	reads
	memory
	cpu
	figures
)

type result [figures]float64

var headings = [figures]string{"Access, s", "Ready, s", "Grant, ms", "Revocation, ms", "Writes a person", "Reads a person", "Peak MiB", "CPU, s"}

// measure runs one system from its start, with all people waiting, until it is quiet.
func measure(s *stage, sys system, people int) (r result) {
	for i := range r {
		r[i] = math.NaN()
	}
	start, o := sys.load(s, people), s.observer
	version := must(s.Roster.AdminV1().Users("").List(s.ctx, metav1.ListOptions{Limit: 1})).ResourceVersion
	stopWatching := o.watchReady(s, version)
	before := s.settle()

	var hadAccess time.Time
	waited := make(chan error, 1)
	go func() {
		var err error
		hadAccess, err = o.until(o.shows(people, 2*people))
		waited <- err
	}()
	began := time.Now()
	start()
	err := <-waited
	if errors.Is(err, errLimit) {
		r[access] = math.Inf(1)
		return r
	}
	check(err)
	r[access] = hadAccess.Sub(began).Seconds()
	if sys.writesStatus {
		r[ready] = must(o.until(func() bool { return len(o.ready) == people })).Sub(began).Seconds()
	}
	stopWatching()
	after := s.settle()
	r[writes], r[reads] = float64(after.Writes-before.Writes)/float64(people), float64(after.Reads-before.Reads)/float64(people)
	if s.process != nil {
		r[memory], r[cpu] = s.usage()
	}
	r[grant], r[revocation] = sample(s, sys)
	return r
}

// sample times single changes in a quiet cluster: one person of each team, or as many as fit in 20 s.
func sample(s *stage, sys system) (grant, revocation float64) {
	var grants, revocations []float64
	timed := func(i int, on bool, holds func() bool) float64 {
		took := s.observer.time(func() { sys.setEdit(s, i, on) }, holds)
		time.Sleep(50*time.Millisecond + time.Duration(took*float64(time.Second)))
		return 1000 * took
	}
	for i, began := 0, time.Now(); i < teams && (i < 3 || time.Since(began) < 20*time.Second); i++ {
		edit := holding{person(i), team(i), "edit"}
		revocations = append(revocations, timed(i, false, s.observer.lacks(edit)))
		grants = append(grants, timed(i, true, s.observer.has(edit)))
	}
	return median(grants), median(revocations)
}

func median(values []float64) float64 {
	values = slices.Sorted(slices.Values(values))
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// compare prints a table of medians. The systems take turns, so that a drift in the machine hits all alike.
func compare(ctx context.Context, people int) error {
	systems := append([]system{floor, roster}, peers()...)
	all := make([][]result, len(systems))
	for run := range *runs {
		for i, sys := range systems {
			if run > 0 && all[i][0][access] > 30 {
				continue
			}
			if err := onStage(ctx, func(s *stage) { all[i] = append(all[i], measure(s, sys, people)) }); err != nil {
				return fmt.Errorf("%s: %w", sys.name, err)
			}
			fmt.Fprintf(os.Stderr, "%d people, run %d: %s\n", people, run+1, row(sys.name, all[i][run]))
		}
	}

	fmt.Printf("\n| %d people | %s |\n|%s\n", people, strings.Join(headings[:], " | "), strings.Repeat("---|", figures+1))
	medians := make([]result, len(systems))
	for i, sys := range systems {
		for figure := range figures {
			var values []float64
			for _, r := range all[i] {
				values = append(values, r[figure])
			}
			medians[i][figure] = median(values)
		}
		fmt.Println(row(fmt.Sprintf("%s (%d)", sys.name, len(all[i])), medians[i]))
	}
	fmt.Println(row("Roster ÷ floor", ratio(medians[1], medians[:1])))
	if len(medians) > 2 {
		fmt.Println(row("Roster ÷ best peer", ratio(medians[1], medians[2:])))
	}
	fmt.Println()
	return nil
}

// ratio divides each figure by the lowest of the others'.
func ratio(ours result, others []result) (r result) {
	for figure := range figures {
		r[figure] = math.NaN()
		for _, other := range others {
			if value := other[figure]; value > 0 && !math.IsInf(value, 1) && !(ours[figure]/value <= r[figure]) {
				r[figure] = ours[figure] / value
			}
		}
	}
	return r
}

func row(name string, r result) string {
	cells := []string{name}
	for _, value := range r {
		switch {
		case math.IsNaN(value):
			cells = append(cells, "")
		case math.IsInf(value, 1):
			cells = append(cells, fmt.Sprintf("over %.0f", limit.Seconds()))
		case value < 10:
			cells = append(cells, fmt.Sprintf("%.2f", value))
		default:
			cells = append(cells, fmt.Sprintf("%.1f", value))
		}
	}
	return "| " + strings.Join(cells, " | ") + " |"
}
