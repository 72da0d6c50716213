/* What is wrong with a cluster, for cron. A healthy move, a paused run and skew that racks force are not. Pure. */
#pragma once
#include "check/inputs.h"

struct rule_count {
    const char *id;
    enum severity severity;
    size_t count;
};

struct health {
    enum severity status;
    struct findings findings;        /* the worst first */
    VEC(struct rule_count) counts;   /* for each rule that was not skipped, zeros included */
    struct names notes;              /* what was not judged, and why; they leave the status alone */
    const struct cluster_view *view; /* for the metrics of disks; NULL if there are none */
    struct strays strays;
    struct broker_list unknown_disk_sizes;
    struct zookeeper_servers servers;
    struct notice_folders notices;
    const char *kraft_verdict, *kraft_phase; /* NULL without --kraft */
};

struct health health_of(struct arena *arena, const struct checkup *checkup);
/* Where no cluster could be read: whether `servers` tell why. */
struct health health_of_servers(struct arena *arena, const struct checkup *checkup);
struct names health_rule_ids(struct arena *arena);
/* Whether `balancing_plan` would be used: skew says nothing in mid-move, or when it is skipped. */
bool checkup_measures_skew(struct arena *arena, const struct checkup *checkup);
/* Whether a move is so old that it is a finding, unless the brokers show it to be well. */
bool checkup_has_overdue_move(struct arena *arena, const struct checkup *checkup);
/* Whether `cut_short` would be used. */
bool checkup_has_mixed_factors(const struct checkup *checkup);
