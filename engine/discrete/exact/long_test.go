//go:build long

package exact

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestLongAFullDeckMatchesTheReference(t *testing.T) {
	matchReference(t, func(chain string, n int) bool { return chain == "shuffle" && n == MaxCards })
}

// A key shared by two types would send moves astray, and so unbalance the chain.
func TestLongEveryDeckKeepsTheUniformLaw(t *testing.T) {
	for n := 1; n <= MaxCards; n++ {
		d := newDeck(t.Context(), n)
		inflow := make([]float64, len(d.uniform))
		for from, chance := range d.uniform {
			for _, m := range d.moves[d.offsets[from]:d.offsets[from+1]] {
				inflow[m>>waysBits] += chance * float64(m&(1<<waysBits-1)) / d.uniform[m>>waysBits]
			}
		}
		if want := float64(n * (n - 1)); math.Abs(floats.Min(inflow)-want)+math.Abs(floats.Max(inflow)-want) > 1e-9 {
			t.Errorf("%d cards: inflows from %g to %g; want %g", n, floats.Min(inflow), floats.Max(inflow), want)
		}
	}
}

func TestLongRandomChainsMatchMultiplePrecision(t *testing.T) {
	checkRandomChains(t, 1600, 8)
	checkRandomChains(t, 48, 20)
}
