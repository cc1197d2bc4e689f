// Package dense multiplies dense matrices with the vector kernels, which give the
// same bits on every CPU.
package dense

import (
	"context"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/parallel"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// MinEntry is the magnitude below which callers set an entry to 0, so that no
// product of two entries is subnormal, which is slow.
const MinEntry = 1e-150

// BandHeight is the number of rows that a thread takes at once.
const BandHeight = 128

// PadSize rounds a dimension up to a whole number of lanes.
func PadSize(size int) int { return (size + kernels.Lanes - 1) &^ (kernels.Lanes - 1) }

// NewMatrix returns the rows of a zero matrix, whose dimensions come from [PadSize].
func NewMatrix(height, width int) (rows [][]float64) {
	stride := width | kernels.Lanes // an odd number of cache lines
	for row := range slices.Chunk(make([]float64, height*stride), stride) {
		rows = append(rows, row[:width])
	}
	return rows
}

// MultiplyMatrices returns left·right, for a square right. The product is wrong if ctx has ended.
func MultiplyMatrices(ctx context.Context, kernel *kernels.Set, threads parallel.ThreadLimit, left, right [][]float64) [][]float64 {
	product := NewMatrix(len(left), len(right))
	threads.RunRanges(len(left), BandHeight, func(first, end int) {
		addProduct(ctx, kernel, product[first:end], left[first:end], right)
	})
	return product
}

func addProduct(ctx context.Context, kernel *kernels.Set, sum, left, right [][]float64) {
	// Four rows of sum stay in the first-level cache, and a panel of right in the second.
	const panelHeight, panelWidth = 96, 512
	var factors [16]float64
	size := len(right)
	for first := 0; first < size && ctx.Err() == nil; first += panelWidth {
		end := min(first+panelWidth, size)
		for top := 0; top < size; top += panelHeight {
			for i := 0; i < len(left); i += 4 {
				a, c := left[i:i+4], sum[i:i+4]
				for k := top; k < min(top+panelHeight, size); k += 4 {
					for j, row := range a {
						factors[j], factors[4+j], factors[8+j], factors[12+j] = row[k], row[k+1], row[k+2], row[k+3]
					}
					if factors == [16]float64{} {
						continue
					}
					b := right[k : k+4]
					kernel.Combine(c[0][first:end], c[1][first:], c[2][first:], c[3][first:], factors[:],
						b[0][first:], b[1][first:], b[2][first:], b[3][first:])
				}
			}
		}
	}
}
