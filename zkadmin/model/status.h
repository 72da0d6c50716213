/* What a command that waits tells whoever is looking. The texts live only until the call returns. */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct status {
    const char *activity; /* "copying", "leaders" */
    size_t total, done, in_flight;
    int64_t bytes_total, bytes_done; /* 0 unless sizes are known */
    int64_t left_ms;                 /* an estimate; negative if there is none yet */
    const char *obstacle;            /* why it is slow or stuck, or NULL */
};

struct observer {
    void (*event)(void *context, const char *text);
    void (*status)(void *context, const struct status *status);
    void *context;
};
