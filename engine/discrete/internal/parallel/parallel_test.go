package parallel

import (
	"runtime"
	"slices"
	"testing"
)

func TestOneThreadTakesTheRangesInOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var ends []int
	ThreadLimit(1).RunRanges(10, 3, func(_, end int) {
		runtime.Gosched() // a second worker would overtake this one
		ends = append(ends, end)
	})
	if want := []int{3, 6, 9, 10}; !slices.Equal(ends, want) {
		t.Errorf("the ranges end at %v; want %v", ends, want)
	}
}
