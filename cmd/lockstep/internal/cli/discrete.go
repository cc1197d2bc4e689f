package cli

import (
	"github.com/spf13/cobra"

	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/job"
)

const (
	hypercubeHelp = `A step of the lazy walk on {0,1}^n writes a fair bit to a uniform coordinate.`
	shuffleHelp   = `A step swaps a uniform card into a uniform position.`
	matrixHelp    = `FILE holds the transition matrix, with row i the probabilities of the steps from
state i: as CSV, with or without state names, or in Matrix Market format. It may
be gzipped. Columns pair with rows by name.`
	meetingHelp = `Two coupled copies meet at step T, and the distance at step t is at most P(T > t).`
)

// withMeetingCommands adds the discrete chains to tv.
func withMeetingCommands(tv *cobra.Command) *cobra.Command {
	tv.AddCommand(
		resultCommand(job.TVHypercube, &cobra.Command{
			Use:   "hypercube --size N",
			Short: "Couple the lazy walk on the hypercube",
			Long:  hypercubeHelp + "\n" + meetingHelp + "\nThe Hamming weight gives a lower bound.",
			Example: `  lockstep tv hypercube --size 100 --plot cube.svg
  lockstep tv hypercube --size 1e6 --versus antipodal --pairs 1000 --epsilon 0.25`,
		}),
		resultCommand(job.TVShuffle, &cobra.Command{
			Use:   "shuffle --size N",
			Short: "Couple the shuffle by random transpositions",
			Long: shuffleHelp + "\n" + meetingHelp +
				"\nBroder's strong stationary time gives a tighter bound, and fixed points a lower one.",
			Example: `  lockstep tv shuffle --size 52 --plot deck.svg
  lockstep tv shuffle --size 5 --versus 2,1,4,5,3 --format json`,
		}),
		withFileArgument(resultCommand(job.TVMatrix, &cobra.Command{
			Use:   "matrix FILE",
			Short: "Couple any finite chain, given by its transition matrix",
			Long:  matrixHelp + "\n" + meetingHelp + "\nWithout --start, the worst pair of starts is reported: P(T > t) is computed from\nthe matrix, or simulated if --pairs is given.",
			Example: `  lockstep tv matrix weather.csv
  lockstep tv matrix weather.csv --start rain --versus sun --coupling independent
  lockstep tv matrix graph.mtx --start 1 --versus 1000 --pairs 1e4`,
		})),
	)
	return tv
}

// quickerWays is the advice for a run that turns out long, if there is any.
func quickerWays(spec job.Spec) string {
	if spec.Command != job.TVMatrix || spec.Options["start"] != "" || spec.Options["pairs"] == "" {
		return ""
	}
	return `every pair of starts is being simulated; without --pairs the bound is computed from the matrix, which is usually faster`
}

// withExactCommands adds the discrete chains to exact.
func withExactCommands(exact *cobra.Command) *cobra.Command {
	const computes = "Compute the largest distance to the stationary law over all starts, and the mixing times.\n"
	exact.AddCommand(
		resultCommand(job.ExactHypercube, &cobra.Command{
			Use:     "hypercube --size N",
			Short:   "Compute the hypercube's curve, by Hamming weight",
			Long:    computes + hypercubeHelp,
			Example: `  lockstep exact hypercube --size 1000 --epsilon 0.25`,
		}),
		resultCommand(job.ExactShuffle, &cobra.Command{
			Use:     "shuffle --size N",
			Short:   "Compute the shuffle's curve, by cycle type",
			Long:    computes + shuffleHelp,
			Example: `  lockstep exact shuffle --size 52 --plot deck.svg`,
		}),
		withFileArgument(resultCommand(job.ExactMatrix, &cobra.Command{
			Use:   "matrix FILE",
			Short: "Compute a finite chain's curve, stationary law and second eigenvalue",
			Long:  computes + matrixHelp,
			Example: `  lockstep exact matrix weather.csv
  lockstep exact matrix counts.csv --normalize
  lockstep exact matrix --rows '[[0.9,0.1],[0.5,0.5]]' --start 1 --format json`,
		})),
	)
	return exact
}

// withFileArgument takes cmd's one argument as its option file.
func withFileArgument(cmd *cobra.Command) *cobra.Command {
	file := cmd.Flag("file")
	file.Hidden = true
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return nil
		case len(args) > 1 || file.Changed:
			return input.Errorf("unexpected argument %q; %s takes one file", args[len(args)-1], cmd.CommandPath())
		}
		return file.Value.Set(args[0])
	}
	return cmd
}
