/* What a restore is about to do, or has done. */
#pragma once
#include "model/holds.h"
#include "restore/risks.h"

#include <stdio.h>

struct restore_report {
    const struct restore_order *order;
    const struct restoration *restoration;
    struct restore_risks risks;
    bool creates_chroot, dry_run, restored;
};

/* Says where each fact comes from. A dry run also lists the writes. Warnings are the caller's to show. */
void report_restore_text(struct arena *arena, FILE *stream, const struct restore_report *report);
/* The command to run on each host, if inventories are lacking and that refuses the restore. */
void report_needed_inventories(struct arena *arena, FILE *stream, const struct restore_report *report);
void report_restore_json(struct arena *arena, FILE *stream, const struct restore_report *report);

/* Each hold has the keys that are still held. */
/* `brokers` tells their defaults, or is NULL. */
void report_hold_ending_text(struct arena *arena, FILE *stream, const struct holds *holds,
                             const struct cluster *brokers);
void report_hold_ending_json(FILE *stream, const struct holds *holds, bool dry_run);
