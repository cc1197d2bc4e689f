package exact

import (
	"context"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"
)

// MaxCoordinates is the size of the largest hypercube.
const MaxCoordinates = 100_000

// Hypercube computes Δ(t) for the lazy walk on {0,1}ⁿ. From a corner, the walk
// is uniform given its Hamming weight, so the weight alone has the same distance.
// If ctx ends first, the result is not complete.
func Hypercube(ctx context.Context, size int, o Options) (*Result, error) {
	if err := validate(size, MaxCoordinates, o); err != nil {
		return nil, err
	}
	return curve(newCube(ctx, size).at).tabulate(o, 1-1/float64(size)), nil
}

// cube takes the steps after the cutoff from the eigenfunctions. Before it, a small
// cube follows the law of the weight step by step, and a large one integrates.
type cube struct {
	ctx      context.Context
	n        int
	binomial []float64

	early     []float64 // log Δ(t) so far
	law, next []float64 // at the last of those steps, from weight −1 to n+1
	low, high int       // the weights whose chance is not negligible
}

func newCube(ctx context.Context, n int) *cube {
	c := &cube{ctx: ctx, n: n, binomial: make([]float64, n+1), law: make([]float64, n+3), next: make([]float64, n+3)}
	for w, chance := n/2, 1.0; w >= 0 && chance > 1e-200; w-- {
		c.binomial[w], c.binomial[n-w] = chance, chance
		chance *= float64(w) / float64(n-w+1)
	}
	floats.Scale(1/floats.SumCompensated(c.binomial), c.binomial)
	c.law[1] = 1
	c.early = []float64{math.Log1p(-c.binomial[0])}
	return c
}

func (c *cube) at(t int64) float64 {
	if c.ctx.Err() != nil {
		return math.NaN()
	}
	if n := float64(c.n); float64(t) > n*max(2, math.Log(n/8)/2) {
		return c.late(float64(t))
	}
	if c.n >= minIntegratedSize {
		return c.integrateContour(float64(t))
	}
	return c.stepTo(t)
}

func (c *cube) stepTo(t int64) float64 {
	for int64(len(c.early)) <= t {
		c.step()
	}
	return c.early[t]
}

func (c *cube) step() {
	const negligible = 1e-22
	c.low, c.high = max(c.low-1, 0), min(c.high+1, c.n)
	law, binomial := c.law[c.low:c.high+3], c.binomial[c.low:c.high+1]
	next := c.next[c.low+1:][:len(binomial)]
	each, rises, falls := 0.5/float64(c.n), float64(c.n-c.low+1), float64(c.low+1)
	var excess, mass float64
	for i := range next {
		chance := law[i+1]/2 + (law[i]*(rises-float64(i))+law[i+2]*(falls+float64(i)))*each
		next[i], mass = chance, mass+chance
		if chance > binomial[i] {
			excess += chance - binomial[i]
		}
	}
	clear(law)
	c.law, c.next, c.early = c.next, c.law, append(c.early, math.Log(excess/mass))
	for ; c.law[c.low+1] < negligible; c.low++ {
		c.law[c.low+1] = 0
	}
	for ; c.law[c.high+1] < negligible; c.high-- {
		c.law[c.high+1] = 0
	}
}

// minIntegratedSize is the size from which q in [cube.integrateContour] is below 1/3.
const minIntegratedSize = 4096

// integrateContour returns log Δ(t) in time proportional to √n. After a Poisson number
// of steps with mean z the coordinates are independent, and the density at weight w
// is (1 − q)ʷ(1 + q)ⁿ⁻ʷ with q = exp(−z/n). The density after exactly t steps is its
// Cauchy integral over |z| = t, whose kernel is nearly a normal density in the angle.
// The trapezoidal rule converges geometrically on it.
func (c *cube) integrateContour(t float64) float64 {
	const nodeCount, nodeSpacing = 24, 0.4 // in standard deviations, on each side of the real axis
	n := float64(c.n)
	// By Hoeffding's inequality the two laws overlap by at most 2·exp(−separation²/8).
	if separation := math.Sqrt(n) * math.Exp(-t/n); separation > 20 {
		return 0
	}
	// At a node, the kernel times the density is exp(offset + (n − 2w)·slope).
	var offsets, slopes [nodeCount]complex128
	kernelSum := 0.0
	for node := range nodeCount {
		angle := (float64(node) + 0.5) * nodeSpacing / math.Sqrt(t)
		halfSine := math.Sin(angle / 2)
		logKernel := complex(-2*t*halfSine*halfSine, t*(math.Sin(angle)-angle))
		q := cmplx.Exp(-cmplx.Rect(t/n, angle))
		offsets[node], kernelSum = logKernel, kernelSum+real(cmplx.Exp(logKernel))
		// The series of atanh(q) and of n/2·log(1 − q²) keep their accuracy at small q.
		for k, term := 1.0, q; cmplx.Abs(term) > 1e-25; k, term = k+2, term*q*q {
			slopes[node] += term / complex(k, 0)
			offsets[node] -= term * q * complex(n/(k+1), 0)
		}
	}
	deficit := 0.0
	for w, probability := range c.binomial {
		if probability < 1e-22 {
			continue
		}
		density := 0.0
		for node, offset := range offsets {
			density += real(cmplx.Exp(offset + complex(n-2*float64(w), 0)*slopes[node]))
		}
		deficit += probability * max(1-density/kernelSum, 0)
	}
	return math.Log(deficit)
}

// late sums the density's series Σ (1 − j/n)ᵗ·K_j(w) over the Krawtchouk
// polynomials from j = 1, with the first term's decay taken out.
func (c *cube) late(t float64) float64 {
	n := float64(c.n)
	if c.n == 1 {
		return math.Inf(-1)
	}
	// With k_j = K_j/√C(n,j): (n − 2w)·k_j = links[j]·k_(j+1) + links[j−1]·k_(j−1).
	links, weights := []float64{math.Sqrt(n)}, []float64{0}
	for j, logChoose := 1.0, 0.0; j < n; j++ {
		logChoose += math.Log((n - j + 1) / j)
		weight := math.Exp(logChoose/2 + t*math.Log1p(-(j-1)/(n-1)))
		if weight < 1e-20 {
			break
		}
		links, weights = append(links, math.Sqrt((j+1)*(n-j))), append(weights, weight)
	}
	sum := 0.0
	for w, chance := range c.binomial {
		if chance < 1e-60 {
			continue
		}
		x := n - 2*float64(w)
		before, k, excess := 1.0, x/links[0], 0.0
		for j := 1; j < len(weights); j++ {
			excess += weights[j] * k
			before, k = k, (x*k-links[j-1]*before)/links[j]
		}
		sum += chance * math.Abs(excess)
	}
	return math.Log(sum/2) + t*math.Log1p(-1/n)
}
