package exact

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/lockstep-mcmc/lockstep/kernels"
)

// fourSums are the running distances from one row to four others.
type fourSums [4][kernels.Lanes]float64

// add takes in the columns from left to right.
func (s *fourSums) add(x []float64, ys [][]float64, left, right int) {
	kernel.Separate(x[left:right], (*[4][kernels.Lanes]float64)(s), ys[0][left:], ys[1][left:], ys[2][left:], ys[3][left:])
}

func (s *fourSums) totals() (totals [4]float64) {
	for i := range s {
		totals[i] = floats.Sum(s[i][:])
	}
	return totals
}

// distances are those in the 1-norm from one row to four others.
func distances(x []float64, ys [][]float64) [4]float64 {
	var sums fourSums
	sums.add(x, ys, 0, len(x))
	return sums.totals()
}

// surveyed is a row whose distances from a few others, the landmarks, are known.
type surveyed struct {
	row       []float64
	norm      float64
	landmarks []float64
	nearest   int
}

// reach bounds the distance between two rows, by way of the stationary law or of
// the landmark nearest to y.
func (x *surveyed) reach(y *surveyed) float64 {
	return min(x.norm+y.norm, x.landmarks[y.nearest]+y.landmarks[y.nearest])
}

// survey returns the rows grouped by their nearest landmarks, and the greatest
// distance that it saw. It gives up once that is enough.
func (p *power) survey(enough float64) (rows []surveyed, longest float64) {
	landmarks := [][]float64{p.rows[floats.MaxIdx(p.norms)]}
	for i, count := 1, 4*(1+len(p.rows)/128); i < count; i++ {
		landmarks = append(landmarks, p.rows[i*len(p.rows)/count])
	}
	for i := 0; i < len(p.rows) && longest < enough; i++ {
		x := surveyed{row: p.rows[i], norm: p.norms[i], landmarks: make([]float64, 0, len(landmarks))}
		for ys := range slices.Chunk(landmarks, 4) {
			four := distances(x.row, ys)
			x.landmarks = append(x.landmarks, four[:]...)
		}
		x.nearest = floats.MinIdx(x.landmarks)
		rows, longest = append(rows, x), max(longest, floats.Max(x.landmarks))
	}
	slices.SortStableFunc(rows, func(x, y surveyed) int { return cmp.Or(x.nearest-y.nearest, cmp.Compare(y.norm, x.norm)) })
	return rows, longest
}

// logDiameter is the logarithm of D(t). It skips the pairs of rows that cannot
// beat the best so far, by the triangle inequality or because that is 1.
func (p *power) logDiameter(ctx context.Context) float64 {
	// A band of rows stays in the second-level cache, and a part of four others in the first.
	const band, width = 32, 512
	most := 2 * math.Exp(-p.logScale) * (1 - p.roundingError/2)
	rows, best := p.survey(most)
	var mutex sync.Mutex
	raise := func(found float64) float64 {
		mutex.Lock()
		defer mutex.Unlock()
		best = max(best, found)
		return best
	}
	p.threads.RunRanges(len(rows), band, func(first, end int) {
		found, xs, sums := raise(0), make([][]float64, 0, band), make([]fourSums, band)
		for j := first; j < len(rows) && found < most && ctx.Err() == nil; j += 4 {
			y := rows[j : j+4]
			xs = xs[:0]
			for i := first; i < end; i++ {
				if x := &rows[i]; x.reach(&y[0]) > found || x.reach(&y[1]) > found || x.reach(&y[2]) > found || x.reach(&y[3]) > found {
					xs = append(xs, x.row)
				}
			}
			ys := [][]float64{y[0].row, y[1].row, y[2].row, y[3].row}
			clear(sums[:len(xs)])
			for left := 0; left < len(rows); left += width {
				for i, x := range xs {
					sums[i].add(x, ys, left, min(left+width, len(rows)))
				}
			}
			for i := range xs {
				four := sums[i].totals()
				found = max(found, floats.Max(four[:]))
			}
		}
		raise(found)
	})
	return p.logScale + math.Log(best/2)
}
