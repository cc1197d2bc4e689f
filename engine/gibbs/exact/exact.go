// Package exact computes the total-variation curve of the hierarchical gamma
// Gibbs sampler by quadrature, at depths 2 to 4.
//
// The difference of the two laws is carried on a lattice in ln u, where the
// trapezoid rule converges exponentially. Everything is computed on ever finer
// and wider grids until two of them agree.
package exact

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// MaxDepth is the greatest depth that [Solve] accepts.
const MaxDepth = 4

// Options say which steps of the curve are wanted.
type Options struct {
	Epsilon float64 // the distance at which the mixing time is read
	Steps   int64   // the horizon; 0 runs to the mixing time, or to the last of At if later
	At      []int64 // steps to report besides the usual
}

// Validate returns an [input.Error] for the first option that is not allowed.
func (o Options) Validate() error {
	// The limits are those of a simulation, whose other options do not apply.
	return engine.Options{Epsilon: o.Epsilon, Steps: o.Steps, At: o.At, Confidence: 0.5, Threads: 1, Pairs: 1}.Validate()
}

// Solve returns the distance between the two laws of the problem at the steps
// of [engine.ReportedSteps]. It returns an [input.Error] that names the cause
// if the input is not allowed or no affordable grid is accurate enough, and
// the context's error if that ends first.
func Solve(ctx context.Context, p gibbs.Problem, o Options) (*Result, error) {
	if err := cmp.Or(p.Validate(), o.Validate()); err != nil {
		return nil, err
	}
	if p.Depth() > MaxDepth {
		return nil, input.Errorf("depth is %d; quadrature allows 2 to %d, and simulation any depth", p.Depth(), MaxDepth)
	}
	c := zeroCurve(o)
	if !slices.Equal(p.Start, p.Versus) {
		var err error
		if c, err = refineCurve(ctx, p, o); err != nil {
			return nil, err
		}
	}
	result := c.result(o)
	result.Rate = refineRate(ctx, p.Model)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return result, nil
}

// smallestNormal is the least float64 with full precision.
const smallestNormal = 0x1p-1022

func (c curve) result(o Options) *Result {
	r := &Result{MixingTime: MixingTime{Epsilon: o.Epsilon}}
	if low, high := c.bracketMixingTime(math.Log(o.Epsilon)); low < high {
		r.MixingTime.Low, r.MixingTime.High = &low, &high
	} else if c.mixingTime > 0 {
		r.MixingTime.Estimate = &c.mixingTime
	}
	for _, p := range c.points {
		tv := math.Exp(p.logTV)
		row := Row{T: p.t, TV: engine.Number(tv), Log10TV: engine.Number(p.logTV / math.Ln10)}
		if math.IsInf(p.logTV, -1) {
			row.Log10TV = engine.Unknown()
		} else if tv < smallestNormal {
			row.TV = engine.Unknown()
		}
		r.Curve = append(r.Curve, row)
		r.Error = max(r.Error, math.Exp(p.logTV+p.logError)*-math.Expm1(-p.logError))
		r.Log10Error = max(r.Log10Error, p.logError/math.Ln10)
	}
	return r
}
