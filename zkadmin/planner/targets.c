#include "planner/targets.h"

#include "logs/offline.h"
#include "planner/maintenance.h"
#include "planner/off_disks.h"

#include <string.h>

static bool options_agree(const struct goal *goal, struct error *err)
{
    if (goal->even_topics && goal_copies_nothing(goal) && !goal->leaders_only) {
        error_fill(
            err, ERR_INPUT,
            "--even-topics moves replicas and leaders, and --demote copies nothing and moves only its own leaders");
        return error_hint(err, "plan the two one after the other");
    }
    return true;
}

static bool is_live(const struct cluster *cluster, broker_id id, const char *option, struct error *err)
{
    if (cluster_broker(cluster, id))
        return true;
    error_fill(err, ERR_REFUSED, "%s names broker %d, which is not registered", option, id);
    return error_hint(err, "start broker %d with any data that it had, or plan without it", id);
}

static bool replacement_is_sound(const struct cluster *cluster, const struct goal *goal, const struct replacement *pair,
                                 struct error *err)
{
    const char *fault = NULL;
    if (goal_replacement(goal, pair->old_id) != pair || brokers_contain(goal->drain, pair->old_id))
        fault = "the old broker is drained or replaced already";
    else if (goal_retires(goal, pair->new_id))
        fault = "the new broker is itself drained or replaced";
    else if (goal->brokers.count > 0 && !brokers_contain(goal->brokers, pair->new_id))
        fault = "the new broker is not among --brokers";
    else if (brokers_contain(goal->spare, pair->new_id))
        fault = "the new broker is among --spare, which get no new replica";
    else if (goal_leaves_no_disk(goal, pair->new_id))
        fault = "the new broker has no room beside its drained disk";
    if (!fault)
        return is_live(cluster, pair->new_id, "--replace", err);
    error_fill(err, ERR_INPUT, "--replace %d:%d: %s", pair->old_id, pair->new_id, fault);
    return error_hint(err, "give each broker one role");
}

static bool named_brokers_are_sound(const struct cluster *cluster, const struct goal *goal, struct error *err)
{
    for (size_t i = 0; i < goal->brokers.count; i++)
        if (!goal_retires(goal, goal->brokers.items[i]) && !is_live(cluster, goal->brokers.items[i], "--brokers", err))
            return false;
    VEC_EACH (pair, &goal->replacements)
        if (!replacement_is_sound(cluster, goal, pair, err))
            return false;
    return true;
}

struct candidates {
    VEC_FIELDS(struct broker);
};

static bool racks_are_known(struct arena *arena, const struct candidates *candidates, struct error *err)
{
    VEC(broker_id) bare = {0};
    VEC_EACH (broker, candidates)
        if (!broker->rack)
            VEC_PUSH(arena, &bare, broker->id);
    if (bare.count == 0 || bare.count == candidates->count)
        return true;
    error_fill(err, ERR_REFUSED, "broker%s %s %s no rack, while the others have one", text_plural(bare.count),
               brokers_text(arena, (struct broker_list){bare.items, bare.count}), bare.count == 1 ? "has" : "have");
    return error_hint(err, "set broker.rack there and restart, or plan with --ignore-racks");
}

static int by_rack_and_id(const void *left, const void *right)
{
    const struct broker *a = left, *b = right;
    int order = a->rack && b->rack ? strcmp(a->rack, b->rack) : 0;
    return order ? order : COMPARE(a->id, b->id);
}

static size_t position_of(struct broker_list sorted, broker_id id)
{
    size_t first = 0;
    for (size_t left = sorted.count; left > 1; left -= left / 2)
        first += sorted.items[first + left / 2] <= id ? left / 2 : 0;
    return first;
}

broker_index targets_find(const struct targets *targets, broker_id id)
{
    broker_id lowest = targets->sorted.items[0], highest = targets->sorted.items[targets->count - 1];
    if (targets->by_id && id >= lowest && id <= highest)
        return targets->by_id[id - lowest];
    size_t position = position_of(targets->sorted, id);
    return (broker_index)(targets->sorted.items[position] == id ? targets->index[position] : NOWHERE);
}

/* Each replica is looked up several times, and most clusters number their brokers closely. */
static broker_index *index_by_id(struct arena *arena, const struct targets *targets)
{
    enum { MOST_IDS = 16384 }; /* a table of 32 KiB */
    int64_t lowest = targets->sorted.items[0], ids = targets->sorted.items[targets->count - 1] - lowest + 1;
    broker_index *by_id = ids <= MOST_IDS ? ARENA_NEW(arena, broker_index, ids) : NULL;
    for (int64_t i = 0; by_id && i < ids; i++)
        by_id[i] = targets_find(targets, (broker_id)(lowest + i));
    return by_id;
}

static struct targets number_targets(struct arena *arena, struct candidates *candidates)
{
    size_t count = candidates->count;
    struct targets targets = {.index = ARENA_NEW(arena, broker_index, count),
                              .ids = ARENA_NEW(arena, broker_id, count),
                              .count = (int)count,
                              .rack = ARENA_NEW(arena, int, count),
                              .rack_start = ARENA_NEW(arena, int, count + 1)};
    VEC_SORT(candidates, by_rack_and_id);
    for (int b = 0; b < targets.count; b++) {
        targets.racks += b == 0 || !text_equal(candidates->items[b].rack, candidates->items[b - 1].rack);
        targets.ids[b] = candidates->items[b].id;
        targets.rack[b] = targets.racks - 1;
        targets.rack_start[targets.racks] = b + 1;
    }
    targets.sorted = brokers_sorted_unique(arena, (struct broker_list){targets.ids, count});
    for (int b = 0; b < targets.count; b++)
        targets.index[position_of(targets.sorted, targets.ids[b])] = (broker_index)b;
    targets.by_id = index_by_id(arena, &targets);
    return targets;
}

