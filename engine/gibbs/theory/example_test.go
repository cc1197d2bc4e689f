package theory_test

import (
	"fmt"
	"log"

	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/theory"
)

func ExampleNewBound() {
	problem := gibbs.Problem{
		X: 1, B: 2, A: []float64{1, 2, 3, 4},
		Start: []float64{1}, // against the stationary law
	}
	bound, err := theory.NewBound(problem, theory.Corrected)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s promises 1e-5 from step %.0f\n", bound.Name, bound.Best.FirstStep(1e-5))
	// Output: Theorem 16 promises 1e-5 from step 41692
}
