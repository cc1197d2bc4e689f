//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start begins a run, and returns once it has written a line to the pipe that
// connect makes.
func start(t *testing.T, cmd *exec.Cmd, connect func() (io.ReadCloser, error)) (*bufio.Reader, io.Closer) {
	t.Helper()
	pipe, err := connect()
	check(t, err)
	check(t, cmd.Start())
	reader := bufio.NewReader(pipe)
	_, err = reader.ReadString('\n')
	check(t, err)
	return reader, pipe
}

func command(t *testing.T, line string) *exec.Cmd {
	return exec.CommandContext(t.Context(), "lockstep", strings.Fields(line)...)
}

// The first line on standard error says that the run will take long.
func TestSignalKeepsThePartialResult(t *testing.T) {
	needCommand(t)
	for line, signal := range map[string]os.Signal{"tv": syscall.SIGINT, "couple": syscall.SIGTERM} {
		if testing.Short() && line == "tv" {
			continue // its pilot is slow under the race detector
		}
		cmd := command(t, line+" --pairs 512 --steps 1e12 --threads 1 --format json")
		var out bytes.Buffer
		cmd.Stdout = &out
		stderr, _ := start(t, cmd, cmd.StderrPipe)
		check(t, cmd.Process.Signal(signal))
		said, err := io.ReadAll(stderr)
		check(t, err)
		if status := statusOf(cmd.Wait()); status != 130 || !bytes.Contains(said, []byte("interrupted")) {
			t.Errorf("%s: status %d after %q", line, status, said)
		}
		var result struct {
			Complete *bool
			Curve    []struct{ Pairs int64 }
		}
		check(t, json.Unmarshal(out.Bytes(), &result))
		if *result.Complete || len(result.Curve) == 0 || result.Curve[0].Pairs < 1 {
			t.Errorf("%s: %s", line, &out)
		}
	}
}

func TestInterruptedSampleIsWellFormed(t *testing.T) {
	needCommand(t)
	cmd := command(t, "sample gamma --shape 2 -n 1e15 --format json --threads 1")
	stdout, _ := start(t, cmd, cmd.StdoutPipe)
	check(t, cmd.Process.Signal(syscall.SIGINT))
	rest, err := io.ReadAll(stdout)
	check(t, err)
	var sample struct {
		Values   []float64
		Complete *bool
	}
	check(t, json.Unmarshal(append([]byte(`{"values":[`), rest...), &sample))
	if status := statusOf(cmd.Wait()); status != 130 || *sample.Complete || len(sample.Values) == 0 {
		t.Errorf("status %d, %d values, complete %v", status, len(sample.Values), *sample.Complete)
	}
}

func TestClosedPipeStopsTheWorkQuietly(t *testing.T) {
	needCommand(t)
	for _, line := range []string{"sample gamma --shape 2 -n 1e15", "tv --steps 1e12 --pairs 64"} {
		cmd := command(t, line)
		var said bytes.Buffer
		cmd.Stderr = &said
		stdout, err := cmd.StdoutPipe()
		check(t, err)
		check(t, cmd.Start())
		check(t, stdout.Close())
		if status := statusOf(cmd.Wait()); status != 0 || said.Len() > 0 {
			t.Errorf("%s: status %d after %q", line, status, &said)
		}
	}
}

func TestKilledRunLeavesTheOldFile(t *testing.T) {
	needCommand(t)
	cmd := command(t, "tv --steps 1e12 --pairs 64 --output curve.csv")
	cmd.Dir = t.TempDir()
	path := filepath.Join(cmd.Dir, "curve.csv")
	check(t, os.WriteFile(path, []byte("old"), 0o600))
	start(t, cmd, cmd.StderrPipe)
	check(t, cmd.Process.Kill())
	_ = cmd.Wait()
	kept, err := os.ReadFile(path)
	check(t, err)
	if entries, _ := os.ReadDir(cmd.Dir); string(kept) != "old" || len(entries) != 1 {
		t.Errorf("the file holds %q, among %v", kept, entries)
	}
}

// startSample starts an endless sample into path, and returns once its temporary file has content.
func startSample(t *testing.T, path string) *exec.Cmd {
	cmd := command(t, "sample gamma --shape 2 -n 1e15 --threads 1 --format raw --output "+filepath.Base(path))
	cmd.Dir = filepath.Dir(path)
	check(t, cmd.Start())
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		temporaryPaths, _ := filepath.Glob(filepath.Join(cmd.Dir, fmt.Sprint(".lockstep-*.", cmd.Process.Pid)))
		for _, temporaryPath := range temporaryPaths {
			if info, err := os.Stat(temporaryPath); err == nil && info.Size() > 0 {
				return cmd
			}
		}
	}
	t.Fatal("the sample wrote no temporary file")
	return nil
}

func TestKilledSampleIsClearedAndInterruptedSampleIsMarked(t *testing.T) {
	needCommand(t)
	path := filepath.Join(t.TempDir(), "draws.f64")
	check(t, os.WriteFile(path, []byte("finished"), 0o666))
	for _, signal := range []os.Signal{syscall.SIGKILL, syscall.SIGINT} {
		cmd := startSample(t, path)
		check(t, cmd.Process.Signal(signal))
		_ = cmd.Wait()
	}
	paths, err := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
	if check(t, err); len(paths) != 3 || paths[0] != path || paths[2] != path+".incomplete" {
		t.Fatalf("the directory contains %q, expected the sample, its backup and its marker file", paths)
	}
	if backup, err := os.ReadFile(paths[1]); string(backup) != "finished" {
		t.Errorf("the backup contains %.20q (%v)", backup, err)
	}
}
