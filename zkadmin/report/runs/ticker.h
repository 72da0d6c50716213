/* Progress on stderr: a bar that is redrawn on a terminal, and plain lines with the time anywhere else. */
#pragma once
#include "base/arena.h"
#include "model/status.h"

#include <stdbool.h>
#include <stdio.h>

/* The caller sets the first four fields and leaves the rest zero. */
struct ticker {
    FILE *stream;
    struct arena *scratch;
    bool redraws;
    bool quiet;                       /* only obstacles are shown */
    const char *connection_words;     /* for the commands that it suggests; or NULL */
    char bar[256];                    /* as it stands on the terminal, or "" */
    char counts[128], obstacle[1024]; /* as they were last shown */
    int64_t bytes_done, line_ms, began_ms;
};

const char *time_left_text(struct arena *arena, int64_t left_ms); /* ", about 1m 20s left"; "" if it is negative */
/* The most that fits `columns`. The time left is the last thing to go. */
const char *progress_line(struct arena *arena, const struct status *status, size_t columns);

struct observer ticker_observer(struct ticker *ticker);
/* Leaves the bar standing, and the cursor on a new line. */
void ticker_finish(struct ticker *ticker);
