/* Threads that the caller can walk away from, and waits that a change of the date does not disturb. */
#pragma once
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Detached, and deaf to signals, as are the threads that it starts: Ctrl-C must reach the caller's thread, and the
 * SIGPIPE of OpenSSL's writes must reach nobody. */
bool thread_start(void *(*work)(void *), void *argument);

void steady_condition_init(pthread_cond_t *condition);
/* False once clock_steady_ms has reached `until_ms`. */
bool steady_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t until_ms);
