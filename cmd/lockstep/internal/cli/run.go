package cli

import (
	"bytes"
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/output"
	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/progress"
	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/render"
	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/study"
)

// invocation is a job's Spec together with the flags that say where its result goes.
type invocation struct {
	spec           job.Spec
	formats        render.Formats
	format, output string
	sides          []*sideFile
	checkpoint     string
	saveEvery      time.Duration
}

func newInvocation(command job.Command, cmd *cobra.Command, formats render.Formats) *invocation {
	in := &invocation{spec: specFlags(cmd, command), formats: formats}
	cmd.Flags().StringVar(&in.format, "format", "", "the output `format`: "+formats.String()+" (default: by the extension of --output, else table)")
	cmd.Flags().StringVarP(&in.output, "output", "o", "", "write to this `file` instead of standard output")
	return in
}

// resultCommand makes cmd run a job that has a result. It offers a plot, and any
// further side files.
func resultCommand(command job.Command, cmd *cobra.Command, sides ...sideFile) *cobra.Command {
	in := newInvocation(command, cmd, render.ResultFormats)
	for _, side := range append([]sideFile{plotFile}, sides...) {
		cmd.Flags().StringVar(&side.path, side.flag, "", side.help)
		in.sides = append(in.sides, &side)
	}
	if command.Simulates() {
		cmd.Flags().StringVar(&in.checkpoint, "checkpoint", "", "keep the progress in this `file`, and resume from it")
		in.saveEvery = study.SaveEvery
		cmd.Flags().Var((*durationFlag)(&in.saveEvery), "save-every", "the time between two saves of the checkpoint")
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return in.runResult(cmd.Context()) }
	return cmd
}

// prepare checks the job and its output before any work.
func (in *invocation) prepare() (j *job.Job, format render.Format, out *output.File, err error) {
	if j, err = in.spec.Parse(); err != nil {
		return
	}
	if format, err = in.formats.Choose(in.format, in.output); err != nil {
		return
	}
	out, err = output.Open("output", in.output)
	return
}

// reportSeed tells a seed that was drawn at random, if the output will not.
func (in *invocation) reportSeed(j *job.Job, format render.Format) {
	if seed, drawn := j.Seed(); drawn && !format.ShowsSeed() {
		tell("seed %d", seed)
	}
}

func (in *invocation) runResult(ctx context.Context) error {
	j, format, out, err := in.prepare()
	if err != nil {
		return err
	}
	defer out.Discard()
	sides, err := in.openSides(j, format, out)
	if err != nil {
		return err
	}

	run := j.Run
	if in.checkpoint != "" {
		checkpoint, err := study.OpenCheckpoint(ctx, in.checkpoint, j, in.saveEvery)
		if err != nil {
			return err
		}
		defer checkpoint.Close()
		j, run = checkpoint.Job, checkpoint.Run
		checkpoint.Notify = func(message string) { tell("%s", message) }
	}

	signalled := untilSignal(ctx)
	in.reportSeed(j, format)
	ctx, cancel := context.WithCancel(signalled)
	defer cancel()
	if len(sides) == 0 {
		out.OnClosedPipe(cancel)
	}
	reporter := progress.New(os.Stderr, isTerminal(os.Stderr))
	reporter.Advice = quickerWays(in.spec)
	time.AfterFunc(progress.Patience, reporter.Reassure)
	result, runErr := run(ctx, reporter.Update)
	reporter.Close()
	if result == nil {
		return runErr
	}

	// Each output is worth having if another fails.
	completeness := getCompleteness(result.Completed(), job.IsEmpty(result))
	var text bytes.Buffer
	if err = render.Result(&text, result, format); err == nil {
		err = deliverOutput(out, text.Bytes(), completeness, os.Stdout, os.Stderr)
	}
	if output.IsClosedPipe(err) && (len(sides) > 0 || runErr != nil) {
		err = nil
	}
	for _, side := range sides {
		err = errors.Join(err, side.save(signalled, j, result, completeness))
	}
	if format == render.CSV && !output.IsClosedPipe(err) {
		for _, note := range render.Notes(result) {
			tell("%s", note)
		}
	}
	return concludeRun(signalled, result.Completed(), errors.Join(runErr, err))
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
