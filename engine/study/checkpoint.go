package study

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/atomicfile"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/study/internal/record"
)

const checkpointType = "checkpoint"

// Checkpoint is a file in which one job keeps its progress, and at last its result.
type Checkpoint struct {
	// Job is the job that was given, with the checkpoint's seed if it had none.
	Job *job.Job
	// Notify is told if the stored work cannot be resumed. It may be nil.
	Notify func(message string)

	saveEvery time.Duration
	path      string
	lock      lock
	stored    storedCheckpoint
}

type storedCheckpoint struct {
	Key      json.RawMessage `json:"key"`
	Seed     uint64          `json:"seed,string"`
	Release  string          `json:"release"`
	Version  job.WorkVersion `json:"version,omitzero"` // of Design and Progress
	Design   []byte          `json:"design,omitempty"`
	Progress []progress      `json:"progress,omitempty"`
	Partial  json.RawMessage `json:"partial,omitempty"` // the partial result before a restart
	Result   json.RawMessage `json:"result,omitempty"`
}

// OpenCheckpoint locks the file at path for a job that simulates, and makes it if
// need be. It refuses, and leaves as it is, a file that is not this job's checkpoint.
func OpenCheckpoint(ctx context.Context, path string, j *job.Job, saveEvery time.Duration) (*Checkpoint, error) {
	if err := checkSaveEvery(saveEvery); err != nil {
		return nil, err
	}
	if !j.Simulates() {
		return nil, input.Errorf("%s has no progress to keep in a checkpoint", j.Command())
	}
	if target, err := atomicfile.Resolve(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, input.Errorf("checkpoint is %q; it must be a regular file", path)
	}
	c := &Checkpoint{Job: j, saveEvery: saveEvery, path: path}
	if err := c.read(); err != nil { // before a lock is left beside a stranger's file
		return nil, err
	}
	var err error
	if c.lock, err = acquire(ctx, path+".lock", exclusive, 0, path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, input.Errorf("checkpoint is %q; it must be a file that can be written (%v)", path, errors.Unwrap(err))
	}
	if err != nil {
		return nil, err
	}
	if err = c.read(); err == nil && c.stored.Key == nil {
		seed, _ := j.Seed()
		c.stored = storedCheckpoint{Key: json.RawMessage(j.Key()), Seed: seed}
		err = c.write()
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Checkpoint) read() error {
	if info, err := os.Stat(c.path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil
	}
	items, err := record.Unseal[storedCheckpoint](c.path, checkpointType)
	if err != nil {
		return input.Errorf("checkpoint %v; it is left as it is, so name another file", err)
	}
	stored := items[0]
	seed, drawn := c.Job.Seed()
	otherKey, otherSeed := string(stored.Key) != c.Job.Key(), !drawn && seed != stored.Seed
	switch {
	case (otherKey || otherSeed) && stored.Design == nil && stored.Partial == nil && stored.Result == nil:
		return nil // it holds no work
	case otherKey:
		return input.Errorf("checkpoint %s belongs to another run, whose %s; repeat that run, or name another file",
			c.path, difference(stored.Key, []byte(c.Job.Key())))
	case otherSeed:
		return input.Errorf("checkpoint %s belongs to another run, whose seed is %d; repeat that run, or name another file", c.path, stored.Seed)
	}
	c.stored, c.Job = stored, c.Job.WithSeed(stored.Seed)
	return nil
}

// difference names a member in which an old key differs from a new one.
func difference(oldKey, newKey []byte) string {
	var old, now map[string]json.RawMessage
	_ = errors.Join(json.Unmarshal(oldKey, &old), json.Unmarshal(newKey, &now)) // nothing is then in common
	first := ""
	for _, members := range []map[string]json.RawMessage{old, now} {
		for name := range members {
			if string(old[name]) != string(now[name]) && (first == "" || name == "command" || first != "command" && name < first) {
				first = name
			}
		}
	}
	return first + " is " + cmp.Or(string(old[first]), "not given")
}

// seal returns the function that writes the checkpoint as this build's.
func (c *Checkpoint) seal() func(io.Writer) error {
	c.stored.Release, c.stored.Version = describeRelease(), getWorkVersion(c.Job.Command())
	return record.Seal(checkpointType, c.stored)
}

func (c *Checkpoint) write() error {
	// Where the file system has no locks, another writer may have finished the run.
	if current, err := record.Unseal[storedCheckpoint](c.path, checkpointType); err == nil && current[0].Result != nil {
		return nil
	}
	return atomicfile.Write(c.path, c.seal())
}

// Run carries the job on, like [job.Job.Run]. A result that could not be stored
// is returned together with the error.
//
// Work of another [job.WorkVersion] restarts with the same seed, and the old file is
// kept as a backup. Its partial result is returned until the new run has one.
func (c *Checkpoint) Run(ctx context.Context, report func(engine.Progress)) (job.Result, error) {
	command := c.Job.Command()
	if c.stored.Result != nil {
		return command.ReadResult(c.stored.Result)
	}
	if version := cmp.Or(c.stored.Version, initialWorkVersion); c.stored.Design != nil && version != getWorkVersion(command) {
		if err := c.restart(errors.New(describeMismatch(version, command))); err != nil {
			return nil, err
		}
	}
	t := &task{job: c.Job, keeper: c, saveEvery: c.saveEvery, meter: c.Job.NewMeter(report), threads: c.Job.Threads}
	result, err := t.finish(ctx)
	if err == nil && c.stored.Partial != nil && job.IsEmpty(result) {
		return command.ReadResult(c.stored.Partial)
	}
	if err != nil || !result.Completed() {
		return result, err
	}
	if c.stored.Result, err = json.Marshal(result); err != nil {
		return result, err
	}
	c.stored.Design, c.stored.Progress, c.stored.Partial = nil, nil, nil
	return result, c.write()
}

// Close releases the file.
func (c *Checkpoint) Close() {
	c.lock.release()
	// Nobody will write again. A lock that is not empty is someone else's file.
	if info, err := os.Stat(c.path + ".lock"); err == nil && info.Size() == 0 && c.stored.Result != nil {
		_ = os.Remove(c.path + ".lock")
	}
}

func (c *Checkpoint) load() ([]byte, []progress, error) {
	for i := range c.stored.Progress {
		c.stored.Progress[i].own = true
	}
	return c.stored.Design, c.stored.Progress, nil
}

func (c *Checkpoint) restart(cause error) error {
	for _, p := range c.stored.Progress {
		if p.Partial != nil {
			c.stored.Partial = p.Partial
		}
	}
	c.stored.Design, c.stored.Progress = nil, nil
	file, err := atomicfile.Create(c.path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := c.seal()(file); err != nil {
		return err
	}
	backupPath, err := file.CommitWithBackup()
	if err == nil && c.Notify != nil {
		c.Notify(fmt.Sprintf("checkpoint %s restarts with the same seed, %d: %v; the old file is kept as %s", c.path, c.stored.Seed, cause, backupPath))
	}
	return err
}

func (c *Checkpoint) saveDesign(design []byte) error {
	c.stored.Design = design
	return c.write()
}

func (c *Checkpoint) saveProgress(p progress) error {
	c.stored.Progress = []progress{p}
	return c.write()
}
