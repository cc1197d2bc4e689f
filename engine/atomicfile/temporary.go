package atomicfile

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"time"
)

// A temporary file's name ends in the host and the process ID of its writer, so that
// a later process can tell that it was abandoned without relying on file locks.
var temporaryName = regexp.MustCompile(`^\.lockstep-[A-Z2-7]{26,}(?:\.([0-9a-f]+)\.([0-9]+))?$`)

// maxIdleTime is the time without a write after which any temporary file is abandoned.
const maxIdleTime = 24 * time.Hour

// getHostID identifies the scope in which this process's ID is unique: the host and,
// on Linux, the PID namespace.
var getHostID = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(host+namespace)))
})

var cleanedDirectories sync.Map

// createTemporary creates a file with the mode and owner of old, which may be nil.
func createTemporary(directory string, old fs.FileInfo) (*os.File, error) {
	if _, cleaned := cleanedDirectories.LoadOrStore(directory, true); !cleaned {
		RemoveAbandoned(directory)
	}
	path := filepath.Join(directory, fmt.Sprintf(".lockstep-%s.%s.%d", rand.Text(), getHostID(), os.Getpid()))
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil && old != nil {
		copyOwner(file, old)
		_ = file.Chmod(mode) // overrides the umask, where the file system has modes
	}
	return file, err
}

// RemoveAbandoned removes the temporary files that killed processes left in a
// directory: at once if they ran on this host, and otherwise after 24 hours.
func RemoveAbandoned(directory string) {
	entries, _ := os.ReadDir(directory) // cleanup is best effort
	for _, entry := range entries {
		if isAbandoned(entry) {
			_ = os.Remove(filepath.Join(directory, entry.Name()))
		}
	}
}

func isAbandoned(entry fs.DirEntry) bool {
	match := temporaryName.FindStringSubmatch(entry.Name())
	if match == nil || !entry.Type().IsRegular() {
		return false
	}
	if pid, err := strconv.Atoi(match[2]); err == nil && match[1] == getHostID() && !isRunning(pid) {
		return true
	}
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > maxIdleTime
}
