package study

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/atomicfile"
	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/study/internal/record"
	"github.com/lockstep-mcmc/lockstep/engine/study/results"
)

const coupleStudy = "{defaults: {command: couple, pairs: 2048, steps: 10}}"

// saveHalf runs the first half of a checkpoint's blocks.
func saveHalf(t *testing.T, c *Checkpoint) {
	t.Helper()
	half := &task{job: c.Job, keeper: c, saveEvery: SaveEvery, threads: c.Job.Threads}
	_, err := half.runShare(t.Context(), func(plan engine.Plan) engine.Span { return plan.Share(0, 2) })
	check(t, err)
}

func createSymlink(t *testing.T, target, path string) {
	t.Helper()
	if err := os.Symlink(target, path); err != nil {
		t.Skipf("cannot create a symbolic link: %v", err)
	}
}

func TestCheckpointKeepsPartialResultAcrossVersions(t *testing.T) {
	path, options := filepath.Join(t.TempDir(), "c"), []string{"pairs=4096", "steps=5", "depth=2"}
	c, err := OpenCheckpoint(t.Context(), path, mustJob(t, job.TV, options...), SaveEvery)
	check(t, err)
	saveHalf(t, c)
	c.Close()
	expected, notes := runCheckpoint(createCancelledContext(t), t, path, mustJob(t, job.TV, options...))
	if job.IsEmpty(expected) || notes != "" {
		t.Fatalf("the same version gives %+v, with the notes %q", expected, notes)
	}

	raiseWorkVersions(t)
	for attempt := range 2 {
		actual, notes := runCheckpoint(createCancelledContext(t), t, path, mustJob(t, job.TV, options...))
		if withoutRun(t, actual) != withoutRun(t, expected) || (notes != "") != (attempt == 0) {
			t.Errorf("attempt %d gives %s, with the notes %q", attempt, withoutRun(t, actual), notes)
		}
	}
	if _, err := carryOn(t.Context(), path, mustJob(t, job.TV, "x=5")); err == nil {
		t.Error("another run replaced the partial result")
	}
}

func TestStudyKeepsPartialResultsAcrossVersions(t *testing.T) {
	for _, options := range []string{
		"command: tv, depth: 2", "command: couple", "command: tv hypercube, size: 4", "command: tv shuffle, size: 4", "command: tv matrix, file: weather.csv",
	} {
		for number := 1; number <= 2; number++ {
			t.Run(options, func(t *testing.T) {
				dir, s := t.TempDir(), mustParse(t, "defaults: {pairs: 4096, steps: 5, "+options+"}")
				outcome, err := RunShard(t.Context(), dir, s, Shard{number, 2}, Options{})
				if check(t, err); outcome.Done != 1 {
					t.Fatalf("shard %d gives %+v", number, outcome)
				}
				partial := readSealed[progress](t, glob(t, dir, progressDir, "*", "*-of-2")[0], progressType).Partial
				raiseWorkVersions(t)
				status, err := Merge(t.Context(), dir, Options{})
				if check(t, err); status.Count(Waiting) != 1 || len(status.Notes) != 1 {
					t.Errorf("the status is %+v", status)
				}
				if !strings.Contains(string(partial), `"complete":false`) || !strings.HasSuffix(read(t, dir, results.File), string(partial[1:])+"\n") {
					t.Errorf("shard %d: the results lack the partial result %s", number, partial)
				}
				if curves := read(t, dir, results.CurvesFile); !strings.Contains(curves, ",complete\n") || !strings.HasSuffix(curves, ",false\n") {
					t.Errorf("the curves are not marked as partial:\n%s", curves)
				}
			})
		}
	}
}

