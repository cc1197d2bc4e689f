package engine_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine"
)

// newEstimatedRow returns a row with a 95% interval, under a coupling bound of about 1.
func newEstimatedRow(t int64, value, stdErr, shortfall float64) engine.Row {
	row := engine.NewRow(t, 1000, engine.LogEstimate{Low: -0.01, RelativeErr: 0.005})
	row.SetTV(value, stdErr, 1.96*stdErr, shortfall)
	return row
}

func readCurve(curve []engine.Row, epsilon float64) *engine.Result {
	return engine.NewResult(curve, engine.Options{Epsilon: epsilon, Steps: curve[len(curve)-1].T}, engine.Row.HalfWidth)
}

// Each row's noise is that of twenty steps' decay, so the first row that dips below
// epsilon usually comes before the mixing time.
func TestNoisyRowsGiveMonotoneCurveAndCoveredMixingTime(t *testing.T) {
	const trialCount, rowCount, epsilon, stdErr, mixingTime = 400, 300, 0.25, 0.01, 200
	getDistance := func(step int64) float64 { return epsilon + 0.0005*(mixingTime-0.5-float64(step)) }
	source := rand.New(rand.NewPCG(1, 2))
	var rowMisses, mixingMisses int
	for range trialCount {
		var curve []engine.Row
		for step := int64(1); step <= rowCount; step++ {
			curve = append(curve, newEstimatedRow(step, getDistance(step)+stdErr*source.NormFloat64(), stdErr, 0))
		}
		r := readCurve(curve, epsilon)
		for i, row := range r.Curve {
			if i > 0 && !(row.TV <= r.Curve[i-1].TV) || math.Abs(row.HalfWidth()-1.96*stdErr) > 1e-12 {
				t.Fatalf("row %+v follows %+v", row, r.Curve[max(i-1, 0)])
			}
			if distance := engine.Number(getDistance(row.T)); distance < row.TVLow || distance > row.TVHigh {
				rowMisses++
			}
		}
		if m := r.MixingTime; *m.Low > mixingTime || *m.High < mixingTime {
			mixingMisses++
		}
	}
	if rowMisses > trialCount*rowCount/20 || mixingMisses > trialCount/20 {
		t.Errorf("in %d trials, %d rows and %d mixing times are not covered", trialCount, rowMisses, mixingMisses)
	}
}

func TestBiasedRowDoesNotLowerLaterUpperEnd(t *testing.T) {
	// The first witness falls 0.02 short of a distance of 0.5; the second is exact.
	curve := readCurve([]engine.Row{newEstimatedRow(1, 0.48, 0.001, 0.02), newEstimatedRow(2, 0.5, 0.002, 0)}, 0.01).Curve
	if curve[0].TV != curve[1].TV || curve[0].TVHigh < 0.5 || curve[1].TVHigh < 0.5035 || curve[1].TVLow > 0.5 {
		t.Errorf("got %+v", curve)
	}
}

func TestEstimateIsUnknownAsNoiseAndNeverAboveBound(t *testing.T) {
	precise, noisy := newEstimatedRow(1, 0.5, 0.001, 0), newEstimatedRow(2, 0.4, 0.05, 0)
	precise.Upper, precise.UpperSE, noisy.Upper, noisy.UpperSE = 0.49, 0.01, 0.39, 0.01
	curve := readCurve([]engine.Row{precise, noisy, newEstimatedRow(3, 0.01, 0.02, 0), newEstimatedRow(4, -0.01, 0.02, 0)}, 1e-3).Curve
	if curve[0].TV != 0.5 || curve[0].Upper != 0.5 || curve[1].TV != 0.39 || curve[1].Upper != 0.39 {
		t.Errorf("expected the noisier of tv and upper to move, got %+v", curve[:2])
	}
	for _, row := range curve[2:] {
		if row.TV.Known() || row.TVLow != 0 || row.TVHigh < 0.039 {
			t.Errorf("expected an unknown tv in [0, 0.039 or more], got %+v", row)
		}
	}
}
