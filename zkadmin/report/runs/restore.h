/* What a restore is about to do, or has done. */
#pragma once
#include "restore/restore.h"

#include <stdio.h>

struct restore_report {
    const struct snapshot *saved;
    const struct restoration *restoration;
    struct restore_risks risks;
    int64_t now_ms;
    bool creates_chroot, dry_run;
};

/* A dry run also lists the writes. Warnings are the caller's to show. */
void report_restore_text(struct arena *arena, FILE *stream, const struct restore_report *report);
void report_restore_json(struct arena *arena, FILE *stream, const struct restore_report *report, bool restored);
