package gibbs

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/input"
)

const (
	// blockPairs is the size of a full block, which is also one population. A
	// step of it fits the first-level cache at small depths.
	blockPairs = 512
	// leastBlocks is enough populations for their spread to show their error.
	leastBlocks = 8
)

// fixedBlocks is the number of blocks to which a fixed number of pairs is dealt.
func fixedBlocks(pairs int64) int64 { return max(min(pairs, leastBlocks), blocksFor(float64(pairs))) }

func blocksFor(pairs float64) int64 { return int64(math.Ceil(pairs / blockPairs)) }

// populationSize is the number of pairs in a block of the main run.
func populationSize(o engine.Options) int64 {
	if o.Pairs > 0 {
		return o.Pairs / fixedBlocks(o.Pairs)
	}
	return blockPairs
}

// size chooses how each row is scored, and gives it the pairs that it needs.
func (d *Design) size(s *survey) (engine.Plan, []scoring, error) {
	o := d.Options
	rows, scorings := make([]engine.PlanRow, len(s.steps)), make([]scoring, len(s.fitted))
	pairs := max(2*blockPairs, float64(o.TailPairs))
	for i, t := range slices.Backward(s.steps) {
		if i < len(s.unevenness) {
			pairs = max(pairs, blockPairs*evenBlocks(s.unevenness[i]))
		}
		if i < len(s.fitted) {
			row := &s.fitted[i]
			chosen := d.choose(s, i, max(pairs, leastBlocks*blockPairs))
			if pairs = chosen.pairs; max(pairs, chosen.ideal) > float64(engine.MaxPairs) {
				return engine.Plan{}, nil, input.Errorf("a half-width of %.3g at step %d needs more than the limit of %.0g pairs; raise precision or relative-precision",
					d.target(s, i), t, float64(engine.MaxPairs))
			}
			scorings[i] = scoring{row.fit.Witness, chosen.ramp, row.shortfall(chosen.trial), chosen.deviation}
		}
		rows[i] = engine.PlanRow{T: t, Blocks: blocksFor(pairs)}
		if o.Pairs > 0 {
			rows[i].Blocks = fixedBlocks(o.Pairs)
		}
	}
	plan := d.newPlan(rows, tallyColumns)
	plan.Pairs = cmp.Or(o.Pairs, plan.Pairs)
	return plan, scorings, nil
}

// mostEvenBlocks bounds what is spent to follow an unruly bound down to epsilon.
const mostEvenBlocks = 1024

// evenBlocks is, with a margin, the number of populations that [scores.even]
// asks for if their logarithms have the given variance; or 0 if that is too many.
func evenBlocks(variance float64) float64 {
	if blocks := square(15 * math.Expm1(1.5*variance)); blocks <= 16*mostEvenBlocks {
		return min(max(blocks, 1), mostEvenBlocks)
	}
	return 0
}

// target is the half-width wanted at a row. A row needs to be told from epsilon,
// and those on either side of the crossing need the relative precision.
func (d *Design) target(s *survey, i int) float64 {
	const doubt = 1.1 // the pilot's distances are good to this factor
	o, distance := d.Options, s.fitted[i].distance
	before, after := s.fitted[max(i-1, 0)].distance, s.fitted[min(i+1, len(s.fitted)-1)].distance
	width := o.RelativePrecision * o.Epsilon
	if after > doubt*o.Epsilon || distance > 2*o.Epsilon || doubt*before < o.Epsilon {
		width = max(width, math.Abs(distance-o.Epsilon)/4)
	}
	return min(o.Precision, width)
}

// affordableShortfall is the greatest share of an interval that is left to the
// shortfall. Beyond it the precision is given up, rather than bought with ever
// more pairs.
const affordableShortfall = 0.7

// choice is a trial with what it would take to meet a row's target.
type choice struct {
	trial
	shortfall  float64
	byCoupling bool // the coupling bound is the nearer upper end
	reaches    bool
	pairs      float64
	ideal      float64 // the pairs that a perfect witness would need, if this one is nearly that
	doubt      float64 // the error with those pairs, where a soft ramp's bias counts double
}

// choose returns the best trial of a row that has at least the given pairs: that
// which meets the target with the fewest, and then has the least error.
func (d *Design) choose(s *survey, i int, given float64) choice {
	row, z := &s.fitted[i], engine.Confidence(d.Options.Confidence).Normal()
	var choices []choice
	for _, t := range row.trials {
		c := choice{trial: t, pairs: float64(d.Options.Pairs)}
		if c.pairs == 0 {
			c = row.aim(t, d.target(s, i), z)
			c.pairs = max(c.pairs, given)
		}
		c.doubt = math.Hypot(z*row.upper*math.Sqrt(t.variance/c.pairs), z*z*row.reach(t.ramp)/c.pairs) + 2*t.loss
		choices = append(choices, c)
	}
	if reaching := slices.DeleteFunc(slices.Clone(choices), func(c choice) bool { return !c.reaches }); len(reaching) > 0 {
		choices = reaching
	}
	return slices.MinFunc(choices, func(a, b choice) int {
		return cmp.Or(cmp.Compare(a.pairs, b.pairs), cmp.Compare(a.doubt, b.doubt))
	})
}

// aim works out what a trial needs for a half-width of z standard errors.
func (r *fittedRow) aim(t trial, width, z float64) choice {
	c, variance := choice{trial: t, shortfall: r.shortfall(t)}, t.variance
	if r.converged() {
		c.ideal = variance * square(z*r.upper/width)
	}
	if c.byCoupling = t.excess < c.shortfall; c.byCoupling {
		c.shortfall, variance = t.excess, max(variance, t.upperVariance)
	}
	budget := width - c.shortfall/2
	if c.reaches = c.shortfall/2 <= affordableShortfall*width; !c.reaches {
		// The lower end is still worth measuring, but not far better than it is.
		budget, variance = max(0, max(width, min(r.misfit(), r.distance)/4)-2*t.loss), t.variance
	}
	c.pairs = max(variance*square(z*r.upper/budget), 8*z*z*r.reach(t.ramp)/budget)
	c.pairs += min(4*z*z*blockPairs, c.pairs/4) // Student's t, and the error of the run's own variance
	return c
}

func square(x float64) float64 { return x * x }
