package report

import (
	"math"
	"strings"

	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/study/results"
)

// quantity is a figure that is read off each case.
type quantity int

const (
	mixing  quantity = iota
	coupled          // the step at which a simulated bound reaches epsilon
	theorem          // likewise for a proved bound
	slack            // theorem over mixing
	meeting
	rate
	gap        // 1 − rate, which tells slow chains apart
	upperDecay // of the coupling bound
	upperGap   // 1 − upperDecay
	quantities
)

// counts reports whether the quantity is a number of steps.
func (q quantity) counts() bool { return q <= theorem }

// isDecay reports whether the quantity is a factor of decay, or its gap.
func (q quantity) isDecay() bool { return q >= rate }

// slugs name the quantities in the names of files.
var slugs = [quantities]string{"mixing-time", "coupling", "theorem", "looseness", "meeting-time", "rate", "rate", "upper-decay", "upper-decay"}

type estimates [quantities]estimate

// kind says what a command's results hold.
type kind struct {
	title  string
	labels [quantities]string // empty for a quantity that it lacks
	curve  string
	read   func(*results.Record, *estimates)
}

const (
	mixingLabel     = "mixing time"
	theoremLabel    = "steps by the theorem"
	slackLabel      = "theorem ÷ mixing time"
	upperDecayLabel = "decay of the coupling bound"
	upperGapLabel   = "1 − " + upperDecayLabel
	distanceLabel   = "total-variation distance"
)

var gibbsKinds = map[job.Command]kind{
	job.TV: {
		"Gibbs sampler, by coupled pairs",
		[quantities]string{
			mixing: mixingLabel, coupled: "steps by the coupling", theorem: theoremLabel, slack: slackLabel,
			rate: "rate", gap: "1 − rate", upperDecay: upperDecayLabel, upperGap: upperGapLabel,
		},
		distanceLabel, readTV,
	},
	job.Exact: {
		"Gibbs sampler, by quadrature",
		[quantities]string{mixing: mixingLabel, theorem: theoremLabel, slack: slackLabel, rate: "rate", gap: "1 − rate"},
		distanceLabel, readExact,
	},
	job.Bound: {
		"Gibbs sampler, by the paper's theorems",
		[quantities]string{theorem: theoremLabel, gap: "1 − rate of the theorem"},
		"bound on the distance", readBound,
	},
	job.Couple: {
		"Gibbs sampler, by the paper's construction",
		[quantities]string{mixing: "steps by one shot", coupled: "steps by Lemma 8", theorem: theoremLabel, slack: "theorem ÷ one shot"},
		"one-shot failure rate", readCouple,
	},
}

var discreteTitles = map[string]string{
	"hypercube": "Lazy walk on the hypercube", "shuffle": "Shuffle by random transpositions", "matrix": "Chain given by its matrix",
}

func kindOf(command string) (kind, bool) {
	method, chain, _ := strings.Cut(command, " ")
	title, discrete := discreteTitles[chain]
	switch {
	case discrete && job.Command(method) == job.TV:
		return kind{
			title + ", by coupled pairs",
			[quantities]string{
				mixing: "mixing time (upper end)", theorem: "steps by the closed form", slack: "closed form ÷ upper end",
				meeting: "mean meeting time", rate: "rate", gap: "1 − rate", upperDecay: upperDecayLabel, upperGap: upperGapLabel,
			},
			"coupling bound P(T > t)", readMeeting,
		}, true
	case discrete && job.Command(method) == job.Exact:
		return kind{
			title + ", exactly", [quantities]string{mixing: mixingLabel, rate: "rate", gap: "1 − rate"},
			distanceLabel, readExact,
		}, true
	}
	k, ok := gibbsKinds[job.Command(command)]
	return k, ok
}

func number(r *results.Record, path string) float64 { return r.Fields.Get(path).Number }

func interval(r *results.Record, object, value string) estimate {
	return estimate{number(r, object+"."+value), number(r, object+".low"), number(r, object+".high")}
}

// getComplement returns 1 − e.
func (e estimate) getComplement() estimate { return estimate{1 - e.value, 1 - e.high, 1 - e.low} }

func (e *estimates) setRate(r estimate) { e[rate], e[gap] = r, r.getComplement() }

// readSimulatedRates reads the long-run rate and the decay of the coupling bound.
func readSimulatedRates(r *results.Record, e *estimates) {
	r.NormalizeRates()
	e.setRate(interval(r, "rate", "value"))
	e[upperDecay] = interval(r, "upper_decay", "value")
	e[upperGap] = e[upperDecay].getComplement()
}

func readTV(r *results.Record, e *estimates) {
	e[mixing] = interval(r, "mixing_time", "estimate")
	e[coupled] = exactly(number(r, "mixing_time.by_coupling"))
	e[theorem] = exactly(number(r, "theorem.steps"))
	readSimulatedRates(r, e)
}

func readExact(r *results.Record, e *estimates) {
	e[mixing] = interval(r, "mixing_time", "estimate")
	if known(e[mixing].value) {
		e[mixing] = exactly(e[mixing].value)
	} else if steps := r.Curve.Numbers("t"); e[mixing].blank() && len(steps) > 0 { // the curve ends above epsilon
		e[mixing].low = steps[len(steps)-1] + 1
	}
	e[theorem] = exactly(number(r, "theorem.steps"))
	decay := exactly(number(r, "rate.value"))
	if spread := number(r, "rate.error"); known(spread) {
		decay.low, decay.high = max(decay.value-spread, 0), min(decay.value+spread, 1)
	}
	e.setRate(decay)
}

func readBound(r *results.Record, e *estimates) {
	e[theorem] = exactly(number(r, "steps"))
	logRate := number(r, "formula.log_rate")
	if number(r, "formula.wait") > 0 {
		logRate = max(logRate, number(r, "formula.log_beta")/2)
	}
	e[gap] = exactly(-math.Expm1(logRate))
}

func readCouple(r *results.Record, e *estimates) {
	e[mixing] = exactly(number(r, "by_one_shot"))
	e[coupled] = exactly(number(r, "by_ratio"))
	e[theorem] = exactly(number(r, "theorem.steps"))
}

// readMeeting takes the upper end for the mixing time, since a coupling only brackets it.
func readMeeting(r *results.Record, e *estimates) {
	e[mixing] = interval(r, "mixing_time", "high")
	e[theorem] = exactly(number(r, "closed_form.steps"))
	e[meeting] = interval(r, "meeting", "mean")
	readSimulatedRates(r, e)
}
