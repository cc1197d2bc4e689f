/*
 * The library and its host do not affect each other: results are the same in any floating-point
 * environment, and the host's process and thread state is unchanged. Linux only.
 *
 * Usage: host_test LIBRARY [TEST_NAME]. Each test runs in a new process, which loads LIBRARY.
 */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <fenv.h>
#include <lockstep.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTIONS(X) X(seed) X(gamma) X(start) X(start_sample) X(wait) X(cancel) X(free)
#define DECLARE(name) __typeof__(lockstep_##name) *name;
static struct {
  FUNCTIONS(DECLARE)
} api;
static const char *library_path;

static void load_library(void) {
  void *library = dlopen(library_path, RTLD_NOW);
  assert(library);
#define RESOLVE(name) *(void **)&api.name = dlsym(library, "lockstep_" #name);
  FUNCTIONS(RESOLVE)
}

/* Returns the wait status of a child that runs test(argument). */
static int run_in_child(void (*test)(int), int argument) {
  int status;
  pid_t child = fork();
  if (child == 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_CPU, &(struct rlimit){120, 120});
    test(argument);
    _exit(0);
  }
  assert(waitpid(child, &status, 0) == child);
  return status;
}

static void *map_shared_memory(size_t size, int protection) {
  return mmap(NULL, size, protection, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* Floating-point environments */

enum { FLUSH_TO_ZERO = 1, ROUND_UPWARD = 2, UNMASK_EXCEPTIONS = 4, SET_AFTER_LOAD = 8 };

static void set_floating_point_mode(int mode) {
  if (mode & FLUSH_TO_ZERO) {
    fenv_t environment;
    fegetenv(&environment);
#ifdef __x86_64__
    environment.__mxcsr |= 0x8040; /* FTZ and DAZ */
#else
    environment.__fpcr |= 1 << 24; /* FZ */
#endif
    fesetenv(&environment);
  }
  if (mode & ROUND_UPWARD) fesetround(FE_UPWARD);
  if (mode & UNMASK_EXCEPTIONS) feenableexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
}

/* Returns the control and status registers. */
static uint64_t get_floating_point_state(void) {
  fenv_t environment;
  fegetenv(&environment);
#ifdef __x86_64__
  return (uint64_t)environment.__control_word << 32 | environment.__mxcsr;
#else
  return (uint64_t)environment.__fpcr << 32 | environment.__fpsr;
#endif
}

enum { VARIATE_COUNT = 40000 };
typedef struct {
  double filled[VARIATE_COUNT], sampled[VARIATE_COUNT];
  char json[2][1 << 16];
} results;
static results *actual;

static void compute_results(int mode) {
  static const char *const specs[] = {
      "{\"command\": \"tv shuffle\", \"options\": {\"size\": 8, \"pairs\": 500, \"seed\": 1}}",
      "{\"command\": \"tv\", \"options\": {\"pairs\": 500, \"steps\": 5, \"seed\": 1}}",
  };
  static const char sample_spec[] =
      "{\"command\": \"sample gamma\", \"options\": {\"shape\": 0.001, \"n\": 4e4, \"seed\": 1}}";
  lockstep_job job;
  lockstep_state state;
  if (mode & SET_AFTER_LOAD) load_library();
  set_floating_point_mode(mode);
  uint64_t expected_state = get_floating_point_state();
  load_library();

  memset(actual, 0, sizeof *actual);
  assert(!api.gamma(&(lockstep_stream){1, 0}, actual->filled, VARIATE_COUNT, 0.001, 1, NULL));
  assert(!api.start_sample(&job, sample_spec, actual->sampled, VARIATE_COUNT, NULL));
  assert(!api.wait(job, INFINITY, &state, NULL) && !api.free(job, NULL));
  for (int i = 0; i < 2; i++) {
    assert(!api.start(&job, specs[i], NULL) && !api.wait(job, INFINITY, &state, NULL));
    const char *timing = strstr(state.result, "\"seconds\":"); /* the one member that varies */
    snprintf(actual->json[i], sizeof actual->json[i], "%.*s%s", (int)(timing - state.result),
             state.result, strpbrk(timing, ",}"));
    assert(!api.free(job, NULL));
  }
  assert(get_floating_point_state() == expected_state);
}

static void test_floating_point_modes(int order) {
  static results expected;
  actual = map_shared_memory(sizeof *actual, PROT_READ | PROT_WRITE);
  assert(run_in_child(compute_results, 0) == 0);
  expected = *actual;
  int subnormal_count = 0;
  for (int i = 0; i < VARIATE_COUNT; i++) {
    subnormal_count += fpclassify(expected.filled[i]) == FP_SUBNORMAL;
  }
  assert(subnormal_count > 0);

  for (int mode = FLUSH_TO_ZERO; mode <= UNMASK_EXCEPTIONS; mode *= 2) {
    assert(run_in_child(compute_results, mode | order) == 0);
    assert(memcmp(actual, &expected, sizeof expected) == 0);
  }
}

/* Process and thread state */

static lockstep_job start_endless_job(void) {
  static const char spec[] =
      "{\"command\": \"tv hypercube\", \"options\": {\"size\": 50, \"pairs\": 1e12, \"threads\": 4}}";
  lockstep_job job;
  lockstep_state state;
  assert(!api.start(&job, spec, NULL));
  do assert(!api.wait(job, 0.01, &state, NULL) && !state.result);
  while (state.done == 0);
  return job;
}

static volatile sig_atomic_t signal_count;
static void count_signal(int number) { (void)number, signal_count++; }

/* Describes the state as text. The handlers of the three signals in lockstep.h are left out. */
static char *describe_host_state(void) {
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, NULL, &mask);
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    fprintf(out, "signal %d: blocked %d\n", number, sigismember(&mask, number));
    if (number == SIGSEGV || number == SIGBUS || number == SIGURG) continue;
    if (sigaction(number, NULL, &action) != 0) continue;
    fprintf(out, "handler %#lx, flags %#x\n", (unsigned long)action.sa_handler,
            action.sa_flags & (SA_ONSTACK | SA_RESTART | SA_SIGINFO));
  }
  stack_t stack;
  sigaltstack(NULL, &stack);
  fprintf(out, "alternate stack %p, size %zu\n", stack.ss_sp, stack.ss_size);
  for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
    struct rlimit limit;
    getrlimit(resource, &limit);
    fprintf(out, "limit %d: %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
  }
  for (char **variable = environ; *variable; variable++) fprintf(out, "%s\n", *variable);
  fclose(out);
  return text;
}