/* A repair leaves sound replicas where they are, so there --brokers only says who may get the new ones. */
static bool is_closed(const struct goal *goal, struct broker_list unfit, broker_id id)
{
    return brokers_contain(goal->spare, id) || brokers_contain(unfit, id) || goal_leaves_no_disk(goal, id) ||
           (goal->repair && goal->brokers.count > 0 && !brokers_contain(goal->brokers, id));
}

static void mark_holders(const struct cluster *cluster, struct broker_list replicas, bool *holds)
{
    VEC_EACH (id, &replicas) {
        const struct broker *broker = cluster_broker(cluster, *id);
        if (broker)
            holds[broker - cluster->brokers.items] = true;
    }
}

/* For each registered broker: whether it has, or is getting, a replica of the chosen topics. */
static const bool *find_holders(struct arena *arena, const struct cluster *cluster, const struct goal *goal)
{
    bool *holds = ARENA_NEW(arena, bool, cluster->brokers.count);
    VEC_EACH (topic, &cluster->topics)
        if (goal_covers(goal, topic))
            VEC_EACH (partition, &topic->partitions)
                mark_holders(cluster, partition->replicas, holds);
    VEC_EACH (move, &cluster->reassignment.moves)
        mark_holders(cluster, move->target, holds);
    return holds;
}

/* A closed broker is a target only so that it can keep what it has. */
static struct candidates find_candidates(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                                         struct broker_list unfit)
{
    bool heeds_racks = !goal->ignore_racks && !goal_copies_nothing(goal);
    const bool *holds = NULL;
    struct candidates candidates = {0};
    VEC_EACH (broker, &cluster->brokers) {
        if (goal_retires(goal, broker->id) ||
            (goal->brokers.count > 0 && !goal->repair && !brokers_contain(goal->brokers, broker->id)))
            continue;
        bool closed = is_closed(goal, unfit, broker->id);
        if (closed && !holds)
            holds = find_holders(arena, cluster, goal);
        if (!closed || holds[broker - cluster->brokers.items])
            VEC_PUSH(arena, &candidates, (struct broker){.id = broker->id, .rack = heeds_racks ? broker->rack : NULL});
    }
    return candidates;
}

static void close_targets(struct arena *arena, const struct goal *goal, struct broker_list unfit,
                          struct targets *targets)
{
    bool *closed = ARENA_NEW(arena, bool, targets->count);
    VEC(broker_id) open = {0};
    for (int i = 0; i < targets->count; i++) {
        broker_id id = targets->sorted.items[i];
        closed[targets->index[i]] = is_closed(goal, unfit, id);
        if (!closed[targets->index[i]])
            VEC_PUSH(arena, &open, id);
    }
    targets->open = (struct broker_list){open.items, open.count};
    targets->closed = open.count < targets->sorted.count ? closed : NULL;
}

static bool replacements_have_disks(const struct goal *goal, struct broker_list with_failed_disk, struct error *err)
{
    VEC_EACH (pair, &goal->replacements) {
        if (brokers_contain(with_failed_disk, pair->new_id)) {
            error_fill(err, ERR_REFUSED, "--replace %d:%d: a disk of the new broker has failed", pair->old_id,
                       pair->new_id);
            return error_hint(err, "see to the disk of broker %d as `zkadmin check` says, or choose another",
                              pair->new_id);
        }
    }
    return true;
}

static bool refuse_no_broker(const struct cluster *cluster, const struct goal *goal, struct error *err)
{
    error_fill(err, ERR_REFUSED, "no live broker is left to hold replicas");
    if (cluster->brokers.count == 0)
        return error_hint(err, "start the brokers, first those that have their data");
    return error_hint(err, goal->spare.count ? "name fewer brokers with --spare or --drain, or add some"
                                             : "drain fewer brokers, or add some");
}

bool targets_choose(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                    struct targets *targets, struct error *err)
{
    struct broker_list with_failed_disk = brokers_with_failed_disk(arena, cluster, goal->view);
    if (!options_agree(goal, err) || !named_brokers_are_sound(cluster, goal, err) ||
        !replacements_have_disks(goal, with_failed_disk, err))
        return false;
    struct broker_list unfit = brokers_union(arena, with_failed_disk, demoted_to_close(arena, cluster, goal));
    struct candidates candidates = find_candidates(arena, cluster, goal, unfit);
    if (candidates.count == 0)
        return refuse_no_broker(cluster, goal, err);
    if (candidates.count > MOST_BROKERS) {
        error_fill(err, ERR_REFUSED, "%zu brokers are more than the %d that one plan can span", candidates.count,
                   MOST_BROKERS);
        return error_hint(err, "plan a part of the cluster, with --brokers and --topics");
    }
    if (!racks_are_known(arena, &candidates, err))
        return false;
    *targets = number_targets(arena, &candidates);
    targets->with_failed_disk = with_failed_disk;
    close_targets(arena, goal, unfit, targets);
    return true;
}
