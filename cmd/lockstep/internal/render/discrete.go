package render

import (
	"fmt"
	"math"
	"strconv"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/exact"
	"github.com/lockstep-mcmc/lockstep/engine/job"
)

// DiscreteHeading describes a discrete chain and its distance in two lines.
func DiscreteHeading(chain job.DiscreteChain, scope discrete.Scope) string {
	size := func(unit string) string {
		if chain.Size != 1 {
			unit += "s"
		}
		return Count(int64(chain.Size)) + " " + unit
	}
	var first, start string
	switch chain.Kind {
	case "hypercube":
		first, start = "Lazy walk on the hypercube of "+size("coordinate"), "the corner of zeros"
	case "shuffle":
		first, start = "Shuffle of "+size("card")+" by random transpositions", "the ordered deck"
	default:
		first = "Chain of " + size("state")
		if chain.File != "" {
			first += " from " + quoted(chain.File)
		}
		if chain.Coupling != "" {
			first += ", " + string(chain.Coupling) + " coupling"
		}
	}
	switch scope {
	case discrete.WorstStart:
		return first + "\nΔ(t): the distance to the stationary law from the worst start"
	case discrete.WorstPair:
		return first + "\nD(t): the distance between the worst two starts, which is at least Δ(t)"
	}
	if chain.Start != "" {
		start = quoted(chain.Start)
	}
	versus := quoted(chain.Versus)
	if chain.Versus == "stationary" {
		versus = "the stationary law"
	}
	return fmt.Sprintf("%s\nThe distance between %s and %s; other starts may be slower", first, start, versus)
}

// quoted shows a user's text on one line, without the middle of a long one.
func quoted(text string) string {
	if letters := []rune(text); len(letters) > 32 {
		text = string(letters[:14]) + "…" + string(letters[len(letters)-16:])
	}
	return strconv.Quote(text)
}

func log10(value engine.Number) float64 { return math.Log10(float64(value)) }

func (p page) meeting(r *job.DiscreteResult) {
	p.line("%s", DiscreteHeading(r.Chain, r.Distance))
	level := intervalLabel(r.Confidence)
	rows := [][]string{{"t", "P(T > t)", level}}
	column := func(name string, cell func(i int) string) {
		rows[0] = append(rows[0], name)
		for i := range r.Curve {
			rows[i+1] = append(rows[i+1], cell(i))
		}
	}
	for _, row := range r.Curve {
		upper, interval := estimate(log10(row.Upper), log10(row.UpperLow), log10(row.UpperHigh))
		rows = append(rows, []string{strconv.FormatInt(row.T, 10), upper, interval})
	}
	mixing := r.MixingTime
	summary := [][]string{
		{mixingLabel(mixing.Epsilon), describeBracket(mixing.Low, mixing.High)},
		{"  by the coupling bound", stepOr(mixing.ByCoupling, notShown)},
	}
	means := [][]string{{"Mean meeting time T", describeMean(r.Meeting, level)}}

	if strong := r.StationaryTime; strong != nil {
		column("P(S > t) at most", func(i int) string { return significant(log10(strong.Curve[i].High), 4, up) })
		summary = append(summary, []string{"  by the strong stationary time", stepOr(strong.Steps, notShown)})
	}
	if r.WitnessPairs > 0 {
		column("distance at least", func(i int) string { return significant(log10(r.Curve[i].TVLow), 3, down) })
	}
	if closed := r.ClosedForm; closed != nil {
		column("closed form", func(i int) string { return significant(math.Log10(closed.Curve[i]), 4, up) })
		summary = append(summary, []string{"  by the closed form", Count(closed.Steps)})
		means = append(means, []string{"  by the closed form", "at most " + significant(math.Log10(closed.Mean), 6, up)})
	}
	if starts := r.SlowestStarts; starts != nil {
		means = append(means, []string{"  from the slowest starts", quoted(starts[0]) + " and " + quoted(starts[1])})
	}
	if strong := r.StationaryTime; strong != nil {
		means = append(means, []string{"Mean strong stationary time S", describeMean(strong.MeetingTime, level)})
	}
	summary = append(summary, means...)
	if r.Rate != nil {
		summary = append(summary, []string{"Decay per step in the long run", formatFactor(r.Rate.Value) + ", in closed form"})
	}
	if r.UpperDecay != nil {
		summary = append(summary, []string{"Decay per step of P(T > t)", describeDecay(r.UpperDecay, level)})
	}
	p.curve(rows)
	p.columns(summary)
	p.notes(r)
	if len(r.Curve) > 0 && r.Curve[0].Pairs == 0 {
		p.line("The distance is at most P(T > t), computed from the matrix for every two starts.")
	} else if len(r.Curve) > 0 {
		each := ""
		if r.SlowestStarts != nil {
			each = " from each two starts"
		}
		p.line("The distance is at most P(T > t), the share of %s pairs%s not met by step t.", Count(r.Curve[0].Pairs), each)
	}
	p.run(r.Seed, r.Run)
}

