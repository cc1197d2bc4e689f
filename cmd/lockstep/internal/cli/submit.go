package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep-mcmc/lockstep/engine/study"
	"github.com/lockstep-mcmc/lockstep/engine/study/slurm"
)

func studySubmitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit FILE --dir DIR [-- SBATCH-OPTION...]",
		Short: "Run a study on Slurm",
		Long: `Submit a study to Slurm as dependent jobs: a plan, an array of shards, and a merge.
The options after -- go to sbatch; among them, --array=%N limits the running shards
to N. DIR and this program must have the same paths on the nodes. Submitting again
resumes whatever is unfinished.`,
		Example: `  lockstep study submit depth.yaml --dir depth --shards 200 -- --time 4:00:00 --cpus-per-task 8`,
	}
	c := newStudyCall(cmd)
	c.takeFile(cmd)
	cmd.Flag("threads").Usage = "worker threads of each job (default: the CPUs that Slurm gives it)"
	shards := cmd.Flags().Int("shards", 16, "the number of shards, each a task of the array")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		submission := slurm.Submission{Dir: c.dir, Shards: *shards, Notify: c.Notify}
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, submission.Options = args[:dash], args[dash:]
		}
		for _, name := range []string{"threads", "kernel", "save-every", "wait"} {
			if flag := cmd.Flag(name); flag.Changed {
				submission.Flags = append(submission.Flags, "--"+name+"="+flag.Value.String())
			}
		}
		s, err := c.load(args)
		if err = cmp.Or(err, submission.Check()); err != nil {
			return err
		}
		if submission.Program, err = os.Executable(); err != nil {
			return err
		}
		if err := study.Store(cmd.Context(), c.dir, s, c.Options); err != nil {
			return err
		}
		jobs, err := submission.Submit(untilSignal(cmd.Context()))
		if err != nil {
			return err
		}
		var text strings.Builder
		for _, job := range jobs {
			fmt.Fprintf(&text, "%-5s %s\n", job.Stage, job.ID)
		}
		tell("submitted; study status shows the progress, and this stops it: %s", slurm.FormatCancelCommand(jobs))
		_, err = io.WriteString(cmd.OutOrStdout(), text.String())
		return err
	}
	return cmd
}
