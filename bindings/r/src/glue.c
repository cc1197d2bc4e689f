/* Converts between R's objects and those of lockstep.h. */
#define R_NO_REMAP
#include <R.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "lockstep.h"

#define POLL_SECONDS 0.05            /* R checks for an interrupt between waits */
#define PIECE (512 * LOCKSTEP_CHUNK) /* and between pieces of a fill */

#define FUNCTIONS(X) \
  X(version) X(options) X(seed) X(gamma_each) X(start) X(start_sample) X(wait) X(cancel) X(free)

#define DECLARE(name) static __typeof__(lockstep_##name) *go_##name;
FUNCTIONS(DECLARE)

static SEXP utf8(const char *text) { return Rf_ScalarString(Rf_mkCharCE(text, CE_UTF8)); }

static const char *text_of(SEXP string) { return Rf_translateCharUTF8(Rf_asChar(string)); }

/* Evaluates function(argument) in the package. */
static SEXP call_r(const char *function, SEXP argument) {
  PROTECT(argument);
  SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("lockstep"))));
  SEXP value = Rf_eval(PROTECT(Rf_lang2(Rf_install(function), argument)), package);
  UNPROTECT(4);
  return value;
}

static void *address_of(const char *name) {
  return R_ExternalPtrAddr(call_r("library_function", Rf_mkString(name)));
}

/* One call from R, with what it must give back however it ends. */
typedef struct {
  SEXP a, b, c, d; /* its arguments */
  int status;
  lockstep_error error;
  lockstep_job job;
  lockstep_state state;
} call;

