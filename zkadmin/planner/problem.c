#include "planner/problem.h"

#include <inttypes.h>
#include <string.h>

/* A partition in mid-move lists old and new replicas together, so it is taken as having arrived. */
static struct broker_list replicas_at_rest(const struct plan *in_flight, const struct topic *topic,
                                           const struct partition *partition)
{
    const struct move *move = in_flight->count ? plan_find(in_flight, topic->name, partition->id) : NULL;
    return move && brokers_are_legal_replicas(move->target) ? move->target : partition->replicas;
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

static void list_subjects(struct problem *p)
{
    struct layout *layout = &p->layout;
    size_t partitions = 0;
    VEC_EACH (topic, &p->cluster->topics)
        partitions += goal_covers(p->goal, topic) ? topic->partitions.count : 0;
    p->subjects = ARENA_NEW(p->arena, struct subject, partitions);
    layout->rows = ARENA_NEW(p->arena, struct row, partitions);
    layout->topic_start = ARENA_NEW(p->arena, int, p->cluster->topics.count + 1);
    struct plan in_flight = cluster_moves_in_flight(p->arena, p->cluster);
    VEC_EACH (topic, &p->cluster->topics) {
        bool planned = goal_covers(p->goal, topic);
        VEC_EACH (partition, &topic->partitions) {
            struct broker_list replicas = replicas_at_rest(&in_flight, topic, partition);
            if (planned) {
                layout->rows[layout->row_count].topic = layout->topics;
                p->subjects[layout->row_count++] = (struct subject){topic, partition, replicas};
            } else if (!topic->deleting) {
                count_other(p, replicas);
            }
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

static bool is_merely_down(const struct problem *p, broker_id id)
{
    return p->goal->brokers.count == 0 && !cluster_broker(p->cluster, id) && !goal_retires(p->goal, id);
}

static bool no_broker_is_down(const struct problem *p, struct error *err)
{
    struct broker_list down = {0};
    size_t held = 0;
    for (const struct subject *subject = p->subjects; subject < p->subjects + p->layout.row_count; subject++) {
        for (const broker_id *id = subject->replicas.items; id < subject->replicas.items + subject->replicas.count;
             id++) {
            if (!is_merely_down(p, *id))
                continue;
            held++;
            if (down.count < 100 && !brokers_contain(down, *id))
                down = brokers_union(p->arena, down, (struct broker_list){id, 1});
        }
    }
    if (held == 0)
        return true;
    down = brokers_sorted_unique(p->arena, down);
    const char *ids = brokers_text(p->arena, down);
    error_fill(err, ERR_REFUSED, "broker%s %s %s down, with %zu replica%s of these topics", text_plural(down.count),
               ids, down.count == 1 ? "is" : "are", held, text_plural(held));
    return error_hint(err, "start %s again; or, if that is for good, plan with --drain %s or --replace %d:NEW",
                      down.count == 1 ? "it" : "them", ids, brokers_first(down));
}

static bool factor_is_possible(const struct problem *p, const struct subject *subject, size_t factor, struct error *err)
{
    const char *topic = subject->topic->name;
    if (!brokers_are_legal_replicas(subject->replicas)) {
        error_fill(err, ERR_REFUSED, "%s-%d has the replicas [%s]: none, or one broker twice", topic,
                   subject->partition->id, brokers_text(p->arena, subject->replicas));
        return error_hint(err, "mend it with a plan written by hand, or leave the topic out with --exclude");
    }
    if (factor > (size_t)p->targets.count && !goal_copies_nothing(p->goal)) {
        if (!no_broker_is_down(p, err)) /* the likelier cause, and it has another cure */
            return false;
        error_fill(err, ERR_REFUSED, "%s-%d: replication factor %zu needs %zu brokers, and there %s only %d (%s)",
                   topic, subject->partition->id, factor, factor, p->targets.count == 1 ? "is" : "are",
                   p->targets.count, brokers_text(p->arena, p->targets.sorted));
        return error_hint(err, "add brokers, or lower the replication factor with --rf");
    }
    if (factor >= subject->replicas.count)
        return true;
    int32_t min_isr = cluster_min_isr(p->cluster, topic, p->goal->min_isr);
    if ((int64_t)factor >= min_isr)
        return true;
    error_fill(err, ERR_REFUSED,
               "%s: --rf %zu is below its min.insync.replicas of %d, so writes with acks=all would fail", topic, factor,
               min_isr);
    return error_hint(err, "lower min.insync.replicas first, or leave the topic out with --exclude");
}

static void add_home(struct row *row, broker_index broker, bool leads)
{
    row_homes(row)[row->home_count++] = broker;
    if (leads)
        row->leader = broker;
}

/* A replacement counts as at home in the old broker's place. If it holds the partition already, the place stays open.
 */
static bool find_homes(struct problem *p, const struct subject *subject, struct row *row, struct error *err)
{
    struct broker_list replicas = subject->replicas;
    for (size_t i = 0; i < replicas.count; i++) {
        broker_index broker = targets_find(&p->targets, replicas.items[i]);
        if (broker != NOWHERE)
            add_home(row, broker, i == 0);
        else if (is_merely_down(p, replicas.items[i]))
            return no_broker_is_down(p, err);
    }
    for (size_t i = 0; i < replicas.count && row->home_count < row->size; i++) {
        const struct replacement *pair = goal_replacement(p->goal, replicas.items[i]);
        broker_index broker = (broker_index)(pair ? targets_find(&p->targets, pair->new_id) : NOWHERE);
        if (pair && row_standing(row, broker) == WAS_STRANGER) {
            add_home(row, broker, i == 0);
            p->replaced++;
        }
    }
    return true;
}

/* When replicas are dropped and not all are in sync, one that is stays: the first of the list, so the leader if it can.
 */
static void pin_one_in_sync(const struct problem *p, const struct subject *subject, struct row *row)
{
    const struct partition *partition = subject->partition;
    if (!partition->state || partition_all_in_sync(p->cluster, partition, subject->replicas))
        return;
    for (int i = 0; i < row->home_count && row->pinned == 0; i++)
        if (brokers_contain(partition->state->isr, p->targets.ids[row_homes(row)[i]]))
            row->at[row->pinned++] = row_homes(row)[i];
}

static bool pose_row(struct problem *p, const struct subject *subject, struct row *row, struct error *err)
{
    size_t present = subject->replicas.count, targets = (size_t)p->targets.count;
    size_t factor = p->goal->replication_factor > 0 ? (size_t)p->goal->replication_factor : present;
    if (!factor_is_possible(p, subject, factor, err))
        return false;
    row->size = (int16_t)(factor < targets ? factor : targets);
    row->leader = NOWHERE;
    row->at = ARENA_NEW(p->arena, broker_index, (size_t)row->size + present);
    if (!find_homes(p, subject, row, err))
        return false;
    if (goal_copies_nothing(p->goal)) { /* replicas on other brokers than the targets stay, outside the layout */
        memmove(row->at + row->home_count, row_homes(row), (size_t)row->home_count * sizeof *row->at);
        row->size = row->home_count;
    }
    if (goal_keeps_replicas(p->goal) && row->home_count <= row->size) {
        row->pinned = row->home_count;
        memcpy(row->at, row_homes(row), (size_t)row->pinned * sizeof *row->at);
    } else if (factor < present) {
        row->stays_home = goal_keeps_replicas(p->goal);
        pin_one_in_sync(p, subject, row);
    }
    p->forced_copies += row->size > row->home_count ? row->size - row->home_count : 0;
    return true;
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

static void weigh_rows(struct problem *p)
{
    int64_t *bytes = ARENA_NEW(p->arena, int64_t, p->layout.row_count);
    int64_t most = INT64_MAX / 2 / (p->layout.row_count + 1) / p->layout.brokers; /* so that no sum overflows */
    for (int r = 0; r < p->layout.row_count; r++) {
        int64_t size = sizes_find(p->goal->sizes, p->subjects[r].topic->name, p->subjects[r].partition->id);
        bytes[r] = size == SIZE_UNKNOWN ? 0 : size < most ? size : most;
    }
    p->layout.row_bytes = bytes;
    p->layout.bytes = ARENA_NEW(p->arena, int64_t, p->layout.brokers);
}

bool problem_pose(struct problem *p, struct error *err)
{
    if (!targets_choose(p->arena, p->cluster, p->goal, &p->targets, err) || !demoted_brokers_exist(p, err))
        return false;
    p->layout = (struct layout){.brokers = p->targets.count,
                                .racks = p->targets.racks,
                                .rack = p->targets.rack,
                                .rack_start = p->targets.rack_start,
                                .load = ARENA_NEW(p->arena, int32_t, p->targets.count),
                                .other_load = ARENA_NEW(p->arena, int32_t, p->targets.count),
                                .most_copies = INT64_MAX};
    p->other_leaders = ARENA_NEW(p->arena, int32_t, p->targets.count);
    list_subjects(p);
    for (int r = 0; r < p->layout.row_count; r++)
        if (!pose_row(p, &p->subjects[r], &p->layout.rows[r], err))
            return false;
    if (p->goal->sizes && !goal_copies_nothing(p->goal))
        weigh_rows(p);
    return budget_suffices(p, err);
}
