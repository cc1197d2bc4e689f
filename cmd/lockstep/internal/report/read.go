// Package report turns a study's results into one HTML page and its figures.
//
// A section holds the cases of one command. Cases with the same parameters are
// replicates of one setting, and the figures show settings.
package report

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/chart"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/study"
	"github.com/lockstep-mcmc/lockstep/engine/study/results"
)

// Report is a study, summarised. It keeps a few numbers for each case, and the
// curves only of the cases that it draws.
type Report struct {
	title    string
	sections []*section
	versions []string
	behind   bool
	finished int // of the planned cases
	// drawn holds the results whose curves are shown, by the number of their record.
	drawn map[int]job.Result
}

// outcome is what one case gave.
type outcome struct {
	record   int // its number in the file, or noResult
	name     string
	varied   results.Fields
	chain    chain
	epsilon  float64
	gap      chart.Gap // Failed, Unfinished or neither
	measured estimates
}

const noResult = -1

// Read summarises a study's results.jsonl. The planned cases, if they are known,
// count as unfinished where it has no line for them.
func Read(title string, file io.ReadSeeker, planned []study.Case) (*Report, error) {
	r := &Report{title: title, drawn: map[int]job.Result{}}
	type identity struct {
		id, name  string
		replicate int
	}
	complete, count := map[identity]bool{}, 0
	for record, err := range results.Read(file) {
		if err != nil {
			return nil, err
		}
		if err := r.add(count, record); err != nil {
			return nil, err
		}
		complete[identity{record.Case.ID, record.Case.Name, record.Case.Replicate}] =
			record.Case.Failure == "" && !record.IsPartial()
		count++
	}
	r.behind = planned != nil && count != len(planned)
	for _, c := range planned {
		finished, seen := complete[identity{c.ID, c.Name, c.Replicate}]
		if finished {
			r.finished++
		}
		if !seen {
			r.behind = true
			if err := r.add(noResult, &results.Record{Case: c.Case}); err != nil {
				return nil, err
			}
		}
	}
	if r.sections == nil {
		return nil, input.Errorf("%s holds no case", results.File)
	}
	wanted := map[int]job.Command{}
	for _, s := range r.sections {
		s.arrange()
		for _, shown := range s.curveSettings() {
			wanted[shown.record] = job.Command(s.command)
		}
	}
	return r, r.loadCurves(file, wanted)
}

// Behind reports whether the results are of other cases than those planned.
func (r *Report) Behind() bool { return r.behind }

// Finished counts the planned cases that have a complete result.
func (r *Report) Finished() int { return r.finished }

func (r *Report) add(index int, record *results.Record) error {
	command := record.Case.Command
	i := slices.IndexFunc(r.sections, func(s *section) bool { return s.command == command })
	if i < 0 {
		k, ok := kindOf(command)
		if !ok {
			return input.Errorf("%s holds a case of the command %q, which this release cannot report", results.File, command)
		}
		i, r.sections = len(r.sections), append(r.sections, &section{kind: k, command: command})
	}
	r.sections[i].add(index, record)
	if version := record.Fields.Get("run.version").Text; version != "" && !slices.Contains(r.versions, version) {
		r.versions = append(r.versions, version)
	}
	return nil
}

func (s *section) add(index int, record *results.Record) {
	c := record.Case
	o := &outcome{record: noResult, name: c.Name, varied: c.Varied, epsilon: math.NaN(), measured: noEstimates()}
	s.outcomes = append(s.outcomes, o)
	switch {
	case c.Failure != "":
		o.gap = chart.Failed
		s.remarks.add(failed, c.Failure, c.Name)
		return
	case record.Fields.Get("chain.kind").Text == "":
		o.gap = chart.Unfinished
		s.remarks.add(unfinished, "no result yet", c.Name)
		return
	case record.IsPartial():
		o.gap = chart.Unfinished
		s.remarks.add(unfinished, "stopped early; what it reached is shown", c.Name)
	}
	o.record, o.chain = index, chainOf(record)
	if o.epsilon = number(record, "mixing_time.epsilon"); !known(o.epsilon) {
		o.epsilon = number(record, "epsilon")
	}
	s.read(record, &o.measured)
	bound, steps := o.measured[theorem].value, o.measured[mixing]
	o.measured[slack] = estimate{bound / steps.value, bound / steps.high, bound / steps.low}

	if level := number(record, "confidence"); known(level) {
		s.confidence = cmp.Or(min(s.confidence, level), level)
	}
	if notes := record.Fields.Get("notes").Text; notes != "" {
		s.remarks.add(note, notes, c.Name)
	}
	if record.Fields.Get("proved").Text == "false" {
		s.remarks.add(note, "the bound uses the constants as printed, and is not proved", c.Name)
	}
}

// loadCurves decodes in full the few records whose curves are drawn.
func (r *Report) loadCurves(file io.ReadSeeker, wanted map[int]job.Command) error {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<20), math.MaxInt32)
	for index := 0; len(r.drawn) < len(wanted) && lines.Scan(); {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if command, ok := wanted[index]; ok {
			result, err := command.ReadResult(lines.Bytes())
			if err != nil {
				return input.Errorf("%s, record %d: %v", results.File, index+1, err)
			}
			r.drawn[index] = result
		}
		index++
	}
	return lines.Err()
}
