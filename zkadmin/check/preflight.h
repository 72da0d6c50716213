/* Everything that speaks against carrying out a plan, all at once. Pure. */
#pragma once
#include "check/finding.h"
#include "model/run.h"
#include "model/sizes.h"

struct preflight {
    const struct cluster *cluster; /* all topics; the states and configs of the plan's */
    const struct plan *plan;
    const struct run *run;   /* the latest, or NULL */
    struct names unwritable; /* znodes that we need and may not write */
    enum phases phases;
    int32_t min_isr;           /* the brokers' default; 0 if unknown */
    const struct sizes *sizes; /* or NULL */
    int64_t capacity;          /* bytes of disk on each broker; 0 if unknown */
    bool allows_downtime;      /* --allow-downtime */
    bool takes_over;           /* a rollback, which itself deals with an open run and with moves in flight */
};

struct findings preflight_findings(struct arena *arena, const struct preflight *preflight);
/* NULL if the plan may go ahead. A fault of the file outranks no access, and that the cluster's state. Being busy
 * invites a retry, so it stands only if waiting would fix everything. */
const struct finding *gravest_refusal(const struct findings *findings);

/* For commands that do not carry the plan out: only the faults of its file, and only overfilled disks. */
struct findings plan_file_findings(struct arena *arena, const struct plan *plan);
struct findings capacity_findings(struct arena *arena, const struct preflight *preflight);
