package exact_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/exact"
)

func ExampleSolve() {
	problem := gibbs.Problem{
		X: 1, B: 2, A: []float64{1, 2, 3, 4},
		Start: []float64{1}, // against the stationary law
	}
	result, err := exact.Solve(context.Background(), problem, exact.Options{Epsilon: 1e-5})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("distance after one step: %.6f\n", result.Curve[0].TV)
	fmt.Println("mixing time:", *result.MixingTime.Estimate)
	// Output:
	// distance after one step: 0.178474
	// mixing time: 18
}
