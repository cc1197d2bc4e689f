package study

import (
	"fmt"

	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/random"
)

// initialWorkVersion is the version of stored work that states none.
var initialWorkVersion = job.WorkVersion{Design: 1, Streams: 1}

// getWorkVersion is a variable so that tests can act as a build of another version.
var getWorkVersion = job.Command.GetWorkVersion

// describeRelease names the writer of a file. It never decides what can be resumed.
func describeRelease() string { return fmt.Sprintf("%s (streams %d)", job.Version(), random.Version) }

// describeMismatch explains why stored work of a command cannot be resumed.
func describeMismatch(stored job.WorkVersion, command job.Command) string {
	return fmt.Sprintf("the saved tallies have %v, and this build uses %v", stored, getWorkVersion(command))
}