static void test_state_is_unchanged(int has_alternate_stack) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, limit.rlim_max});
  signal(SIGINT, count_signal);
  signal(SIGCHLD, count_signal);
  signal(SIGURG, count_signal);
  signal(SIGPIPE, has_alternate_stack ? SIG_IGN : count_signal);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGPROF);
  pthread_sigmask(SIG_BLOCK, &blocked, NULL);
  if (has_alternate_stack) sigaltstack(&(stack_t){malloc(1 << 16), 0, 1 << 16}, NULL);

  const char *expected = describe_host_state();
  load_library();
  assert(strcmp(describe_host_state(), expected) == 0 && signal_count == 0);
  lockstep_job job = start_endless_job();
  assert(strcmp(describe_host_state(), expected) == 0);
  assert(!api.free(job, NULL));
  signal_count = 0;
  raise(SIGURG);
  assert(signal_count > 0);
}

/* A host that uses sigwait or signalfd needs its signals to be blocked in every thread. */
static void test_blocked_signal_stays_pending(int number) {
  sigset_t blocked, pending;
  load_library();
  start_endless_job();
  signal(number, count_signal);
  sigemptyset(&blocked);
  sigaddset(&blocked, number);
  pthread_sigmask(SIG_BLOCK, &blocked, NULL);
  kill(getpid(), number);
  start_endless_job();
  sigpending(&pending);
  assert(sigismember(&pending, number) && signal_count == 0);
}

static sigjmp_buf handler_exit;
static void jump_out_of_handler(int number) { siglongjmp(handler_exit, number); }

/* The jump does not restore the mask, as in R. */
static void test_mask_after_longjmp(int number) {
  sigset_t mask;
  int pipe_ends[2];
  signal(number, jump_out_of_handler);
  load_library();
  start_endless_job();
  if (sigsetjmp(handler_exit, 0) == 0) {
    if (number == SIGSEGV) *(volatile char *)map_shared_memory(1, PROT_READ) = 1;
    assert(pipe(pipe_ends) == 0 && close(pipe_ends[0]) == 0 && write(pipe_ends[1], "", 1) < 0);
    abort();
  }
  pthread_sigmask(SIG_SETMASK, NULL, &mask);
  assert(sigismember(&mask, number) && !sigismember(&mask, SIGTERM));
}

