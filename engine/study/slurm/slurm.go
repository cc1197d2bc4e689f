// Package slurm runs a stored study on a Slurm cluster, as three dependent stages:
// a plan, an array of shards, and a merge. See docs/slurm.md.
package slurm

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/study"
)

// script is the script of every job. All that a user chooses reaches it as
// arguments, so no shell ever reads it as code.
//
//go:embed job.sh
var script string

// LogDir is the directory of the jobs' logs, within the study's.
const LogDir = "slurm"

// Submission describes the jobs of a study.
type Submission struct {
	Dir     string // holds the study; see [study.Store]
	Program string // lockstep, as the nodes find it
	Shards  int
	Options []string     // of sbatch
	Flags   []string     // of lockstep, for every job
	Notify  func(string) // receives each distinct warning, Slurm's included; may be nil
}

// Job is a job that was submitted. Cluster is empty for the default cluster.
type Job struct{ Stage, ID, Cluster string }

// IDs lists the jobs' IDs.
func IDs(jobs []Job) (ids []string) {
	for _, job := range jobs {
		ids = append(ids, job.ID)
	}
	return ids
}

// FormatCancelCommand returns the shell command that cancels the jobs of one submission.
func FormatCancelCommand(jobs []Job) string {
	return strings.Join(slices.Concat([]string{"scancel"}, formatClusterOption(jobs[0].Cluster), IDs(jobs)), " ")
}

// Check rejects a submission that cannot work.
func (s Submission) Check() error {
	_, err := s.validateOptions()
	return err
}

func (s Submission) validateOptions() (user userOptions, err error) {
	if err := input.Between("shards", s.Shards, 1, study.MaxShards); err != nil {
		return user, err
	}
	if user, err = parseOptions(s.Options, s.Shards); err != nil {
		return user, err
	}
	if _, err := exec.LookPath("sbatch"); err != nil {
		return user, fmt.Errorf("study submit needs Slurm: %w", err)
	}
	return user, nil
}

// Submit queues the jobs, all on one cluster. After an error or an interruption
// it cancels those that it has queued.
func (s Submission) Submit(ctx context.Context) ([]Job, error) {
	user, err := s.validateOptions()
	if err != nil {
		return nil, err
	}
	if s.Dir, err = filepath.Abs(s.Dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(s.Dir, LogDir), 0o777); err != nil {
		return nil, err
	}
	p := pipeline{Submission: s, user: user, cluster: user.clusters, notify: s.Notify}
	p.emitWarnings(strings.Join(user.warnings, "\n"))
	if err = p.submitStages(ctx); err == nil || p.jobs == nil {
		return p.jobs, err
	}
	if last := p.jobs[len(p.jobs)-1]; last.Stage == "merge" && user.wait && ctx.Err() == nil {
		return nil, fmt.Errorf("waiting for merge job %s, whose log is in %s: %w", last.ID, filepath.Join(s.Dir, LogDir), err)
	}
	if _, cancelErr := p.runCommand(context.WithoutCancel(ctx), "", "scancel", IDs(p.jobs)...); cancelErr != nil {
		return nil, fmt.Errorf("%w; %w; cancel the queued jobs with: %s", err, cancelErr, FormatCancelCommand(p.jobs))
	}
	return nil, fmt.Errorf("%w; the queued jobs were cancelled", err)
}

// pipeline is a submission in progress.
type pipeline struct {
	Submission
	client
	user userOptions
	jobs []Job
}

func (p *pipeline) submitStages(ctx context.Context) error {
	var options []string
	if p.user.dependency != "" {
		options = append(options, "--dependency="+p.user.dependency)
	}
	if strings.Contains(p.user.dependency, "?") {
		// The later stages cannot repeat alternatives. The plan holds them back by staying pending.
		options = append(options, "--kill-on-invalid-dep=no")
	}
	if err := p.submitJob(ctx, "plan", 0, options...); err != nil {
		return err
	}
	if err := p.submitShards(ctx); err != nil {
		return err
	}
	options = []string{p.formatDependency(p.jobs[1:]...)}
	if p.user.wait {
		options = append(options, "--wait")
	}
	return p.submitJob(ctx, "merge", 0, options...)
}

