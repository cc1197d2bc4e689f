package slurm

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// mockCommands log their arguments. Job IDs count from 7001, and MOCK_* variables
// select the behaviour.
var mockCommands = map[string]string{
	"scontrol": `echo "MaxArraySize = ${MOCK_ARRAY_SIZE:-1001}"`,
	"scancel":  `[ -z "$SCANCEL_STATE$MOCK_SCANCEL_FAILS" ]`,
	"sbatch": `printf "$MOCK_BANNER"
		case "$*" in *"/dev/stdin $MOCK_REJECT "*) echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1; esac
		[ -z "${SBATCH_ARRAY_INX+set}${SBATCH_WAIT+set}${SBATCH_OUTPUT+set}${SLURM_ARRAY_TASK_ID+set}" ] || exit 9
		printf %s "$MOCK_STDERR" >&2
		printf "${MOCK_FORMAT:-Submitted batch job %s\n}" $((7000 + $(grep -c ^sbatch "$MOCK_LOG")))
		case "$*" in *"/dev/stdin $MOCK_FAIL_AFTER_ID "*) exit 1; esac`,
}

// commonArguments matches what every sbatch call has, in a test's directory.
var commonArguments = regexp.MustCompile(` --job-name=\S+ --open-mode=append --requeue| --nodes=1| --output=DIR\S+| /dev/stdin| lockstep DIR \d+`)

