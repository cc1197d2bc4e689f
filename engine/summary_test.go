package engine_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/lockstep-mcmc/lockstep/engine"
)

// geometric is a curve whose distance is rate^t, to ±1%, with twice that as its bound.
func geometric(rate float64, horizon int64) (curve []engine.Row) {
	for _, t := range engine.ReportedSteps(horizon, nil) {
		log := float64(t) * math.Log(rate)
		row := engine.NewRow(t, 1000, engine.LogEstimate{Value: log + math.Ln2, Low: log + math.Ln2 - 0.01, High: log + math.Ln2 + 0.01})
		row.SetTV(math.Exp(log), 0, 0.01*math.Exp(log), 0)
		curve = append(curve, row)
	}
	return curve
}

func TestResultReadsAGeometricCurve(t *testing.T) {
	for _, rate := range []float64{0.3, 0.9, 0.99999} {
		r := engine.NewResult(geometric(rate, 1e7), engine.Options{Epsilon: 1e-5, Precision: 0.01}, engine.Row.HalfWidth)
		want, m := int64(math.Ceil(math.Log(1e-5)/math.Log(rate))), r.MixingTime
		if *m.Estimate != want || *m.Low > want || *m.High < want || *m.ByCoupling != r.Curve[len(r.Curve)-1].T {
			t.Errorf("rate %v: mixing time %d in [%d, %d], not %d", rate, *m.Estimate, *m.Low, *m.High, want)
		}
		if math.Abs(r.UpperDecay.Value-rate) > 1e-12 || r.UpperDecay.Low >= rate || r.UpperDecay.High <= rate || !*r.PrecisionMet {
			t.Errorf("rate %v: got %+v", rate, *r.UpperDecay)
		}
	}
	if m := engine.NewResult(geometric(0.9, 20), engine.Options{Epsilon: 1e-5, Steps: 20}, engine.Row.HalfWidth).MixingTime; m.Estimate != nil || m.High != nil || *m.Low != 21 {
		t.Errorf("a curve that ends above epsilon gave %+v", m)
	}
}

func TestTinyValuesAreNullAndNeverZero(t *testing.T) {
	text, err := json.Marshal(engine.NewRow(5, 10, engine.LogEstimate{Value: -2303, RelativeErr: 0.1, Low: -2400, High: -2300}))
	for _, want := range []string{`"upper":null`, `"upper_se":null`, `"upper_low":null`, `"upper_high":2.2`, `"tv_high":2.2`, `"log10_upper":-1000.18`} {
		if err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %s; error %v", text, want, err)
		}
	}
}

func TestQuantiles(t *testing.T) {
	for freedom, want := range map[int64]float64{1: 12.7062, 7: 2.3646, 100: 1.9840, 101: 1.9837, 1e9: 1.9600} {
		if got := engine.Confidence(0.95).Student(freedom); math.Abs(got-want) > 1e-4 {
			t.Errorf("%d degrees of freedom: got %v, want %v", freedom, got, want)
		}
	}
}

// One and two degrees of freedom have closed forms.
func TestStudentQuantileAtExtremeLevels(t *testing.T) {
	for _, level := range []float64{0.5, 0.95, 1 - 1e-6, 0.999999999999, 1 - 1e-15, 1 - 0x1p-53} {
		c, tail := engine.Confidence(level), (1-level)/2
		for freedom, expected := range map[int64]float64{1: 1 / math.Tan(math.Pi*tail), 2: level / math.Sqrt(2*tail*(1-tail))} {
			if actual := c.Student(freedom); math.Abs(actual/expected-1) > 1e-9 {
				t.Errorf("level %v, %d degrees of freedom: got %v, expected %v", level, freedom, actual, expected)
			}
		}
		for _, freedom := range []int64{7, 30, 100, 1000, 2000, 100_000} {
			if actual := integrateStudentTail(c.Student(freedom), float64(freedom)); math.Abs(actual/tail-1) > 1e-4 {
				t.Errorf("level %v, %d degrees of freedom: the tail probability is %v, expected %v", level, freedom, actual, tail)
			}
		}
	}
}

// integrateStudentTail integrates the density beyond x, in the logarithm of its argument.
func integrateStudentTail(x, freedom float64) float64 {
	law := distuv.StudentsT{Sigma: 1, Nu: freedom}
	return quad.Fixed(func(y float64) float64 { return law.Prob(math.Exp(y)) * math.Exp(y) }, math.Log(x), math.Log(x)+8, 200, nil, 0)
}

// Student's interval for eight units of skewness 1.4 is below their mean in 7% of trials.
func TestUpperEndCoversSkewedMean(t *testing.T) {
	const trialCount = 20_000
	source, missCount := rand.New(rand.NewPCG(3, 4)), 0
	for range trialCount {
		var units engine.Moments
		for range 8 {
			units.Merge(engine.Observe(0.6 + 0.2*(source.ExpFloat64()+source.ExpFloat64())))
		}
		if engine.Confidence(0.95).EstimatePositiveMean(units, 0).High < 0 {
			missCount++
		}
	}
	if missCount > trialCount/40 {
		t.Errorf("the upper end is below the mean in %d of %d trials", missCount, trialCount)
	}
}

func TestNoVarianceIsNotCertainty(t *testing.T) {
	// With no event in n trials, the exact 95% interval for its chance reaches 3.69/n.
	if got := engine.Confidence(0.95).HalfWidth(engine.Moments{Count: 1000, Mean: 1}, 1.0/1000); got < 3.69e-3 || got > 4e-3 {
		t.Errorf("the half-width is %v", got)
	}
}

func TestReportedSteps(t *testing.T) {
	steps := engine.ReportedSteps(engine.MaxSteps, []int64{14000, 7, 14000})
	if len(steps) > 1000 || steps[99] != 100 || !slices.Contains(steps, 14000) || steps[len(steps)-1] != engine.MaxSteps || !slices.IsSorted(steps) {
		t.Errorf("%d steps: %v", len(steps), steps)
	}
}
