library(lockstep)

refuses <- function(words, call) {
  message <- tryCatch(call, lockstep_input_error = conditionMessage)
  stopifnot(is.character(message), grepl(words, message, fixed = TRUE))
}
small_tv <- function(...) tv(pairs = 1000, steps = 3, threads = 1, ...)
two_states <- rbind(c(0.9, 0.1), c(0.5, 0.5))

# Gamma variates take a rate, for all or for each.
n <- 1e5
shapes <- c(0.3, 2, 50)
each <- matrix(sample_gamma(3 * n, rep(shapes, n), rep(1:3, n), seed = 1), 3)
stopifnot(
  abs(rowMeans(each) * 1:3 - shapes) < 4 * sqrt(shapes / n),
  abs(mean(sample_gamma(n, 2, 4, seed = 1)) - 0.5) < 0.005,
  identical(sample_gamma(0, 1), double())
)
long <- sample_gamma(2^24 + 10, 3, seed = 1) # in two pieces
stopifnot(min(long) > 0, !any(tail(long, 10) %in% long[1:10]))

# Seeds follow set.seed, or keep all 64 bits and leave R's generator alone.
draw <- function() list(sample_gamma(3, 1), sample_posterior(2), small_tv()$curve)
set.seed(1)
first <- draw()
stopifnot(!mapply(identical, first, draw()))
set.seed(1)
stopifnot(identical(first, draw()))
state <- .Random.seed
stopifnot(
  small_tv(seed = "18446744073709551615")$seed == "18446744073709551615",
  small_tv(seed = 2^53 - 1)$seed == "9007199254740991",
  identical(sample_posterior(2, seed = attr(first[[2]], "seed")), first[[2]]),
  bound()$proved,
  identical(state, .Random.seed)
)

refuses("give it as a string", tv(seed = 2^60))
refuses('seed is "-1"', sample_gamma(1, 1, seed = -1))
refuses("at index 2, shape is NaN", sample_gamma(2, c(1, NA)))
refuses("there are 2 rates for 4", sample_gamma(4, 1, 1:2))
refuses("must be numeric", sample_gamma(2, factor(c(50, 70))))
refuses("n must be", sample_gamma(-1, 1))
refuses('no option "sise"', tv("shuffle", sise = 5))
refuses("by name", tv("shuffle", 5))

# Results are data frames, and doubles keep every bit.
result <- exact("matrix", rows = two_states)
posterior <- sample_posterior(1000, depth = 3)
cut_short <- sample_posterior(1e7, time_limit = 1e-4)
stopifnot(
  all.equal(result$curve$tv, 5 / 6 * 0.4^result$curve$t),
  identical(small_tv(x = pi, a = c(1, 2, 1 / 3) + 1)$chain$a, c(1, 2, 1 / 3) + 1),
  identical(dim(posterior), c(1000L, 3L)), names(posterior) == c("u1", "u2", "u3"),
  nrow(cut_short) < 1e7, unlist(cut_short, use.names = FALSE) > 0,
  "tail_pairs" %in% command_options()$name,
  startsWith(lockstep_version(), "v")
)

# Labels reach the library, which pairs them as it does those of a file.
get_law <- function(rows, ...) {
  result <- exact("matrix", rows = rows, ...)
  structure(result$stationary, names = result$states)
}
labelled <- structure(two_states, dimnames = list(c("a", "b c"), c("A", "B C")))
reordered <- labelled[, 2:1]
numbered <- data.frame(X2 = c("1/10", "1/2"), X1 = c(0.9, 0.5))
for (rows in list(labelled, reordered, as.table(reordered), data.frame(reordered))) {
  stopifnot(all.equal(get_law(rows), structure(c(5, 1) / 6, names = rownames(labelled))))
}
stopifnot(
  all.equal(get_law(numbered), c("1" = 5 / 6, "2" = 1 / 6)),
  all.equal(get_law(table(c(1, 1, 1, 0), c(1, 1, 0, 1)), normalize = TRUE), c("0" = 1, "1" = 3) / 4)
)
for (start in list("a", 1)) {
  curve <- exact("matrix", rows = reordered, start = start)$curve
  stopifnot(all.equal(curve$tv, 1 / 6 * 0.4^curve$t))
}
dimnames(labelled) <- list(c("a", "\u00e9"), c("c", "\u00c9"))
refuses('column "c" has no row, and row "a" has no column', get_law(labelled))
refuses('row 1 has "NA"', get_law(rbind(c(NA, 1), c(0.5, 0.5))))