// describeBracket gives a mixing time that has bounds but no estimate.
func describeBracket(low, high *int64) string {
	switch bounded := low != nil && *low > 1; {
	case bounded && high != nil:
		return "from " + Count(*low) + " to " + Count(*high)
	case bounded:
		return "at least " + Count(*low)
	case high != nil && *high == 0:
		return "0"
	case high != nil:
		return "at most " + Count(*high)
	}
	return notShown
}

func describeMean(s engine.MeetingTime, level string) string {
	if !s.Mean.Known() {
		text := "at least " + significant(log10(s.Low), 4, down)
		if s.Unmet > 0 {
			text += ", with " + Count(s.Unmet) + " unfinished"
		}
		return text
	}
	mean, interval := estimate(log10(s.Mean), log10(s.Low), log10(s.High))
	return mean + ", " + level + " " + interval
}

// maxTableStates is the longest stationary law that a table shows.
const maxTableStates = 100

// exactDigits is the number of significant digits in a table of exact values.
const exactDigits = 8

func (p page) exactDiscrete(r *job.ExactDiscreteResult) {
	p.line("%s", DiscreteHeading(r.Chain, r.Distance))
	rows := [][]string{{"t", "distance"}}
	if r.States != nil {
		rows[0] = append(rows[0], "D(t), between the worst two starts")
	}
	for _, row := range r.Curve {
		cells := []string{strconv.FormatInt(row.T, 10), formatDistance(row.TV, row.Log10TV, row.Log10Error)}
		if row.D != nil {
			cells = append(cells, formatDistance(*row.D, *row.Log10D, row.Log10DError))
		}
		rows = append(rows, cells)
	}
	p.curve(rows)

	if r.States != nil && len(r.States) <= maxTableStates {
		rows = [][]string{{"state", "stationary law"}}
		for i, name := range r.States {
			log10Probability := math.Log10(r.Stationary[i])
			if r.Log10Stationary != nil {
				log10Probability = logOf(0, r.Log10Stationary[i])
			}
			rows = append(rows, []string{quoted(name), significant(log10Probability, exactDigits, math.Round)})
		}
		p.columns(rows)
	}
	mixing := r.MixingTime
	summary := [][]string{
		{mixingLabel(mixing.Epsilon), stepOr(mixing.Estimate, describeBracket(mixing.Low, mixing.High))},
		{"Mixing time at 1/(2e)", stepOr(mixing.TauMix, describeBracket(mixing.TauMixLow, mixing.TauMixHigh))},
	}
	if r.SecondEigenvalue != nil {
		summary = append(summary, []string{"Second eigenvalue", describeEigenvalue(*r.SecondEigenvalue)})
	}
	if r.Rate != nil && (r.SecondEigenvalue == nil || r.Rate.Value != r.SecondEigenvalue.Modulus) {
		summary = append(summary, []string{"Decay per step", formatFactor(r.Rate.Value)})
	}
	p.columns(append(summary, []string{"Estimated error of any row", significant(math.Log10(r.Error), 1, up)}))
	if len(r.States) > maxTableStates {
		p.line("The stationary law is in the output of --format json.")
	}
	if !r.Complete || len(r.Notes) > 0 {
		p.notes(r)
	}
}

// formatDistance writes the digits of a distance that log10Error leaves known, or
// its upper bound if there are none. log10Error is nil for an exact value.
func formatDistance(value, log10Value engine.Number, log10Error *engine.Number) string {
	log10Distance := logOf(value, log10Value)
	lastDigit := math.Floor(log10Distance) - (exactDigits - 1)
	if log10Error != nil {
		if math.IsNaN(log10Distance) {
			return "at most " + significant(float64(*log10Error), 1, up)
		}
		lastDigit = max(lastDigit, math.Ceil(float64(*log10Error)+math.Log10(2)))
	}
	return fromLog(log10Distance, lastDigit, math.Round)
}

// formatFactor writes a factor of decay with 10 significant digits, or with all
// that it has if those would not show 1 − |factor| to 4.
func formatFactor(factor float64) string {
	if 1-math.Abs(factor) < 1e-6 {
		return Number(factor)
	}
	return fmt.Sprintf("%.10g", factor)
}

// describeEigenvalue adds the error where it exceeds the digits shown, or hides
// that the modulus is below 1.
func describeEigenvalue(e exact.Eigenvalue) string {
	text := formatFactor(e.Real)
	if e.Imaginary != 0 {
		text += " ± " + formatFactor(e.Imaginary) + "i, of modulus " + formatFactor(e.Modulus)
	}
	if e.Error > 1e-10 || e.Modulus == 1 {
		text += ", to within " + Number(e.Error)
	}
	return text
}
