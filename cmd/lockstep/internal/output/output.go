// Package output writes a command's results so that a failed or stopped run destroys
// nothing: a path is checked before the work, and replaced only once it is done.
package output

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/lockstep-mcmc/lockstep/engine/atomicfile"
	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// File is a destination. A regular file is replaced by Commit, and its temporary
// file exists only from the first Write. Standard output, devices and pipes are
// written directly.
type File struct {
	stream  *os.File // nil for a regular file
	target  string   // the resolved path of a regular file
	pending *atomicfile.File
}

// Open checks that path can be written, and returns an [input.Error] that names
// the option if not. An empty path and "-" are standard output.
func Open(option, path string) (*File, error) {
	if path == "" || path == "-" {
		return &File{stream: os.Stdout}, nil
	}
	f, err := openPath(path)
	if err != nil {
		return nil, input.Errorf("%s is %q; it must be a file that can be written (%v)", option, path, cmp.Or(errors.Unwrap(err), err))
	}
	return f, nil
}

func openPath(path string) (*File, error) {
	if old, err := os.Stat(path); err == nil {
		// A name such as /dev/stdout must keep the shell's redirection.
		for _, standard := range []*os.File{os.Stdout, os.Stderr} {
			if info, err := standard.Stat(); err == nil && os.SameFile(old, info) {
				return &File{stream: standard}, nil
			}
		}
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil || !old.Mode().IsRegular() {
			return &File{stream: file}, err
		}
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
	target, err := atomicfile.Resolve(path)
	if err != nil {
		return nil, err
	}
	f := &File{target: target}
	defer f.Discard()
	_, err = f.Write(nil)
	return f, err
}

// Replaces reports whether Commit would replace the given file.
func (f *File) Replaces(file fs.FileInfo) bool {
	old, err := os.Stat(f.target)
	return err == nil && os.SameFile(old, file)
}

// SameAs reports whether both would replace one file.
func (f *File) SameAs(other *File) bool { return f.target != "" && f.target == other.target }

// IsStdout reports whether f is standard output.
func (f *File) IsStdout() bool { return f.stream == os.Stdout }

func (f *File) Write(data []byte) (_ int, err error) {
	if f.stream != nil {
		return f.stream.Write(data)
	}
	if f.pending == nil {
		if f.pending, err = atomicfile.Create(f.target); err != nil {
			return 0, err
		}
	}
	return f.pending.Write(data)
}

// Completeness says how much of a run an output holds.
type Completeness int

// The values of [Completeness].
const (
	Complete        Completeness = iota
	Partial                      // the content carries its own mark
	PartialUnmarked              // the format has no room for a mark, so a marker file is written
	Empty                        // the run was stopped before it had anything to report
)

// ErrUnchanged is the error for an [Empty] output that would replace a file.
var ErrUnchanged = errors.New("the run was stopped before it had anything to report")

// Commit puts what was written in place. Partial content keeps the old file under
// the returned name, unless that file is partial too.
func (f *File) Commit(completeness Completeness) (backupPath string, err error) {
	if f.stream != nil {
		return "", nil
	}
	defer f.Discard()
	if _, err := f.Write(nil); err != nil {
		return "", err
	}
	old, err := os.Stat(f.target)
	hasOldContent := err == nil && old.Size() > 0
	switch {
	case hasOldContent && completeness == Empty:
		return "", fmt.Errorf("%w, so %s is unchanged", ErrUnchanged, f.target)
	case hasOldContent && completeness != Complete && !isPartial(f.target):
		backupPath, err = f.pending.CommitWithBackup()
	default:
		err = f.pending.Commit()
	}
	if err != nil {
		return "", err
	}
	return backupPath, updateMarkerFile(f.target, completeness == PartialUnmarked)
}

// Discard drops whatever has not been committed.
func (f *File) Discard() {
	if f.pending != nil {
		f.pending.Discard()
		f.pending = nil
	}
}
