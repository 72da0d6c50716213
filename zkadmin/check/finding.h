/* Something wrong with a cluster or a plan, and the way out. */
#pragma once
#include "base/error.h"
#include "base/vec.h"

enum severity { SEVERITY_OK, SEVERITY_WARNING, SEVERITY_CRITICAL, SEVERITY_UNKNOWN };

struct finding {
    const char *id; /* stable: scripts depend on it */
    enum severity severity;
    enum error_kind refusal; /* in preflight, the exit code that it causes; ERR_NONE only warns */
    const char *message;
    const char *remedy;
    size_t count; /* of the partitions, brokers or znodes concerned */
};

struct findings {
    VEC_FIELDS(struct finding);
};