func TestUndecodableWorkRestarts(t *testing.T) {
	dir, s := t.TempDir(), mustParse(t, coupleStudy)
	_, err := RunShard(t.Context(), dir, s, Shard{1, 2}, Options{})
	check(t, err)
	path := glob(t, dir, progressDir, "*", "*.1-of-2")[0]
	saved := readSealed[progress](t, path, progressType)
	saved.Ledger = saved.Ledger[:50]
	check(t, atomicfile.Write(path, record.Seal(progressType, saved)))
	if _, notes := run(t, dir, s, Options{}); !strings.Contains(notes, "restarts") || resultsIn(t, dir) != undisturbed(t, s) || glob(t, path+".damaged") == nil {
		t.Errorf("the results differ or the old file is gone, with the notes %q", notes)
	}
}

func TestRestoredMatrixClearsFailure(t *testing.T) {
	dir := t.TempDir()
	matrixPath := filepath.Join(dir, "m.csv")
	check(t, os.WriteFile(matrixPath, []byte("0.5,0.5\n0.2,0.8"), 0o666))
	s, err := Parse([]byte("cases: [{command: tv matrix, file: m.csv, pairs: 4096, steps: 5}]"), dir)
	check(t, err)
	runShard := func(number int) {
		_, err := RunShard(t.Context(), dir, s, Shard{number, 3}, Options{})
		check(t, err)
	}
	expectState := func(expected State) {
		t.Helper()
		if status, err := Merge(t.Context(), dir, Options{}); err != nil || status.Count(expected) != 1 {
			t.Errorf("the status is %+v (%v), expected the state %s", status, err, expected)
		}
	}
	runShard(1)
	check(t, os.Rename(matrixPath, matrixPath+".moved"))
	expectState(Begun) // a merge without the matrix records no failure
	runShard(2)
	expectState(Failed)
	check(t, os.Rename(matrixPath+".moved", matrixPath))
	runShard(2)
	expectState(Begun)
}

func TestRetryRestoresPartialResult(t *testing.T) {
	o := &outcomes{of: map[string]outcome{}, partials: map[string]outcome{}}
	var actual []string
	for _, kind := range []string{failed, retried, stopped, failed, retried, finished, failed, retried} {
		o.add("id", outcome{kind: kind})
		actual = append(actual, o.of["id"].kind)
	}
	if expected := []string{failed, "", stopped, failed, stopped, finished, finished, finished}; !slices.Equal(actual, expected) {
		t.Errorf("the outcomes are %q, expected %q", actual, expected)
	}
}

func TestDirectoryThatIsNotUTF8IsStored(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "caf\xe9")
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Skipf("the file system rejects the name: %v", err)
	}
	check(t, os.WriteFile(filepath.Join(dir, "m.csv"), []byte("0.5,0.5\n0.2,0.8"), 0o666))
	s, err := Parse([]byte("cases: [{command: exact matrix, file: m.csv}]"), dir)
	check(t, err)
	check(t, Store(t.Context(), dir, s, Options{}))
	if status, notes := run(t, dir, nil, Options{}); status.Finished != 1 {
		t.Errorf("the stored study fails: %s", notes)
	}
}

func TestSymbolicLinksArePreserved(t *testing.T) {
	dir := t.TempDir()
	names := []string{results.File, results.SummaryFile, results.CurvesFile, "checkpoint"}
	for _, name := range names {
		createSymlink(t, name+".target", filepath.Join(dir, name))
	}
	for range 2 { // the links dangle only at first
		run(t, dir, mustParse(t, bounds), Options{})
		runCheckpoint(t.Context(), t, filepath.Join(dir, "checkpoint"), mustJob(t, job.Couple, "pairs=64", "steps=2"))
	}
	for _, name := range names {
		if _, err := os.Readlink(filepath.Join(dir, name)); err != nil || read(t, dir, name+".target") == "" {
			t.Errorf("%s is not a link to its content: %v", name, err)
		}
	}
}

func TestResultsWithoutJournalsAreBackedUp(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, mustParse(t, coupleStudy), Options{})
	expected := read(t, dir, results.File)
	check(t, os.RemoveAll(filepath.Join(dir, journalDir)))
	for range 2 { // the new results are longer than the old
		run(t, dir, mustParse(t, "{replicates: 2, "+coupleStudy[1:]), Options{Threads: 7})
	}
	if backupPaths := glob(t, dir, "*.old"); len(backupPaths) != 1 || read(t, backupPaths[0]) != expected {
		t.Errorf("the backups are %q", backupPaths)
	}
}

