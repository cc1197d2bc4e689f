package render

import (
	"fmt"
	"math"
	"strconv"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/exact"
	"github.com/lockstep-mcmc/lockstep/engine/job"
)

func (p page) tv(r *job.TVResult) {
	p.heading(r.Chain)
	level := intervalLabel(r.Confidence)
	rows := [][]string{{"t", "pairs", "distance", level, "coupling bound", level}}
	anyByCoupling := false
	for _, row := range r.Curve {
		none := engine.Unknown()
		upperHigh := logOf(row.UpperHigh, row.Log10UpperHigh)
		tvHigh, mark := logOf(row.TVHigh, none), ""
		if row.TVHighBasis == engine.Coupling {
			tvHigh, mark, anyByCoupling = upperHigh, "*", true
		}
		tv, tvInterval := estimate(logOf(row.TV, none), logOf(row.TVLow, none), tvHigh)
		upper, upperInterval := estimate(logOf(row.Upper, row.Log10Upper), logOf(row.UpperLow, row.Log10UpperLow), upperHigh)
		rows = append(rows, []string{strconv.FormatInt(row.T, 10), Count(row.Pairs), tv, tvInterval + mark, upper, upperInterval})
	}
	p.curve(rows)
	if anyByCoupling {
		p.line("* The upper end is that of the coupling bound.")
	}

	mixing := r.MixingTime
	summary := [][]string{
		{mixingLabel(mixing.Epsilon), describeMixing(mixing, level)},
		{"  by the coupling bound", stepOr(mixing.ByCoupling, notShown)},
	}
	summary = appendTheorem(summary, r.Theorem)
	if r.Rate != nil {
		summary = append(summary, []string{"Decay per step in the long run", describeFactor(r.Rate, level)})
	}
	if r.UpperDecay != nil {
		summary = append(summary, []string{"Decay per step of the bound", describeDecay(r.UpperDecay, level)})
	}
	p.columns(summary)
	p.closing(r)
	p.run(r.Seed, r.Run)
}

func describeFactor(factor *engine.Rate, level string) string {
	value, interval := estimate(math.Log10(factor.Value), math.Log10(factor.Low), math.Log10(factor.High))
	return fmt.Sprintf("%s, %s %s", value, level, interval)
}

func describeDecay(decay *engine.Rate, level string) string {
	return fmt.Sprintf("%s, from step %s to %s", describeFactor(decay, level), Count(decay.From), Count(decay.To))
}

func (p page) run(seed uint64, run engine.RunInfo) {
	p.line("Seed %d; %s pair-steps in %.2f s; kernel %s, threads %d.", seed, Count(run.PairSteps), run.Seconds, run.Kernel, run.Threads)
}

func intervalLabel(confidence float64) string { return fmt.Sprintf("%.10g%% interval", 100*confidence) }

const notShown = "not shown by these steps"

func mixingLabel(epsilon float64) string { return "Mixing time at " + Number(epsilon) }

func describeMixing(m engine.MixingTime, level string) string {
	text := stepOr(m.Estimate, notShown)
	switch {
	case m.High != nil && m.Estimate == nil:
		return fmt.Sprintf("%s [%s, %s]", level, stepOr(m.Low, "1"), Count(*m.High))
	case m.High != nil:
		return fmt.Sprintf("%s, %s [%s, %s]", text, level, stepOr(m.Low, "1"), Count(*m.High))
	case m.Low != nil && *m.Low > 1:
		return fmt.Sprintf("%s; at least %s", text, Count(*m.Low))
	default:
		return text
	}
}

func stepOr(step *int64, otherwise string) string {
	if step == nil {
		return otherwise
	}
	return Count(*step)
}

func appendTheorem(summary [][]string, theorem *job.Theorem) [][]string {
	if theorem == nil {
		return summary
	}
	return append(summary, []string{"  by the paper's " + TheoremName(theorem), Count(theorem.Steps)})
}

func (p page) exact(r *job.ExactResult) {
	p.heading(r.Chain)
	if !r.Complete {
		p.closing(r)
		return
	}
	// Digits follow the largest relative error of any row.
	digits := int(min(max(-math.Log10(r.Log10Error*math.Ln10), 1), 8))
	rows := [][]string{{"t", "distance"}}
	for _, row := range r.Curve {
		rows = append(rows, []string{strconv.FormatInt(row.T, 10), significant(logOf(row.TV, row.Log10TV), digits, math.Round)})
	}
	p.columns(rows)

	mixing := r.MixingTime
	summary := [][]string{{mixingLabel(mixing.Epsilon), stepOr(mixing.Estimate, describeBracket(mixing.Low, mixing.High))}}
	summary = appendTheorem(summary, r.Theorem)
	if rate := r.Rate; rate != nil {
		kind := "the second eigenvalue"
		if rate.Kind == exact.ContinuumEdge {
			kind = "the edge of the continuous spectrum"
		}
		value := fromLog(math.Log10(rate.Value), math.Ceil(math.Log10(rate.Error)), math.Round)
		summary = append(summary, []string{"Decay per step", value + ", " + kind})
	}
	p.columns(append(summary, []string{"Estimated error of any row", significant(math.Log10(r.Error), 1, up)}))
	p.closing(r)
}

func (p page) bound(r *job.BoundResult) {
	p.heading(r.Chain)
	p.line("Bounded by Jovanovski and Madras's %s", TheoremName(&r.Theorem))

	c, mean := r.Constants, ""
	if r.Chain.Versus == nil {
		mean = "E "
	}
	type constant struct {
		name  string
		value float64
	}
	var rows [][]string
	for _, group := range [][]constant{
		{{"zeta1", c.Zeta1}, {"zeta2", c.Zeta2}, {"zeta", c.Zeta}},
		{{"C1", c.C1}, {"C2", c.C2}, {"C", c.C}},
		{{"mu1", c.Mu1}, {"mu2", c.Mu2}, {"rho", c.Rho}},
		{{"G", c.G}, {"H", c.H}},
		{{"theta1", c.Theta1}, {"theta2", c.Theta2}, {"theta3", c.Theta3}},
		{{"eta", c.Eta}, {"beta", c.Beta}, {"d", c.D}},
		{{"r", c.R}, {"1/(1-r)", 1 / c.OneMinusR}},
		{{mean + "R0", r.R0}, {mean + "J0", r.J0}},
	} {
		if group[0].value == 0 { // not used at this depth
			continue
		}
		row := make([]string, 3)
		for i, constant := range group {
			row[i] = fmt.Sprintf("%s = %.7g", constant.name, constant.value)
		}
		rows = append(rows, row)
	}
	p.columns(rows)

	rows = [][]string{{"t", "bound"}}
	for _, row := range r.Curve {
		rows = append(rows, []string{strconv.FormatInt(row.T, 10), significant(float64(row.Log10Bound), 7, up)})
	}
	p.columns(rows)

	summary := [][]string{{"First step with the bound at most " + Number(r.Epsilon), Count(r.Steps)}}
	if r.GeneralSteps != r.Steps {
		summary = append(summary, []string{"  by the form that does not need J0 <= eta", Count(r.GeneralSteps)})
	}
	p.columns(summary)
	p.closing(r)
}
