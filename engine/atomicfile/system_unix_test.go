//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"testing"
)

func TestLinksModeAndOwnerArePreserved(t *testing.T) {
	t.Chdir(t.TempDir())
	checkError(t, errors.Join(os.Mkdir("sub", 0o777), os.Symlink("../target", "sub/inner"), os.Symlink("sub/inner", "link")))
	checkError(t, Write("link", writeText("old"))) // the links dangle
	checkError(t, os.Chmod("target", 0o662))
	_ = os.Chown("target", 12, 34) // only root may
	before, err := os.Stat("target")
	checkError(t, errors.Join(err, Write("link", writeText("new"))))
	after, err := os.Stat("target")
	checkError(t, err)

	expectContent(t, "target", "new")
	expectEntries(t, "link", "sub", "target")
	expected, actual := before.Sys().(*syscall.Stat_t), after.Sys().(*syscall.Stat_t)
	if actual.Mode != expected.Mode || actual.Uid != expected.Uid || actual.Gid != expected.Gid {
		t.Errorf("the file has %+v, expected the mode and owner of %+v", actual, expected)
	}
	if target, err := os.Readlink("link"); target != "sub/inner" {
		t.Errorf("the link was replaced: %v", err)
	}
}

func TestLinkCycleIsRejected(t *testing.T) {
	t.Chdir(t.TempDir())
	checkError(t, os.Symlink("link", "link"))
	if err := Write("link", writeText("")); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("Write returned %v", err)
	}
}

func TestPipeIsWrittenDirectly(t *testing.T) {
	t.Chdir(t.TempDir())
	checkError(t, errors.Join(syscall.Mkfifo("pipe", 0o666), os.Symlink("pipe", "link")))
	written := make(chan error)
	go func() { written <- Write("link", writeText("content")) }()
	expectContent(t, "pipe", "content")
	info, err := os.Lstat("pipe")
	if checkError(t, errors.Join(err, <-written)); info.Mode().Type() != fs.ModeNamedPipe {
		t.Errorf("the pipe was replaced by a file of mode %v", info.Mode())
	}
}
