/* Recorded runs and rolls, for people and for scripts. */
#pragma once
#include "model/activity.h"

#include <stdio.h>

struct records {
    const struct run *latest;     /* where a head is that of this run, its lock counts */
    const struct run_head *heads; /* newest first */
    size_t count;
    const struct activity *activity; /* has the unfinished roll */
    struct rolls rolls;              /* the others, newest first */
};

void report_runs(FILE *stream, struct arena *arena, const struct records *records);
void report_runs_json(FILE *stream, struct arena *arena, const struct records *records);

/* `body` may be NULL. */
void report_one_run(FILE *stream, struct arena *arena, const struct run_head *head, const struct run_body *body,
                    const struct records *records);
void report_one_run_json(FILE *stream, struct arena *arena, const struct run_head *head, const struct run_body *body,
                         const struct records *records);

const struct roll *records_roll(struct arena *arena, const struct records *records, const char *id); /* or NULL */
void report_one_roll(FILE *stream, struct arena *arena, const struct roll *roll, const struct records *records);
void report_one_roll_json(FILE *stream, struct arena *arena, const struct roll *roll, const struct records *records);
