# What the glue in src/ calls back, and how values reach the library.

loaded <- new.env()

# The library is loaded at first use, so that attaching the package starts no threads.
library_function <- function(name) {
  if (is.null(loaded$library)) {
    file <- file.path("lib", .Platform$r_arch, paste0("liblockstep", .Platform$dynlib.ext))
    loaded$library <- dyn.load(system.file(file, package = "lockstep", mustWork = TRUE))
  }
  getNativeSymbolInfo(name, loaded$library)$address
}

fail <- function(message, class = NULL) {
  stop(errorCondition(message, class = c(class, "lockstep_error")))
}

refuse <- function(message) {
  index <- regexpr("(?<=^at index )[0-9]+", message, perl = TRUE) # R counts from 1
  regmatches(message, index) <- sprintf("%.0f", as.numeric(regmatches(message, index)) + 1)
  fail(message, "lockstep_input_error")
}

rows_drawn <- function(json) jsonlite::parse_json(json)$rows

# A value as it would be typed on the command line.
as_text <- function(value) {
  if (length(dim(value)) == 2) format_matrix(value) else paste(format_items(value), collapse = ",")
}

# The text of each element, with every bit of a double and with its unit, if it has one.
format_items <- function(values) {
  if (inherits(values, "difftime")) {
    sprintf("%.9fs", as.double(values, units = "secs"))
  } else if (inherits(values, c("Date", "POSIXt", "units"))) {
    format(values) # the library rejects it; its bare number would be misread
  } else if (is.list(values)) {
    vapply(values, as_text, "")
  } else if (is.double(values) && !inherits(values, "integer64")) {
    sprintf("%.17g", as.double(values))
  } else {
    as.character(values)
  }
}

# The values and the labels. The library pairs the columns with the rows.
format_matrix <- function(value) {
  # as.matrix would round the numbers of a data frame that also has text.
  cells <- if (is.data.frame(value)) lapply(value, format_items) else format_items(as.matrix(value))
  rows <- apply(matrix(as.character(unlist(cells, use.names = FALSE)), nrow(value)), 1, toString)
  data <- sprintf("[%s]", paste0("[", rows, "]", collapse = ","))
  labels <- Filter(length, list(index = rownames(value), columns = colnames(value)))
  as.character(jsonlite::toJSON(c(lapply(labels, paste), list(data = jsonlite::unbox(data)))))
}

seed_text <- function(seed) {
  if (is.numeric(seed) && !is.object(seed) && any(seed >= 2^53, na.rm = TRUE)) {
    refuse("a seed of 2^53 or more loses digits as a number; give it as a string")
  }
  as_text(seed)
}

# The JSON of a Spec. A seed that is left out comes from R's generator.
as_spec <- function(command, options) {
  options <- Filter(Negate(is.null), options)
  keys <- chartr("_.", "--", names(options))
  if (length(keys) < length(options) || !all(nzchar(keys)) || anyDuplicated(keys)) {
    refuse("each option must be given once, by name")
  }
  texts <- structure(lapply(options, as_text), names = keys)
  if ("file" %in% keys) texts$file <- path.expand(texts$file)
  if ("seed" %in% keys) {
    texts$seed <- seed_text(options$seed)
  } else if ("seed" %in% vapply(describe(command), `[[`, "", "name")) {
    texts$seed <- .Call(c_random_seed)
  }
  jsonlite::toJSON(list(command = command, options = texts), auto_unbox = TRUE)
}

describe <- function(command) jsonlite::parse_json(.Call(c_describe, as_text(command)))
