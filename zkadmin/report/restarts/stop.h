/* Whether brokers can stop, with the partitions that stand in the way and the cure for each. */
#pragma once
#include "format/json/write.h"
#include "safety/stop_risk.h"

struct stop_report {
    const struct cluster *cluster;
    struct stop_verdicts verdicts;
    bool one_by_one;              /* a verdict for each broker, in their order; else one for all together */
    bool will_wait;               /* so the text need not list the partitions that only have to catch up */
    const char *connection_words; /* the end of each suggested command */
};

enum stop_answer stop_report_answer(const struct stop_report *report); /* the worst */
void report_stop(FILE *stream, struct arena *arena, const struct stop_report *report);
void report_stop_json(FILE *stream, struct arena *arena, const struct stop_report *report);
/* Adds its members to the object that is open. */
void put_stop_report(struct json_writer *out, struct arena *arena, const struct stop_report *report);
