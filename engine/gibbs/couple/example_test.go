package couple_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/couple"
)

func ExampleRun() {
	problem := gibbs.Problem{
		X: 1, B: 2, A: []float64{1, 2, 3, 4},
		Start: []float64{1}, // against the stationary law
	}
	options := engine.Options{Seed: 42, Epsilon: 1e-5, Confidence: 0.95, Steps: 3, Pairs: 2000, Threads: 2}
	result, err := couple.Run(context.Background(), problem, couple.Options{Options: options})
	if err != nil {
		log.Fatal(err)
	}
	last := result.Curve[len(result.Curve)-1]
	fmt.Println("the shot at step", last.T, "obeys Lemma 8:", last.OneShot <= last.RatioBound)
	fmt.Println("inequalities breached:", result.Breaches.Total())
	// Output:
	// the shot at step 3 obeys Lemma 8: true
	// inequalities breached: 0
}
