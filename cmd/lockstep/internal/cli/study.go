package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/progress"
	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/render"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/study"
)

const studyFileHelp = `FILE is YAML or JSON, keyed by the long names of the flags:

  seed: 1
  replicates: 3
  defaults: {command: tv, precision: 0.01}
  grid:
    x: {from: 0.1, to: 10, count: 5, scale: log}
    a3: [2, 3, 4]
  cases:
    - {command: tv hypercube, size: 100}`

func studyGroup() *cobra.Command {
	cmd := group(&cobra.Command{
		Use:   "study",
		Short: "Run many cases from one file, here or on a cluster",
		Long:  "Run many cases from one file, keeping their progress in a directory.\n" + studyFileHelp,
	})
	cmd.AddCommand(studyRunCommand(), studySubmitCommand(), studyStatusCommand(), studyMergeCommand(), studyPlanCommand())
	return cmd
}

// studyCall holds the flags that the study commands share.
type studyCall struct {
	study.Options
	dir string
}

// newStudyCall gives cmd the flags of a writer.
func newStudyCall(cmd *cobra.Command) *studyCall {
	c := &studyCall{SaveEvery: study.SaveEvery}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.dir, "dir", "", "the `directory` of the study's progress and results")
	flags.IntVar(&c.Threads, "threads", 0, "worker threads, for all cases together (default: every core)")
	flags.StringVar(&c.Kernel, "kernel", "", "the instruction set: auto, avx512, avx2, neon or portable")
	flags.Var((*optionalDurationFlag)(&c.SaveEvery), "save-every", "the time between two saves of a case's progress")
	flags.Var((*optionalDurationFlag)(&c.Wait), "wait", "how long to wait for another writer to end")
	c.Notify = func(message string) { tell("%s", message) }
	return c
}

// takeFile lets cmd change the directory's study.
func (c *studyCall) takeFile(cmd *cobra.Command) {
	cmd.Args = atMostOne("study file")
	cmd.Flags().BoolVar(&c.AcceptChanges, "accept-changes", false, "go on although the file has changed or removed cases on which work was done")
}

func atMostOne(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 && cmd.Name() == "submit" {
			args = args[:dash]
		}
		if len(args) > 1 {
			return input.Errorf("unexpected argument %q; %s takes one %s", args[1], cmd.CommandPath(), what)
		}
		return nil
	}
}

// load reads the study file, or returns nil if there is none but the directory's.
func (c *studyCall) load(args []string) (*study.Study, error) {
	switch {
	case c.dir == "":
		return nil, input.Errorf("dir is missing; give --dir DIR, which will hold the study's progress and results")
	case len(args) == 0:
		return nil, nil
	}
	return study.Load(args[0])
}

// directoryOf takes a study's directory from the argument or from --dir.
func directoryOf(args []string, flag string) (string, error) {
	if len(args) == 0 && flag != "" {
		return flag, nil
	}
	if len(args) == 0 || flag != "" {
		return "", input.Errorf("give the study's directory, once")
	}
	return args[0], nil
}

// watch shows the progress of some work, which a signal interrupts.
func (c *studyCall) watch(ctx context.Context, work func(context.Context) error) error {
	// Small cases keep the heap so small that it would be collected all the time.
	// These pages are never touched.
	defer runtime.KeepAlive(make([]byte, 64<<20))

	ctx = untilSignal(ctx)
	reporter := progress.New(os.Stderr, isTerminal(os.Stderr))
	time.AfterFunc(progress.Patience, reporter.Reassure)
	c.Progress, c.Notify = reporter.Update, reporter.Say
	err := work(ctx)
	reporter.Close()
	if ctx.Err() != nil && (err == nil || errors.Is(err, context.Canceled)) {
		return fmt.Errorf("%w, and the same command resumes the study", errInterrupted)
	}
	return err
}

func studyRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE --dir DIR",
		Short: "Run a study, or resume it",
		Long: `Run the unfinished cases of a study, and write DIR/results.jsonl, results.csv and
curves.csv. After a crash, the same command resumes it. Without FILE it runs the
study that DIR holds.` + "\n\n" + studyFileHelp,
		Example: `  lockstep study run depth.yaml --dry-run
  lockstep study run depth.yaml --dir depth
  lockstep study run depth.yaml --dir depth --shard 2/7    # then: lockstep study merge depth`,
	}
	c := newStudyCall(cmd)
	c.takeFile(cmd)
	shard := cmd.Flags().String("shard", "", "run only share `I/N` of the work, with I from 1 to N")
	dryRun := cmd.Flags().Bool("dry-run", false, "check the file and list the cases with their estimated cost")
	limit := cmd.Flags().String("time-limit", "", "stop after this `duration`, such as 90s or 2h, with the progress saved")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *dryRun {
			return listCases(cmd.OutOrStdout(), args, c.dir)
		}
		s, err := c.load(args)
		if err != nil {
			return err
		}
		return c.watch(cmd.Context(), func(ctx context.Context) error {
			ctx, cancel, err := withTimeLimit(ctx, *limit)
			if err != nil {
				return err
			}
			defer cancel()
			if cmd.Flag("shard").Changed {
				return c.runShard(ctx, cmd.OutOrStdout(), s, *shard)
			}
			status, err := study.Run(ctx, c.dir, s, c.Options)
			if err != nil {
				return err
			}
			return cmp.Or(render.StudyResults(cmd.OutOrStdout(), c.dir, status), failures(ctx, status.Count(study.Failed)))
		})
	}
	return cmd
}

func listCases(w io.Writer, args []string, dir string) (err error) {
	var s *study.Study
	switch {
	case len(args) > 0:
		s, err = study.Load(args[0])
	case dir != "":
		s, err = study.Open(dir)
	default:
		err = input.Errorf("the study file is missing")
	}
	if err != nil {
		return err
	}
	return render.StudyCases(w, s)
}

// withTimeLimit reads the limit as the other commands do.
func withTimeLimit(ctx context.Context, text string) (context.Context, context.CancelFunc, error) {
	if text == "" {
		return ctx, func() {}, nil
	}
	limit, err := job.Value(text).Duration("time-limit")
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	return ctx, cancel, nil
}

func (c *studyCall) runShard(ctx context.Context, w io.Writer, s *study.Study, text string) error {
	shard, err := study.ParseShard(text)
	if err != nil {
		return err
	}
	outcome, err := study.RunShard(ctx, c.dir, s, shard, c.Options)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "Shard %d of %d has done its part of %d of %d cases. After all shards, run study merge.\n",
		shard.Number, shard.Count, outcome.Done, outcome.Cases)
	return cmp.Or(err, failures(ctx, outcome.Failed))
}

// failures is the error for failed cases, unless a signal has ended the run.
func failures(ctx context.Context, count int) error {
	if count == 0 || errors.Is(ctx.Err(), context.Canceled) {
		return nil
	}
	return fmt.Errorf("%d of the cases failed", count)
}

func studyPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plan FILE --dir DIR --shards N",
		Short:   "Run the pilots that shards will share, to spare them the work",
		Example: `  lockstep study plan depth.yaml --dir depth --shards 7`,
	}
	c := newStudyCall(cmd)
	c.takeFile(cmd)
	shards := cmd.Flags().Int("shards", 0, "the number of shards that will run (required)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := c.load(args)
		if err = cmp.Or(err, input.Between("shards", *shards, 1, study.MaxShards)); err != nil {
			return err
		}
		return c.watch(cmd.Context(), func(ctx context.Context) error {
			outcome, err := study.Plan(ctx, c.dir, s, *shards, c.Options)
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "Planned %d of the %d cases that are too large for one shard.\n", outcome.Done, outcome.Cases)
			}
			return cmp.Or(err, failures(ctx, outcome.Failed))
		})
	}
	return cmd
}

func studyMergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge DIR",
		Short: "Join the shards' work into the results, and name what is missing",
		Args:  atMostOne("directory"),
	}
	c := newStudyCall(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := directoryOf(args, c.dir)
		if err != nil {
			return err
		}
		status, err := study.Merge(cmd.Context(), dir, c.Options)
		if err != nil {
			return err
		}
		if err := render.StudyResults(cmd.OutOrStdout(), dir, status); err != nil {
			return err
		}
		if missing := status.Count(study.Waiting) + status.Count(study.Begun); missing > 0 {
			return fmt.Errorf("%d of the cases are missing; %s", missing, render.Owing(status))
		}
		return failures(cmd.Context(), status.Count(study.Failed))
	}
	return cmd
}

func studyStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status DIR",
		Short: "Show a study's progress",
		Args:  atMostOne("directory"),
	}
	dirFlag := cmd.Flags().String("dir", "", "the `directory`, instead of the argument")
	formatFlag := cmd.Flags().String("format", "", "the output `format`: table, or json with every open case")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, dirErr := directoryOf(args, *dirFlag)
		format, formatErr := render.Formats{render.Table, render.JSON}.Choose(*formatFlag, "")
		if err := cmp.Or(dirErr, formatErr); err != nil {
			return err
		}
		status, err := study.ReadStatus(dir)
		if err != nil {
			return err
		}
		return render.StudyStatus(cmd.OutOrStdout(), status, format)
	}
	return cmd
}
