#include "safety/stop_risk.h"

#include "model/lost.h"
#include "model/paths.h"
#include "model/transit.h"
#include "safety/serving.h"

enum { MOST_NAMED = 3 };

static bool overlap(struct broker_list a, struct broker_list b)
{
    VEC_EACH (id, &a)
        if (brokers_contain(b, *id))
            return true;
    return false;
}

static bool touches(const struct cluster *cluster, const struct topic *topic, const struct partition *partition,
                    struct broker_list brokers)
{
    const struct move *requested = plan_find(&cluster->reassignment.moves, topic->name, partition->id);
    return !topic->deleting &&
           (overlap(partition->replicas, brokers) || (requested && overlap(requested->target, brokers)));
}

struct plan partitions_touching(struct arena *arena, const struct cluster *cluster, struct broker_list brokers)
{
    struct plan touching = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (touches(cluster, topic, partition, brokers))
            plan_add(arena, &touching, topic->name, partition->id);
    return touching;
}

static struct broker_list distinct(struct arena *arena, struct broker_list list)
{
    return brokers_repeated(list) == NO_BROKER ? list : brokers_sorted_unique(arena, list);
}

/* The controller takes the leader from a running broker that is last in sync only when its disk fails. */
static bool waits_for_disk(const struct partition *partition, const struct broker *broker)
{
    return partition->state->leader == NO_BROKER && partition->state->changed_ms >= broker->registered_ms;
}

/* Silent ones too: they may be serving, out of our reach. And with no leader, those that are about to become it. */
static struct broker_list listed_in_sync(struct arena *arena, const struct cluster *cluster,
                                         const struct partition *partition)
{
    struct broker_list replicas = distinct(arena, partition->replicas);
    VEC(broker_id) listed = {0};
    VEC_EACH (id, &replicas) {
        const struct broker *broker = cluster_broker(cluster, *id);
        if (broker && brokers_contain(partition->state->isr, *id) && !waits_for_disk(partition, broker))
            VEC_PUSH(arena, &listed, *id);
    }
    return (struct broker_list){listed.items, listed.count};
}

static struct broker_list those_that_carry_on(struct arena *arena, const struct cluster *cluster, const char *topic,
                                              const struct partition *partition, struct broker_list listed)
{
    VEC(broker_id) working = {0};
    VEC_EACH (id, &listed)
        if (broker_is_alive(cluster, *id) &&
            replica_service(cluster, topic, partition, cluster_broker(cluster, *id)) != SERVICE_MISSING)
            VEC_PUSH(arena, &working, *id);
    return (struct broker_list){working.items, working.count};
}

/* A partition that is below its minimum already must not lose more, so it counts as one that takes writes. */
static struct verdict judge_left(struct arena *arena, const struct stop_risk *risk, size_t left)
{
    return judge_isr_change(
        arena, &(struct isr_change){
                   .before = {1, 1}, .after = risk->minimum, .in_sync_before = left + 1, .in_sync_after = left});
}

static struct stop_risk risk_of(struct arena *arena, const struct cluster *cluster, const char *topic,
                                const struct partition *partition, const struct stop_verdict *verdict,
                                const struct guards *guards)
{
    struct broker_list stopped = verdict->brokers,
                       leaving = brokers_union(arena, stopped, (struct broker_list){&verdict->restarting, 1});
    struct stop_risk risk = {topic, partition->id, .moving = partition_is_moving(cluster, topic, partition)};
    struct broker_list target = risk.moving ? transit_target(arena, cluster, topic, partition) : partition->replicas;
    risk.replicas = distinct(arena, target.count > 0 ? target : partition->replicas);
    risk.in_sync = listed_in_sync(arena, cluster, partition);
    struct broker_list left = those_that_carry_on(arena, cluster, topic, partition,
                                                  brokers_without(arena, risk.in_sync, leaving)),
                       placed = brokers_without(arena, risk.replicas, stopped);
    risk.awaited = brokers_without(arena, placed, left);
    risk.left = left.count;
    /* The leader enforces the minimum, and any that is left may come to lead. */
    risk.minimum = min_isr_of(cluster, guards, topic, left.count > 0 ? left : risk.in_sync, risk.replicas.count);

    struct verdict now = overlap(risk.in_sync, stopped) ? judge_left(arena, &risk, left.count) : verdict_safe();
    /* A move can end at any moment, and then the replicas that it leaves are gone. */
    bool hurts_later = risk.moving && placed.count < risk.replicas.count;
    risk.placed = hurts_later || now.kind != VERDICT_SAFE ? judge_left(arena, &risk, placed.count) : now;
    if (!hurts_later && now.kind == VERDICT_UNKNOWN && risk.placed.kind == VERDICT_HARMFUL)
        risk.placed = now;
    risk.accepted = verdict_permits(risk.placed, guards, topic);
    risk.waits = now.kind != VERDICT_SAFE && left.count < placed.count;
    if (hurts_later && placed.count < risk.left)
        risk.left = placed.count;
    return risk;
}

