//go:build long

package couple

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
)

func TestLongLadder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkLadder(t, ladderProblems.Draw(t, "problem")) })
}

// The far rows of these rest on rare pairs, and the last three have heavy tails
// from the start.
func TestLongIntervalsCover(t *testing.T) {
	for _, p := range []gibbs.Problem{
		depth4, versus(depth3, 1e4),
		{X: 1, B: 1, A: []float64{1.5, 1.5, 1.5, 1.5}, Start: []float64{1}},
		{X: 1, B: 1, A: []float64{0.8, 1, 1, 0.8}, Start: []float64{1}},
		{X: 1e-2, B: 50, A: []float64{0.6, 0.7, 0.6, 0.9, 0.8}, Start: []float64{1, 1}},
	} {
		checkCoverage(t, p, 60, 2000)
	}
}
