//go:build cgo

/*
 * As it starts, the Go runtime replaces five signal handlers, adds SA_ONSTACK to
 * the rest, and raises RLIMIT_NOFILE. Its threads inherit the floating-point
 * environment and signal mask of their creator, and it leaves a new mask and an
 * alternate signal stack on each thread that calls it. This file undoes all that.
 *
 * Afterwards the host's handlers run only on the host's threads and outside Go
 * code, so they need no SA_ONSTACK.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "isolation.h"

/* The runtime needs initial-exec TLS under dlopen, and argv in its constructor. musl has neither. */
#ifndef __GLIBC__
#error "on Linux, liblockstep needs glibc: Go's shared libraries cannot be loaded under musl"
#endif

/* The initial-exec model allocates nothing, so a signal handler may use it. */
static __thread __attribute__((tls_model("initial-exec"))) struct {
  stack_t alternate_stack; /* the runtime's; ss_sp is NULL before the thread's first call */
  volatile bool is_in_runtime;
  volatile bool is_reblock_pending;
} thread;

/* Signal handlers */

static struct sigaction host_actions[NSIG], runtime_actions[NSIG];

/* The runtime turns memory faults into errors, and preempts goroutines with SIGURG. */
static bool is_runtime_signal(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGURG;
}

/* Does what the kernel would have done with host_actions[number]. */
static void run_host_action(int number, siginfo_t *info, ucontext_t *context) {
  struct sigaction action = host_actions[number];
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    if (number == SIGURG) return;
    sigaction(number, &action, NULL);
    raise(number);
    return;
  }
  if (action.sa_flags & SA_RESETHAND) host_actions[number].sa_handler = SIG_DFL;
  if (!(action.sa_flags & SA_NODEFER)) sigaddset(&action.sa_mask, number);
  /* A handler that leaves by longjmp, as R's do, keeps this mask. */
  sigorset(&action.sa_mask, &action.sa_mask, &context->uc_sigmask);
  pthread_sigmask(SIG_SETMASK, &action.sa_mask, NULL);
  if (action.sa_flags & SA_SIGINFO) {
    action.sa_sigaction(number, info, context);
  } else {
    action.sa_handler(number);
  }
}

static void dispatch_signal(int number, siginfo_t *info, void *context) {
  bool is_from_runtime = number == SIGURG ? info->si_code == SI_TKILL : info->si_code > 0;
  if (number == SIGURG && thread.is_reblock_pending) {
    thread.is_reblock_pending = false;
    if (!thread.is_in_runtime) return; /* GODEBUG=asyncpreemptoff=1 has kept it blocked */
    sigaddset(&((ucontext_t *)context)->uc_sigmask, SIGCHLD);
    sigaddset(&((ucontext_t *)context)->uc_sigmask, SIGPROF);
  } else if (thread.is_in_runtime && is_from_runtime) {
    runtime_actions[number].sa_sigaction(number, info, context);
  } else {
    run_host_action(number, info, context);
  }
}

static void restore_host_actions(void) {
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0) continue;
    if (is_runtime_signal(number)) {
      runtime_actions[number] = action;
      action.sa_sigaction = dispatch_signal;
      sigaction(number, &action, NULL);
    } else if (action.sa_flags & SA_ONSTACK) { /* setting the others could discard a signal */
      sigaction(number, &host_actions[number], NULL);
    }
  }
}

/* Threads */

/*
 * The runtime unblocks SIGCHLD, SIGPROF and SIGURG when it first runs on a thread.
 * A pending SIGURG is delivered at that instant, and dispatch_signal blocks the
 * first two again. The caller must have blocked all three.
 */
static void schedule_reblock(void) {
  thread.is_reblock_pending = true;
  raise(SIGURG);
}

void lockstep_isolate_signals(host_signal_state *saved) {
  bool is_first_call = !thread.alternate_stack.ss_sp;
  sigset_t mask;
  sigfillset(&mask);
  if (!is_first_call) {
    sigdelset(&mask, SIGSEGV);
    sigdelset(&mask, SIGBUS);
    sigdelset(&mask, SIGURG);
  }
  pthread_sigmask(SIG_SETMASK, &mask, &saved->mask);
  if (is_first_call) {
    thread.alternate_stack.ss_flags = SS_DISABLE; /* so that the runtime installs its own */
    schedule_reblock();
  }
  sigaltstack(&thread.alternate_stack, &saved->alternate_stack);
  thread.is_in_runtime = true;
}

void lockstep_restore_signals(const host_signal_state *saved) {
  sigaltstack(&saved->alternate_stack, &thread.alternate_stack);
  thread.is_in_runtime = false;
  pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
}

typedef struct {
  void *(*function)(void *);
  void *argument;
} thread_start;

static void *run_runtime_thread(void *allocated_start) {
  static pthread_once_t actions_restored = PTHREAD_ONCE_INIT;
  thread_start start = *(thread_start *)allocated_start;
  free(allocated_start);
  pthread_once(&actions_restored, restore_host_actions);
  fesetenv(FE_DFL_ENV);
  thread.is_in_runtime = true;
  schedule_reblock();
  return start.function(start.argument);
}

static bool has_runtime_thread;

__typeof__(pthread_create) __real_pthread_create;

/* The linker's --wrap sends this library's calls of pthread_create here, and no others. */
__attribute__((visibility("hidden"))) int __wrap_pthread_create(pthread_t *id,
                                                                const pthread_attr_t *attributes,
                                                                void *(*function)(void *),
                                                                void *argument) {
  thread_start *start = malloc(sizeof *start);
  if (!start) return EAGAIN;
  *start = (thread_start){function, argument};
  if (!has_runtime_thread) has_runtime_thread = true; /* written only by the loading thread */

  sigset_t all_signals, saved_mask;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_SETMASK, &all_signals, &saved_mask);
  int error = __real_pthread_create(id, attributes, run_runtime_thread, start);
  pthread_sigmask(SIG_SETMASK, &saved_mask, NULL);
  if (error) free(start);
  return error;
}

/* Loading */

static struct rlimit host_file_limit;
static sem_t initialized;

/* The priority puts this before the runtime's constructor. */
__attribute__((constructor(101))) static void prepare_runtime_start(void) {
  for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &host_actions[number]);
  getrlimit(RLIMIT_NOFILE, &host_file_limit);
  sem_init(&initialized, 0, 0);

  /*
   * The runtime seeds math/rand from these 16 bytes, and overwrites them. Children
   * of fork inherit them, and would all draw the same seeds.
   */
  syscall(SYS_getrandom, getauxval(AT_RANDOM), 16, 0);
}

void lockstep_notify_initialized(void) { sem_post(&initialized); }

/* The link order puts this after the runtime's constructor, which only starts a thread. */
__attribute__((constructor)) static void finish_runtime_start(void) {
  if (!has_runtime_thread) return; /* an executable starts its runtime in main */
  while (sem_wait(&initialized) != 0) continue;
  setrlimit(RLIMIT_NOFILE, &host_file_limit);
}