static void note_risk(struct arena *arena, const struct cluster *cluster, struct stop_verdict *verdict,
                      struct stop_risk risk)
{
    verdict->assumed += risk.minimum.least < risk.minimum.most && risk.replicas.count > 1;
    if (risk.moving && overlap(risk.replicas, verdict->brokers))
        plan_add(arena, &verdict->stalled, risk.topic, risk.partition);
    if (risk.placed.kind == VERDICT_SAFE && !risk.waits)
        return;
    risk.replicas = brokers_copy(arena, risk.replicas);
    risk.in_sync = brokers_copy(arena, risk.in_sync);
    risk.awaited = brokers_copy(arena, risk.awaited);
    risk.placed.why = arena_strdup(arena, risk.placed.why);
    VEC_PUSH(arena, &verdict->risks, risk);
    VEC_EACH (id, &risk.awaited)
        if (risk.waits && brokers_contain(risk.in_sync, *id) && !broker_is_alive(cluster, *id) &&
            !brokers_contain(verdict->silent, *id))
            verdict->silent = brokers_union(arena, verdict->silent, (struct broker_list){id, 1});
}

/* The controller is about to start it, with all of its registered replicas in sync. */
static void note_new_partition(struct arena *arena, const struct cluster *cluster, struct stop_verdict *verdict,
                               const char *topic, struct partition partition, const struct guards *guards)
{
    struct partition_state first = {
        .leader = brokers_first(partition.replicas), .isr = partition.replicas, .changed_ms = INT64_MAX};
    partition.state = &first;
    if (listed_in_sync(arena, cluster, &partition).count > 0)
        note_risk(arena, cluster, verdict, risk_of(arena, cluster, topic, &partition, verdict, guards));
}

static struct stop_leaderless leaderless_of(const struct cluster *cluster, const char *topic,
                                            const struct partition *partition, struct broker_list stopped,
                                            const struct guards *guards)
{
    struct stop_leaderless leaderless = {topic, partition->id, partition->state->isr,
                                         .has_others =
                                             !brokers_contain_all(partition->state->isr, partition->replicas)};
    VEC_EACH (id, &leaderless.last_in_sync) {
        const struct broker *broker = cluster_broker(cluster, *id);
        leaderless.forbids |= leaderless.has_others && !guards->allow_data_loss && brokers_contain(stopped, *id) &&
                              broker && waits_for_disk(partition, broker);
    }
    return leaderless;
}

static void note_unreadable(struct arena *arena, struct stop_verdict *verdict, const struct guards *guards,
                            const char *topic, const char *name)
{
    VEC_PUSH(arena, &verdict->unreadable, name);
    verdict->unreadable_forbids |= !guards_allow_downtime(guards, topic);
}

static enum stop_answer answer_of(const struct stop_verdict *verdict)
{
    bool never = verdict->trap || verdict->znodes_are_lost || verdict->unreadable_forbids,
         waits = verdict->no_controller, unknown = false;
    VEC_EACH (risk, &verdict->risks) {
        never |= !risk->accepted && risk->placed.kind == VERDICT_HARMFUL;
        unknown |= !risk->accepted;
        waits |= risk->waits;
    }
    VEC_EACH (leaderless, &verdict->leaderless)
        never |= leaderless->forbids;
    return never ? STOP_NEVER : waits ? STOP_NOT_YET : unknown ? STOP_UNKNOWN : STOP_SAFE;
}

