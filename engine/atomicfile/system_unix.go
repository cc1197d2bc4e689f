//go:build unix

package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives file the group and the user of old, as far as the process may.
func copyOwner(file *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(-1, int(stat.Gid))
		_ = file.Chown(int(stat.Uid), -1)
	}
}

// isRunning counts a zombie as ended, since a container's init may reap it late or never.
func isRunning(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) && !bytes.Contains(status, []byte("\nState:\tZ"))
}
