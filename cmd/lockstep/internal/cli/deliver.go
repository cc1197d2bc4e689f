package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/output"
)

// getCompleteness classifies the output of a run.
func getCompleteness(complete, empty bool) output.Completeness {
	switch {
	case complete:
		return output.Complete
	case empty:
		return output.Empty
	default:
		return output.Partial
	}
}

// commitOutput commits out, and reports any backup of the old file.
func commitOutput(out *output.File, completeness output.Completeness) error {
	backupPath, err := out.Commit(completeness)
	if backupPath != "" {
		tell("the new output is partial, so the old file is kept as %s", backupPath)
	}
	return err
}

// deliverOutput writes and commits data. If that fails, as on a full disk, it prints
// data to the first of fallbacks that accepts it, and still returns an error.
func deliverOutput(out *output.File, data []byte, completeness output.Completeness, fallbacks ...*os.File) error {
	defer out.Discard()
	_, err := out.Write(data)
	if err == nil {
		err = commitOutput(out, completeness)
	}
	if err == nil || output.IsClosedPipe(err) || errors.Is(err, output.ErrUnchanged) {
		return err
	}
	for _, fallback := range fallbacks {
		if out.IsStdout() && fallback == os.Stdout {
			continue
		}
		if _, printErr := fallback.Write(data); printErr == nil {
			return fmt.Errorf("%w; its content was printed to %s instead", err, fallback.Name())
		}
	}
	return err
}

// unchangedOutputError is an interruption that came before there was any output.
type unchangedOutputError struct{ error }

func (unchangedOutputError) Is(target error) bool { return target == errInterrupted }

// concludeRun returns the error of a run whose outputs gave outputErr. An old file
// that the time limit leaves unchanged is a failure: a script would read it as new.
func concludeRun(signalled context.Context, complete bool, outputErr error) error {
	switch {
	case errors.Is(outputErr, output.ErrUnchanged) && signalled.Err() != nil:
		return unchangedOutputError{outputErr}
	case outputErr != nil, complete:
		return outputErr
	case signalled.Err() != nil:
		return errInterrupted
	default:
		tell("stopped at the time limit; the output is partial")
		return nil
	}
}
