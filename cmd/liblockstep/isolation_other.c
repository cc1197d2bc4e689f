//go:build cgo && !linux

/* Only on Linux can the host's signals be kept away from the runtime's threads. */
#include <stddef.h>

#include "isolation.h"

/* A handler without SA_ONSTACK would overrun a goroutine's stack. R installs these that way. */
void lockstep_isolate_signals(host_signal_state *saved) {
  (void)saved;
#ifndef _WIN32
  static const int numbers[] = {SIGINT, SIGCHLD, SIGPROF};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
    struct sigaction action;
    sigaction(numbers[i], NULL, &action);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) continue;
    if (action.sa_flags & SA_ONSTACK) continue;
    action.sa_flags |= SA_ONSTACK;
    sigaction(numbers[i], &action, NULL);
  }
#endif
}

void lockstep_restore_signals(const host_signal_state *saved) { (void)saved; }

void lockstep_notify_initialized(void) {}
