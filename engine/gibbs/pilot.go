package gibbs

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/internal/witness"
	"github.com/lockstep-mcmc/lockstep/engine/internal/workers"
	"github.com/lockstep-mcmc/lockstep/engine/random"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

const (
	pilotGroups   = 8 // independent parts, which are also the units of threading
	leastPilot    = 512
	greatestPilot = 1 << 18
	pilotBytes    = 40 << 20
)

// survey is what a pilot finds out.
type survey struct {
	steps  []int64     // of every row
	fitted []fittedRow // the first rows, which have witnesses
	// unevenness is the variance of the logarithms of the populations' bounds,
	// at the first rows, down to where the bound has crossed epsilon.
	unevenness []float64
	schedule   schedule
}

// pilot is a small run that keeps all its pairs in memory and moves them from
// row to row. It is independent of the main run, so nothing that it chooses can
// bias that.
type pilot struct {
	bench
	survey  *survey
	options engine.Options
	groups  [pilotGroups]group
	pairs   int
	basis   *witness.Basis
	modes   witness.Projection
	fade    float64  // see [witness.SlowModes]
	seen    []scores // at the fitted rows
}

// group is the part of a pilot that one goroutine handles at a time.
type group struct {
	*stepper
	members []*member
	scratch witness.Scratch
}

type member struct {
	population
	stream *random.Stream
	seen   observation
}

// wantedPilot is the number of pairs on which a witness is worth fitting. Its
// shortfall falls as 1/pairs, and should be below the main run's error.
func wantedPilot(o engine.Options) float64 {
	if o.Pairs > 0 {
		return min(16*math.Sqrt(float64(o.Pairs)), float64(o.Pairs)/4)
	}
	return max(32/o.Precision, 80/o.RelativePrecision)
}

// pilotPairs is the size of pilot, within its limits, nearest to that wanted.
func (s *sampler) pilotPairs(wanted float64) int {
	levels := len(s.Start)
	room := pilotBytes / (8 * (3*levels + 3 + controls + 2*min(levels, witness.MaxFeatures)))
	return max(leastPilot, int(min(wanted, greatestPilot, float64(room))))
}

func newPilot(b bench, o engine.Options, pairs int) *pilot {
	size := min(blockPairs, 2*kernels.Padded(pairs/pilotGroups/2))
	members := (pairs/pilotGroups + size/2) / size
	p := &pilot{bench: b, options: o, survey: &survey{}, pairs: pilotGroups * members * size}
	p.basis = witness.NewBasis(len(b.Start), int64(p.pairs))
	p.modes, p.fade = witness.SlowModes(b.alpha, p.basis.Features())
	p.survey.schedule.Directions = b.slowDirections(p.modes)
	stream := b.root.Split(pilotStream).Split(uint64(pairs))
	for i := range p.groups {
		p.groups[i].stepper = b.newStepper(b.kernel, size, p.survey.schedule)
		p.groups[i].frugal = true
		for j := range members {
			m := &member{Pairs: size, stream: stream.Split(uint64(j*pilotGroups + i))}
			p.groups[i].members = append(p.groups[i].members, m)
		}
	}
	return p
}

// each calls do for every group, on the run's threads.
func (p *pilot) each(do func(group int)) {
	threads := min(p.threads, pilotGroups)
	workers.Share(threads, func(thread int) {
		for i := thread; i < pilotGroups; i += threads {
			do(i)
		}
	})
}

// eachMember calls do for every member, until one of its group fails.
func (p *pilot) eachMember(do func(group int, s *stepper, m *member) error) error {
	var errs [pilotGroups]error
	p.each(func(i int) {
		for _, m := range p.groups[i].members {
			if errs[i] = do(i, p.groups[i].stepper, m); errs[i] != nil {
				return
			}
		}
	})
	return cmp.Or(errs[:]...)
}

// run fills the survey. It goes on for as long as witnesses are of use, and
// until the bound is safely below epsilon, which is the horizon if none is set.
func (p *pilot) run(ctx context.Context) error {
	o, found := p.options, p.survey
	lastAt := slices.Max(append([]int64{0}, o.At...))
	horizon := cmp.Or(o.Steps, max(engine.StepCap, lastAt))
	if err := p.start(ctx, horizon); err != nil {
		return err
	}
	fitting, searching, t := true, true, int64(0)
	for t < horizon && (fitting || searching) {
		t = p.nextStep(t, horizon)
		row, err := p.visit(ctx, t, fitting)
		if err != nil {
			return err
		}
		upper := row.upper(engine.Confidence(o.Confidence))
		if fitting && p.exhausted(upper) {
			fitting, found.schedule.Span = false, t
		}
		if searching {
			found.unevenness = append(found.unevenness, row.unevenness())
			// A pilot of uneven populations is often too low by more than its interval shows.
			isAbove := upper.High+math.Sqrt(row.unevenness()) > math.Log(o.Epsilon)-math.Ln2
			searching = isAbove && (o.Steps == 0 || o.Pairs == 0 && evenBlocks(row.unevenness()) > 0)
			if !searching && o.Steps == 0 {
				horizon = max(t, lastAt)
			}
		}
		if !fitting && evenBlocks(row.unevenness()) == 0 || o.Pairs == 0 && upper.High < math.Log(min(o.Epsilon, o.Precision))-math.Ln10 {
			p.thin()
		}
	}
	for _, later := range engine.ReportedSteps(horizon, o.At) {
		if later > t {
			found.steps = append(found.steps, later)
		}
	}
	return nil
}