// submitShards queues as many arrays as the plan's cluster needs. Slurm throttles each
// array separately, so an array also depends on the one that is concurrentCount before it.
func (p *pipeline) submitShards(ctx context.Context) error {
	config, err := p.runCommand(ctx, "", "scontrol", "show", "config")
	if err != nil {
		return err
	}
	limit := parseArrayLimit(config)
	size, concurrentCount, throttle := max(limit, 1), p.Shards, ""
	if p.user.throttle > 0 && p.user.throttle < p.Shards {
		concurrentCount, throttle = max(p.user.throttle/size, 1), "%"+strconv.Itoa(p.user.throttle)
	}
	for first := 1; first <= p.Shards; first += size {
		predecessors := []Job{p.jobs[0]}
		if index := len(p.jobs) - concurrentCount; index > 0 {
			predecessors = append(predecessors, p.jobs[index])
		}
		options := []string{p.formatDependency(predecessors...)}
		if limit > 0 {
			options = append(options, fmt.Sprintf("--array=0-%d%s", min(size, p.Shards-first+1)-1, throttle))
		}
		if err := p.submitJob(ctx, "shard", first, options...); err != nil {
			return err
		}
	}
	return nil
}

// fallibleDependency matches the dependencies that a job's exit status can invalidate.
var fallibleDependency = regexp.MustCompile(`(?i)after(ok|notok|corr):[^,]+`)

// formatDependency makes a job follow its predecessors even if they fail: shards can run
// without the plan, and the merge names what is missing. So it repeats the user's
// dependencies, since Slurm may cancel a plan for which they have failed.
func (p *pipeline) formatDependency(predecessors ...Job) string {
	terms := []string{"afterany:" + strings.Join(IDs(predecessors), ":")}
	if !strings.Contains(p.user.dependency, "?") { // Slurm cannot mix "," and "?"
		terms = append(terms, fallibleDependency.FindAllString(p.user.dependency, -1)...)
	}
	// For the plan, which is no array, aftercorr means afterok.
	return "--dependency=" + strings.ReplaceAll(strings.Join(terms, ","), "aftercorr", "afterok")
}

// submitJob queues one job or array. Of two options the later wins, so the user's
// replace the defaults but not stageOptions.
func (p *pipeline) submitJob(ctx context.Context, stage string, firstShard int, stageOptions ...string) error {
	defaults := []string{"--job-name=lockstep-" + stage, "--open-mode=append", "--requeue"}
	if !p.user.hasOutput {
		stageOptions = append(stageOptions, formatLogOption(p.Dir, stage))
	}
	// If the user's last option is unknown and lacks its value, it consumes only this one.
	const oneNode = "--nodes=1"
	scriptArguments := []string{"/dev/stdin", stage, p.Program, p.Dir, strconv.Itoa(p.Shards), strconv.Itoa(firstShard)}
	id, err := p.submitScript(ctx, slices.Concat(defaults, p.user.forwarded, []string{oneNode}, stageOptions, scriptArguments, p.Flags))
	if id != "" {
		p.jobs = append(p.jobs, Job{stage, id, p.cluster})
	}
	return err
}

// formatLogOption puts a job's log in LogDir. In a filename pattern, % begins a placeholder,
// and from Slurm 25.11 a backslash cannot be escaped. The working directory is no pattern,
// and receives the log under Slurm's default name.
func formatLogOption(dir, stage string) string {
	if strings.Contains(dir, `\`) {
		return "--chdir=" + filepath.Join(dir, LogDir)
	}
	return "--output=" + filepath.Join(strings.ReplaceAll(dir, "%", "%%"), LogDir, stage+"-%j.log")
}
