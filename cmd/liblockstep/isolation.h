/*
 * Isolates the Go runtime from the host program: neither sees the other's
 * floating-point environment or signal state.
 */
#ifndef ISOLATION_H
#define ISOLATION_H

#include <signal.h>

#ifdef __linux__
typedef struct {
  sigset_t mask;
  stack_t alternate_stack;
} host_signal_state;
#else
typedef char host_signal_state;
#endif

/* Prepares the calling thread's signal state for Go code, and saves the host's in *saved. */
void lockstep_isolate_signals(host_signal_state *saved);

/* Restores *saved. The host's handlers run here for the signals that arrived meanwhile. */
void lockstep_restore_signals(const host_signal_state *saved);

/* Called by the Go code once every package has been initialized. */
void lockstep_notify_initialized(void);

#endif