// follow fits witnesses at the given steps.
func (p *pilot) follow(ctx context.Context, steps []int64) error {
	err := p.start(ctx, steps[len(steps)-1])
	for i := 0; i < len(steps) && err == nil; i++ {
		_, err = p.visit(ctx, steps[i], true)
	}
	return err
}

func (p *pilot) start(ctx context.Context, horizon int64) error {
	p.meter.Stage(true, float64(p.pairs)*float64(horizon))
	return p.eachMember(func(_ int, s *stepper, m *member) error {
		return cmp.Or(ctx.Err(), s.start(&m.population, m.stream, m.Pairs))
	})
}

// visit moves every member to step t and records a row there.
func (p *pilot) visit(ctx context.Context, t int64, fitting bool) (scores, error) {
	projection := &p.modes
	if !fitting {
		projection = nil
	}
	var tallies [pilotGroups]engine.Tally
	err := p.eachMember(func(group int, s *stepper, m *member) error {
		for m.T < t-1 {
			steps := min(t-1-m.T, engine.RangeSteps(m.Pairs, p.Depth()))
			if err := cmp.Or(ctx.Err(), s.advance(&m.population, m.stream, steps)); err != nil {
				return err
			}
			p.meter.Add(steps * int64(m.Pairs))
		}
		if err := cmp.Or(ctx.Err(), s.step(&m.population, m.stream, projection, &m.seen)); err != nil {
			return err
		}
		p.meter.Add(int64(m.Pairs))
		var columns [tallyColumns]engine.Moments
		upper, _ := s.score(&m.population, &m.seen, s.evaluate(&m.seen, nil), ramp{})
		m.tally(columns[:], upper, engine.Moments{})
		tallies[group].Merge(engine.Tally{Cells: columns[:]})
		return nil
	})
	if err != nil {
		return scores{}, err
	}
	var total engine.Tally
	for _, tally := range tallies {
		total.Merge(tally)
	}
	row := scores{t: t, columns: total.Cells, independent: p.resamplings() == 0}
	if row.independent {
		p.survey.schedule.Switch = t
	}
	p.survey.steps = append(p.survey.steps, t)
	if fitting {
		p.survey.fitted, p.seen = append(p.survey.fitted, p.fit(row)), append(p.seen, row)
	}
	return row, nil
}

// curve returns the pilot's own estimates, for as long as plain means serve.
func (p *pilot) curve() []engine.Row {
	curve, c, fall := []engine.Row{}, engine.Confidence(p.options.Confidence), newDescent(p.seen)
	for i, s := range p.seen {
		upper, missing := s.upper(c), fall.missing(i, s.pairs())
		if !s.even() || missing > mostMissing {
			break
		}
		upper.High += math.Log1p(missing)
		curve = append(curve, engine.NewRow(s.t, s.pairs(), upper))
		p.survey.fitted[i].setTV(&curve[i], missing, c.Normal())
	}
	return curve
}

// resamplings is the mean number of times that a member has been resampled.
func (p *pilot) resamplings() float64 {
	var count engine.Moments
	for i := range p.groups {
		for _, m := range p.groups[i].members {
			count.Merge(engine.Observe(float64(m.Upkeep.Resampled)))
		}
	}
	return count.Mean
}

// leastAncestors is how many ancestors a population needs if its mean is to
// balance gaps of both signs. After r resamplings it has about pairs/r.
const leastAncestors = 25

// exhausted reports whether the distance itself is out of reach from here on.
func (p *pilot) exhausted(upper engine.LogEstimate) bool {
	return p.resamplings() > float64(populationSize(p.options))/leastAncestors || !(upper.Value > math.Log(leastFitted))
}

// thin keeps one member in each group, which is enough for the rows that no
// precision asks much of.
func (p *pilot) thin() {
	for i := range p.groups {
		p.groups[i].members = slices.Delete(p.groups[i].members, 1, len(p.groups[i].members))
	}
}

// nextStep returns the row after step t.
func (p *pilot) nextStep(t, horizon int64) int64 {
	next := min(engine.NextUsualStep(t), horizon)
	for _, at := range p.options.At {
		if at > t {
			next = min(next, at)
		}
	}
	const back = 4 // rows over which a slope is measured
	if rows := p.survey.fitted; len(rows) > back && rows[len(rows)-1].t == t {
		before, now := rows[len(rows)-1-back], rows[len(rows)-1]
		span, epsilon := float64(t-before.t), p.options.Epsilon
		stride := min(approach(before.distance, now.distance, epsilon), approach(before.upper, now.upper, epsilon)) * span
		next = t + int64(min(float64(next-t), max(1, float64(next-t)/64, stride)))
	}
	return next
}

// Within crossingZone of epsilon, rows are about crossingStride apart, and they
// spread out gradually beyond. Both are logarithms of ratios.
const (
	crossingZone   = 0.4
	crossingStride = 0.02
)

// approach returns how far ahead the next row may be, in units of the time in
// which a curve fell from before to now, if its crossing is to be resolved.
func approach(before, now, epsilon float64) float64 {
	fall, away := math.Log(before/now), math.Abs(math.Log(now/epsilon))
	if !(fall > 0 && now > 0) {
		return math.Inf(1)
	}
	return max((away-crossingZone)/3, crossingStride) / fall
}
