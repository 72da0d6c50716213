/* What a repair goes by, and what it gives. See rollback/repair.h. */
#pragma once
#include "model/access.h"
#include "model/holds.h"
#include "model/lost.h"
#include "model/only.h"
#include "model/remarks.h"
#include "model/snapshot.h"
#include "model/txn.h"
#include "rollback/undo_plan.h"

struct repair_input {
    const struct snapshot *saved;
    const struct present *then;    /* what that holds */
    const struct cluster *cluster; /* with `lost`, the chosen topics' states, and the configs in question */
    const struct snapshot *access; /* of load_access */
    const struct holds *holds;
    unsigned only;              /* of enum only_part; 0 for the default */
    const struct names *topics; /* the chosen ones, sorted; NULL for all */
    const struct guards *guards;
    int32_t repairs;                        /* of lost topics on this cluster, with this one */
    bool acl_notices, prefixed_acl_notices; /* their folders exist */
    /* Each may be NULL. The followers were asked after the leaders. */
    const struct cluster_view *served, *leaders, *followers, *settings, *disks;
};

struct repair {
    /* Each is whole by itself, and its reason is a line of the preview. They leave out missing parents, and ACLs. */
    VEC(struct planned_write) writes;
    bool renews_notices;   /* /config/changes must be made anew before them */
    bool needs_election;   /* the brokers have to take the states of topics that were put back */
    struct names entities; /* sorted: topics/foo or brokers/1, for each config that a run must leave as it is */
    struct names topics;   /* sorted: those that a run must leave as they are */
    struct remarks conflicts, remarks;
    struct access_changes access; /* from now to the snapshot; only those that were not asked for */
};