// stubLocks makes every lock call succeed without locking, or fail with err.
func stubLocks(t *testing.T, err error) {
	previousExclusive, previousShared := exclusive, shared
	t.Cleanup(func() { exclusive, shared = previousExclusive, previousShared })
	exclusive = func(*flock.Flock, context.Context, time.Duration) (bool, error) { return err == nil, err }
	shared = exclusive
}

func TestLockErrorCodesMeanNoLocks(t *testing.T) {
	const enotsupp = syscall.Errno(524) // from Cray's DVS
	for _, code := range []syscall.Errno{enotsupp, syscall.ENOSYS, syscall.ENOLCK, syscall.EINVAL} {
		stubLocks(t, code)
		if status, _ := run(t, t.TempDir(), mustParse(t, bounds), Options{}); status.Finished != 3 {
			t.Errorf("errno %d gives %+v", code, status)
		}
	}
	stubLocks(t, &fs.PathError{Op: "open", Err: syscall.EACCES})
	if _, err := Run(t.Context(), t.TempDir(), mustParse(t, bounds), Options{}); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a lock file that cannot be opened gives %v", err)
	}
}

func TestWritersWithoutLocksOnlyRepeatWork(t *testing.T) {
	dir, s := t.TempDir(), mustParse(t, "{replicates: 3, defaults: {command: couple, pairs: 4096, steps: 40}}")
	expected := undisturbed(t, s)
	stubLocks(t, nil)
	var writers sync.WaitGroup
	for range 3 {
		writers.Go(func() {
			if status, err := Run(t.Context(), dir, s, Options{Threads: 1, SaveEvery: time.Millisecond}); err != nil || status.Finished != 3 {
				t.Errorf("a writer gives %+v, %v", status, err)
			}
		})
	}
	if writers.Wait(); resultsIn(t, dir) != expected {
		t.Error("the results differ")
	}

	path, j := filepath.Join(dir, "checkpoint"), mustJob(t, job.Couple, "pairs=2048", "steps=10", "seed=1")
	slower, err := OpenCheckpoint(t.Context(), path, j, SaveEvery)
	check(t, err)
	defer slower.Close()
	runCheckpoint(t.Context(), t, path, j)
	if saveHalf(t, slower); readSealed[storedCheckpoint](t, path, checkpointType).Result == nil {
		t.Error("the slower writer replaced the finished checkpoint")
	}
}

// failingStore is a checkpoint whose saves of progress fail.
type failingStore struct {
	*Checkpoint
	err    error
	onSave func()
}

func (s *failingStore) saveProgress(progress) error {
	s.onSave()
	return s.err
}

func TestOnlyFileInUseLetsRunContinueWithoutSaving(t *testing.T) {
	const sharingViolation = syscall.Errno(32)
	previous := isInUse
	t.Cleanup(func() { isInUse = previous })
	isInUse = func(err error) bool { return errors.Is(err, sharingViolation) }
	for _, saveErr := range []error{sharingViolation, syscall.ENOSPC} {
		c, err := OpenCheckpoint(t.Context(), filepath.Join(t.TempDir(), "c"), mustJob(t, job.Couple, "pairs=2048", "steps=10"), SaveEvery)
		check(t, err)
		store := &failingStore{Checkpoint: c, err: saveErr}
		running := &task{job: c.Job, keeper: store, saveEvery: 0, threads: c.Job.Threads} // the first save is due at once
		store.onSave = func() { running.saveEvery = SaveEvery }
		result, err := running.finish(t.Context())
		c.Close()
		if isTransient := isInUse(saveErr); running.saveEvery == 0 || result.Completed() != isTransient || (err == nil) != isTransient {
			t.Errorf("after a save with the error %v, complete is %t and the error is %v", saveErr, result.Completed(), err)
		}
	}
}
