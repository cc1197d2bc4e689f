package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func checkError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeText(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func expectContent(t *testing.T, path, expected string) {
	t.Helper()
	if actual, err := os.ReadFile(path); string(actual) != expected {
		t.Errorf("%s contains %q, expected %q (%v)", path, actual, expected, err)
	}
}

func expectEntries(t *testing.T, expected ...string) {
	t.Helper()
	actual, err := filepath.Glob("*")
	if slices.Sort(expected); err != nil || !slices.Equal(actual, expected) {
		t.Errorf("the directory contains %q, expected %q (%v)", actual, expected, err)
	}
}

func TestFailedWriteKeepsOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	checkError(t, WriteNew("file", writeText("old")))
	if err := WriteNew("file", writeText("second")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("the second WriteNew returned %v", err)
	}
	err := Write("file", func(w io.Writer) error {
		return errors.Join(writeText(strings.Repeat("new", 1<<16))(w), syscall.ENOSPC)
	})
	if !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("Write returned %v", err)
	}
	if err := Write(filepath.Join("missing", "file"), writeText("")); !errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), ".lockstep-") {
		t.Errorf("Write into a missing directory returned %v", err)
	}
	expectContent(t, "file", "old")
	expectEntries(t, "file")
}

func TestConcurrentWritersAllSucceed(t *testing.T) {
	t.Chdir(t.TempDir())
	var writers, opened sync.WaitGroup
	opened.Add(4)
	for range 4 {
		writers.Go(func() {
			err := Write("file", func(w io.Writer) error {
				opened.Done()
				opened.Wait()
				RemoveAbandoned(".")
				return writeText("content")(w)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	expectContent(t, "file", "content")
	expectEntries(t, "file")
}

// On Windows the rename fails until the reader closes the file.
func TestWriteSucceedsWhileReaderHasFileOpen(t *testing.T) {
	t.Chdir(t.TempDir())
	checkError(t, Write("file", writeText("old")))
	reader, err := os.Open("file")
	checkError(t, err)
	closed := make(chan error)
	time.AfterFunc(100*time.Millisecond, func() { closed <- reader.Close() })
	checkError(t, errors.Join(Write("file", writeText("new")), <-closed))
	expectContent(t, "file", "new")
}

func TestBackupsAreNeverOverwritten(t *testing.T) {
	t.Chdir(t.TempDir())
	var backupPaths []string
	for index := range 4 {
		f, err := Create("file")
		checkError(t, err)
		checkError(t, writeText(fmt.Sprint(index))(f))
		backupPath, err := f.CommitWithBackup()
		checkError(t, err)
		backupPaths = append(backupPaths, backupPath)
	}
	if backupPaths[0] != "" {
		t.Errorf("a missing file has the backup %q", backupPaths[0])
	}
	for index, path := range append(backupPaths[1:], "file") {
		expectContent(t, path, fmt.Sprint(index))
	}
}

func TestOnlyAbandonedTemporaryFilesAreRemoved(t *testing.T) {
	t.Chdir(t.TempDir())
	const unusedPID = 1<<31 - 4
	formatName := func(letter, host string, pid int) string {
		return fmt.Sprintf(".lockstep-%s.%s.%d", strings.Repeat(letter, 26), host, pid)
	}
	expected := []string{"file"}
	for _, c := range []struct {
		name string
		age  time.Duration
		kept bool
	}{
		{formatName("A", getHostID(), unusedPID), 0, false},
		{formatName("B", getHostID(), os.Getpid()), time.Hour, true},
		{formatName("C", "00", unusedPID), time.Hour, true},
		{formatName("D", "00", unusedPID), 2 * maxIdleTime, false},
		{".lockstep-" + strings.Repeat("E", 26), 2 * maxIdleTime, false},
		{".lockstep-notes", 2 * maxIdleTime, true},
	} {
		checkError(t, errors.Join(os.WriteFile(c.name, nil, 0o666), os.Chtimes(c.name, time.Time{}, time.Now().Add(-c.age))))
		if c.kept {
			expected = append(expected, c.name)
		}
	}
	checkError(t, Write("file", writeText("")))
	expectEntries(t, expected...)
}
