/* Where partitions shall go: a file, the planner's result, or the request that the controller works on. */
#pragma once
#include "base/text.h"
#include "model/replica_dirs.h"

/* One partition, as a key or a member. */
struct partition_ref {
    const char *topic;
    int32_t partition;
};

struct move {
    const char *topic;
    int32_t partition;
    uint32_t line;             /* in its file; 0 if it came from none */
    struct broker_list target; /* the first is the preferred leader. As written: preflight judges it */
    struct replica_dirs *dirs; /* NULL if any log directories will do */
};

/* Sorted by topic and partition; whoever fills one calls plan_sort. With no targets, it is our list of partitions. */
struct plan {
    VEC_FIELDS(struct move);
    const char *file; /* for messages; may be NULL */
};

int move_compare(const void *left, const void *right); /* or any structs that begin as a partition_ref does */
void plan_add(struct arena *arena, struct plan *plan, const char *topic, int32_t partition); /* with no target */
void plan_sort(struct plan *plan);
const struct move *plan_find(const struct plan *plan, const char *topic, int32_t partition);
bool plan_equal(const struct plan *a, const struct plan *b);           /* as far as ZooKeeper can tell */
bool plan_equal_with_dirs(const struct plan *a, const struct plan *b); /* and in the directories that they require */
bool plan_requires_dirs(const struct plan *plan);
struct names plan_topics(struct arena *arena, const struct plan *plan);        /* sorted */
struct broker_list plan_brokers(struct arena *arena, const struct plan *plan); /* of all targets; sorted */
const char *move_name(struct arena *arena, const struct move *move);           /* foo-0 */
const char *plan_text(struct arena *arena, const struct plan *plan);           /* foo-0, foo-1, foo-2 and 7 more */
