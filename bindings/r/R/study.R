read_study <- function(path) {
  if (dir.exists(path)) path <- file.path(path, "results.jsonl")
  if (!file.exists(path)) refuse(paste(path, "does not exist"))
  file <- file(path, "r")
  on.exit(close(file))
  batch <- 64 # results that are held as lists at once
  parts <- list()
  while (length(lines <- readLines(file, batch, warn = FALSE, encoding = "UTF-8"))) {
    records <- lapply(grep("[^[:space:]]", lines, useBytes = TRUE), function(i) {
      parse_record(lines[i], sprintf("%s, line %.0f,", path, batch * length(parts) + i))
    })
    curves <- lapply(records, `[[`, "curve")
    parts[[length(parts) + 1]] <- list(
      cases = as_table(lapply(records, function(record) flatten(record[names(record) != "curve"]))),
      curves = as_table(unlist(curves, recursive = FALSE)),
      sizes = lengths(curves)
    )
  }
  cases <- stack_tables(lapply(parts, `[[`, "cases"))
  key_names <- grep("^case[.]", names(cases), value = TRUE)
  if (FALSE %in% cases[["complete"]]) key_names <- c(key_names, "complete")
  keys <- lapply(cases[key_names], rep, unlist(lapply(parts, `[[`, "sizes")))
  list(cases = cases, curves = list2DF(c(keys, stack_tables(lapply(parts, `[[`, "curves")))))
}

parse_record <- function(line, place) {
  reject <- function(cause) refuse(paste(place, "is not a study's result:", cause))
  record <- tryCatch(jsonlite::parse_json(line), error = function(e) reject(conditionMessage(e)))
  if (!"case" %in% names(record)) reject("it has no case")
  normalize_rates(record[c("case", setdiff(names(record), c("case", "paths")))])
}

# A stored tv result without upper_decay holds that quantity under the name rate. An
# unknown rate keeps its columns wherever upper_decay has any.
normalize_rates <- function(record) {
  is_tv <- is.list(record$case) && isTRUE(grepl("^tv", record$case[["command"]]))
  if (is_tv && !"upper_decay" %in% names(record)) {
    names(record)[names(record) == "rate"] <- "upper_decay"
  }
  if (is_tv && is.null(record[["rate"]]) && !is.null(record[["upper_decay"]])) {
    record$rate <- lapply(record$upper_decay, function(value) NA_real_)
  }
  record
}

# Nested objects become one list, with names such as mixing_time.estimate.
flatten <- function(fields) {
  fields <- fields[!vapply(fields, is.null, NA)]
  nested <- !vapply(lapply(fields, names), is.null, NA)
  fields[nested] <- lapply(fields[nested], flatten)
  fields[!nested] <- lapply(fields[!nested], list)
  unlist(fields, recursive = FALSE)
}

# Joins tables end to end. A column that a part lacks is NA there.
stack_tables <- function(parts) {
  sizes <- vapply(parts, nrow, 0L)
  parts <- lapply(parts, unclass)
  join <- function(name) {
    pieces <- lapply(parts, `[[`, name)
    absent <- lengths(pieces) == 0
    pieces[absent] <- lapply(sizes[absent], rep, x = NA)
    do.call(c, pieces)
  }
  list2DF(sapply(unique(unlist(lapply(parts, names))), join, simplify = FALSE))
}
