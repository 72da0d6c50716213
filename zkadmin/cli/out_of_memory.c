#include "cli/out_of_memory.h"

#include <malloc.h>
#include <stdatomic.h>
#include <unistd.h>

enum { RESERVE_BYTES = 2 * 1024 * 1024 }; /* for the report. Never touched, and more than malloc asks for at a time */

static const struct context *context;
static int (*reporter)(struct context *ctx);
static void *volatile reserve;

/* On the thread that ran out. If the report runs out too, this is entered once more. */
static void report_and_exit(void)
{
    static const struct error err = {.kind = ERR_UNREACHABLE,
                                     .message = "out of memory",
                                     .hint =
                                         "raise the limits of this process (ulimit -v and -u), or name fewer topics"};
    static atomic_flag ending = ATOMIC_FLAG_INIT;
    static _Thread_local bool is_reporting;
    if (!is_reporting) {
        while (atomic_flag_test_and_set(&ending))
            pause(); /* another thread has the last word */
        is_reporting = true;
        free(reserve);
        if (reporter) {
            struct context last = {
                .arena = arena_new(), .options = context->options, .command = context->command, .err = err};
            int code = reporter(&last);
            fflush(stdout);
            _exit(code);
        }
    }
    fprintf(stderr, "error: %s\n  hint: %s\n", err.message, err.hint);
    _exit(context->is_drop_in ? EXIT_FAILURE : (int)err.kind);
}

void report_out_of_memory_by(const struct context *ctx, int (*report)(struct context *ctx))
{
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1); /* else each thread sets 64 MB of addresses aside, which count towards a limit */
#endif
    context = ctx;
    reporter = report;
    reserve = malloc(RESERVE_BYTES);
    out_of_memory_exit = report_and_exit;
}
