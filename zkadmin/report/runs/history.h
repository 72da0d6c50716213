/* Recorded runs, for people and for scripts. Where a head is that of `latest`, its lock counts. */
#pragma once
#include "model/run.h"

#include <stdio.h>

void report_runs(FILE *stream, struct arena *arena, const struct run_head *heads, size_t count,
                 const struct run *latest);
void report_runs_json(FILE *stream, struct arena *arena, const struct run_head *heads, size_t count,
                      const struct run *latest);

/* `body` may be NULL. */
void report_one_run(FILE *stream, struct arena *arena, const struct run_head *head, const struct run_body *body,
                    const struct run *latest);
void report_one_run_json(FILE *stream, struct arena *arena, const struct run_head *head, const struct run_body *body,
                         const struct run *latest);
