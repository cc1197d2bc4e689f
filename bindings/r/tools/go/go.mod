// This file only marks the module's root: src/Makevars builds with -modfile=lockstep.mod.
// If it were the link to the repository's go.mod, "go mod tidy" here would empty that file.
module github.com/lockstep-mcmc/lockstep

go 1.27.0
