package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"lockstep": main}) }

// needCommand skips a test where the test program cannot start itself, as under
// an emulator.
func needCommand(t *testing.T) {
	t.Helper()
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	if err := exec.Command("lockstep", "--help").Run(); errors.Is(err, syscall.ENOEXEC) {
		t.Skipf("cannot start the command: %v", err)
	}
}

func statusOf(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

// The scripts have three commands of their own:
//
//	status N ARGS…         runs lockstep and expects exit status N
//	copy-tree SOURCE DIR   copies a directory of the source tree
//	glob PATTERN           prints each matching file's name and content
func TestScripts(t *testing.T) {
	needCommand(t)
	moduleRoot, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"copy-tree": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(filepath.Join(moduleRoot, args[0]))))
			},
			"glob": func(ts *testscript.TestScript, _ bool, args []string) {
				names, err := fs.Glob(os.DirFS(ts.MkAbs(".")), args[0])
				ts.Check(err)
				_, _ = io.WriteString(ts.Stdout(), "") // clears the previous command's output
				for _, name := range names {
					_, _ = fmt.Fprintf(ts.Stdout(), "%s: %s", name, ts.ReadFile(name))
				}
			},
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec("lockstep", args[1:]...); strconv.Itoa(statusOf(err)) != args[0] {
					ts.Fatalf("want exit status %s, got %v", args[0], err)
				}
			},
		},
	})
}
