package render

import (
	"bufio"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/lockstep-mcmc/lockstep/engine/job"
)

// page writes text for people. The first error shows when it is flushed.
type page struct{ *bufio.Writer }

func (p page) line(format string, args ...any) { _, _ = fmt.Fprintf(p, format+"\n", args...) }

// columns writes aligned rows after a blank line.
func (p page) columns(rows [][]string) {
	p.line("")
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush()
	for line := range strings.Lines(text.String()) {
		p.line("%s", strings.TrimRight(line, " \n"))
	}
}

func (p page) heading(chain job.Chain) { p.line("%s", Heading(chain)) }

func (p page) notes(result job.Result) {
	p.line("")
	if !result.Completed() {
		p.line("%s", PartialMark)
	}
	for _, note := range Notes(result) {
		p.line("Note: %s", note)
	}
}

// closing writes a result's notes, and what its distance means.
func (p page) closing(result job.Result) {
	p.notes(result)
	p.line("Step t is t full sweeps. The distance is between laws of the even levels; it")
	p.line("bounds that of the whole vector one step later (Lemma 1).")
}

// Heading describes a chain in two lines.
func Heading(chain job.Chain) string {
	versus := "the stationary law"
	if chain.Versus != nil {
		versus = "start " + list(chain.Versus)
	}
	return fmt.Sprintf("Gibbs sampler of %s\nTotal-variation distance between start %s and %s",
		describeModel(chain.X, chain.B, chain.A), list(chain.Start), versus)
}

func describeModel(x, b float64, a []float64) string {
	return fmt.Sprintf("depth %d: x = %s, b = %s, a = %s", len(a)-1, Number(x), Number(b), list(a))
}

// Notes are the warnings that must reach the user in any format.
func Notes(result job.Result) []string {
	switch result := result.(type) {
	case *job.TVResult:
		return result.Notes
	case *job.CoupleResult:
		return result.Notes
	case *job.DiscreteResult:
		return result.Notes
	case *job.ExactDiscreteResult:
		return result.Notes
	case *job.BoundResult:
		if !result.Proved {
			return []string{"the paper's argument does not prove the bound with the constants as printed"}
		}
	}
	return nil
}

// TheoremName names a theorem and its reading.
func TheoremName(theorem *job.Theorem) string {
	if theorem.Proved {
		return theorem.Name + ", corrected"
	}
	return theorem.Name + ", as printed (not proved)"
}

// curve writes rows under their header, or says that there are none.
func (p page) curve(rows [][]string) {
	if len(rows) == 1 {
		rows = [][]string{{"No step was reached."}}
	}
	p.columns(rows)
}
