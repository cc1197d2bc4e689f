package study

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-mcmc/lockstep/engine/job"
)

func withoutRun(t *testing.T, result job.Result) string {
	t.Helper()
	text, err := json.Marshal(result)
	check(t, err)
	return runField.ReplaceAllString(string(text), "")
}

func mustJob(t *testing.T, command job.Command, options ...string) *job.Job {
	t.Helper()
	spec := job.Spec{Command: command, Options: map[string]job.Value{}}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		spec.Options[name] = job.Value(value)
	}
	j, err := spec.Parse()
	check(t, err)
	return j
}

func carryOn(ctx context.Context, path string, j *job.Job) (job.Result, error) {
	c, err := OpenCheckpoint(context.WithoutCancel(ctx), path, j, 2*time.Millisecond)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.Run(ctx, nil)
}

func TestACheckpointKeepsItsSeedItsWorkAndItsResult(t *testing.T) {
	for command, options := range map[job.Command][]string{
		job.TV:          {"pairs=8192", "steps=150", "depth=2"},
		job.Couple:      {"pairs=600", "steps=2000"},
		job.TVMatrix:    {"pairs=2e5", "file=testdata/weather.csv"},
		job.TVHypercube: {"pairs=5000", "size=300"},
		job.TVShuffle:   {"pairs=5000", "size=40"},
	} {
		if testing.Short() && command != job.TVShuffle {
			continue
		}
		path, first := filepath.Join(t.TempDir(), "c"), mustJob(t, command, options...)
		undisturbed, err := first.Run(t.Context(), nil)
		check(t, err)
		var result job.Result
		for j, limit := first, time.Duration(0); result == nil || !result.Completed(); limit += limit/2 + time.Millisecond {
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			result, err = carryOn(ctx, path, j)
			cancel()
			check(t, err)
			j = mustJob(t, command, options...) // with another random seed
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		stored, err := carryOn(ended, path, first)
		check(t, err)
		if want := withoutRun(t, undisturbed); withoutRun(t, result) != want || withoutRun(t, stored) != want {
			t.Errorf("%s: the resumed or the stored result differs from\n%s", command, want)
		}
	}
}

func TestACheckpointRefusesOthers(t *testing.T) {
	dir := t.TempDir()
	path, other := filepath.Join(dir, "c"), filepath.Join(dir, "notes.txt")
	first, err := OpenCheckpoint(t.Context(), path, mustJob(t, job.TV, "seed=1"), SaveEvery)
	check(t, errors.Join(err, os.WriteFile(other, []byte("mine\n"), 0o666)))
	defer first.Close()
	check(t, first.saveDesign([]byte("work")))
	before := read(t, path)
	for _, c := range []struct{ path, option, want string }{
		{path, "seed=1", "locked by another"},
		{path, "seed=2", "whose seed is 1"},
		{path, "x=3", "whose x is 2"},
		{path, "steps=3", "whose steps is not given"},
		{other, "seed=1", "not written by lockstep"},
		{dir, "seed=1", "regular file"},
		{filepath.Join(dir, "no", "c"), "seed=1", "can be written"},
	} {
		if _, err := carryOn(t.Context(), c.path, mustJob(t, job.TV, c.option)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s gives %v", c.path, c.option, err)
		}
	}
	if read(t, path) != before || read(t, other) != "mine\n" || len(glob(t, dir, "*")) != 3 {
		t.Error("a file has changed")
	}
}
