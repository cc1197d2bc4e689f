package cli

import (
	"bytes"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep-mcmc/lockstep/bench/workload"
	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/output"
	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/render"
	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/speed"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

type benchFlags struct {
	kernel, format, output string
	scale                  float64
}

func benchCommand() *cobra.Command {
	var flags benchFlags
	var names []string
	for _, w := range speed.Workloads {
		names = append(names, w.Name)
	}
	cmd := &cobra.Command{
		Use:   "bench [workload...]",
		Short: "Measure this machine's speed, for each workload and kernel",
		Long: `Time short jobs on one thread, with every kernel that this machine runs. It
takes a few seconds. JSON and CSV give the command line of each job.

Workloads, of which a family such as gamma may be named at once:
  ` + strings.Join(names, "\n  "),
		Example: `  lockstep bench
  lockstep bench gamma horizon --kernel auto --scale 10 --format json`,
		RunE: func(cmd *cobra.Command, asked []string) error { return flags.run(cmd.Context(), asked) },
	}
	cmd.Flags().StringVar(&flags.kernel, "kernel", "", "time only the instruction set of this `name`, or auto (default: all)")
	cmd.Flags().Float64Var(&flags.scale, "scale", 1, "multiply the size of each job by this `number`")
	cmd.Flags().StringVar(&flags.format, "format", "", "the output `format`: "+render.ResultFormats.String())
	cmd.Flags().StringVarP(&flags.output, "output", "o", "", "write to this `file` instead of standard output")
	return cmd
}

func (f benchFlags) run(ctx context.Context, asked []string) error {
	workloads, err := workload.Select(speed.Workloads, func(w workload.Workload) string { return w.Name }, asked)
	if err != nil {
		return err
	}
	if err := workload.CheckScale(f.scale); err != nil {
		return err
	}
	sets := kernels.Available()
	if f.kernel != "" {
		set, err := kernels.Select(f.kernel)
		if err != nil {
			return err
		}
		sets = []*kernels.Set{set}
	}
	format, err := render.ResultFormats.Choose(f.format, f.output)
	if err != nil {
		return err
	}
	out, err := output.Open("output", f.output)
	if err != nil {
		return err
	}
	defer out.Discard()

	signalled := untilSignal(ctx)
	report, err := speed.Measure(signalled, workloads, sets, f.scale)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err = report.Write(&text, format); err == nil {
		err = deliverOutput(out, text.Bytes(), getCompleteness(report.Complete, len(report.Rows) == 0), os.Stdout, os.Stderr)
	}
	return concludeRun(signalled, report.Complete, err)
}
