#include "steps/batch_fill.h"

#include <math.h>

static struct broker_bytes broker_bytes_new(struct arena *arena, const struct cluster *cluster)
{
    return (struct broker_bytes){ARENA_NEW(arena, double, cluster->brokers.count),
                                 ARENA_NEW(arena, double, cluster->brokers.count)};
}

static size_t position(const struct cluster *cluster, broker_id live)
{
    return (size_t)(cluster_broker(cluster, live) - cluster->brokers.items);
}

static bool gets_copy(const struct action *action, broker_id id)
{
    return action->kind == BATCH_DATA && !brokers_contain(action->partition->replicas, id);
}

/* A copy that is ready has a live leader and live targets. */
static void add_action(struct broker_bytes *bytes, const struct cluster *cluster, const struct action *action,
                       double sign)
{
    VEC_EACH (id, &action->to) {
        if (!gets_copy(action, *id) || action->bytes <= 0)
            continue;
        bytes->into[position(cluster, *id)] += sign * (double)action->bytes;
        bytes->out_of[position(cluster, action->partition->state->leader)] += sign * (double)action->bytes;
    }
}

struct broker_bytes broker_bytes_of(struct arena *arena, const struct cluster *cluster, const struct actions *ready)
{
    struct broker_bytes bytes = broker_bytes_new(arena, cluster);
    VEC_EACH (action, ready)
        add_action(&bytes, cluster, action, 1);
    return bytes;
}

void broker_bytes_remove(struct broker_bytes *bytes, const struct cluster *cluster, const struct action *action)
{
    add_action(bytes, cluster, action, -1);
}

struct batch_fill batch_fill_new(struct arena *arena, const struct run *run, const struct cluster *cluster,
                                 double byte_cap)
{
    return (struct batch_fill){arena,
                               run,
                               limits_new(arena, cluster, &run->head.pacing),
                               byte_cap,
                               broker_bytes_new(arena, cluster),
                               .rooms = ARENA_NEW(arena, struct room *, cluster->brokers.count)};
}

static struct room *room_at(const struct batch_fill *fill, broker_id id)
{
    const struct cluster *cluster = fill->limits.cluster;
    struct room **room = &fill->rooms[position(cluster, id)];
    if (!*room) {
        *room = ARENA_NEW(fill->arena, struct room, 1);
        **room = room_copy(fill->arena, room_of(cluster->view, &fill->run->head.guards.capacities, id));
        (*room)->in_any_order = true;
    }
    return *room;
}

static struct arrival arrival_at(const struct batch_fill *fill, const struct action *action, broker_id id)
{
    return arrival_of(fill->limits.cluster, &fill->run->body->plan.items[action->move], id, action->bytes);
}

static bool bytes_fit(const struct batch_fill *fill, const struct action *action)
{
    const struct cluster *cluster = fill->limits.cluster;
    double bytes = action->bytes > 0 ? (double)action->bytes : 0, sent = 0;
    VEC_EACH (id, &action->to) {
        if (!gets_copy(action, *id))
            continue;
        size_t to = position(cluster, *id), from = position(cluster, action->partition->state->leader);
        sent += bytes;
        if (fill->byte_cap > 0 && fmax(fill->bytes.into[to] + bytes, fill->bytes.out_of[from] + sent) > fill->byte_cap)
            return false;
        if (!fill->rooms)
            continue;
        struct arrival arrival = arrival_at(fill, action, *id);
        if (room_lacks_space(room_at(fill, *id), &arrival))
            return false;
    }
    return true;
}

/* The size in the record may be hours old. */
static struct weights weights_of(const struct batch_fill *fill, const struct action *action)
{
    const struct pacing *pacing = &fill->run->head.pacing;
    if (action->kind != BATCH_DATA)
        return (struct weights){weight_of_leader_change(pacing), weight_of_leader_change(pacing)};
    const struct move *move = &fill->run->body->plan.items[action->move];
    const struct partition_view *told = view_partition(fill->limits.cluster->view, move->topic, move->partition);
    int64_t bytes = told && told->bytes > action->bytes ? told->bytes : action->bytes;
    return (struct weights){weight_of_copy(pacing, bytes), weight_beside(pacing, bytes, fill->first_bytes)};
}

bool batch_fill_admit(struct batch_fill *fill, const struct action *action)
{
    const struct cluster *cluster = fill->limits.cluster;
    const struct move *move = &fill->run->body->plan.items[action->move];
    if ((fill->count > 0 && !bytes_fit(fill, action)) ||
        !limits_admit_weights(&fill->limits, action->kind, move->topic, action->partition, action->to,
                              weights_of(fill, action)))
        return false;
    if (fill->count++ == 0)
        fill->first_bytes = action->bytes;
    add_action(&fill->bytes, cluster, action, 1);
    VEC_EACH (id, &action->to) {
        if (!fill->rooms || !gets_copy(action, *id))
            continue;
        struct arrival arrival = arrival_at(fill, action, *id);
        room_book(room_at(fill, *id), &arrival);
    }
    return true;
}
