#include "executor/need.h"

#include "model/fate.h"

struct subject {
    struct arena *arena;
    const struct cluster *cluster;
    const struct topic *topic;
    const struct partition *partition;
    struct broker_list target;
    const struct move_record *record;
};

static struct need ready(enum batch_kind kind, struct broker_list to)
{
    return (struct need){.readiness = NEED_READY, .kind = kind, .to = to};
}

static struct need blocked(enum batch_kind kind, const char *why)
{
    return (struct need){.readiness = NEED_BLOCKED, .kind = kind, .why = why};
}

/* NULL if all of `list` is alive, and in sync if that is asked for, under a live leader. */
static const char *shortcoming(const struct subject *s, struct broker_list list, bool in_sync)
{
    broker_id dead = cluster_first_dead(s->cluster, list);
    if (dead != NO_BROKER)
        return arena_printf(s->arena, "broker %d is down", dead);
    if (partition_leader(s->cluster, s->partition) == NO_BROKER)
        return "it has no leader";
    if (!in_sync || partition_all_in_sync(s->cluster, s->partition, list))
        return NULL;
    struct broker_list behind = brokers_without(s->arena, list, s->partition->state->isr);
    return arena_printf(s->arena, "broker %d is not in sync", brokers_first(behind));
}

static struct need ready_unless(const char *why, enum batch_kind kind, struct broker_list to)
{
    return why ? blocked(kind, why) : ready(kind, to);
}

/* From 2.4 the controller goes back to the originals at once and without looking at the ISR, so we must.
 * Before, it waits for all of them and holds the only request meanwhile, so we wait for a dead one in its place.
 * A live one that is out of sync may need the request, whose new leader epoch makes it fetch again. */
static struct need need_to_revert(const struct subject *s, struct broker_list originals)
{
    if (partition_count_in_sync(s->cluster, s->partition, originals) == 0)
        return (struct need){.readiness = NEED_UNSAFE, .why = "no original replica is alive and in sync"};
    const char *why = partition_is_marked(s->partition) ? NULL : shortcoming(s, originals, false);
    if (why)
        why = arena_printf(s->arena, "%s, and this Kafka drops new replicas only when all originals are in sync", why);
    return ready_unless(why, BATCH_REVERT, originals);
}

/* The present leader stays, and stays first, so that neither the controller nor its balancer moves it. */
static struct need need_to_copy(const struct subject *s)
{
    const char *why = shortcoming(s, s->target, false);
    if (why)
        return blocked(BATCH_DATA, why);
    return ready(BATCH_DATA, brokers_led_by(s->arena, s->partition->state->leader, s->target));
}

/* An election can only pick the first replica, so another leader is put first, elected, and put back. */
static struct need need_to_settle(const struct subject *s)
{
    broker_id wanted = s->record->leader;
    bool led_well = wanted == NO_BROKER || wanted == partition_leader(s->cluster, s->partition);
    struct broker_list order = led_well ? s->target : brokers_led_by(s->arena, wanted, s->target);
    if (!brokers_equal(s->partition->replicas, order)) {
        bool reorders_freely = s->topic->marks_moves && brokers_same_set(s->partition->replicas, order);
        return ready_unless(shortcoming(s, reorders_freely ? (struct broker_list){0} : order, true), BATCH_ORDER,
                            order);
    }
    if (!led_well)
        return ready_unless(shortcoming(s, (struct broker_list){&wanted, 1}, true), BATCH_ELECTION, order);
    const char *why = wanted == NO_BROKER ? NULL : shortcoming(s, s->target, true);
    return why ? blocked(BATCH_ORDER, why) : (struct need){.readiness = NEED_NOTHING};
}

static struct need judge(const struct subject *s)
{
    const struct partition *partition = s->partition;
    struct broker_list original = s->record->original;
    if (plan_find(&s->cluster->reassignment.moves, s->topic->name, partition->id))
        return blocked(BATCH_DATA, "another request is moving it");
    if (partition_is_marked(partition)) {
        if (!s->record->interrupted)
            return blocked(BATCH_DATA, "another tool is moving it");
        struct broker_list marked_originals = brokers_without(s->arena, partition->replicas, partition->adding);
        return need_to_revert(s, brokers_same_set(marked_originals, original) ? original : marked_originals);
    }
    if (!brokers_contain_all(partition->replicas, s->target))
        return need_to_copy(s);
    if (s->record->interrupted && brokers_same_set(s->target, original) && partition->replicas.count > original.count)
        return need_to_revert(s, s->target);
    return need_to_settle(s);
}

struct need need_of(struct arena *arena, const struct run *run, const struct cluster *cluster, size_t move)
{
    const struct move *planned = &run->body->plan.items[move];
    struct subject subject = {arena,
                              cluster,
                              cluster_topic(cluster, planned->topic),
                              run_partition(run, cluster, move),
                              planned->target,
                              &run->body->records[move]};
    if (!subject.partition || subject.topic->deleting) {
        bool recreated = subject.topic && !subject.partition;
        return (struct need){.move = move,
                             .readiness = NEED_LEFT_OUT,
                             .why = recreated ? "its topic was deleted and created again" : "its topic was deleted"};
    }
    struct need need = judge(&subject);
    need.move = move;
    need.partition = subject.partition;
    need.at_risk = !partition_all_in_sync(cluster, subject.partition, subject.partition->replicas);
    need.bytes = subject.record->bytes;
    return need;
}

enum stage need_stage(const struct need *need)
{
    if (need->readiness != NEED_READY && need->readiness != NEED_BLOCKED)
        return STAGE_FINISHED;
    if (need->kind == BATCH_REVERT)
        return STAGE_REVERT;
    return need->kind == BATCH_DATA ? STAGE_DATA : STAGE_LEADERS;
}

/* Elections follow their reordering closely. Partitions at risk go first. Like sizes go together, since a batch
 * lasts as long as its slowest partition. */
static int compare_urgency(const void *left, const void *right)
{
    const struct need *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind == BATCH_ELECTION ? -1 : 1;
    if (a->at_risk != b->at_risk)
        return a->at_risk ? -1 : 1;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->move, b->move);
}

struct survey survey_moves(struct arena *arena, const struct run *run, const struct cluster *cluster,
                           const struct indexes *moves)
{
    struct survey survey = {.stage = STAGE_FINISHED};
    VEC_EACH (move, moves) {
        struct need need = need_of(arena, run, cluster, *move);
        enum stage stage = need_stage(&need);
        if (stage < survey.stage) {
            survey.stage = stage;
            survey.ready.count = survey.blocked.count = 0;
        }
        if (need.readiness == NEED_LEFT_OUT || need.readiness == NEED_UNSAFE)
            VEC_PUSH(arena, &survey.abandoned, need);
        else if (stage == survey.stage && need.readiness == NEED_READY)
            VEC_PUSH(arena, &survey.ready, need);
        else if (stage == survey.stage && need.readiness == NEED_BLOCKED)
            VEC_PUSH(arena, &survey.blocked, need);
    }
    VEC_SORT(&survey.ready, compare_urgency);
    return survey;
}

const char *needs_text(struct arena *arena, const struct run *run, const struct needs *needs)
{
    struct names others = {0};
    for (size_t i = 1; i < needs->count; i++)
        VEC_PUSH(arena, &others, move_name(arena, &run->body->plan.items[needs->items[i].move]));
    const char *first = arena_printf(arena, "%s: %s", move_name(arena, &run->body->plan.items[needs->items[0].move]),
                                     needs->items[0].why);
    return others.count ? arena_printf(arena, "%s (also %s)", first, names_text(arena, &others, 5)) : first;
}