struct stop_verdict judge_stop(struct arena *arena, const struct cluster *cluster, struct broker_list brokers,
                               broker_id restarting, const struct guards *guards)
{
    bool stops_controller = brokers_contain(brokers, cluster->controller.id);
    struct stop_verdict verdict = {.brokers = brokers,
                                   .restarting = restarting,
                                   .znodes_are_lost = anything_is_lost(cluster->lost) && !guards->allow_data_loss,
                                   .trap = stops_controller ? cluster_controller_trap(cluster) : NULL};
    if (!stops_controller)
        verdict.silent = brokers_silent(arena, cluster, (struct broker_list){&cluster->controller.id, 1}, LIFE_SILENT);
    verdict.no_controller =
        verdict.silent.count > 0 || (cluster->controller.id == NO_BROKER && cluster->brokers.count > 0);
    VEC_EACH (znode, &cluster->unreadable)
        if (znode->topic)
            note_unreadable(arena, &verdict, guards, znode->topic, znode->topic);
    struct arena *scratch = arena_new();
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        if (!touches(cluster, topic, partition, brokers))
            continue;
        if (cluster_unreadable(cluster, STATE_PATH, topic->name, partition->id))
            note_unreadable(arena, &verdict, guards, topic->name,
                            arena_printf(arena, "%s-%d", topic->name, partition->id));
        else if (!partition->state)
            note_new_partition(arena, cluster, &verdict, topic->name, *partition, guards);
        if (!partition->state)
            continue;
        /* One that has started since may be about to lead, or may have come back with the same failed disk. */
        bool has_listed = listed_in_sync(scratch, cluster, partition).count > 0,
             has_leader = partition->state->leader != NO_BROKER;
        if (!has_listed || !has_leader)
            VEC_PUSH(arena, &verdict.leaderless, leaderless_of(cluster, topic->name, partition, brokers, guards));
        if (has_listed && (has_leader || !guards->allow_data_loss))
            note_risk(arena, cluster, &verdict, risk_of(scratch, cluster, topic->name, partition, &verdict, guards));
    }
    arena_free(scratch);
    verdict.answer = answer_of(&verdict);
    return verdict;
}

struct stop_verdicts judge_each_stop(struct arena *arena, const struct cluster *cluster, struct broker_list brokers,
                                     broker_id restarting, const struct guards *guards)
{
    struct stop_verdicts verdicts = {0};
    VEC_EACH (id, &brokers)
        VEC_PUSH(arena, &verdicts, judge_stop(arena, cluster, (struct broker_list){id, 1}, restarting, guards));
    return verdicts;
}

static struct plan unaccepted(struct arena *arena, const struct stop_verdict *verdict, enum verdict_kind kind)
{
    struct plan partitions = {0};
    VEC_EACH (risk, &verdict->risks)
        if (!risk->accepted && risk->placed.kind == kind)
            plan_add(arena, &partitions, risk->topic, risk->partition);
    return partitions;
}

static const char *never_text(struct arena *arena, const struct cluster *cluster, const struct stop_verdict *verdict)
{
    if (verdict->znodes_are_lost)
        return lost_text(arena, cluster->lost);
    if (verdict->trap)
        return arena_printf(arena, "broker %d is the controller, and no other can start beside the malformed znode %s",
                            cluster->controller.id, verdict->trap->path);
    struct plan lost = {0}, too_few = unaccepted(arena, verdict, VERDICT_HARMFUL);
    VEC_EACH (leaderless, &verdict->leaderless)
        if (leaderless->forbids)
            plan_add(arena, &lost, leaderless->topic, leaderless->partition);
    if (lost.count > 0)
        return arena_printf(arena, "a failed disk there has the last in-sync replica of %s", plan_text(arena, &lost));
    if (too_few.count > 0)
        return arena_printf(arena, "too few replicas would be left of %s", plan_text(arena, &too_few));
    return arena_printf(arena, "the znode of %s cannot be read", names_text(arena, &verdict->unreadable, MOST_NAMED));
}

