/* The report of `changes`. */
#pragma once
#include "base/error.h"
#include "model/change.h"

#include <stdio.h>

struct changes_report {
    const struct changes *changes;
    const char *chroot;           /* for people: "/" is the root */
    const char *snapshot_command; /* up to its --at */
    const struct names *warnings;
    const struct error *gap; /* or NULL */
};

void report_changes(FILE *stream, struct arena *arena, const struct changes_report *report);
void report_changes_json(FILE *stream, struct arena *arena, const struct changes_report *report);
