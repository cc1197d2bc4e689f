package job

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/exact"
)

// TVResult is the result of [TV].
type TVResult struct {
	Header
	engine.Result
	Theorem *Theorem `json:"theorem"` // nil where none applies
}

// Completed reports whether the run went to its end.
func (r *TVResult) Completed() bool { return r.Complete }

func (j *Job) designTV(ctx context.Context, meter *engine.Meter) (*gibbs.Design, error) {
	return gibbs.NewDesign(ctx, j.problem, j.options, meter)
}

func (j *Job) wrapTV() wrapper[*engine.Result] {
	theorem := j.startTheorem()
	return func(result *engine.Result, run engine.RunInfo) Result {
		result.Run = run
		return &TVResult{gibbsHeader(j.problem), *result, theorem()}
	}
}

// ExactResult is the result of [Exact].
type ExactResult struct {
	Header
	exact.Result
	Theorem *Theorem `json:"theorem"` // nil where none applies
	// Complete is false if the run was stopped. The curve is then empty, because
	// its error would be unknown.
	Complete bool `json:"complete"`
}

// Completed reports whether the run went to its end.
func (r *ExactResult) Completed() bool { return r.Complete }

// MarshalJSON writes null for the errors of a stopped run, which are unknown.
func (r *ExactResult) MarshalJSON() ([]byte, error) {
	type fields ExactResult
	if r.Complete {
		return json.Marshal((*fields)(r))
	}
	return json.Marshal(struct {
		*fields
		Error      *float64 `json:"error"`
		Log10Error *float64 `json:"log10_error"`
	}{fields: (*fields)(r)})
}

func (j *Job) runExact(ctx context.Context, _ func(engine.Progress)) (Result, error) {
	theorem := j.startTheorem()
	if j.options.Threads == 1 {
		theorem() // the quadrature takes the one thread
	}
	result, err := exact.Solve(ctx, j.problem, exact.Options{Epsilon: j.options.Epsilon, Steps: j.options.Steps, At: j.options.At})
	complete := err == nil
	if !complete {
		if !errors.Is(err, ctx.Err()) {
			return nil, err
		}
		result = &exact.Result{Curve: []exact.Row{}, MixingTime: exact.MixingTime{Epsilon: j.options.Epsilon}}
	}
	return &ExactResult{gibbsHeader(j.problem), *result, theorem(), complete}, nil
}
