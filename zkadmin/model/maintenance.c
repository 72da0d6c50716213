#include "model/maintenance.h"

#include "base/clock.h"

const char *const maintenance_kind_names[] = {"drained", "demoted"};

static int compare_entries(const void *left, const void *right)
{
    const struct maintenance_entry *a = left, *b = right;
    return a->broker != b->broker ? COMPARE(a->broker, b->broker) : COMPARE(a->kind, b->kind);
}

void maintenance_sort(struct maintenance *maintenance)
{
    VEC_SORT(maintenance, compare_entries);
    VEC_UNIQUE(maintenance, compare_entries);
}

const struct maintenance_entry *maintenance_in_force(const struct maintenance *maintenance, broker_id id,
                                                     enum maintenance_kind kind)
{
    struct maintenance_entry key = {id, .kind = kind};
    const struct maintenance_entry *entry = maintenance ? VEC_SEARCH(maintenance, &key, compare_entries) : NULL;
    return entry && !entry->released_by ? entry : NULL;
}

struct broker_list maintenance_brokers(struct arena *arena, const struct maintenance *maintenance,
                                       enum maintenance_kind kind)
{
    VEC(broker_id) ids = {0};
    for (size_t i = 0; maintenance && i < maintenance->count; i++)
        if (maintenance->items[i].kind == kind && !maintenance->items[i].released_by)
            VEC_PUSH(arena, &ids, maintenance->items[i].broker);
    return (struct broker_list){ids.items, ids.count};
}

static bool share_a_cause(const struct maintenance_entry *a, const struct maintenance_entry *b)
{
    return a->kind == b->kind && a->cause.at_ms == b->cause.at_ms;
}

struct names maintenance_sentences(struct arena *arena, const struct maintenance *maintenance,
                                   const struct broker_list *only)
{
    struct maintenance shown = {0};
    for (size_t i = 0; maintenance && i < maintenance->count; i++)
        if (!maintenance->items[i].released_by && (!only || brokers_contain(*only, maintenance->items[i].broker)))
            VEC_PUSH(arena, &shown, maintenance->items[i]);
    struct names sentences = {0};
    while (shown.count > 0) {
        struct maintenance_entry first = shown.items[0];
        VEC(broker_id) ids = {0};
        VEC_EACH (entry, &shown)
            if (share_a_cause(entry, &first))
                VEC_PUSH(arena, &ids, entry->broker);
        VEC_KEEP_IF(entry, &shown, !share_a_cause(entry, &first));
        const char *list = brokers_text(arena, (struct broker_list){ids.items, ids.count});
        VEC_PUSH(arena, &sentences,
                 arena_printf(arena, "broker%s %s %s %s until `rebalance --release %s%s` (%s, %.10s%s%s)",
                              text_plural(ids.count), list, ids.count == 1 ? "is" : "are",
                              maintenance_kind_names[first.kind], list,
                              first.kind == BROKER_DEMOTED ? " --leaders-only" : "", first.cause.by,
                              clock_text(arena, first.cause.at_ms), first.cause.reason ? ": " : "",
                              first.cause.reason ? first.cause.reason : ""));
    }
    return sentences;
}

struct maintenance_change maintenance_difference(struct arena *arena, const struct maintenance *from,
                                                 const struct maintenance *to)
{
    struct broker_list begun[BROKER_DEMOTED + 1], ended = {0};
    for (enum maintenance_kind kind = BROKER_DRAINED; kind <= BROKER_DEMOTED; kind++) {
        struct broker_list before = maintenance_brokers(arena, from, kind),
                           after = maintenance_brokers(arena, to, kind);
        begun[kind] = brokers_without(arena, after, before);
        ended = brokers_union(arena, ended, brokers_without(arena, before, after));
    }
    return (struct maintenance_change){begun[BROKER_DRAINED], begun[BROKER_DEMOTED],
                                       brokers_sorted_unique(arena, ended)};
}

static struct maintenance *empty_successor(struct arena *arena, const struct maintenance *now)
{
    struct maintenance next = {.exists = now->exists, .version = now->version};
    return arena_copy(arena, &next, 1, sizeof next);
}

/* With no run there is nothing to roll back, and the entry is dropped. */
static void add_released(struct arena *arena, struct maintenance *next, struct maintenance_entry entry, const char *run)
{
    entry.released_by = run;
    if (run)
        VEC_PUSH(arena, next, entry);
}

static void bring_into_force(struct arena *arena, struct maintenance *next, struct maintenance_entry entry)
{
    VEC_KEEP_IF(other, next, compare_entries(other, &entry) != 0);
    VEC_PUSH(arena, next, entry);
}

static const struct maintenance *unless_the_same(struct arena *arena, const struct maintenance *now,
                                                 struct maintenance *next)
{
    maintenance_sort(next);
    struct maintenance_change change = maintenance_difference(arena, now, next);
    return change.drained.count + change.demoted.count + change.released.count > 0 ? next : NULL;
}

/* An entry in force keeps its first cause, so that the rollback of a later drain of the same broker leaves it. */
const struct maintenance *maintenance_changed(struct arena *arena, const struct maintenance *now,
                                              struct maintenance_change change, struct maintenance_cause cause)
{
    struct maintenance *next = empty_successor(arena, now);
    VEC_EACH (entry, now) {
        if (!entry->released_by && brokers_contain(change.released, entry->broker))
            add_released(arena, next, *entry, cause.run);
        else
            VEC_PUSH(arena, next, *entry);
    }
    for (enum maintenance_kind kind = BROKER_DRAINED; kind <= BROKER_DEMOTED; kind++)
        VEC_EACH (id, kind == BROKER_DRAINED ? &change.drained : &change.demoted)
            if (!maintenance_in_force(now, *id, kind))
                bring_into_force(arena, next, (struct maintenance_entry){*id, kind, .cause = cause});
    return unless_the_same(arena, now, next);
}

const struct maintenance *maintenance_before_run(struct arena *arena, const struct maintenance *now, const char *run,
                                                 const char *rollback)
{
    struct maintenance *next = empty_successor(arena, now);
    VEC_EACH (entry, now) {
        if (text_equal(entry->released_by, run))
            VEC_PUSH(arena, next,
                     (struct maintenance_entry){entry->broker, entry->kind, entry->cause, .renewed_by = rollback});
        else if (!entry->released_by && (text_equal(entry->cause.run, run) || text_equal(entry->renewed_by, run)))
            add_released(arena, next, *entry, rollback);
        else
            VEC_PUSH(arena, next, *entry);
    }
    return unless_the_same(arena, now, next);
}

/* An earlier release leaves the record out of its snapshots. So if there is none, what is older than the snapshot
 * stays. */
const struct maintenance *maintenance_as_it_was(struct arena *arena, const struct maintenance *now,
                                                const struct maintenance *then, int64_t then_ms, const char *rollback)
{
    struct maintenance *next = empty_successor(arena, now);
    VEC_EACH (entry, now) {
        if (entry->released_by || maintenance_in_force(then, entry->broker, entry->kind) ||
            (!then->exists && entry->cause.at_ms < then_ms))
            VEC_PUSH(arena, next, *entry);
        else
            add_released(arena, next, *entry, rollback);
    }
    VEC_EACH (entry, then)
        if (!entry->released_by && !maintenance_in_force(now, entry->broker, entry->kind))
            bring_into_force(
                arena, next,
                (struct maintenance_entry){entry->broker, entry->kind, entry->cause, .renewed_by = rollback});
    return unless_the_same(arena, now, next);
}
