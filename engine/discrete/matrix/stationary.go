package matrix

import (
	"math"
	"math/big"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/wide"
	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// MaxDense is the most states for methods that need a dense matrix.
const MaxDense = 2000

// balanceTolerance is the relative error that a balance equation may have.
const balanceTolerance = 1e-12

// Stationary returns the stationary law. A chain that is neither reversible nor
// doubly stochastic may have at most [MaxDense] recurrent states.
func (m *Matrix) Stationary() ([]float64, error) {
	law, _, err := m.StationaryWithLogs()
	return law, err
}

// StationaryWithLogs is [Matrix.Stationary] with the natural logarithms of the
// probabilities, which do not underflow. Only a transient state has −Inf.
func (m *Matrix) StationaryWithLogs() (law, logs []float64, err error) {
	if m == nil || m.States() < 1 {
		return nil, nil, input.Errorf("the matrix is missing")
	}
	class, err := m.closedClass()
	if err != nil {
		return nil, nil, err
	}
	var weights []wide.Float
	if len(class) <= MaxDense {
		weights = m.solveByElimination(class)
	} else if weights = m.solveDetailedBalance(class); weights == nil {
		if len(class) < m.States() || !m.isDoublyStochastic() {
			return nil, nil, input.Errorf("the stationary law of a chain that is neither reversible nor doubly stochastic is found for at most %d states, and this one has %d; give a second start as versus", MaxDense, len(class))
		}
		weights = slices.Repeat([]wide.Float{wide.NewFloat(1)}, m.States())
	}
	var sum wide.Float
	for _, weight := range weights {
		sum = sum.Add(weight)
	}
	for _, weight := range weights {
		probability := weight.Div(sum)
		law, logs = append(law, probability.Float64()), append(logs, probability.Log())
	}
	return law, logs, nil
}

// Reversible reports whether the recurrent states are in detailed balance.
func (m *Matrix) Reversible() bool {
	class, err := m.closedClass()
	return err == nil && m.solveDetailedBalance(class) != nil
}

// isDoublyStochastic reports whether each state's inflow equals its outflow, to
// within a small fraction of the minimum transition probability. The sums are exact,
// since a rounded one could hide the imbalance across a bottleneck.
func (m *Matrix) isDoublyStochastic() bool {
	const exactBits = 1100 // from 2⁻¹⁰⁷⁴ to MaxStates
	transposed, tolerance := m.transposed(), 1e-9*slices.Min(m.Chances)
	imbalance, term := new(big.Float).SetPrec(exactBits), new(big.Float)
	for state := range m.States() {
		_, inflows := transposed.Row(state)
		_, outflows := m.Row(state)
		imbalance.SetInt64(0)
		for _, flow := range inflows {
			imbalance.Add(imbalance, term.SetFloat64(flow))
		}
		for _, flow := range outflows {
			imbalance.Sub(imbalance, term.SetFloat64(flow))
		}
		if value, _ := imbalance.Float64(); math.Abs(value) > min(balanceTolerance, tolerance) {
			return false
		}
	}
	return true
}

// solveDetailedBalance returns weights in detailed balance, or nil if none exist.
func (m *Matrix) solveDetailedBalance(class []int32) []wide.Float {
	weights := make([]wide.Float, m.States())
	weights[class[0]] = wide.NewFloat(1)
	for _, from := range class {
		targets, probabilities := m.Row(int(from))
		for i, to := range targets {
			reverse := m.At(int(to), int(from))
			if reverse == 0 {
				return nil
			}
			weight := weights[from].Mul(wide.NewFloat(probabilities[i])).Div(wide.NewFloat(reverse))
			if weights[to].IsZero() {
				weights[to] = weight
			} else if math.Abs(weight.Div(weights[to]).Float64()-1) > balanceTolerance {
				return nil
			}
		}
	}
	return weights
}

// solveByElimination is the algorithm of Grassmann, Taksar and Heyman (1985). It
// reads no diagonal entry and never subtracts, so every weight keeps its relative
// accuracy.
func (m *Matrix) solveByElimination(class []int32) []wide.Float {
	indices, rows := make([]int, m.States()), make([]wide.Row, len(class))
	for i, state := range class {
		indices[state] = i
	}
	for i, state := range class {
		rows[i] = wide.NewRow(len(class))
		targets, probabilities := m.Row(int(state))
		for j, to := range targets {
			rows[i].Set(indices[to], wide.NewFloat(probabilities[j]))
		}
	}
	wide.Eliminate(rows, func(k int) (exitProbability wide.Float) { // 0 only at k = 0, which is last
		for column := range k {
			exitProbability = exitProbability.Add(rows[k].At(column))
		}
		return exitProbability
	})
	weights := make([]wide.Float, m.States())
	weights[class[0]] = wide.NewFloat(1)
	for i, from := range class {
		for k := i + 1; k < len(class); k++ {
			weights[class[k]] = weights[class[k]].Add(weights[from].Mul(rows[i].At(k)))
		}
	}
	return weights
}
