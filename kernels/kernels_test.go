package kernels

import (
	"errors"
	"io"
	"math"
	"os"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// onEverySet runs test on each set. One that this machine lacks is skipped, unless
// LOCKSTEP_REQUIRE_KERNELS lists it. One that fails its self-check is not.
func onEverySet(t *testing.T, test func(t *testing.T, set *Set)) {
	t.Helper()
	for _, set := range sets {
		t.Run(set.Name, func(t *testing.T) {
			switch {
			case supported(set.isa):
				test(t, set)
			case slices.Contains(requiredSets(), set.Name):
				t.Fatalf("required, but it needs %s", set.needs)
			default:
				t.Skipf("needs %s", set.needs)
			}
		})
	}
}

func requiredSets() []string {
	return strings.Fields(strings.ReplaceAll(os.Getenv("LOCKSTEP_REQUIRE_KERNELS"), ",", " "))
}

func TestRequiredSetsAreUsable(t *testing.T) {
	for _, name := range append(requiredSets(), "portable") {
		if _, err := Select(name); err != nil {
			t.Error(err)
		}
	}
}

func compareAll(t *testing.T, set *Set, newTrial func() *trial) {
	t.Helper()
	for _, e := range catalogue {
		if err := e.compare(set, newTrial(), newTrial()); err != nil {
			t.Error(err)
		}
	}
}

func TestBackEndsAgree(t *testing.T) {
	ranges := []func(word uint64) float64{
		newTrial(0, 0).toFloat,
		func(word uint64) float64 { return float64(int64(word)) * 0x1p-60 },
		func(word uint64) float64 { return math.Ldexp(float64(word>>11)*0x1p-53, int(word%128)-64) },
	}
	lengths := []int{0, 8, 16, 24, 32, 40, 72, 1024}
	if testing.Short() {
		lengths = []int{8, 88}
	}
	onEverySet(t, func(t *testing.T, set *Set) {
		for i, toFloat := range ranges {
			for _, n := range lengths {
				compareAll(t, set, func() *trial {
					trial := newTrial(n, uint64(n+i))
					trial.toFloat = toFloat
					return trial
				})
			}
		}
	})
}

func TestSpecialValuesAgree(t *testing.T) {
	specials := []float64{0, math.Copysign(0, -1), 1, -1, 5e-324, -5e-324, 1e308, -1e308, math.Inf(1), math.Inf(-1), math.NaN()}
	onEverySet(t, func(t *testing.T, set *Set) {
		for _, e := range catalogue {
			if !slices.Contains([]string{"Exp", "Expm1", "Tanh", "Reciprocal", "AddScaled", "Multiply"}, e.name) {
				continue
			}
			got, want := newTrial(256, 3), newTrial(256, 3)
			got.toFloat = func(word uint64) float64 { return specials[word%uint64(len(specials))] }
			want.toFloat = got.toFloat
			if err := e.compare(set, got, want); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestCompareCatchesOneWrongBit(t *testing.T) {
	faulty := entry{"Faulty", func(set *Set, t *trial) func() {
		dst := t.float64s(t.n)
		return func() {
			if set.isa != portable {
				dst[t.n-1] = math.Nextafter(dst[t.n-1], 3)
			}
		}
	}}
	if faulty.compare(&Set{isa: avx2}, newTrial(40, 1), newTrial(40, 1)) == nil {
		t.Error("a difference in the last bit went unnoticed")
	}
}

// The profiler's signals must keep every register, and the tracer walks frame pointers.
func TestKernelsSurviveProfilingAndTracing(t *testing.T) {
	if testing.Short() {
		t.Skip("needs many signals")
	}
	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	if trace.Start(io.Discard) == nil {
		defer trace.Stop()
	}
	onEverySet(t, func(t *testing.T, set *Set) {
		if set.isa == portable {
			t.Skip("is the reference")
		}
		for _, e := range catalogue {
			want := newTrial(2048, 4)
			e.bind(&Set{isa: portable}, want)()
			got := newTrial(2048, 4)
			call := e.bind(set, got)
			var inputs [][]byte
			for _, buffer := range got.buffers {
				inputs = append(inputs, slices.Clone(buffer))
			}
			for range 1000 {
				for i, buffer := range got.buffers {
					copy(buffer, inputs[i])
				}
				call()
				if !slices.EqualFunc(got.buffers, want.buffers, sameBits) {
					t.Fatalf("%s changed its output", e.name)
				}
			}
			trace.Log(t.Context(), "kernel", e.name)
		}
	})
}

func TestSelect(t *testing.T) {
	for _, set := range sets {
		got, err := Select(set.Name)
		if supported(set.isa) && got != set {
			t.Errorf("%s: %v", set.Name, err)
		}
		if _, refused := errors.AsType[*input.Error](err); !supported(set.isa) && (!refused || !strings.Contains(err.Error(), set.needs)) {
			t.Errorf("%s is missing here, but the error is %v", set.Name, err)
		}
	}
	if got, _ := Select(Auto); got != Available()[0] {
		t.Errorf("auto gives %s, not %s", got.Name, Available()[0].Name)
	}
	if _, err := Select("sse"); err == nil || !strings.Contains(err.Error(), "portable") {
		t.Errorf("an unknown name gives %v", err)
	}
}

func TestBadLengthsPanic(t *testing.T) {
	x := make([]float64, 16)
	for name, call := range map[string]func(){
		"odd length":  func() { Best().Log(x[:9], x) },
		"short input": func() { Best().Log(x, x[:8]) },
		"short table": func() { Best().TryNormal(x, new([4][Lanes]uint64), x, make([]uint8, 2)) },
		"short flags": func() { Best().Compact(x, x[:9], make([]uint8, 1)) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if message, _ := recover().(string); !strings.HasPrefix(message, badLengths) {
					t.Errorf("recovered %q", message)
				}
			}()
			call()
		})
	}
}

func TestCompactKeepsTheFlaggedInOrder(t *testing.T) {
	onEverySet(t, func(t *testing.T, set *Set) {
		rapid.Check(t, func(t *rapid.T) {
			n := rapid.IntRange(0, 70).Draw(t, "n")
			keep := rapid.SliceOfN(rapid.Uint8(), 9, 9).Draw(t, "keep")
			var values, want []float64
			for i := range n {
				values = append(values, float64(i))
				if keep[i/8]&(1<<(i%8)) != 0 {
					want = append(want, float64(i))
				}
			}
			if got := values[:set.Compact(values, values, keep)]; !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		})
	})
}

// The outputs are those of the authors' C code from the state 1, 2, 3, 4.
func TestXoshiroKnownAnswers(t *testing.T) {
	want := []uint64{
		41943041, 58720359, 3588806011781223, 3591011842654386, 9228616714210784205,
		9973669472204895162, 14011001112246962877, 12406186145184390807, 15849039046786891736,
	}
	onEverySet(t, func(t *testing.T, set *Set) {
		for lane := range Lanes {
			var state [4][Lanes]uint64
			state[0][lane], state[1][lane], state[2][lane], state[3][lane] = 1, 2, 3, 4
			words := make([]uint64, len(want)*Lanes)
			set.Words(words, &state)
			for i, word := range words {
				if i%Lanes == lane && word != want[i/Lanes] || i%Lanes != lane && word != 0 {
					t.Fatalf("with lane %d seeded, word %d is %d", lane, i, word)
				}
			}
		}
	})
}
