//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

// copyOwner does nothing: the file inherits the access rights of its directory.
func copyOwner(*os.File, fs.FileInfo) {}

func isRunning(pid int) bool {
	process, err := os.FindProcess(pid) // on Windows it opens the process
	if err == nil {
		_ = process.Release()
	}
	return err == nil || os.IsPermission(err)
}