static const char *not_yet_text(struct arena *arena, const struct cluster *cluster, const struct stop_verdict *verdict)
{
    struct plan partitions = {0};
    VEC(broker_id) awaited = {0};
    VEC_EACH (risk, &verdict->risks) {
        if (!risk->waits)
            continue;
        plan_add(arena, &partitions, risk->topic, risk->partition);
        VEC_EACH (id, &risk->awaited)
            VEC_PUSH(arena, &awaited, *id);
    }
    struct broker_list behind = brokers_sorted_unique(arena, (struct broker_list){awaited.items, awaited.count});
    const char *text = partitions.count == 0
                           ? "the cluster has no controller"
                           : arena_printf(arena, "%s %s not in sync on broker%s %s", plan_text(arena, &partitions),
                                          partitions.count == 1 ? "is" : "are", text_plural(behind.count),
                                          brokers_text(arena, behind));
    if (brokers_contain(behind, verdict->restarting))
        text = arena_printf(arena, "%s; a roll is restarting broker %d", text, verdict->restarting);
    if (verdict->silent.count == 0)
        return text;
    return arena_printf(arena, "%s; %s", text, broker_absence_text(arena, cluster, brokers_first(verdict->silent)));
}

const char *stop_obstacle_text(struct arena *arena, const struct cluster *cluster, const struct stop_verdict *verdict)
{
    if (verdict->answer == STOP_SAFE)
        return NULL;
    if (verdict->answer != STOP_UNKNOWN)
        return (verdict->answer == STOP_NEVER ? never_text : not_yet_text)(arena, cluster, verdict);
    struct plan unknown = unaccepted(arena, verdict, VERDICT_UNKNOWN);
    return arena_printf(arena, KEY_MIN_ISR " is not known, and too few replicas may be left of %s",
                        plan_text(arena, &unknown));
}

bool stop_can_be_decided(struct arena *arena, const struct cluster *cluster, const struct stop_verdict *verdict,
                         struct error *err)
{
    broker_id overdue = brokers_first(brokers_silent(arena, cluster, verdict->silent, LIFE_OVERDUE));
    if (verdict->answer != STOP_UNKNOWN && (verdict->answer != STOP_NOT_YET || overdue == NO_BROKER))
        return true;
    error_set(err, ERR_UNREACHABLE, "cannot tell whether broker%s %s can stop: %s", text_plural(verdict->brokers.count),
              brokers_text(arena, verdict->brokers),
              verdict->answer == STOP_UNKNOWN ? stop_obstacle_text(arena, cluster, verdict)
                                              : broker_absence_text(arena, cluster, overdue));
    VEC_EACH (risk, &verdict->risks)
        if (verdict->answer == STOP_UNKNOWN && !risk->accepted)
            return error_hint(err, "%s", verdict_way_out(arena, cluster, risk->placed));
    return error_hint(err, OVERDUE_HINT);
}

static bool is_offline(const struct cluster *cluster, const struct partition_state *state)
{
    VEC_EACH (id, &state->isr)
        if (broker_is_alive(cluster, *id))
            return state->leader == NO_BROKER;
    return true;
}

struct plan partitions_offline(struct arena *arena, const struct cluster *cluster, broker_id broker)
{
    struct plan offline = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (!topic->deleting && partition->state && !brokers_contain(partition->state->isr, broker) &&
            (broker == NO_BROKER || brokers_contain(partition->replicas, broker)) &&
            is_offline(cluster, partition->state))
            plan_add(arena, &offline, topic->name, partition->id);
    return offline;
}

static int compare_by_rack(const void *left, const void *right)
{
    const struct broker *a = left, *b = right;
    int by_rack = strcmp(a->rack ? a->rack : "", b->rack ? b->rack : "");
    return by_rack ? by_rack : COMPARE(a->id, b->id);
}

struct broker_list brokers_by_rack(struct arena *arena, const struct cluster *cluster)
{
    VEC(struct broker) sorted = {0};
    VEC(broker_id) ids = {0};
    VEC_EACH (broker, &cluster->brokers)
        VEC_PUSH(arena, &sorted, *broker);
    VEC_SORT(&sorted, compare_by_rack);
    VEC_EACH (broker, &sorted)
        VEC_PUSH(arena, &ids, broker->id);
    return (struct broker_list){ids.items, ids.count};
}

struct broker_list controller_last(struct arena *arena, const struct cluster *cluster, struct broker_list brokers)
{
    struct broker_list controller = {&cluster->controller.id, 1};
    if (!brokers_contain(brokers, cluster->controller.id))
        return brokers;
    return brokers_union(arena, brokers_without(arena, brokers, controller), controller);
}
