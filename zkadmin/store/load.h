/* Znodes to a cluster. The caller says what it needs, since states cost 25 times the rest; the order is decided here.
 */
#pragma once
#include "model/run.h"
#include "store/source.h"

enum load_parts {
    LOAD_CONFIGS = 1,            /* of all brokers, and of the chosen topics */
    LOAD_CONFIGS_IF_ALLOWED = 2, /* the same, but a lack of credentials is no error */
    LOAD_STATES = 4,             /* of `partitions`, or else of all that are loaded */
    LOAD_MOVING_STATES = 8,      /* of the partitions in flight */
    LOAD_ALL_TOPICS = 16,        /* the znodes of the topics that are not chosen too */
    LOAD_MAINTENANCE = 32, /* the drained and demoted brokers. A record that cannot be used is listed as unreadable */
    LOAD_ACTIVITY = 64,    /* a roll, and whether a run waits for its window */
};

/* The controller, the requests, the brokers and the chosen topics always come. Topics that do not exist are left out.
 */
struct load {
    unsigned parts;
    const struct names *topics;    /* the chosen ones, sorted; NULL for those of `partitions`, or else for all */
    const struct plan *partitions; /* sorted */
    const struct run **run;        /* where to put the latest run, with its body if it is open; or NULL */
};

/* The run is read first, so one that ends meanwhile looks like no trouble. Requests are read before topics, so if a
 * request is gone, the topics show what became of it. The slow states come last. */
struct cluster *cluster_load(struct arena *arena, const struct source *source, struct load load, struct error *err);
/* Adds configs and states, for a caller that must see the topics to know which it needs. */
bool cluster_load_more(struct arena *arena, const struct source *source, struct cluster *cluster, struct load load,
                       struct error *err);
