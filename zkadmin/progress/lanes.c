#include "progress/lanes.h"

static int compare_lanes(const void *left, const void *right)
{
    const struct lane *a = left, *b = right;
    return a->broker != b->broker ? COMPARE(a->broker, b->broker) : COMPARE(a->sends, b->sends);
}

struct lane *lanes_find(const struct lanes *lanes, broker_id broker, bool sends)
{
    const struct lane key = {.broker = broker, .sends = sends};
    return VEC_SEARCH(lanes, &key, compare_lanes);
}

double lane_load(const struct lane *lane)
{
    return lane->produced + lane->upkeep;
}

static void add_copy(struct lane *lane, const struct copy *copy)
{
    double produced = flow_rate(copy->produced);
    if (lane && copy->stage == COPY_WAITING) {
        lane->waiting++;
        lane->waiting_bytes += (double)copy->left;
        lane->waiting_produced += produced;
        lane->waiting_growth += copy->log_grows ? produced : 0;
    } else if (lane && copy->stage == COPY_RUNNING) {
        lane->running++;
        lane->left += (double)copy->left;
        lane->received += flow_rate(copy->received);
        lane->produced += produced;
        lane->upkeep += lane->sends ? produced * copy->in_sync_followers : 0;
        lane->last_received += copy->last_received;
        lane->grew_ms = copy->grew_ms > lane->grew_ms ? copy->grew_ms : lane->grew_ms;
    }
}

static int64_t throttle_in(const struct config *config, const char *key)
{
    int64_t rate;
    return config_get_number(config, key, &rate) && rate > 0 ? rate : THROTTLE_OFF;
}

struct lanes lanes_of(struct arena *arena, const struct cluster *cluster, const struct copies *copies)
{
    struct lanes lanes = {0};
    VEC_EACH (broker, &cluster->brokers) {
        const struct config *config = cluster_loaded_config(cluster, broker_entity(arena, broker->id));
        VEC_PUSH(arena, &lanes, (struct lane){broker->id, false, .throttle = throttle_in(config, KEY_FOLLOWER_RATE)});
        VEC_PUSH(arena, &lanes, (struct lane){broker->id, true, .throttle = throttle_in(config, KEY_LEADER_RATE)});
    }
    VEC_EACH (copy, copies) {
        add_copy(lanes_find(&lanes, copy->to, false), copy);
        add_copy(lanes_find(&lanes, copy->from, true), copy);
    }
    return lanes;
}
