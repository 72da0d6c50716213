/* What a command that waits tells whoever is looking. The texts live only until the call returns. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct status {
    const char *activity; /* "copying", "leaders" */
    size_t total, done, in_flight;
    int64_t bytes_total, bytes_done; /* 0 unless sizes are known */
    int64_t bytes_per_second;        /* of all copies together; 0 unless it was measured */
    int64_t left_ms;                 /* an estimate; negative if there is none yet */
    const char *obstacle;            /* why it is slow or stuck, or NULL */
    bool obstacle_is_routine;        /* a wait that was asked for, or that ends by itself at a known time */
};

struct observer {
    void (*event)(void *context, const char *text);
    void (*status)(void *context, const struct status *status);
    void *context;
};
