package gibbs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/random"
)

func ExampleTV() {
	problem := gibbs.Problem{
		X: 2, B: 3, A: []float64{1, 2, 3, 4, 5},
		Start: []float64{1, 1}, // against the stationary law
	}
	options := engine.Options{Seed: 42, Epsilon: 1e-5, Confidence: 0.95, Pairs: 20_000, Threads: 2}
	result, err := gibbs.TV(context.Background(), problem, options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("mixing time:", *result.MixingTime.Estimate)
	// Output: mixing time: 27
}

func ExamplePosterior() {
	model := gibbs.Model{X: 1, B: 2, A: []float64{1, 2, 3, 4}}
	posterior, err := gibbs.NewPosterior(model)
	if err != nil {
		log.Fatal(err)
	}
	const rows = 20_000
	draws := make([]float64, rows*model.Depth())
	if err := posterior.Draw(context.Background(), random.New(42), draws); err != nil {
		log.Fatal(err)
	}
	sum := 0.0
	for row := range rows {
		sum += draws[row*model.Depth()]
	}
	fmt.Printf("mean of u1: %.1f\n", sum/rows)
	// Output: mean of u1: 1.2
}
