package slurm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// client runs Slurm's commands.
type client struct {
	cluster  string       // the value of --clusters; empty for the default cluster
	notify   func(string) // may be nil
	notified []string
}

// emitWarnings passes each line of text to notify, once.
func (c *client) emitWarnings(text string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && c.notify != nil && !slices.Contains(c.notified, line) {
			c.notified = append(c.notified, line)
			c.notify(line)
		}
	}
}

// excludedVariables would make every stage an array, move the logs, block sbatch,
// offset a shard's index, or make scancel skip jobs.
var excludedVariables = regexp.MustCompile(`^(SBATCH_(ARRAY_INX|OUTPUT|WAIT)|SLURM_ARRAY_TASK_ID|SCANCEL_\w+)=`)

// interruptTimeout is how long an interrupted sbatch has to print the ID of a job
// that it may have queued.
const interruptTimeout = 3 * time.Second

// runCommand returns a command's standard output, also if the command fails.
func (c *client) runCommand(ctx context.Context, stdin, program string, arguments ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, append(formatClusterOption(c.cluster), arguments...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), excludedVariables.MatchString)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return nil }, interruptTimeout
	stdout, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != 0 { // err is also set by an interruption, or if a wrapper's child holds the pipes
		return string(stdout), cmp.Or(ctx.Err(), fmt.Errorf("%s failed: %s", program, cmp.Or(strings.TrimSpace(stderr.String()), err.Error())))
	}
	c.emitWarnings(stderr.String())
	return string(stdout), nil
}

func formatClusterOption(cluster string) []string {
	if cluster == "" {
		return nil
	}
	return []string{"--clusters=" + cluster}
}

// The lines in which sbatch gives a job's ID and cluster. lockstep does not pass
// --parsable, since a number in a site's banner looks the same, but a wrapper may add it.
var (
	submittedLine = regexp.MustCompile(`(?m)^[ \t]*Submitted batch job ([1-9]\d*)(?: on cluster ([\w.-]+))?[ \t\r]*$`)
	parsableLine  = regexp.MustCompile(`(?m)^[ \t]*([1-9]\d*)(?:;([\w.-]+))?[ \t\r]*$`)
)

// submitScript queues the job script, and directs all later commands to the cluster
// that took it. The ID is empty unless a job was queued, which can be so with an error.
func (c *client) submitScript(ctx context.Context, arguments []string) (id string, _ error) {
	stdout, err := c.runCommand(ctx, script, "sbatch", arguments...)
	idLine := submittedLine
	if err == nil && !idLine.MatchString(stdout) { // after a failure, a bare number may be another job's ID
		idLine = parsableLine
	}
	c.emitWarnings(idLine.ReplaceAllString(stdout, ""))
	matches := idLine.FindAllStringSubmatch(stdout, -1)
	if len(matches) != 1 {
		return "", cmp.Or(err, fmt.Errorf("sbatch printed %q instead of one job ID; check squeue for a job that it may have queued", stdout))
	}
	c.cluster = cmp.Or(matches[0][2], c.cluster)
	return matches[0][1], cmp.Or(err, ctx.Err())
}

var arrayLimits = regexp.MustCompile(`(?i)(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)`)

// parseArrayLimit finds the maximum task count of an array in the output of
// "scontrol show config". It is 0 where arrays are disabled.
func parseArrayLimit(config string) int {
	const slurmDefault = 1001
	var limits []int
	for _, match := range arrayLimits.FindAllStringSubmatch(config, -1) {
		if limit, err := strconv.Atoi(match[1]); err == nil {
			limits = append(limits, limit)
		}
	}
	if limits == nil {
		return slurmDefault
	}
	return slices.Min(limits)
}
