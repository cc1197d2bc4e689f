library(lockstep)

read_results <- function(members, commands = "tv") {
  path <- tempfile()
  writeLines(sprintf('{"case":{"command":"%s"},%s}', commands, members), path)
  read_study(path)
}

# Without upper_decay, the rate of a tv result is the bound's decay.
without_rate <- c(
  '"rate":{"value":0.1}',
  '"rate":null,"upper_decay":{"value":0.2}',
  '"rate":null,"upper_decay":null'
)
with_rate <- c('"rate":{"value":0.8},"upper_decay":{"value":0.3}', '"rate":{"value":0.9}')
cases <- read_results(c(without_rate, with_rate), c(rep("tv", 4), "exact"))$cases
stopifnot(
  identical(is.na(read_results(without_rate)$cases$rate.value), rep(TRUE, 3)),
  identical(cases$rate.value, c(NA, NA, NA, 0.8, 0.9)),
  identical(cases$upper_decay.value, c(0.1, 0.2, NA, 0.3, NA))
)

# Partial curves are marked.
finished <- '"complete":true,"curve":[{"t":1},{"t":2}]'
partial <- '"complete":false,"curve":[{"t":1}]'
stopifnot(
  is.null(read_results(finished)$curves$complete),
  identical(read_results(c(finished, partial))$curves$complete, c(TRUE, TRUE, FALSE))
)
