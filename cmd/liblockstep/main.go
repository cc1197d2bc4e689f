// Liblockstep is the C library that lockstep.h declares. Build it with
//
//	go build -buildmode=c-shared -o liblockstep.so ./cmd/liblockstep
//
// The Go code of this package only converts between C's types and Go's. Its C code
// isolates the runtime from the host program.
package main

/*
#cgo linux LDFLAGS: -ldl -lm -Wl,--wrap=pthread_create
#include "isolation.h"
#include "lockstep.h"
*/
import "C"

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/lockstep-mcmc/lockstep/cmd/liblockstep/internal/host"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/job"
)

// The header's chunk is the host's, or this does not compile.
var _ [host.Chunk]struct{} = [C.LOCKSTEP_CHUNK]struct{}{}

func init() { C.lockstep_notify_initialized() }

func main() {}

// status runs a call's work, and turns its error or panic into C's terms.
func status(failure *C.lockstep_error, work func() error) C.int {
	err := host.Guard(work)
	if err == nil {
		return C.LOCKSTEP_OK
	}
	if failure != nil {
		room := unsafe.Slice((*byte)(unsafe.Pointer(&failure.message)), len(failure.message))
		copy(room, shorten(err.Error(), len(room)-1)+"\x00")
	}
	if _, ok := errors.AsType[*input.Error](err); ok {
		return C.LOCKSTEP_BAD_INPUT
	}
	return C.LOCKSTEP_FAILED
}

// shorten drops the middle of a long message, where it quotes the caller's value.
func shorten(message string, most int) string {
	const gap = " ... "
	if half := (most - len(gap)) / 2; len(message) > most {
		message = message[:half] + gap + message[len(message)-half:]
	}
	return strings.ToValidUTF8(strings.ReplaceAll(message, "\x00", "?"), "?")
}

func given[T any](name string, pointer *T) error {
	if pointer == nil {
		return input.Errorf("%s is NULL", name)
	}
	return nil
}

func floats(name string, first *C.double, n C.size_t) ([]float64, error) {
	return host.Floats(name, unsafe.Pointer(first), uint64(n))
}

var constants sync.Map // string → its copy in C's memory

// pointAt makes *dst a copy of text that is never freed.
func pointAt(dst **C.char, text string) error {
	if err := given("the place for the answer", dst); err != nil {
		return err
	}
	copied, ok := constants.Load(text)
	if !ok {
		copied, _ = constants.LoadOrStore(text, C.CString(text))
	}
	blank(dst)
	*dst = copied.(*C.char)
	return nil
}

// blank clears the caller's memory as bytes. It may hold anything, and storing
// a pointer there would show the old one to the garbage collector.
func blank[T any](p *T) { clear(unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p))) }

//export lockstep_go_version
func lockstep_go_version(version **C.char, failure *C.lockstep_error) C.int {
	return status(failure, func() error { return pointAt(version, job.Version()) })
}

//export lockstep_go_options
func lockstep_go_options(command *C.char, json **C.char, failure *C.lockstep_error) C.int {
	return status(failure, func() error {
		options, err := host.Options(job.Command(C.GoString(command)))
		if err != nil {
			return err
		}
		return pointAt(json, options)
	})
}

//export lockstep_go_seed
func lockstep_go_seed(stream *C.lockstep_stream, text *C.char, failure *C.lockstep_error) C.int {
	return status(failure, func() (err error) {
		seed := rand.Uint64()
		if text != nil {
			seed, err = host.ParseSeed(C.GoString(text))
		}
		if err = cmp.Or(err, given("stream", stream)); err == nil {
			*stream = C.lockstep_stream{seed: C.uint64_t(seed)}
		}
		return err
	})
}

//export lockstep_go_gamma
func lockstep_go_gamma(
	stream *C.lockstep_stream, dst *C.double, n C.size_t,
	shapes *C.double, shapeCount C.size_t, rates *C.double, rateCount C.size_t, failure *C.lockstep_error,
) C.int {
	return status(failure, func() error {
		variates, errDst := floats("dst", dst, n)
		eachShape, errShapes := floats("shapes", shapes, shapeCount)
		eachRate, errRates := floats("rates", rates, rateCount)
		if err := cmp.Or(given("stream", stream), errDst, errShapes, errRates); err != nil {
			return err
		}
		return (*host.Stream)(unsafe.Pointer(stream)).Gamma(variates, eachShape, eachRate)
	})
}

//export lockstep_go_start
func lockstep_go_start(id *C.lockstep_job, spec *C.char, sample C.int, dst *C.double, n C.size_t, failure *C.lockstep_error) C.int {
	return status(failure, func() error {
		if err := given("job", id); err != nil {
			return err
		}
		*id = 0
		draws, err := floats("dst", dst, n)
		switch err = cmp.Or(given("spec", spec), err); {
		case err != nil:
		case sample != 0:
			*id = C.lockstep_job(host.StartSample(C.GoString(spec), draws))
		default:
			*id = C.lockstep_job(host.Start(C.GoString(spec)))
		}
		return err
	})
}

// maxWaitSeconds limits how long a wait defers the signals of the calling thread.
const maxWaitSeconds = 0.02

// lockstep_go_wait waits for at most maxWaitSeconds, and subtracts the elapsed time from *seconds.
//
//export lockstep_go_wait
func lockstep_go_wait(id C.lockstep_job, seconds *C.double, state *C.lockstep_state, failure *C.lockstep_error) C.int {
	return status(failure, func() error {
		if err := given("state", state); err != nil {
			return err
		}
		blank(state)
		start := time.Now()
		progress, result, err := host.ID(id).Wait(min(float64(*seconds), maxWaitSeconds))
		*seconds -= C.double(time.Since(start).Seconds())
		state.result = (*C.char)(unsafe.Pointer(unsafe.SliceData(result)))
		state.done, state.total, state.elapsed = C.double(progress.Done), C.double(progress.Total), C.double(progress.Elapsed.Seconds())
		if progress.Pilot {
			state.pilot = 1
		}
		return err
	})
}

//export lockstep_go_cancel
func lockstep_go_cancel(id C.lockstep_job, failure *C.lockstep_error) C.int {
	return status(failure, host.ID(id).Cancel)
}

//export lockstep_go_free
func lockstep_go_free(id C.lockstep_job, failure *C.lockstep_error) C.int {
	return status(failure, host.ID(id).Free)
}
