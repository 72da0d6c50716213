/* The brokers that `rebalance` drained or demoted. They stay so, for every operator, until they are released. */
#pragma once
#include "base/text.h"
#include "model/brokers.h"

enum maintenance_kind { BROKER_DRAINED, BROKER_DEMOTED };

/* Who changes the record, and why. */
struct maintenance_cause {
    const char *run;    /* NULL if nothing had to move */
    const char *by;     /* user@host */
    const char *reason; /* or NULL */
    int64_t at_ms;
};

struct maintenance_entry {
    broker_id broker;
    enum maintenance_kind kind;
    struct maintenance_cause cause;
    const char *released_by; /* a run; the entry is kept only for the rollback of that. NULL while it is in force */
    const char *renewed_by;  /* that rollback, or NULL */
};

struct maintenance {
    VEC_FIELDS(struct maintenance_entry); /* sorted; at most one for each broker and kind */
    bool exists;
    int32_t version; /* of the znode */
};

/* What a goal asks of the record. */
struct maintenance_change {
    struct broker_list drained, demoted, released;
};

extern const char *const maintenance_kind_names[BROKER_DEMOTED + 1];

/* `maintenance` may be NULL in these three. */
const struct maintenance_entry *maintenance_in_force(const struct maintenance *maintenance, broker_id id,
                                                     enum maintenance_kind kind); /* or NULL */
struct broker_list maintenance_brokers(struct arena *arena, const struct maintenance *maintenance,
                                       enum maintenance_kind kind); /* in force, sorted */
/* "broker 4 is drained until `rebalance --release 4` (ana@host, 2031-05-04)", for those in force. If `only` is not
 * NULL, just for those brokers. */
struct names maintenance_sentences(struct arena *arena, const struct maintenance *maintenance,
                                   const struct broker_list *only);
void maintenance_sort(struct maintenance *maintenance);

/* Each gives the record as it shall be, at the version of `now`; or NULL if it stays as it is. */
const struct maintenance *maintenance_changed(struct arena *arena, const struct maintenance *now,
                                              struct maintenance_change change, struct maintenance_cause cause);
/* `rollback` is the id of the run that does it, or NULL. */
const struct maintenance *maintenance_before_run(struct arena *arena, const struct maintenance *now, const char *run,
                                                 const char *rollback);
/* `then` is the record in a snapshot that was taken at `then_ms`. */
const struct maintenance *maintenance_as_it_was(struct arena *arena, const struct maintenance *now,
                                                const struct maintenance *then, int64_t then_ms, const char *rollback);
/* What comes into force, and what ends, from one record to the other. */
struct maintenance_change maintenance_difference(struct arena *arena, const struct maintenance *from,
                                                 const struct maintenance *to);
