package meeting

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/lockstep-mcmc/lockstep/engine"
)

// Summarise describes T from the moments of the times of the pairs that met,
// and the number of the others, which took at least the given steps.
func Summarise(met engine.Moments, unmet, steps int64, confidence engine.Confidence) engine.MeetingTime {
	met.Merge(engine.Moments{Count: unmet, Mean: float64(steps)})
	s := engine.MeetingTime{Mean: engine.Unknown(), High: engine.Unknown(), Unmet: unmet}
	if met.Count == 0 {
		return s
	}
	// Meeting times are skewed, so the upper end is set on the log scale.
	halfWidth := confidence.HalfWidth(met, max(met.Mean, 1)/float64(met.Count))
	s.Low = engine.Number(max(0, met.Mean-halfWidth))
	if unmet == 0 {
		s.Mean, s.High = engine.Number(met.Mean), engine.Number(met.Mean*math.Exp(halfWidth/met.Mean))
		if met.Mean == 0 {
			s.High = engine.Number(halfWidth)
		}
	}
	return s
}

// Law is the observed law of a meeting time, or the worst at each step among
// those from several pairs of starts. A pair whose block was interrupted counts
// as unmet from there on, except at the lower ends of intervals.
type Law struct {
	Steps []int64
	Unmet []int64 // at each of Steps
	Pairs int64   // from each pair of starts
	// Slowest numbers the histogram with the greatest mean, which Summary describes.
	Slowest int
	Summary engine.MeetingTime
	// PairSteps is the sum of the times of all pairs, as far as they are known.
	PairSteps float64

	surely     []int64 // Unmet, without the pairs that were interrupted earlier
	histograms int
	confidence engine.Confidence
}

// Read returns the law in the histograms of a tally, from column first on.
// Steps are those of the plan, and complete is what its run returned.
func Read(tally engine.Tally, first, histograms int, steps []int64, complete bool, confidence engine.Confidence) Law {
	law := Law{histograms: histograms, confidence: confidence, Summary: Summarise(engine.Moments{}, 0, 0, confidence)}
	if tally.Rows() == 0 {
		return law
	}
	law.Pairs = tally.Row(0)[PairsColumn].Count
	law.Steps, law.Unmet, law.surely = steps, make([]int64, len(steps)), make([]int64, len(steps))
	survived := steps[len(steps)-1]
	if !complete {
		survived = steps[0]
	}

	var slowest engine.Moments
	var longest float64
	var unmet int64
	for h := range histograms {
		var met engine.Moments
		for row := range tally.Rows() {
			met.Merge(tally.Row(row)[first+h])
		}
		left := law.Pairs
		for row := range steps {
			lost := law.Pairs - met.Count // may have been interrupted before this row
			if row < tally.Rows() {
				left -= tally.Row(row)[first+h].Count
				lost = min(lost, law.Pairs-tally.Row(row)[PairsColumn].Count)
			}
			if complete {
				lost = 0
			}
			law.Unmet[row], law.surely[row] = max(law.Unmet[row], left), max(law.surely[row], left-lost)
		}
		total := float64(met.Count)*met.Mean + float64(law.Pairs-met.Count)*float64(survived)
		if law.PairSteps += total; h == 0 || total > longest {
			law.Slowest, slowest, longest = h, met, total
		}
		unmet += law.Pairs - met.Count
	}
	law.Summary = Summarise(slowest, law.Pairs-slowest.Count, survived, confidence)
	// The lower end takes Bonferroni's level, and is 0 where float64 cannot hold that.
	if law.Summary.Low = 0; computeTail(confidence)/float64(histograms) >= 0x1p-54 {
		jointLevel := 1 - (1-confidence)/engine.Confidence(histograms)
		law.Summary.Low = Summarise(slowest, law.Pairs-slowest.Count, survived, jointLevel).Low
	}
	if law.Summary.Unmet = unmet; unmet > 0 {
		law.Summary.Mean, law.Summary.High = engine.Unknown(), engine.Unknown()
	}
	if !complete {
		law.Steps, law.Unmet = steps[:tally.Rows()], law.Unmet[:tally.Rows()]
	}
	return law
}

// Row returns the row at one of the law's steps, by its index.
func (l Law) Row(i int) engine.Row {
	return worstRow(l.Steps[i], l.Unmet[i], l.surely[i], l.Pairs, l.histograms, l.confidence)
}

// Crossing returns the first step at which P(T > t) is surely at most epsilon,
// or nil if there is none.
func (l Law) Crossing(epsilon float64) *int64 {
	i := sort.Search(len(l.Steps), func(i int) bool { return float64(l.Row(i).UpperHigh) <= epsilon })
	if i == len(l.Steps) {
		return nil
	}
	return new(l.Steps[i])
}

// Curve returns the usual rows, those at the crossing of epsilon and at the
// extra steps, and the last. Without a horizon it ends once all pairs have met.
func (l Law) Curve(o engine.Options, extra ...int64) []engine.Row {
	if len(l.Steps) == 0 {
		return nil
	}
	last := l.Steps[len(l.Steps)-1]
	if met := slices.Index(l.Unmet, 0); o.Steps == 0 && met >= 0 {
		last = slices.Max(append([]int64{l.Steps[met]}, o.At...))
	}
	if t := l.Crossing(o.Epsilon); t != nil {
		extra = append(extra, *t)
	}
	var curve []engine.Row
	for _, t := range engine.ReportedSteps(last, slices.Concat(o.At, extra)) {
		if i, tallied := slices.BinarySearch(l.Steps, t); tallied {
			curve = append(curve, l.Row(i))
		}
	}
	return curve
}

// Notes say why the law does not show a mean or epsilon.
func (l Law) Notes(epsilon float64, complete bool) []string {
	notes := []string{}
	switch unmet := l.Summary.Unmet; {
	case l.Pairs == 0:
		return notes
	case unmet > 0 && complete:
		notes = append(notes, fmt.Sprintf("%d pairs had not met by step %d, so the mean meeting time has only a lower bound", unmet, l.Steps[len(l.Steps)-1]))
	case unmet > 0:
		notes = append(notes, fmt.Sprintf("%d pairs had not met when the run stopped; they count as unmet at every later step", unmet))
	}
	if _, least := Interval(0, l.Pairs, l.confidence); least > epsilon {
		needed := math.Ceil(math.Log(computeTail(l.confidence)) / math.Log1p(-epsilon))
		notes = append(notes, fmt.Sprintf("%d pairs are too few to show epsilon = %g by coupling; that takes at least %.6g", l.Pairs, epsilon, needed))
	}
	return notes
}
