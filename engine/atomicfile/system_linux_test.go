package atomicfile

import (
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

func TestZombieIsNotRunning(t *testing.T) {
	child := exec.Command("true")
	checkError(t, child.Start())
	checkError(t, unix.Waitid(unix.P_PID, child.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil))
	if isRunning(child.Process.Pid) {
		t.Error("a zombie counts as running")
	}
	checkError(t, child.Wait())
}
