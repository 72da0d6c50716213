#include "planner/setup.h"

#include "cost/copy_source.h"
#include "model/choice.h"
#include "model/transit.h"
#include "planner/obstacles.h"
#include "planner/off_disks.h"
#include "planner/placement.h"

#include <inttypes.h>
#include <string.h>

/* A partition in mid-move lists old and new replicas together, so it is taken as having arrived. */
static struct partition_info info_of(const struct plan *in_flight, const struct topic *topic,
                                     const struct partition *partition)
{
    struct broker_list replicas = arrived_replicas(in_flight, topic->name, partition);
    return (struct partition_info){topic, partition, replicas,
                                   .is_moving = replicas.items != partition->replicas.items};
}

static void count_other(struct problem *p, struct broker_list replicas)
{
    for (size_t i = 0; i < replicas.count; i++) {
        broker_index broker = targets_find(&p->targets, replicas.items[i]);
        if (broker != NOWHERE) {
            p->layout.other_load[broker]++;
            p->other_leaders[broker] += i == 0;
        }
    }
}

static void list_partitions(struct problem *p)
{
    struct layout *layout = &p->layout;
    size_t partitions = 0;
    VEC_EACH (topic, &p->cluster->topics)
        partitions += goal_covers(p->goal, topic) ? topic->partitions.count : 0;
    p->partitions = ARENA_NEW(p->arena, struct partition_info, partitions);
    layout->rows = ARENA_NEW(p->arena, struct row, partitions);
    layout->topic_start = ARENA_NEW(p->arena, int, p->cluster->topics.count + 1);
    struct plan in_flight = cluster_moves_in_flight(p->arena, p->cluster);
    VEC_EACH (topic, &p->cluster->topics) {
        bool chosen = goal_covers(p->goal, topic);
        bool planned = chosen && !topic_has_placement_constraints(p->cluster, topic->name);
        VEC_EACH (partition, &topic->partitions) {
            struct partition_info info = info_of(&in_flight, topic, partition);
            if (planned) {
                info.in_sync = replicas_are_in_sync(p, &info);
                info.obstacle = find_obstacle(p, &info);
                layout->rows[layout->row_count].topic = layout->topics;
                p->partitions[layout->row_count++] = info;
                continue;
            }
            if (chosen && partition_is_chosen(p->goal->only_partitions, topic->name, partition->id))
                VEC_PUSH(p->arena, &p->constrained, info);
            if (!topic->deleting)
                count_other(p, info.replicas);
        }
        if (planned)
            layout->topic_start[++layout->topics] = layout->row_count;
    }
}

/* Such an id is a slip of the finger, and an empty plan would pass for the job being done. */
static bool demoted_brokers_exist(const struct problem *p, struct error *err)
{
    for (size_t i = 0; i < p->goal->demote.count; i++) {
        broker_id id = p->goal->demote.items[i];
        if (!cluster_knows_broker(p->cluster, id)) {
            error_fill(err, ERR_REFUSED, "--demote names broker %d, which is not registered and holds no replica", id);
            return error_hint(err, "`describe` lists the brokers");
        }
    }
    return true;
}

static void add_home(struct row *row, broker_index broker, bool leads)
{
    row_homes(row)[row->home_count++] = broker;
    if (leads)
        row->leader = broker;
}

enum homes { ALL_HOMES, SOUND_HOMES, HOMES_IN_SYNC };

static void find_homes(const struct problem *p, const struct partition_info *info, struct row *row, enum homes wanted)
{
    VEC_EACH (id, &info->replicas) {
        broker_index broker = targets_find(&p->targets, *id);
        if (broker != NOWHERE && !row_was_on(row, broker) &&
            !(wanted != ALL_HOMES && goal_evicts(p->goal, info->topic->name, info->partition->id, *id)) &&
            !(wanted == SOUND_HOMES && replica_is_lost(p, info, *id)) &&
            !(wanted == HOMES_IN_SYNC && replica_lags(p, info, *id)))
            add_home(row, broker, id == info->replicas.items);
    }
}

/* A replacement counts as at home in the old broker's place. If it holds the partition already, the place stays open.
 */
static void add_replacements(struct problem *p, const struct partition_info *info, struct row *row)
{
    struct broker_list replicas = info->replicas;
    for (size_t i = 0; i < replicas.count && row->home_count < row->size; i++) {
        const struct replacement *pair = goal_replacement(p->goal, replicas.items[i]);
        broker_index broker = (broker_index)(pair ? targets_find(&p->targets, pair->new_id) : NOWHERE);
        if (pair && !row_was_on(row, broker)) {
            add_home(row, broker, i == 0);
            p->replaced++;
        }
    }
}

static void pin_homes(struct row *row)
{
    row->pinned = row->home_count;
    memcpy(row->at, row_homes(row), (size_t)row->pinned * sizeof *row->at);
}

/* One that relieves a full disk by moving within its broker stays on that broker. */
static void pin_relieving(const struct problem *p, const struct partition_info *info, struct row *row)
{
    for (int i = 0; i < row->home_count; i++)
        if (goal_off_disk(p->goal, info->topic->name, info->partition->id, p->targets.ids[row_homes(row)[i]]))
            row->at[row->pinned++] = row_homes(row)[i];
}

