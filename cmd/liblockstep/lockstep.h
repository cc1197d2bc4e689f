/*
 * lockstep: how fast Markov chains converge, and fast gamma variates.
 *
 * Every function may be called from any number of threads at once. Each
 * returns a status, and unless that is LOCKSTEP_OK it also fills *error, which
 * may be NULL.
 *
 * Each call runs in the default floating-point environment, and restores the
 * caller's. No function may be called from a signal handler.
 *
 * The library holds a Go runtime. On Linux it handles SIGSEGV, SIGBUS and SIGURG,
 * and forwards those that are not its own to the previous handlers. Other signals
 * are deferred on the calling thread until the call returns, or for about 20 ms
 * in lockstep_wait. In a child of fork the library restarts, without the parent's
 * jobs.
 *
 * On other systems it must not be unloaded, signal handlers need SA_ONSTACK, and
 * in a child of fork every call returns LOCKSTEP_FAILED.
 */
#ifndef LOCKSTEP_H
#define LOCKSTEP_H

#include <stddef.h>
#include <stdint.h>

#ifndef LOCKSTEP_API
#define LOCKSTEP_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The statuses, which are also the command's exit statuses. */
enum { LOCKSTEP_OK = 0, LOCKSTEP_FAILED = 1, LOCKSTEP_BAD_INPUT = 2 };

/* The message is UTF-8, ends in NUL, and names the value at fault. */
typedef struct {
  char message[1024];
} lockstep_error;

/* Points *version at text such as "v1.2.3", which is never freed. */
LOCKSTEP_API int lockstep_version(const char **version, lockstep_error *error);

/*
 * Points *json at the options of a command such as "tv" or "exact shuffle": a
 * list, never freed, of objects with a "name", "kind", "default" and "help".
 */
LOCKSTEP_API int lockstep_options(const char *command, const char **json, lockstep_error *error);

/* Gamma variates */

/*
 * A stream is plain data: start with {seed, 0}, and copy it to save it. A fill
 * draws each LOCKSTEP_CHUNK variates, and any remainder, from the next of the
 * seed's independent chunks. So a stream's first fill is the output of
 * "lockstep sample gamma", and a fill may be cut at multiples of
 * LOCKSTEP_CHUNK without changing a bit. Threads that share a stream get
 * independent variates, in no fixed order.
 */
typedef struct {
  uint64_t seed;
  uint64_t chunk; /* the next one */
} lockstep_stream;

#define LOCKSTEP_CHUNK 32768

/* Starts a stream from a seed written as text, or from a random one if NULL. */
LOCKSTEP_API int lockstep_seed(lockstep_stream *stream, const char *seed, lockstep_error *error);

/*
 * Fills dst[0..n) with variates of density proportional to
 * x^(shape-1) exp(-rate x), on the calling thread. After a refusal of the
 * arguments, dst and the stream are unchanged.
 */
LOCKSTEP_API int lockstep_gamma(lockstep_stream *stream, double *dst, size_t n, double shape,
                                double rate, lockstep_error *error);

/*
 * The same with a shape and a rate for each element. Each count is n, or 1 for
 * a value that serves all. Either array may be dst itself, but may not overlap
 * it otherwise.
 */
LOCKSTEP_API int lockstep_gamma_each(lockstep_stream *stream, double *dst, size_t n,
                                     const double *shapes, size_t shape_count, const double *rates,
                                     size_t rate_count, lockstep_error *error);

/* Jobs */

/* Names a job from its start until lockstep_free. 0 is never a job. */
typedef uint64_t lockstep_job;

/*
 * Starts a job in the background. The spec is JSON, with the command line's
 * commands and the long names of its flags:
 *   {"command": "tv", "options": {"a": [1, 2, 3, 4], "pairs": 1e6, "seed": 42}}
 * It is copied, and lockstep_wait reports any fault in it.
 *
 * A sample command draws nothing here. Its result gives the "rows" and the
 * "columns" that lockstep_start_sample needs room for.
 */
LOCKSTEP_API int lockstep_start(lockstep_job *job, const char *spec, lockstep_error *error);

/*
 * Starts "sample posterior" or "sample gamma", which writes one row after
 * another into dst[0..n). The buffer must live until the job has ended or been
 * freed. The result gives the "seed", and the number of "rows" that are valid.
 */
LOCKSTEP_API int lockstep_start_sample(lockstep_job *job, const char *spec, double *dst, size_t n,
                                       lockstep_error *error);

typedef struct {
  /* NULL while the job runs; then the command's JSON, until lockstep_free. */
  const char *result;
  /* The current stage's work and its seconds so far; 0 before the first report. */
  double done, total, elapsed;
  /* Nonzero in a stage that plans the run: it may end early, and more follow. */
  int pilot;
} lockstep_state;

/*
 * Waits until the job ends, or for at most the given seconds, which may be 0 or
 * INFINITY, and fills *state. If the job has failed, it returns that failure.
 */
LOCKSTEP_API int lockstep_wait(lockstep_job job, double seconds, lockstep_state *state,
                               lockstep_error *error);

/*
 * Asks the job to stop, and returns at once. Its result is then what was
 * reached, with "complete" false.
 */
LOCKSTEP_API int lockstep_cancel(lockstep_job job, lockstep_error *error);

/* Cancels the job, waits until it has let go of its buffer, and forgets it. */
LOCKSTEP_API int lockstep_free(lockstep_job job, lockstep_error *error);

#ifdef __cplusplus
}
#endif

#endif
