#include "base/interrupt.h"

#include "base/clock.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

enum { ECHO_MS = 50 }; /* a wrapper may pass on the signal that we got too; no person presses twice so quickly */

static atomic_bool requested;
static _Atomic int64_t first_ctrl_c_ms;

static void on_signal(int number)
{
    (void)number;
    requested = true;
}

/* `timeout` sends its signal to the process and then to the group, which is not a second Ctrl-C. */
static void on_ctrl_c(int number)
{
    int64_t now = clock_steady_ms();
    if (!first_ctrl_c_ms)
        first_ctrl_c_ms = now;
    requested = true;
    if (now - first_ctrl_c_ms > ECHO_MS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void interrupt_catch(void)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_ctrl_c, .sa_flags = SA_RESTART}, NULL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);

    /* A closed terminal may hang up twice; under nohup it must not stop us at all. */
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    /* Ctrl-C also ends a `| tee`, and we still have settings to put back. */
    signal(SIGPIPE, SIG_IGN);
}

bool interrupt_requested(void)
{
    return requested;
}
