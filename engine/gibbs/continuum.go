package gibbs

import "math"

// Where two products uᵢ₋₁uᵢ and uⱼ₋₁uⱼ are near 0, the scale of the levels between them is a
// random walk in logarithms, with a drift back to the bulk. A power s of it shrinks by
// Γ(p+s)Γ(q−s)/(Γ(p)Γ(q)) a step, where p sums the shapes αᵢ₊₁ … αⱼ₋₁ of [Model.Tilt], and q − p is
// the slope of the log density there. That is exact for up to three levels, and holds to
// first order in 1/p for more.
//
// If j − i is odd, both products can shrink without end, and the slope is αᵢ + αⱼ. If it is even,
// one shrinks as the other grows, on a plateau of slope |αᵢ − αⱼ| and of width 1/min(αᵢ, αⱼ).

// minPlateauRatio is the max(αᵢ, αⱼ)/min(αᵢ, αⱼ) from which a plateau counts as endless: the
// density at its middle is then about e⁻¹² of its peak, which no population reaches.
const minPlateauRatio = 24

// isolates reports whether a rate, given by its logarithm, lies far enough above
// the continuous spectrum of those walks for resampling to find it.
func (m Model) isolates(logRate float64) bool {
	_, alpha := m.Tilt()
	for i, first := range alpha {
		inner := 0.0
		for j := i + 2; j < len(alpha); j++ {
			inner += alpha[j-1]
			low, high := min(first, alpha[j]), max(first, alpha[j])
			p, q := inner, inner+low+high
			if (j-i)%2 == 0 {
				if high < minPlateauRatio*low {
					continue
				}
				p, q = inner+low, inner+high
			}
			if !hasThreeMoments(p, q, logRate) {
				return false
			}
		}
	}
	return true
}

// hasThreeMoments reports whether a pair's share of the future mean has the three
// moments that the tail's correction needs. The walk's factor equals the rate at two
// powers κ < κ′, which sum to q − p, and the share has moments up to the order κ′/κ.
func hasThreeMoments(p, q, logRate float64) bool {
	s := (q - p) / 4
	if -3*s*s/q < logRate { // this bounds the factor's logarithm, as ψ′(x) > 1/x
		return true
	}
	logGamma := func(x float64) float64 { value, _ := math.Lgamma(x); return value }
	return logGamma(p+s)-logGamma(p)+logGamma(q-s)-logGamma(q) < logRate
}