/* Replicas on other brokers than the targets stay too, outside the layout. */
static void pin_in_place(const struct problem *p, const struct partition_info *info, struct row *row)
{
    find_homes(p, info, row, ALL_HOMES);
    memmove(row->at + row->home_count, row_homes(row), (size_t)row->home_count * sizeof *row->at);
    row->size = row->home_count;
    pin_homes(row);
}

/* Being in sync outranks balance: one that lags stays only if those in sync are too few. */
static void drop_lagging_first(const struct problem *p, const struct partition_info *info, struct row *row)
{
    find_homes(p, info, row, HOMES_IN_SYNC);
    if (row->home_count < row->size) {
        pin_homes(row);
        find_homes(p, info, row, SOUND_HOMES);
    }
}

/* A new replication factor also balances its topics, but not while replicas lag: that would copy to the very brokers
 * that lose theirs for being behind. */
static bool may_copy_for_balance(const struct problem *p)
{
    for (int r = 0; r < p->layout.row_count && p->goal->replication_factor > 0; r++)
        if (p->partitions[r].obstacle == OBSTACLE_NONE && !p->partitions[r].in_sync)
            return false;
    return true;
}

/* A run copies from the present leader, which need not be the preferred one, nor among the targets. */
static int16_t source_rack(const struct problem *p, const struct partition_info *info)
{
    broker_id source = copy_source(p->cluster, info->partition, info->replicas);
    broker_index target = targets_find(&p->targets, source);
    if (target != NOWHERE)
        return (int16_t)p->targets.rack[target];
    const struct broker *broker = cluster_broker(p->cluster, source);
    for (int16_t rack = 0; broker && rack < p->targets.racks; rack++)
        if (text_equal(broker->rack, cluster_broker(p->cluster, p->targets.ids[p->targets.rack_start[rack]])->rack))
            return rack;
    return NOWHERE;
}

static void init_row(struct problem *p, const struct partition_info *info, struct row *row, bool may_copy)
{
    size_t present = info->replicas.count;
    bool stays = info->obstacle != OBSTACLE_NONE || goal_copies_nothing(p->goal);
    row->size = (int16_t)(stays ? present : factor_after_plan(p, info));
    row->leader = NOWHERE;
    if (p->layout.copies_within_racks)
        row->source_rack = source_rack(p, info);
    row->at = ARENA_NEW(p->arena, broker_index, (size_t)row->size + present);
    if (stays) {
        pin_in_place(p, info, row);
        return;
    }
    if ((size_t)row->size < present && !info->in_sync)
        drop_lagging_first(p, info, row);
    else
        find_homes(p, info, row, SOUND_HOMES);
    add_replacements(p, info, row);
    if (goal_keeps_replicas(p->goal) && row->home_count <= row->size)
        pin_homes(row);
    else if (goal_keeps_replicas(p->goal) || !may_copy)
        row->stays_home = row->home_count >= row->size;
    if (p->goal->off_disks.count > 0 && row->pinned == 0 && row->home_count <= row->size)
        pin_relieving(p, info, row);
    p->forced_copies += row->size > row->home_count ? row->size - row->home_count : 0;
}

static bool budget_suffices(struct problem *p, struct error *err)
{
    p->forced_copies += p->replaced;
    if (!p->goal->limits_copies)
        return true;
    if ((size_t)p->forced_copies > p->goal->max_copies) {
        error_fill(err, ERR_REFUSED, "this needs at least %" PRId64 " copies, and --max-copies allows %zu",
                   p->forced_copies, p->goal->max_copies);
        return error_hint(err, "raise --max-copies, or plan a few topics at a time with --topics");
    }
    p->layout.most_copies = (int64_t)(p->goal->max_copies < INT32_MAX ? p->goal->max_copies : INT32_MAX) - p->replaced;
    return true;
}

bool problem_init(struct problem *p, struct error *err)
{
    if (!targets_choose(p->arena, p->cluster, p->goal, &p->targets, err) || !demoted_brokers_exist(p, err))
        return false;
    p->layout = (struct layout){.brokers = p->targets.count,
                                .racks = p->targets.racks,
                                .rack = p->targets.rack,
                                .rack_start = p->targets.rack_start,
                                .closed = p->targets.closed,
                                .load = ARENA_NEW(p->arena, int32_t, p->targets.count),
                                .other_load = ARENA_NEW(p->arena, int32_t, p->targets.count),
                                .weighs_other_load = p->goal->weighs_other_topics,
                                .copies_within_racks = p->goal->guards.copy_within_racks && p->targets.racks > 1,
                                .most_copies = INT64_MAX};
    p->other_leaders = ARENA_NEW(p->arena, int32_t, p->targets.count);
    list_partitions(p);
    if (!obstacles_allow_a_plan(p, err))
        return false;
    bool may_copy = may_copy_for_balance(p);
    for (int r = 0; r < p->layout.row_count; r++)
        init_row(p, &p->partitions[r], &p->layout.rows[r], may_copy);
    return budget_suffices(p, err);
}

void problem_fill(struct arena *arena, struct problem *p)
{
    fill_rows(arena, &p->layout, p->layout.most_copies - (p->forced_copies - p->replaced));
}