#define TRY(c, function, ...) \
  if (((c)->status = go_##function(__VA_ARGS__, &(c)->error)) != LOCKSTEP_OK) return R_NilValue

static char *partial; /* the result of the last job that was interrupted */

static void wait_for_partial_result(void *data) {
  call *c = data;
  while (go_wait(c->job, POLL_SECONDS, &c->state, NULL) == LOCKSTEP_OK && !c->state.result) {
    R_CheckUserInterrupt();
  }
}

static void finish(void *data) {
  call *c = data;
  if (c->job && !c->status && !c->state.result) {
    go_cancel(c->job, NULL);
    R_ToplevelExec(wait_for_partial_result, c); /* a second interrupt ends only this wait */
    free(partial);
    partial = c->state.result ? strdup(c->state.result) : NULL;
  }
  if (c->job) go_free(c->job, NULL);
}

/* Runs body(&c) with the library loaded, and raises its error. */
static SEXP perform(SEXP (*body)(void *), call c) {
  static int loaded;
  if (!loaded) {
#define FIND(name) *(void **)&go_##name = address_of("lockstep_" #name);
    FUNCTIONS(FIND)
    loaded = 1;
  }
  SEXP value = R_ExecWithCleanup(body, &c, finish, &c);
  if (c.status) call_r(c.status == LOCKSTEP_BAD_INPUT ? "refuse" : "fail", utf8(c.error.message));
  return value;
}

/* A large vector asks for huge pages: faulting in small ones costs more than filling them. */
static SEXP new_doubles(R_xlen_t n) {
  SEXP vector = Rf_allocVector(REALSXP, n);
#ifdef MADV_HUGEPAGE
  const uintptr_t huge = 1 << 21, start = (uintptr_t)REAL(vector);
  uintptr_t first = (start + huge - 1) & -huge, end = (start + n * sizeof(double)) & -huge;
  if (first < end) madvise((void *)first, end - first, MADV_HUGEPAGE);
#endif
  return vector;
}

static uint64_t seed_from_r(void) {
  GetRNGstate();
  uint64_t high = R_unif_index(0x1p32), low = R_unif_index(0x1p32);
  PutRNGstate();
  return high << 32 | low;
}

static SEXP random_seed(void) {
  char text[21];
  snprintf(text, sizeof text, "%" PRIu64, seed_from_r());
  return Rf_mkString(text);
}

/* The version, or the options of command a. */
static SEXP describe_body(void *data) {
  call *c = data;
  const char *text;
  if (Rf_isNull(c->a)) {
    TRY(c, version, &text);
  } else {
    TRY(c, options, text_of(c->a), &text);
  }
  return utf8(text);
}

static SEXP describe(SEXP command) { return perform(describe_body, (call){.a = command}); }

static SEXP fill_gamma_body(void *data) {
  call *c = data;
  SEXP dst = c->a, shapes = c->b, rates = c->c, seed = c->d;
  lockstep_stream stream = {0};
  if (Rf_isNull(seed)) {
    stream.seed = seed_from_r();
  } else {
    TRY(c, seed, &stream, text_of(seed));
  }
  size_t n = XLENGTH(dst), first = 0;
  size_t piece = XLENGTH(shapes) == 1 && XLENGTH(rates) == 1 ? PIECE : n;
  do {
    if (first > 0) R_CheckUserInterrupt();
    TRY(c, gamma_each, &stream, REAL(dst) + first, n - first < piece ? n - first : piece,
        REAL_RO(shapes), XLENGTH(shapes), REAL_RO(rates), XLENGTH(rates));
  } while ((first += piece) < n);
  return dst;
}

static SEXP fill_gamma(SEXP n, SEXP shapes, SEXP rates, SEXP seed) {
  SEXP dst = PROTECT(new_doubles(Rf_asReal(n)));
  perform(fill_gamma_body, (call){.a = dst, .b = shapes, .c = rates, .d = seed});
  UNPROTECT(1);
  return dst;
}

static void report(SEXP watcher, const lockstep_state *state) {
  const char *names[] = {"done", "total", "elapsed", "pilot", ""};
  SEXP progress = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(progress, 0, Rf_ScalarReal(state->done));
  SET_VECTOR_ELT(progress, 1, Rf_ScalarReal(state->total));
  SET_VECTOR_ELT(progress, 2, Rf_ScalarReal(state->elapsed));
  SET_VECTOR_ELT(progress, 3, Rf_ScalarLogical(state->pilot));
  Rf_eval(PROTECT(Rf_lang2(watcher, progress)), R_GlobalEnv);
  UNPROTECT(2);
}

static SEXP run_body(void *data) {
  call *c = data;
  SEXP spec = c->a, watcher = c->b, dst = c->c;
  if (Rf_isNull(dst)) {
    TRY(c, start, &c->job, text_of(spec));
  } else {
    TRY(c, start_sample, &c->job, text_of(spec), REAL(dst), XLENGTH(dst));
  }
  for (double reported = 0;; reported = c->state.elapsed) {
    TRY(c, wait, c->job, POLL_SECONDS, &c->state);
    if (c->state.result) return utf8(c->state.result);
    R_CheckUserInterrupt();
    if (!Rf_isNull(watcher) && c->state.elapsed != reported) report(watcher, &c->state);
  }
}

static SEXP run(SEXP spec, SEXP watcher) {
  return perform(run_body, (call){.a = spec, .b = watcher, .c = R_NilValue});
}

/* Returns the columns of the rows that were drawn. */
static SEXP run_sample(SEXP spec, SEXP watcher, SEXP most_rows, SEXP column_count) {
  R_xlen_t width = Rf_asInteger(column_count);
  SEXP dst = PROTECT(new_doubles(width * (R_xlen_t)Rf_asReal(most_rows)));
  SEXP json = perform(run_body, (call){.a = spec, .b = watcher, .c = dst});
  R_xlen_t rows = Rf_asReal(call_r("rows_drawn", json));
  SEXP columns = PROTECT(Rf_allocVector(VECSXP, width));
  for (R_xlen_t j = 0; j < width; j++) SET_VECTOR_ELT(columns, j, new_doubles(rows));

  const double *values = REAL(dst);
  const R_xlen_t tile = 256; /* rows that stay in the cache */
  for (R_xlen_t first = 0; first < rows; first += tile) {
    for (R_xlen_t j = 0; j < width; j++) {
      double *column = REAL(VECTOR_ELT(columns, j));
      for (R_xlen_t i = first; i < first + tile && i < rows; i++) column[i] = values[i * width + j];
    }
  }
  UNPROTECT(2);
  return columns;
}

static SEXP last_partial(void) { return partial ? utf8(partial) : R_NilValue; }

#define ROUTINE(name, arguments) {#name, (DL_FUNC)(void (*)(void))name, arguments}

void R_init_lockstep(DllInfo *dll) {
  static const R_CallMethodDef routines[] = {
      ROUTINE(describe, 1), ROUTINE(fill_gamma, 4), ROUTINE(last_partial, 0),
      ROUTINE(random_seed, 0), ROUTINE(run, 2), ROUTINE(run_sample, 4), {NULL, NULL, 0},
  };
  R_registerRoutines(dll, NULL, routines, NULL, NULL);
  R_useDynamicSymbols(dll, FALSE);
}
