package render

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-mcmc/lockstep/engine/study"
	"github.com/lockstep-mcmc/lockstep/engine/study/results"
)

// StudyCases lists a study's cases with their estimated cost.
func StudyCases(w io.Writer, s *study.Study) error {
	out := bufio.NewWriter(w)
	const row = "%7v  %9v  %12.3v  %v\n"
	_, _ = fmt.Fprintf(out, "%7s  %9s  %12s  %s\n", "case", "replicate", "core-seconds", "name") // Flush returns the error
	for i, c := range s.Cases {
		_, _ = fmt.Fprintf(out, row, i+1, c.Replicate, c.Cost, printable(c.Name))
	}
	_, _ = fmt.Fprintf(out, "\n%d cases, at an estimated cost of %.2g core-seconds (%.2g core-hours).\n"+
		"The estimate is rough: a chain that mixes slowly costs more, unless steps and pairs are given.\n",
		len(s.Cases), s.Cost(), s.Cost()/3600)
	return out.Flush()
}

// printable quotes a name that would break the line or command the terminal.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}

// StudyResults writes the status of a study whose results were just written.
func StudyResults(w io.Writer, dir string, s *study.Status) error {
	_, err := fmt.Fprintf(w, "%sThe results are in %s, with %s and %s beside it.\n",
		describeStatus(s), filepath.Join(dir, results.File), results.SummaryFile, results.CurvesFile)
	return err
}

// StudyStatus writes a study's progress.
func StudyStatus(w io.Writer, s *study.Status, format Format) error {
	if format == JSON {
		return json.NewEncoder(w).Encode(s)
	}
	_, err := io.WriteString(w, describeStatus(s))
	return err
}

func describeStatus(s *study.Status) string {
	const most = 20 // cases of each state
	var text, list strings.Builder
	fmt.Fprintf(&text, "%d of %d cases finished", s.Finished, s.Cases)
	for _, state := range []study.State{study.Failed, study.Stopped, study.Begun, study.Waiting} {
		count := 0
		for _, c := range s.Open {
			if c.State != state {
				continue
			}
			if count++; count <= most {
				fmt.Fprintf(&list, "  %-7s  %s%s\n", state, c.Title(), describeOpen(c))
			}
		}
		if count > 0 {
			fmt.Fprintf(&text, ", %d %s", count, state)
		}
		if count > most {
			fmt.Fprintf(&list, "  %-7s  %d more, which study status --format json lists\n", state, count-most)
		}
	}
	if len(s.Open) > 0 {
		fmt.Fprintf(&text, "; about %.0f%% of the work is saved", math.Floor(100*s.Done))
	}
	text.WriteString(".\n" + list.String())
	for _, note := range s.Notes {
		text.WriteString("Note: " + note + ".\n")
	}
	return text.String()
}

func describeOpen(c study.OpenCase) string {
	var blocks []string
	for _, span := range c.Missing {
		blocks = append(blocks, describeRange(span.First, span.End-1))
	}
	switch {
	case c.State == study.Failed:
		return ": " + printable(c.Failure)
	case blocks != nil:
		return ": lacks blocks " + abridged(blocks)
	case c.State == study.Waiting:
		return ""
	case c.Done > 1-1e-9:
		return ": ready for study merge"
	default:
		return fmt.Sprintf(": %.0f%%", math.Floor(100*c.Done))
	}
}

// Owing says what to run for the cases that a merge found missing.
func Owing(s *study.Status) string {
	if s.Shards == 1 {
		return "study run resumes them"
	}
	var ranges []string
	for rest := s.Owing; len(rest) > 0; {
		length := 1
		for length < len(rest) && rest[length] == rest[0]+length {
			length++
		}
		ranges, rest = append(ranges, describeRange(int64(rest[0]), int64(rest[length-1]))), rest[length:]
	}
	return fmt.Sprintf("of %d shards, these have work left: %s", s.Shards, cmp.Or(strings.Join(ranges, ","), "none"))
}

func describeRange(first, last int64) string {
	if first == last {
		return fmt.Sprint(first)
	}
	return fmt.Sprintf("%d-%d", first, last)
}

func abridged(items []string) string {
	const most = 8
	if len(items) > most {
		items = append(slices.Clone(items[:most]), "…")
	}
	return strings.Join(items, ", ")
}
