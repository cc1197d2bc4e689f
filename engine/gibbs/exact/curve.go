package exact

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
)

// A curve is the distance at the reported steps, as one grid gives it.
type curve struct {
	points     []point
	mixingTime int64 // 0 if it is beyond the horizon
	// The logarithms of the distance one step before the mixing time, and at it.
	logAbove, logBelow float64
}

type point struct {
	t               int64
	logTV, logError float64
}

// lastStep is the step of the last point, or 0 if there is none.
func (c curve) lastStep() int64 {
	if len(c.points) == 0 {
		return 0
	}
	return c.points[len(c.points)-1].t
}

// horizon is the last step to report, once the mixing time is known.
func (o Options) horizon(mixingTime int64) int64 {
	return cmp.Or(o.Steps, slices.Max(append([]int64{mixingTime}, o.At...)))
}

// zeroCurve is the curve of two equal starts.
func zeroCurve(o Options) curve {
	c := curve{mixingTime: 1}
	for _, t := range engine.ReportedSteps(o.horizon(1), o.At) {
		c.points = append(c.points, point{t: t, logTV: math.Inf(-1)})
	}
	return c
}

// trace computes a curve on one grid. It is cut short if the meter fails.
func trace(g grid, p gibbs.Problem, o Options) (c curve) {
	tr, logEpsilon := newTrajectory(g, p), math.Log(o.Epsilon)
	steps := engine.ReportedSteps(cmp.Or(o.Steps, engine.MaxSteps), o.At)
	for previous := (point{}); len(c.points) < len(steps); {
		t := steps[len(c.points)]
		logTV := tr.logDistance(t)
		if c.mixingTime == 0 && logTV <= logEpsilon {
			above, below := tr.crossing(previous, point{t: t, logTV: logTV}, logEpsilon)
			c.mixingTime, c.logAbove, c.logBelow = below.t, above.logTV, below.logTV
			steps = engine.ReportedSteps(o.horizon(c.mixingTime), o.At)
			continue
		}
		if g.err != nil {
			break
		}
		tr.keep()
		previous = point{t: t, logTV: logTV}
		c.points = append(c.points, previous)
	}
	return c
}

// crossing narrows two points to the adjacent steps between which the distance,
// which never rises, falls to e^logEpsilon.
func (tr *trajectory) crossing(above, below point, logEpsilon float64) (point, point) {
	for above.t+1 < below.t {
		t := (above.t + below.t) / 2
		if middle := (point{t: t, logTV: tr.logDistance(t)}); middle.logTV <= logEpsilon {
			below = middle
		} else {
			above = middle
			tr.keep()
		}
	}
	return above, below
}

// bracketMixingTime returns the first and the last step that the curve's error
// leaves possible as the mixing time.
func (c curve) bracketMixingTime(logEpsilon float64) (low, high int64) {
	decay := c.logAbove - c.logBelow
	if !(decay > 0) { // there is no crossing, or the starts are equal
		return c.mixingTime, c.mixingTime
	}
	logError := c.points[slices.IndexFunc(c.points, func(p point) bool { return p.t >= c.mixingTime })].logError
	countSteps := func(margin float64) int64 {
		return int64(min(math.Ceil(max(0, logError-margin)/decay), float64(engine.MaxSteps)))
	}
	return max(1, c.mixingTime-countSteps(c.logAbove-logEpsilon)), c.mixingTime + countSteps(logEpsilon-c.logBelow)
}