# A value with a unit is converted or rejected, never read as its bare number.
refuses('time-limit is "-120.000000000s"', tv(time_limit = as.difftime(-2, units = "mins")))
refuses("steps is", tv(steps = as.difftime(2, units = "mins")))
refuses("time-limit is", tv(time_limit = Sys.time() + 60))
refuses("time-limit is", tv(time_limit = Sys.Date()))
stopifnot(
  small_tv(time_limit = as.difftime(2, units = "hours"))$complete,
  identical(small_tv(a = list(1, 2, 4 / 3))$chain$a, c(1, 2, 4 / 3))
)

pdf(NULL)
others <- list(bound(), couple(pairs = 100, paths = 1), tv("shuffle", size = 5, pairs = 100))
for (one in c(list(result, small_tv()), others)) {
  stopifnot(any(grepl("rows of t,", capture.output(plot(one), print(one)))))
}

# An error in the progress function stops the run, which keeps what it had reached.
endless <- function(progress) tv("hypercube", size = 50, pairs = 1e12, progress = progress)
try(endless(function(stage) stop("enough")), silent = TRUE)
stopifnot(!partial_result()$complete, partial_result()$chain$size == 50)

if (.Platform$OS.type == "unix") {
  # Ctrl-C, more than once, and under the profiler.
  Rprof(tempfile(), interval = 0.01)
  for (attempt in 1:3) {
    heard <- tryCatch(
      endless(function(stage) tools::pskill(Sys.getpid(), tools::SIGINT)),
      interrupt = function(condition) "heard"
    )
    stopifnot(identical(heard, "heard"))
  }
  Rprof(NULL)

  work <- function(seed) list(small_tv(seed = seed)$curve, sample_gamma(9, 3, seed = seed))
  forked <- parallel::mclapply(1:4, work, mc.cores = 2)
  if (Sys.info()[["sysname"]] == "Linux") {
    stopifnot(identical(forked, lapply(1:4, work)))
  } else {
    stopifnot(grepl("forked", unlist(forked)))
  }
}

# A study, with a failed case past the first batch.
folder <- tempfile()
dir.create(folder)
lines <- c(
  sprintf('{"chain":{"a":[1,2]},"curve":[{"t":1,"tv":0.5},{"t":2,"tv":null}],%s}', sprintf(
    '"complete":true,"rate":null,"case":{"name":"\u03b5","varied":{"x":%d}}', 1:64
  )),
  '{"case":{"name":"bad","varied":{},"failure":"why"}}'
)
writeLines(lines, file.path(folder, "results.jsonl"), useBytes = TRUE)
study <- read_study(folder)
stopifnot(
  identical(study$cases$case.varied.x, c(1:64, NA) + 0),
  identical(study$cases$case.failure, c(rep(NA, 64), "why")),
  identical(study$cases$complete, c(rep(TRUE, 64), NA)),
  identical(study$cases$chain.a[[64]] + 0, c(1, 2)),
  identical(study$curves$tv, rep(c(0.5, NA), 64)),
  identical(study$curves$case.varied.x, rep(1:64, each = 2) + 0),
  study$curves$case.name == "\u03b5"
)
writeLines(c(lines, '{"case'), file.path(folder, "torn"), useBytes = TRUE)
refuses("line 66", read_study(file.path(folder, "torn")))
