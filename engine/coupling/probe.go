package coupling

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math"

	"github.com/lockstep-mcmc/lockstep/engine/coupling/internal/state"
	"github.com/lockstep-mcmc/lockstep/engine/random"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// hashProbe fingerprints a chain's functions by the states and observed values of a
// short run on a fixed stream. A fault ends the probe, and is left to the main run.
func hashProbe[S any](chain Chain[S], kernel *kernels.Set) []byte {
	const pairCount, lag, stepCount = 16, 2, 6
	b := newBatch(chain, Schedule{Lag: lag, Length: stepCount, Patience: stepCount}, nil, kernel, neverStopped)
	hash := sha256.New()
	var numbers []float64
	for step, err := 0, b.Start(random.NewOn(kernel, 0), pairCount); err == nil && step < stepCount; step, err = step+1, b.Advance(nil, 1) {
		numbers = numbers[:0]
		for i := range b.xs {
			numbers = state.Append(state.Append(numbers, &b.xs[i]), &b.ys[i])
		}
		writeRounded(hash, numbers)
		writeRounded(hash, b.sums)
	}
	return hash.Sum(nil)
}

// writeRounded drops what differs between architectures, as through fused
// multiplication: all but 20 bits of each number, and residues of cancellation.
func writeRounded(w io.Writer, numbers []float64) {
	const minRelativeMagnitude = 1e-12
	maxMagnitude := 0.0
	for _, number := range numbers {
		if magnitude := math.Abs(number); magnitude <= math.MaxFloat64 {
			maxMagnitude = max(maxMagnitude, magnitude)
		}
	}
	for _, number := range numbers {
		if math.Abs(number) <= minRelativeMagnitude*maxMagnitude {
			number = 0
		}
		_, _ = fmt.Fprintf(w, "%.5x ", number) // a hash never fails
	}
}