// submitToMock returns the commands that a submission ran, without commonArguments.
func submitToMock(ctx context.Context, t *testing.T, s Submission, environment map[string]string) (log string, _ []Job, _ error) {
	if runtime.GOOS == "windows" {
		t.Skip("the mock commands need a shell")
	}
	mockDirectory := t.TempDir()
	logPath := filepath.Join(mockDirectory, "log")
	t.Setenv("PATH", mockDirectory+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("MOCK_LOG", logPath)
	for name, value := range environment {
		t.Setenv(name, value)
	}
	for name, body := range mockCommands {
		text := "#!/bin/sh\nprintf '%s\\n' \"" + name + " $*\" >>\"$MOCK_LOG\"\n" + body + "\n"
		if err := os.WriteFile(filepath.Join(mockDirectory, name), []byte(text), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(t.TempDir())
	workingDirectory, _ := os.Getwd()
	s.Program = "lockstep"
	jobs, err := s.Submit(ctx)
	text, _ := os.ReadFile(logPath)
	return strings.TrimSpace(commonArguments.ReplaceAllString(strings.ReplaceAll(string(text), workingDirectory, "DIR"), "")), jobs, err
}

func TestSubmitRunsExpectedCommands(t *testing.T) {
	type variables = map[string]string
	const defaultCommands = `
		sbatch plan 0
		scontrol show config
		sbatch --dependency=afterany:7001 --array=0-2 shard 1
		sbatch --dependency=afterany:7002 merge 0`
	const secondClusterCommands = `
		scontrol --clusters=second show config
		sbatch --clusters=second --dependency=afterany:7001 --array=0-2 shard 1
		sbatch --clusters=second --dependency=afterany:7002 merge 0`
	const waitCommands = `
		sbatch plan 0
		scontrol show config
		sbatch --dependency=afterany:7001 --array=0-2 shard 1
		sbatch --dependency=afterany:7002 --wait merge 0`
	for name, test := range map[string]struct {
		options                 string
		environment             variables
		expected, expectedError string
	}{
		"quiet":          {options: "-Q --quie --parsable", expected: defaultCommands},
		"several nodes":  {options: "-N 2", expected: defaultCommands},
		"banner":         {environment: variables{"MOCK_FORMAT": `1250 core-hours remain\n%s\r\n30 days left\n`}, expected: defaultCommands},
		"numeric banner": {environment: variables{"MOCK_BANNER": `Core-hours left:\n1250\n`}, expected: defaultCommands},
		"numeric banner before a rejection": {
			environment: variables{"MOCK_BANNER": `1250\n`, "MOCK_REJECT": "plan"}, expected: "sbatch plan 0", expectedError: "QOSMaxSubmitJobPerUserLimit",
		},
		"environment":         {environment: variables{"SBATCH_ARRAY_INX": "1-4", "SBATCH_OUTPUT": "x", "SLURM_ARRAY_TASK_ID": "5"}, expected: defaultCommands},
		"wait":                {options: "-QW", expected: waitCommands},
		"wait in environment": {environment: variables{"SBATCH_WAIT": "1"}, expected: waitCommands},
		"wait for failed merge": {
			options: "--wait", environment: variables{"MOCK_FAIL_AFTER_ID": "merge"}, expected: waitCommands, expectedError: "waiting for merge job 7003",
		},
		"several arrays": {options: "--ntasks-per-node 4", environment: variables{"MOCK_ARRAY_SIZE": "2"}, expected: `
			sbatch --ntasks-per-node 4 plan 0
			scontrol show config
			sbatch --ntasks-per-node 4 --dependency=afterany:7001 --array=0-1 shard 1
			sbatch --ntasks-per-node 4 --dependency=afterany:7001 --array=0-0 shard 3
			sbatch --ntasks-per-node 4 --dependency=afterany:7002:7003 merge 0`},
		"throttle": {options: "--array=1-3%2", expected: strings.Replace(defaultCommands, "0-2", "0-2%2", 1)},
		"throttle across arrays": {options: "-a %1", environment: variables{"MOCK_ARRAY_SIZE": "2"}, expected: `
			sbatch plan 0
			scontrol show config
			sbatch --dependency=afterany:7001 --array=0-1%1 shard 1
			sbatch --dependency=afterany:7001:7002 --array=0-0%1 shard 3
			sbatch --dependency=afterany:7002:7003 merge 0`},
		"throttle without arrays": {options: "--array=%2", environment: variables{"MOCK_ARRAY_SIZE": "0"}, expected: `
			sbatch plan 0
			scontrol show config
			sbatch --dependency=afterany:7001 shard 1
			sbatch --dependency=afterany:7001 shard 2
			sbatch --dependency=afterany:7001:7002 shard 3
			sbatch --dependency=afterany:7002:7003:7004 merge 0`},
		"dependency": {options: "--dep afterok:5:6,singleton,aftercorr:8", expected: `
			sbatch --dependency=afterok:5:6,singleton,aftercorr:8 plan 0
			scontrol show config
			sbatch --dependency=afterany:7001,afterok:5:6,afterok:8 --array=0-2 shard 1
			sbatch --dependency=afterany:7002,afterok:5:6,afterok:8 merge 0`},
		"alternative dependencies": {
			options:  "-dafterok:5?afterok:6",
			expected: strings.Replace(defaultCommands, "plan", "--dependency=afterok:5?afterok:6 --kill-on-invalid-dep=no plan", 1),
		},
		"cluster list": {
			options: "-M first,second", environment: variables{"MOCK_FORMAT": `Submitted batch job %s on cluster second\n`},
			expected: "sbatch --clusters=first,second plan 0" + secondClusterCommands,
		},
		"cluster in environment": {
			environment: variables{"SBATCH_CLUSTERS": "all", "MOCK_FORMAT": `%s;second\n`}, expected: "sbatch plan 0" + secondClusterCommands,
		},
		"rejection on another cluster": {
			options: "--cluster=second", environment: variables{"MOCK_FORMAT": `%s;second\n`, "MOCK_REJECT": "merge", "SCANCEL_STATE": "RUNNING"},
			expected:      "sbatch --clusters=second plan 0" + secondClusterCommands + "\nscancel --clusters=second 7001 7002",
			expectedError: "QOSMaxSubmitJobPerUserLimit; the queued jobs were cancelled",
		},
		"failed cancellation": {
			environment:   variables{"MOCK_FORMAT": `%s;second\n`, "MOCK_REJECT": "merge", "MOCK_SCANCEL_FAILS": "1"},
			expected:      "sbatch plan 0" + secondClusterCommands + "\nscancel --clusters=second 7001 7002",
			expectedError: "with: scancel --clusters=second 7001 7002",
		},
		"failure after queueing": {environment: variables{"MOCK_FAIL_AFTER_ID": "plan"}, expected: "sbatch plan 0\nscancel 7001", expectedError: "cancelled"},
		"ambiguous ID":           {environment: variables{"MOCK_FORMAT": `1250\n%s\n`}, expected: "sbatch plan 0", expectedError: "instead of one job ID"},
	} {
		t.Run(name, func(t *testing.T) {
			log, _, err := submitToMock(t.Context(), t, Submission{Shards: 3, Options: strings.Fields(test.options)}, test.environment)
			if log != strings.TrimSpace(strings.ReplaceAll(test.expected, "\t", "")) {
				t.Errorf("the commands are\n%s\nexpected\n%s", log, test.expected)
			}
			if (err == nil) != (test.expectedError == "") || err != nil && !strings.Contains(err.Error(), test.expectedError) {
				t.Errorf("the error is %v; expected %q", err, test.expectedError)
			}
		})
	}
}

func TestSubmitReportsEachWarningOnce(t *testing.T) {
	var warnings []string
	s := Submission{Shards: 2, Notify: func(line string) { warnings = append(warnings, line) }}
	_, jobs, err := submitToMock(t.Context(), t, s, map[string]string{"MOCK_FORMAT": `1250 core-hours remain\n%s;second\n`, "MOCK_STDERR": "sbatch: warning: no time limit\n"})
	if err != nil {
		t.Fatal(err)
	}
	if expected := []string{"sbatch: warning: no time limit", "1250 core-hours remain"}; !slices.Equal(warnings, expected) {
		t.Errorf("the warnings are %q; expected %q", warnings, expected)
	}
	if command := FormatCancelCommand(jobs); command != "scancel --clusters=second 7001 7002 7003" {
		t.Errorf("the cancel command is %q", command)
	}
}

func TestInterruptedSubmitCancelsQueuedJobs(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	log, _, err := submitToMock(ctx, t, Submission{Shards: 2, Notify: func(string) { cancel() }}, map[string]string{"MOCK_STDERR": "queued"})
	if !errors.Is(err, context.Canceled) || log != "sbatch plan 0\nscancel 7001" {
		t.Errorf("the error is %v, after\n%s", err, log)
	}
}

func TestLogOptionKeepsDirectoryLiteral(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a backslash is the path separator")
	}
	for directory, expected := range map[string]string{
		"/100%j":   "--output=/100%%j/slurm/plan-%j.log",
		`/a\b 1%j`: `--chdir=/a\b 1%j/slurm`,
	} {
		if option := formatLogOption(directory, "plan"); option != expected {
			t.Errorf("%s gives %s; expected %s", directory, option, expected)
		}
	}
}

func TestInvalidOptionsAreRejected(t *testing.T) {
	for options, expected := range map[string]string{
		"--time 5 --comment": "--comment needs a value",
		"--comm --time=5":    "--comm needs a value",
		"-Hp":                "-p needs a value",
		"--nice 100":         `"100" is not an option`,
		"job.sh":             `"job.sh" is not an option`,
		"-c 2 : -c 4":        `":" is not an option`,
		"--":                 `"--" is not an option`,
		"--arr=1-3":          "--array=%N",
		"-Ha0-9%2":           "--array=%N",
		"--array=%0":         "--array=%N",
		"--wr=ls":            "--wrap cannot",
		"--test":             "--test-only cannot",
		"-V":                 "--version cannot",
	} {
		err := Submission{Shards: 3, Options: strings.Fields(options)}.Check()
		if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s gives %v; expected %s", options, err, expected)
		}
	}
}

func TestOtherOptionsAreForwardedUnchanged(t *testing.T) {
	arguments := strings.Fields("-Aaccount -J a=b --comment=-Q --nice=-5 --priority -1 -koff --exclusive --site-option 3 --time 4:00:00 --site-switch")
	if user, err := parseOptions(arguments, 1); err != nil || !slices.Equal(user.forwarded, arguments) {
		t.Errorf("the forwarded options are %q (%v)", user.forwarded, err)
	}
}

func TestParseArrayLimit(t *testing.T) {
	for config, expected := range map[string]int{
		"":                          1001,
		"MaxArraySize        = 0\n": 0,
		"MaxArraySize = 40001\nSchedulerParameters = bf_interval=1,max_array_tasks=500\n": 500,
	} {
		if limit := parseArrayLimit(config); limit != expected {
			t.Errorf("%q gives %d; expected %d", config, limit, expected)
		}
	}
}

func TestScriptUsesAllocatedCPUsAndLiteralDirectory(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	const dir = `a  "b" 'c' $(echo d) *`
	cmd := exec.Command("sh", "-c", script, "job", "shard", "echo", dir, "7", "3")
	cmd.Env = append(os.Environ(), "SLURM_ARRAY_TASK_ID=2", "SLURM_CPUS_PER_TASK=2", "SLURM_CPUS_ON_NODE=8")
	if out, err := cmd.Output(); string(out) != "study run --shard 5/7 --dir "+dir+" --wait 10m --threads 8\n" {
		t.Errorf("%s%v", out, err)
	}
}
