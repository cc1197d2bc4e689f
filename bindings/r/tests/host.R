# Using the package leaves the signal state and the resource limits of the R process unchanged.
library(lockstep)
if (Sys.info()[["sysname"]] != "Linux") quit()

get_blocked_signals <- function() grep("^SigBlk", readLines("/proc/self/status"), value = TRUE)

get_file_limit <- function() grep("open files", readLines("/proc/self/limits"), value = TRUE)

count_children <- function() {
  read_status <- function(path) tryCatch(readLines(path), error = function(condition) NULL)
  lines <- suppressWarnings(lapply(Sys.glob("/proc/[0-9]*/status"), read_status))
  sum(unlist(lines) == paste0("PPid:\t", Sys.getpid()))
}

wait_until <- function(condition, timeout = 60) {
  deadline <- Sys.time() + timeout
  while (!condition() && Sys.time() < deadline) Sys.sleep(0.01)
  condition()
}

run_endless_job <- function(progress) {
  try(tv("hypercube", size = 50, pairs = 1e12, progress = progress), silent = TRUE)
}

expected_limit <- get_file_limit()
expected_mask <- get_blocked_signals()
invisible(sample_gamma(1, 1))
stopifnot(get_file_limit() == expected_limit, get_blocked_signals() == expected_mask)

# The first mclapply installs the SIGCHLD handler that reaps workers. It must outlive the callback.
run_endless_job(function(stage) {
  parallel::mclapply(1:2, identity, mc.cores = 2)
  stop("end of test")
})
invisible(parallel::mclapply(1:4, identity, mc.cores = 4))
stopifnot(wait_until(function() count_children() == 0))

# R's SIGPIPE handler raises an error by longjmp, which keeps the handler's signal mask.
closed_pipe <- pipe("true", "w")
message <- tryCatch(repeat writeLines(strrep("x", 1e5), closed_pipe), error = conditionMessage)
try(close(closed_pipe), silent = TRUE)
stopifnot(grepl("SIGPIPE", message), grepl("\t0+[01]000$", get_blocked_signals()))

terminated_worker <- parallel::mcparallel({
  tools::pskill(Sys.getpid(), tools::SIGTERM)
  "survived"
})
stopifnot(is.null(suppressWarnings(parallel::mccollect(terminated_worker))[[1]]))

# Workers without a seed draw different ones.
seeds <- parallel::mclapply(1:2, function(index) tv(pairs = 64, steps = 2)$seed, mc.cores = 2)
stopifnot(seeds[[1]] != seeds[[2]])
