#include "planner/order.h"

#include "planner/obstacles.h"

#include <string.h>

/* So that at most their order changes. */
static bool keeps_brokers(const struct problem *p, int r)
{
    const struct row *row = &p->layout.rows[r];
    struct broker_list before = p->partitions[r].replicas;
    if (goal_copies_nothing(p->goal) || p->partitions[r].obstacle != OBSTACLE_NONE)
        return true;
    for (int i = 0; i < row->size; i++)
        if (!brokers_contain(before, p->targets.ids[row->at[i]]))
            return false;
    return (size_t)row->size == before.count;
}

/* A spare broker keeps its leaders, but is given no more while another can lead. */
static void drop_spares(const struct problem *p, broker_index former_leader, struct row *row)
{
    int16_t kept = 0;
    for (int i = 0; i < row->home_count; i++) {
        broker_index home = row_homes(row)[i];
        if (home == former_leader || !brokers_contain(p->goal->spare, p->targets.ids[home]))
            row_homes(row)[kept++] = home;
    }
    if (kept > 0)
        row->home_count = kept;
}

static void add_candidates(const struct problem *p, int r, struct row *row, bool may_lag)
{
    const struct row *replicas = &p->layout.rows[r];
    for (int i = 0; i < replicas->size; i++) {
        broker_id id = p->targets.ids[replicas->at[i]];
        if (!brokers_contain(p->goal->demote, id) && (may_lag || !replica_lags(p, &p->partitions[r], id)))
            row_homes(row)[row->home_count++] = replicas->at[i];
    }
    if (p->goal->spare.count > 0)
        drop_spares(p, replicas->leader, row);
}

/* A first replica that lags or is down is no reason to touch a partition, and nor is balance if the run would wait. */
bool problem_keeps_order(const struct problem *p, int r)
{
    const struct partition_info *info = &p->partitions[r];
    if (info->obstacle != OBSTACLE_NONE)
        return true;
    if (info->in_sync || !keeps_brokers(p, r))
        return false;
    return reorder_would_wait(p, info) ||
           (replica_lags(p, info, info->replicas.items[0]) && !partition_misses_goal(p, info));
}

struct row problem_leader_choices(struct arena *arena, const struct problem *p, int r)
{
    const struct row *replicas = &p->layout.rows[r];
    struct row row = {.at = ARENA_NEW(arena, broker_index, 1 + replicas->size),
                      .topic = replicas->topic,
                      .size = 1,
                      .leader = NOWHERE,
                      .stays_home = true};
    if (!problem_keeps_order(p, r)) {
        add_candidates(p, r, &row, p->partitions[r].in_sync);
        if (row.home_count == 0 && !keeps_brokers(p, r))
            add_candidates(p, r, &row, true);
    } else if (replicas->leader != NOWHERE) {
        row_homes(&row)[row.home_count++] = replicas->leader;
    }
    if (row_was_on(&row, replicas->leader))
        row.leader = replicas->leader;
    row.size = (int16_t)(row.home_count > 0);
    if (goal_keeps_replicas(p->goal) && !p->goal->leaders_only && row.leader != NOWHERE)
        row.at[row.pinned++] = row.leader;
    return row;
}

static bool keeps_list(const struct problem *p, int r, broker_index leader)
{
    return (leader == NOWHERE || p->targets.ids[leader] == p->partitions[r].replicas.items[0]) && keeps_brokers(p, r);
}

/* A demoted broker can lead without being first. Listing the partition as it is makes the run elect the first. */
static bool needs_election(const struct problem *p, const struct partition_info *info)
{
    broker_id first = brokers_first(info->replicas);
    return info->obstacle == OBSTACLE_NONE && has_demoted_leader(p, info) && !brokers_contain(p->goal->demote, first) &&
           !replica_lags(p, info, first);
}

static bool is_listed(const broker_id *list, size_t count, broker_id id)
{
    return brokers_contain((struct broker_list){list, count}, id);
}

/* Replicas that stay keep their order. A new one takes the place of the one that it replaces, or else comes last. */
static size_t list_replicas(const struct problem *p, int r, broker_id *list)
{
    const struct row *row = &p->layout.rows[r];
    struct broker_list before = p->partitions[r].replicas;
    size_t count = 0;
    for (size_t i = 0; i < before.count; i++) {
        const struct replacement *pair = goal_replacement(p->goal, before.items[i]);
        broker_id id = pair && !brokers_contain(before, pair->new_id) ? pair->new_id : before.items[i];
        if (!is_listed(list, count, id) &&
            (goal_copies_nothing(p->goal) || row_occupies(row, targets_find(&p->targets, id))))
            list[count++] = id;
    }
    for (int i = 0; i < row->size; i++)
        if (!is_listed(list, count, p->targets.ids[row->at[i]]))
            list[count++] = p->targets.ids[row->at[i]];
    return count;
}

void bring_to_front(broker_id *list, size_t position)
{
    broker_id id = list[position];
    memmove(list + 1, list, position * sizeof *list);
    list[0] = id;
}

/* Kafka fails over to the first replica in sync, so a demoted broker belongs behind all others. */
static size_t put_demoted_last(const struct goal *goal, broker_id *list, size_t count)
{
    size_t front = 0;
    for (size_t i = 0; i < count; i++)
        if (!brokers_contain(goal->demote, list[i])) {
            bring_to_front(list + front, i - front);
            front++;
        }
    return front;
}

static struct broker_list ordered(struct arena *arena, const struct problem *p, int r, broker_index leader)
{
    if (keeps_list(p, r, leader))
        return brokers_copy(arena, p->partitions[r].replicas);
    size_t size = (size_t)p->layout.rows[r].size, before = p->partitions[r].replicas.count;
    broker_id *list = ARENA_NEW(arena, broker_id, size > before ? size : before);
    size_t count = list_replicas(p, r, list), may_lead = put_demoted_last(p->goal, list, count);
    for (size_t i = 0; i < may_lead && leader != NOWHERE; i++)
        if (list[i] == p->targets.ids[leader])
            bring_to_front(list, i);
    return (struct broker_list){list, count};
}

struct plan problem_plan(struct arena *arena, const struct problem *p, const broker_index *leaders)
{
    VEC(int) changed = {0};
    for (int r = 0; r < p->layout.row_count; r++)
        if (!keeps_list(p, r, leaders[r]) || needs_election(p, &p->partitions[r]))
            VEC_PUSH(p->arena, &changed, r);
    struct plan plan = {.items = ARENA_NEW(arena, struct move, changed.count), .capacity = changed.count};
    VEC_EACH (r, &changed)
        plan.items[plan.count++] = (struct move){.topic = p->partitions[*r].topic->name,
                                                 .partition = p->partitions[*r].partition->id,
                                                 .target = ordered(arena, p, *r, leaders[*r])};
    return plan;
}
