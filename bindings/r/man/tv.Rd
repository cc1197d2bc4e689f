\name{tv}
\alias{tv}
\alias{exact}
\alias{bound}
\alias{couple}
\alias{run_command}
\alias{partial_result}
\alias{command_options}
\alias{lockstep_version}
\title{Distances and Mixing Times}
\description{
  \code{tv} estimates a chain's total-variation curve from coupled pairs, and \code{exact} computes
  it without simulation. For the Gibbs sampler, \code{bound} evaluates the theorems and
  \code{couple} simulates their construction. \code{run_command} runs any of them by name.
}
\usage{
tv(chain = "gibbs", ..., progress = NULL)
exact(chain = "gibbs", ..., progress = NULL)
bound(...)
couple(..., progress = NULL)
run_command(command, ..., progress = NULL)
partial_result()
command_options(command = "tv")
lockstep_version()
}
\arguments{
  \item{chain}{\code{"gibbs"}, \code{"hypercube"}, \code{"shuffle"} or \code{"matrix"}.}
  \item{command}{a command as on the command line, such as \code{"exact shuffle"}.}
  \item{...}{the command's options, with \code{_} for \code{-}; \code{command_options} lists them.
    Without \code{seed}, the run follows \code{\link{set.seed}}. A seed of \eqn{2^{53}}{2^53} or
    more is given as a string. \code{rows} is a matrix, table or data frame, whose columns are paired
    with its rows by name. \code{time_limit} is seconds, a string or a \code{\link{difftime}}.}
  \item{progress}{a function, called a few times a second with a list of the current stage's
    \code{done}, \code{total}, \code{elapsed} and \code{pilot}.}
}
\value{
  A \code{lockstep_result}: the command's JSON as a list, whose \code{curve} is a data frame and in
  which what is unknown is \code{NA}. After an interrupt, \code{partial_result} returns what the
  run had reached, or \code{NULL}. \code{command_options} returns a data frame.

  Errors have the class \code{lockstep_error}, and for bad input also \code{lockstep_input_error}.
}
\seealso{\code{\link{plot.lockstep_result}}}
\examples{
result <- tv(a = 1:5, epsilon = 1e-3, precision = 0.01, seed = 42, threads = 1)
result$mixing_time$estimate
head(result$curve)

exact("matrix", rows = rbind(c(0.9, 0.1), c(0.5, 0.5)))
command_options("tv shuffle")[c("name", "default")]
}