static void test_host_fault_terminates(int unused) {
  load_library();
  start_endless_job();
  *(volatile char *)map_shared_memory(1, PROT_READ) = unused;
}

static void test_signal_terminates_wait(int unused) {
  lockstep_state state;
  load_library();
  lockstep_job job = start_endless_job();
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50000}, NULL);
  api.wait(job, INFINITY, &state, NULL);
  (void)unused;
}

static pthread_t host_thread;
static char *host_stack_address;

static void check_handler_stack(int number) {
  char local;
  assert(pthread_equal(pthread_self(), host_thread) && labs(host_stack_address - &local) < 1 << 20);
  count_signal(number);
}

/* A handler without SA_ONSTACK would overrun a goroutine's stack. */
static void test_handlers_run_on_host_stack(int number) {
  double variates[4096];
  load_library();
  start_endless_job();
  host_thread = pthread_self();
  host_stack_address = (char *)variates;
  signal(number, check_handler_stack);
  setitimer(number == SIGPROF ? ITIMER_PROF : ITIMER_REAL,
            &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
  while (signal_count < 50) assert(!api.gamma(&(lockstep_stream){1, 0}, variates, 4096, 3, 1, NULL));
}

/* Seeds */

enum { WORKER_COUNT = 2 };
static struct {
  lockstep_stream stream;
  char job_seed[32];
} *workers;

static void draw_seeds(int index) {
  lockstep_job job;
  lockstep_state state;
  load_library();
  assert(!api.seed(&workers[index].stream, NULL, NULL));
  assert(!api.start(&job, "{\"command\": \"sample posterior\", \"options\": {\"n\": 1}}", NULL));
  assert(!api.wait(job, INFINITY, &state, NULL));
  assert(sscanf(strstr(state.result, "\"seed\""), "\"seed\":\"%31[0-9]", workers[index].job_seed));
}

static void test_forked_workers_draw_different_seeds(int is_loaded_in_parent) {
  workers = map_shared_memory(WORKER_COUNT * sizeof *workers, PROT_READ | PROT_WRITE);
  if (is_loaded_in_parent) load_library();
  for (int index = 0; index < WORKER_COUNT; index++) assert(run_in_child(draw_seeds, index) == 0);
  assert(workers[0].stream.seed != workers[1].stream.seed);
  assert(strcmp(workers[0].job_seed, workers[1].job_seed) != 0);
}

static const char *selected_test;
static int run_count, failure_count;

/* The wait status of a child that a signal has killed is the signal's number. */
static void run_test(const char *name, void (*test)(int), int argument, int expected_status) {
  if (selected_test && strcmp(name, selected_test) != 0) return;
  run_count++;
  int status = run_in_child(test, argument);
  if (status == expected_status) return;
  fprintf(stderr, "%s(%d): wait status %d, expected %d\n", name, argument, status, expected_status);
  failure_count++;
}
#define RUN(test, argument, expected_status) run_test(#test, test, argument, expected_status)

int main(int argument_count, char **arguments) {
  assert(argument_count == 2 || argument_count == 3);
  library_path = arguments[1];
  selected_test = arguments[2];
  RUN(test_floating_point_modes, 0, 0);
  RUN(test_floating_point_modes, SET_AFTER_LOAD, 0);
  RUN(test_state_is_unchanged, 0, 0);
  RUN(test_state_is_unchanged, 1, 0);
  RUN(test_blocked_signal_stays_pending, SIGTERM, 0);
  RUN(test_blocked_signal_stays_pending, SIGCHLD, 0);
  RUN(test_mask_after_longjmp, SIGPIPE, 0);
  RUN(test_mask_after_longjmp, SIGSEGV, 0);
  RUN(test_host_fault_terminates, 0, SIGSEGV);
  RUN(test_signal_terminates_wait, 0, SIGALRM);
  RUN(test_handlers_run_on_host_stack, SIGALRM, 0);
  RUN(test_handlers_run_on_host_stack, SIGPROF, 0);
  RUN(test_forked_workers_draw_different_seeds, 0, 0);
  RUN(test_forked_workers_draw_different_seeds, 1, 0);
  printf("%d of %d tests passed\n", run_count - failure_count, run_count);
  return failure_count > 0 || run_count == 0;
}
