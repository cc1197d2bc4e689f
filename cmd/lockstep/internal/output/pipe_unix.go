//go:build unix

package output

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// IsClosedPipe reports whether a write failed because its reader has left.
func IsClosedPipe(err error) bool { return errors.Is(err, unix.EPIPE) }

// OnClosedPipe calls stop if f is a pipe and its reader leaves, so that a long
// run does not go on for nobody.
func (f *File) OnClosedPipe(stop func()) {
	if f.stream == nil {
		return
	}
	if info, err := f.stream.Stat(); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return
	}
	watched := []unix.PollFd{{Fd: int32(f.stream.Fd())}} // errors and hang-ups are always reported
	go func() {
		for {
			if _, err := unix.Poll(watched, -1); !errors.Is(err, unix.EINTR) {
				break
			}
		}
		if watched[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			stop()
		}
	}()
}
