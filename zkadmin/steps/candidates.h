/* Which partitions a preferred leader election can help. */
#pragma once
#include "model/cluster.h"

enum candidacy { CANDIDATE_LEADS, CANDIDATE_READY, CANDIDATE_MOVING, CANDIDATE_BEHIND };

enum candidacy candidacy_of(const struct cluster *cluster, const char *topic, const struct partition *partition);

struct candidates {
    struct plan ready;
    struct names moving;     /* in flight, the first replica means nothing */
    struct names behind;     /* the preferred leader is down or not in sync */
    struct names unreadable; /* their znode cannot be read */
};

/* The partitions that are not led by their first replica. The cluster needs its states. */
struct candidates find_candidates(struct arena *arena, const struct cluster *cluster);

struct broker_list preferred_leaders(struct arena *arena, const struct cluster *cluster, const struct plan *partitions);

struct election_result {
    size_t elected;
    struct names failed; /* the controller left them as they were, they ceased to be ready, or lost the leader again */
    struct names silent; /* left out, since their preferred leader has stopped answering */
    bool stopped;        /* by a signal or the deadline */
};
