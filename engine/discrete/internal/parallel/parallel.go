// Package parallel divides a loop among threads.
package parallel

import (
	"cmp"
	"runtime"
	"sync/atomic"

	"github.com/lockstep-mcmc/lockstep/engine/internal/workers"
)

// ThreadLimit is the most threads that may work at once. 0 is every core.
type ThreadLimit int

// RunRanges covers 0…n−1 with ranges of the given size.
func (l ThreadLimit) RunRanges(n, size int, work func(first, end int)) {
	var taken atomic.Int64
	cores := runtime.GOMAXPROCS(0)
	workers.Share(min(cmp.Or(int(l), cores), cores, 1+(n-1)/size), func(int) {
		for end := int(taken.Add(int64(size))); end-size < n; end = int(taken.Add(int64(size))) {
			work(end-size, min(end, n))
		}
	})
}
