package exact

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
)

// referenceBits is the precision of the reference, which uses textbook methods and
// leaves their cancellation to the spare digits.
const referenceBits = 768

func newBig(value float64) *big.Float { return new(big.Float).SetPrec(referenceBits).SetFloat64(value) }

// computeLog10 also takes values outside the range of float64.
func computeLog10(value *big.Float) float64 {
	var mantissa big.Float
	exponent := value.MantExp(&mantissa)
	fraction, _ := mantissa.Float64()
	return math.Log10(fraction) + float64(exponent)*math.Log10(2)
}

type bigMatrix [][]*big.Float

func newBigMatrix(size int, getEntry func(row, column int) *big.Float) bigMatrix {
	m := make(bigMatrix, size)
	for row := range size {
		for column := range size {
			m[row] = append(m[row], getEntry(row, column))
		}
	}
	return m
}

func (a bigMatrix) multiplyDense(b bigMatrix) bigMatrix {
	term := newBig(0)
	return newBigMatrix(len(a), func(row, column int) *big.Float {
		sum := newBig(0)
		for k := range a {
			// math/big aligns the terms of a sum, at a cost in proportion to their exponents' difference.
			if term.Mul(a[row][k], b[k][column]); term.MantExp(nil) > -4*referenceBits {
				sum.Add(sum, term)
			}
		}
		return sum
	})
}

func computeDistance(x, y []*big.Float) *big.Float {
	sum, term := newBig(0), newBig(0)
	for i := range x {
		sum.Add(sum, term.Abs(term.Sub(x[i], y[i])))
	}
	return sum.SetMantExp(sum, -1)
}

// referenceChain is a chain in multiple precision.
type referenceChain struct {
	stationary []*big.Float
	squares    []bigMatrix
}

// newReferenceChain takes the maximum entry of each row as 1 minus the others.
func newReferenceChain(rows [][]float64) *referenceChain {
	p := newBigMatrix(len(rows), func(from, to int) *big.Float { return newBig(rows[from][to]) })
	for from, row := range rows {
		dominant, rest := slices.Index(row, slices.Max(row)), newBig(1)
		p[from][dominant] = newBig(0)
		for _, entry := range p[from] {
			rest.Sub(rest, entry)
		}
		p[from][dominant] = rest
	}
	return &referenceChain{stationary: solveStationary(p), squares: []bigMatrix{p}}
}

// solveStationary solves π(P − I) = 0 and Σπ = 1 by Gauss–Jordan elimination on rationals.
func solveStationary(p bigMatrix) (law []*big.Float) {
	size, one := len(p), big.NewRat(1, 1)
	equations := make([][]*big.Rat, size)
	for to := range size {
		for from := range size {
			coefficient, _ := p[from][to].Rat(nil)
			if to == 0 {
				coefficient.Set(one)
			} else if from == to {
				coefficient.Sub(coefficient, one)
			}
			equations[to] = append(equations[to], coefficient)
		}
		equations[to] = append(equations[to], new(big.Rat))
	}
	equations[0][size].Set(one)
	for k := range size {
		pivot := k + slices.IndexFunc(equations[k:], func(equation []*big.Rat) bool { return equation[k].Sign() != 0 })
		equations[k], equations[pivot] = equations[pivot], equations[k]
		for i, equation := range equations {
			factor := new(big.Rat).Quo(equation[k], equations[k][k])
			for j := k; j <= size && i != k; j++ {
				equation[j].Sub(equation[j], new(big.Rat).Mul(factor, equations[k][j]))
			}
		}
	}
	for k, equation := range equations {
		law = append(law, newBig(0).SetRat(new(big.Rat).Quo(equation[size], equation[k])))
	}
	return law
}

func (c *referenceChain) computePower(t int64) bigMatrix {
	power := newBigMatrix(len(c.stationary), func(_, _ int) *big.Float { return newBig(0) })
	for i := range power {
		power[i][i].SetInt64(1)
	}
	for level := range bits.Len64(uint64(t)) {
		if level == len(c.squares) {
			c.squares = append(c.squares, c.squares[level-1].multiplyDense(c.squares[level-1]))
		}
		if t>>level&1 == 1 {
			power = power.multiplyDense(c.squares[level])
		}
	}
	return power
}

// computeDistances returns the distance that [Matrix] reports for starts, and D(t).
func (c *referenceChain) computeDistances(t int64, starts []int) (tv, diameter *big.Float) {
	power := c.computePower(t)
	var toStationary, toOthers []*big.Float
	for x, row := range power {
		toStationary = append(toStationary, computeDistance(row, c.stationary))
		for _, other := range power[:x+1] {
			toOthers = append(toOthers, computeDistance(row, other))
		}
	}
	switch len(starts) {
	case 0:
		tv = slices.MaxFunc(toStationary, (*big.Float).Cmp)
	case 1:
		tv = toStationary[starts[0]]
	case 2:
		tv = computeDistance(power[starts[0]], power[starts[1]])
	}
	return tv, slices.MaxFunc(toOthers, (*big.Float).Cmp)
}

// computeSecondModulus is the spectral radius of P − Π, by Gelfand's formula.
func (c *referenceChain) computeSecondModulus() float64 {
	const squaringCount = 60
	power := newBigMatrix(len(c.stationary), func(from, to int) *big.Float {
		return newBig(0).Sub(c.squares[0][from][to], c.stationary[to])
	})
	log2Radius := 0.0
	for level := range squaringCount {
		entries := slices.DeleteFunc(slices.Concat(power...), func(entry *big.Float) bool { return entry.Sign() == 0 })
		if len(entries) == 0 {
			return 0
		}
		exponent := slices.MaxFunc(entries, func(a, b *big.Float) int { return a.MantExp(nil) - b.MantExp(nil) }).MantExp(nil)
		for _, entry := range entries {
			entry.SetMantExp(entry, -exponent)
		}
		log2Radius, power = log2Radius+math.Ldexp(float64(exponent), -level), power.multiplyDense(power)
	}
	return math.Exp2(log2Radius)
}
