// Package atomicfile writes files so that a reader or a crash finds either the old
// content or the new. It is the only writer of lockstep's outputs and stored files,
// apart from the append-only journals.
//
// The content goes to a uniquely named temporary file beside the target, which is
// synced and renamed. Symbolic links to the target, and its mode and owner, are
// preserved. Devices and pipes are written directly.
package atomicfile

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/robustio"
)

// File is the pending content of a path. Call Discard when done with it.
type File struct {
	file   *os.File
	buffer *bufio.Writer
	path   string // as given to Create
	target string // the resolved path; empty if file is a device or a pipe
}

// Create starts new content for path, which is unchanged until a commit. The first
// call for a directory also runs [RemoveAbandoned] on it.
func Create(path string) (*File, error) {
	f := &File{path: path}
	if err := f.open(); err != nil {
		return nil, f.wrapError(err)
	}
	f.buffer = bufio.NewWriterSize(f.file, 1<<16)
	return f, nil
}

func (f *File) open() error {
	old, err := os.Stat(f.path)
	if err == nil && !old.Mode().IsRegular() {
		f.file, err = os.OpenFile(f.path, os.O_WRONLY, 0)
		return err
	}
	if f.target, err = Resolve(f.path); err != nil {
		return err
	}
	f.file, err = createTemporary(filepath.Dir(f.target), old)
	return err
}

// Resolve returns the absolute path behind any symbolic links. Its last element
// need not exist.
func Resolve(path string) (string, error) {
	if _, err := os.Stat(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err // such as a cycle of links
	}
	for {
		directory, name := filepath.Split(path)
		directory, err := filepath.EvalSymlinks(cmp.Or(directory, "."))
		if err != nil {
			return "", err
		}
		link, err := os.Readlink(filepath.Join(directory, name))
		if err != nil { // not a link
			return filepath.Abs(filepath.Join(directory, name))
		}
		if path = link; !filepath.IsAbs(link) {
			path = directory + string(filepath.Separator) + link // Join would resolve ".." lexically
		}
	}
}

// Write adds to the pending content.
func (f *File) Write(data []byte) (int, error) {
	count, err := f.buffer.Write(data)
	return count, f.wrapError(err)
}

// Commit replaces the target. On Windows it retries for two seconds while another
// process has the target open; see [IsInUse].
func (f *File) Commit() error { return f.commit(robustio.Rename) }

// CommitWithBackup is like Commit, but keeps an existing target under the returned
// name, TARGET.TIME.old.
func (f *File) CommitWithBackup() (backupPath string, err error) {
	err = f.commit(func(temporary, target string) error {
		for err = fs.ErrExist; errors.Is(err, fs.ErrExist); {
			backupPath = target + "." + time.Now().UTC().Format("20060102T150405.000Z") + ".old"
			err = linkOrRename(target, backupPath)
		}
		if errors.Is(err, fs.ErrNotExist) {
			backupPath = ""
		} else if err != nil {
			return err
		}
		return robustio.Rename(temporary, target)
	})
	return backupPath, err
}

// linkOrRename gives source a name that must not exist yet. A hard link is atomic
// on NFS too. On a file system without links, the last of two racing callers wins.
func linkOrRename(source, target string) error {
	if os.Link(source, target) == nil {
		return nil
	}
	if _, err := os.Lstat(target); err == nil {
		return fs.ErrExist
	}
	return os.Rename(source, target)
}

func (f *File) commit(publish func(temporary, target string) error) error {
	defer f.Discard()
	if f.target == "" {
		return f.wrapError(cmp.Or(f.buffer.Flush(), f.file.Close()))
	}
	if err := cmp.Or(f.buffer.Flush(), f.file.Sync(), f.file.Close()); err != nil {
		return f.wrapError(err)
	}
	if err := publish(f.file.Name(), f.target); err != nil {
		return f.wrapError(err)
	}
	SyncDirectory(filepath.Dir(f.target))
	return nil
}

// Discard drops the content, unless it was committed.
func (f *File) Discard() {
	_ = f.file.Close()
	if f.target != "" {
		_ = os.Remove(f.file.Name())
	}
}

// wrapError names the caller's path in err, instead of the temporary file.
func (f *File) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: "write", Path: f.path, Err: cmp.Or(errors.Unwrap(err), err)}
}

// Write replaces the file at path with what write produces.
func Write(path string, write func(io.Writer) error) error {
	return writeAndPublish(path, write, robustio.Rename)
}

// WriteNew is like Write, but leaves an existing file and returns [fs.ErrExist].
func WriteNew(path string, write func(io.Writer) error) error {
	return writeAndPublish(path, write, linkOrRename)
}

func writeAndPublish(path string, write func(io.Writer) error, publish func(temporary, target string) error) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if err := write(f); err != nil {
		return err
	}
	return f.commit(publish)
}

// IsInUse reports whether a commit may have failed because another process has the
// target open, which only Windows forbids. A later commit can then succeed.
func IsInUse(err error) bool { return robustio.IsEphemeralError(err) }

// SyncDirectory makes the entries of a directory durable, on systems that can.
func SyncDirectory(path string) {
	if directory, err := os.Open(path); err == nil {
		_ = errors.Join(directory.Sync(), directory.Close())
	}
}
