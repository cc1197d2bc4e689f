//go:build cgo

/*
 * The functions of lockstep.h. Each finds a running Go runtime, and calls it in the
 * default floating-point environment.
 *
 * A child of fork has none of the runtime's threads, and a call into it could
 * hang. On Linux the child loads a private copy of this library instead, whose
 * runtime starts afresh.
 */
#define _GNU_SOURCE
#ifdef _WIN32
#define LOCKSTEP_API __declspec(dllexport)
#endif

#include <fenv.h>
#include <stdio.h>

#include "_cgo_export.h"
#include "isolation.h"

struct runtime {
  __typeof__(lockstep_go_version) *version;
  __typeof__(lockstep_go_options) *options;
  __typeof__(lockstep_go_seed) *seed;
  __typeof__(lockstep_go_gamma) *gamma;
  __typeof__(lockstep_go_start) *start;
  __typeof__(lockstep_go_wait) *wait;
  __typeof__(lockstep_go_cancel) *cancel;
  __typeof__(lockstep_go_free) *free;
  __typeof__(lockstep_isolate_signals) *isolate_signals;
  __typeof__(lockstep_restore_signals) *restore_signals;
};

static const struct runtime own = {
    lockstep_go_version, lockstep_go_options, lockstep_go_seed,   lockstep_go_gamma,
    lockstep_go_start,   lockstep_go_wait,    lockstep_go_cancel, lockstep_go_free,
    lockstep_isolate_signals, lockstep_restore_signals,
};

#ifdef _WIN32

static const struct runtime *get_runtime(void) { return &own; }

#else

#include <pthread.h>

static int forked;

/* The runtime of this copy of the library, unless it has died in a fork. */
const struct runtime *lockstep_go_runtime(void) { return forked ? NULL : &own; }

#ifdef __linux__

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *own_path;
static struct stat own_file;

static void find_own_file(void) {
  Dl_info info;
  if (dladdr(&own, &info) && (own_path = realpath(info.dli_fname, NULL))) stat(own_path, &own_file);
}

/* Returns a copy in memory of the library's file, or -1 if that has been replaced. */
static int copy_own_file(void) {
  struct stat now;
  int copy = -1, file = own_path ? open(own_path, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return -1;
  if (fstat(file, &now) == 0 && now.st_ino == own_file.st_ino && now.st_mtime == own_file.st_mtime) {
    copy = syscall(SYS_memfd_create, "liblockstep", 1 /* MFD_CLOEXEC */);
  }
  for (off_t done = 0; copy >= 0 && done < now.st_size;) {
    if (sendfile(copy, file, &done, now.st_size - done) <= 0) {
      close(copy);
      copy = -1;
    }
  }
  close(file);
  return copy;
}

static const struct runtime *load_copy(void) {
  /* The copy stays open: the loader goes by name, so a grandchild needs another. */
  int copy = copy_own_file();
  if (copy < 0) return NULL;
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  const struct runtime *(*runtime)(void) = library ? dlsym(library, "lockstep_go_runtime") : NULL;
  return runtime ? runtime() : NULL;
}

#else

static void find_own_file(void) {}
static const struct runtime *load_copy(void) { return NULL; }

#endif

static pthread_once_t restarted = PTHREAD_ONCE_INIT;
static const struct runtime *successor;

static void restart(void) { successor = load_copy(); }

static void in_child(void) {
  static const pthread_once_t not_yet = PTHREAD_ONCE_INIT;
  forked = 1;
  restarted = not_yet;
}

__attribute__((constructor)) static void watch_for_forks(void) {
  find_own_file();
  pthread_atfork(NULL, NULL, in_child);
}

static const struct runtime *get_runtime(void) {
  if (!forked) return &own;
  pthread_once(&restarted, restart);
  return successor;
}

#endif

static int report_fork_error(lockstep_error *error) {
  if (error) {
    snprintf(error->message, sizeof error->message,
             "lockstep was loaded before this process was forked, and cannot restart here; "
             "start workers as new processes, or fork before lockstep's first use");
  }
  return LOCKSTEP_FAILED;
}

/* Evaluates to the function's status, and leaves the calling thread's state unchanged. */
#define CALL(function, ...)                               \
  ({                                                      \
    const struct runtime *runtime = get_runtime();        \
    if (!runtime) return report_fork_error(error);        \
    host_signal_state host_signals;                       \
    fenv_t host_environment;                              \
    runtime->isolate_signals(&host_signals);              \
    fegetenv(&host_environment);                          \
    fesetenv(FE_DFL_ENV);                                 \
    int result = runtime->function(__VA_ARGS__, error);   \
    fesetenv(&host_environment);                          \
    runtime->restore_signals(&host_signals);              \
    result;                                               \
  })

int lockstep_version(const char **version, lockstep_error *error) {
  return CALL(version, (char **)version);
}

int lockstep_options(const char *command, const char **json, lockstep_error *error) {
  return CALL(options, (char *)command, (char **)json);
}

int lockstep_seed(lockstep_stream *stream, const char *seed, lockstep_error *error) {
  return CALL(seed, stream, (char *)seed);
}

int lockstep_gamma(lockstep_stream *stream, double *dst, size_t n, double shape, double rate,
                   lockstep_error *error) {
  return lockstep_gamma_each(stream, dst, n, &shape, 1, &rate, 1, error);
}

int lockstep_gamma_each(lockstep_stream *stream, double *dst, size_t n, const double *shapes,
                        size_t shape_count, const double *rates, size_t rate_count,
                        lockstep_error *error) {
  return CALL(gamma, stream, dst, n, (double *)shapes, shape_count, (double *)rates, rate_count);
}

int lockstep_start(lockstep_job *job, const char *spec, lockstep_error *error) {
  return CALL(start, job, (char *)spec, 0, NULL, 0);
}

int lockstep_start_sample(lockstep_job *job, const char *spec, double *dst, size_t n,
                          lockstep_error *error) {
  return CALL(start, job, (char *)spec, 1, dst, n);
}

int lockstep_wait(lockstep_job job, double seconds, lockstep_state *state, lockstep_error *error) {
  /* Each call waits for part of the timeout, so that the host's signals are handled in between. */
  for (;;) {
    int status = CALL(wait, job, &seconds, state);
    if (status != LOCKSTEP_OK || state->result || seconds <= 0) return status;
  }
}

int lockstep_cancel(lockstep_job job, lockstep_error *error) { return CALL(cancel, job); }

int lockstep_free(lockstep_job job, lockstep_error *error) { return CALL(free, job); }
