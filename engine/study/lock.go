package study

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// ErrBusy is the error for a second writer.
var ErrBusy = errors.New("locked by another lockstep process")

// lock is held until it is released or its process dies.
type lock struct{ file *flock.Flock }

type lockMode func(*flock.Flock, context.Context, time.Duration) (bool, error)

var (
	exclusive lockMode = (*flock.Flock).TryLockContext
	shared    lockMode = (*flock.Flock).TryRLockContext
)

// acquire locks the file at path, which guards what. It waits at least a moment,
// in which a killed writer can end. On a file system without locks it succeeds:
// writers then waste work, but never share a file that they append to.
func acquire(ctx context.Context, path string, mode lockMode, wait time.Duration, what string) (lock, error) {
	const moment, retry = 500 * time.Millisecond, 20 * time.Millisecond
	waiting, cancel := context.WithTimeout(ctx, max(wait, moment))
	defer cancel()
	// NFS gives an exclusive lock only on a file that is open for writing.
	file := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	switch _, err := mode(file, waiting, retry); {
	case errors.Is(err, context.DeadlineExceeded):
		return lock{}, fmt.Errorf("%s is %w; wait for it to end, or stop it", what, ErrBusy)
	case err != nil && !isLockUnsupported(err):
		return lock{}, err
	}
	return lock{file}, nil
}

// isLockUnsupported reports whether the lock call failed, rather than the opening of
// its file. File systems without locks use many codes: ENOSYS, ENOLCK, EINVAL, 524.
func isLockUnsupported(err error) bool {
	_, isErrno := errors.AsType[syscall.Errno](err)
	_, isOpenError := errors.AsType[*fs.PathError](err)
	return isErrno && !isOpenError
}

func (l lock) release() { _ = l.file.Close() } // the process's end would do the same
