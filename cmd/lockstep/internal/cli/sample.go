package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/output"
	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/progress"
	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/render"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/job"
)

func sampleGroup() *cobra.Command {
	sample := group(&cobra.Command{Use: "sample", Short: "Draw gamma variates, or exactly from the posterior"})
	sample.AddCommand(sampleCommand(job.SampleGamma, &cobra.Command{
		Use:   "gamma --shape S [--rate R] -n N",
		Short: "Draw gamma variates",
		Long:  "Draw variates of density proportional to x^(shape-1) exp(-rate x), exactly in law.",
		Example: `  lockstep sample gamma --shape 2 --rate 4 -n 10
  lockstep sample gamma --shape 3 -n 1e8 --seed 1 --format raw --output gamma.f64`,
	}), sampleCommand(job.SamplePosterior, &cobra.Command{
		Use:   "posterior -n N",
		Short: "Draw independent, exact samples from the posterior",
		Long:  "Draw u1,...,un from their posterior given x, one row each, with no burn-in.\n\n" + modelHelp,
		Example: `  lockstep sample posterior -n 5
  lockstep sample posterior --depth 16 -n 1e6 --format csv --output draws.csv`,
	}))
	return sample
}

// sampleCommand makes cmd run a job that draws a sample.
func sampleCommand(command job.Command, cmd *cobra.Command) *cobra.Command {
	in := newInvocation(command, cmd, render.SampleFormats)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return in.runSample(cmd.Context()) }
	return cmd
}

func (in *invocation) runSample(ctx context.Context) error {
	j, format, out, err := in.prepare()
	if err != nil {
		return err
	}
	defer out.Discard()
	onScreen := out.IsStdout() && isTerminal(os.Stdout)
	if onScreen && format == render.Raw {
		return input.Errorf("format is raw, which is binary; redirect standard output or give --output")
	}

	signalled := untilSignal(ctx)
	in.reportSeed(j, format)
	reporter := progress.New(os.Stderr, isTerminal(os.Stderr) && !onScreen)
	complete, empty, err := render.Sample(signalled, out, j.Sampler(), format, reporter.Update)
	reporter.Close()
	completeness := getCompleteness(complete, empty)
	if completeness == output.Partial && format == render.Raw {
		completeness = output.PartialUnmarked
	}
	if err == nil {
		err = commitOutput(out, completeness)
	}
	if seed, drawn := j.Seed(); err != nil && drawn {
		err = fmt.Errorf("%w; --seed %d draws the same sample", err, seed)
	}
	return concludeRun(signalled, complete, err)
}
