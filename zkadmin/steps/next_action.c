#include "steps/next_action.h"

#include "model/bounds.h"
#include "model/throttles.h"
#include "model/transit.h"
#include "progress/batch_status.h"
#include "safety/disk_room.h"

struct planned_move {
    struct arena *arena;
    const struct run *run;
    const struct cluster *cluster;
    const struct topic *topic;
    const struct partition *partition;
    struct broker_list target;
    const struct move_record *record;
};

static struct action ready(enum batch_kind kind, struct broker_list to)
{
    return (struct action){.readiness = ACTION_READY, .kind = kind, .to = to};
}

static struct action blocked(enum batch_kind kind, const char *why)
{
    return (struct action){.readiness = ACTION_BLOCKED, .kind = kind, .why = why};
}

static struct action unsafe(const char *why)
{
    return (struct action){.readiness = ACTION_UNSAFE, .why = why};
}

const char *reason_not_to_request(struct arena *arena, const struct run *run, const struct cluster *cluster,
                                  const struct replica_change *change)
{
    struct verdict verdict = judge_request(arena, cluster, &run->head.guards, change);
    return verdict_permits(verdict, &run->head.guards, change->topic) ? NULL : verdict_text(arena, cluster, verdict);
}

/* NULL if all of `list` is alive, and in sync if that is asked for, under a live leader. */
static const char *shortcoming(const struct planned_move *s, struct broker_list list, bool in_sync)
{
    broker_id dead = cluster_first_dead(s->cluster, list);
    if (dead != NO_BROKER)
        return broker_absence_text(s->arena, s->cluster, dead);
    broker_id leader = partition_leader(s->cluster, s->partition);
    if (leader == NO_BROKER)
        return "it has no leader";
    if (!broker_is_alive(s->cluster, leader))
        return broker_absence_text(s->arena, s->cluster, leader);
    if (!in_sync || partition_all_in_sync(s->cluster, s->partition, list))
        return NULL;
    struct broker_list behind = brokers_without(s->arena, list, s->partition->state->isr);
    return arena_printf(s->arena, "broker %d is not in sync", brokers_first(behind));
}

static struct action ready_unless(const struct planned_move *s, const char *why, enum batch_kind kind,
                                  struct broker_list to)
{
    if (why)
        return blocked(kind, why);
    if (kind != BATCH_ELECTION && brokers_repeated(s->partition->replicas) != NO_BROKER)
        return unsafe("its replicas list a broker twice, so Kafka would delete that broker's copy");
    struct replica_change change = {.topic = s->topic->name, s->partition, to};
    if (kind != BATCH_REVERT)
        change.origin = move_origin(s->record, s->target, s->partition);
    why = reason_not_to_request(s->arena, s->run, s->cluster, &change);
    return why ? unsafe(why) : ready(kind, to);
}

/* From 2.4 the controller goes back to the originals at once and without looking at the ISR, so we must.
 * Before, it waits for all of them and holds the only request meanwhile, so we wait for a dead one in its place.
 * A live one that is out of sync may need the request, whose new leader epoch makes it fetch again. */
static struct action action_to_revert(const struct planned_move *s, struct broker_list originals)
{
    struct replica_change change = {.topic = s->topic->name, s->partition, originals};
    struct verdict cut = judge_cut(s->arena, s->cluster, &s->run->head.guards, &change);
    if (cut.kind != VERDICT_SAFE && cut.harm == HARM_FORBIDDEN)
        return unsafe(cut.why);
    const char *why = partition_is_marked(s->partition) ? NULL : shortcoming(s, originals, false);
    if (why && s->topic->marks_moves)
        return unsafe(arena_printf(
            s->arena, "%s, and Kafka drops a replica that has arrived only when all that stay are in sync", why));
    if (why)
        why = arena_printf(s->arena,
                           "%s, and this Kafka drops new replicas only when all originals are in sync; if one is gone "
                           "for good, press Ctrl-C and use `zkadmin rebalance --topics TOPIC --drain BROKER --rf %zu`",
                           why, originals.count);
    return ready_unless(s, s->partition->state ? why : "it has no leader", BATCH_REVERT, originals);
}

/* A cancel waits for nothing: it leaves a partition whose copy would fill a disk, and goes on where it cannot know. */
static struct action copy_if_it_fits(const struct planned_move *s, struct broker_list to)
{
    const struct move *move = &s->run->body->plan.items[s->record - s->run->body->records];
    const struct capacities *given = &s->run->head.guards.capacities;
    if (s->run->head.kind != RUN_CANCEL)
        return ready_unless(s, reason_to_hold_copy(s->arena, s->cluster, given, move, s->partition, s->record->bytes),
                            BATCH_DATA, to);
    struct verdict room = judge_room_for_move(s->arena, s->cluster, given, move, s->partition, s->record->bytes);
    return room.kind == VERDICT_HARMFUL ? unsafe(room.why) : ready_unless(s, NULL, BATCH_DATA, to);
}

/* The copy drops what someone else has added, and after that nothing shows that the partition had more. */
static const char *harm_at_the_end(const struct planned_move *s)
{
    struct replica_change change = {s->topic->name, s->partition, s->target,
                                    move_origin(s->record, s->target, s->partition)};
    if (brokers_equal(change.origin, s->record->original))
        return NULL;
    struct verdict verdict = judge_move(s->arena, s->cluster, &s->run->head.guards, &change);
    return verdict_permits(verdict, &s->run->head.guards, change.topic) ? NULL
                                                                        : verdict_text(s->arena, s->cluster, verdict);
}

/* The present leader stays, and stays first, so that neither the controller nor its balancer moves it. */
static struct action action_to_copy(const struct planned_move *s)
{
    const char *why = shortcoming(s, s->target, false);
    if (why)
        return blocked(BATCH_DATA, why);
    struct broker_list to = brokers_led_by(s->arena, s->partition->state->leader, s->target);
    why = throttle_obstacle(s->arena, s->cluster, &s->run->head.pacing, s->topic->name, s->partition, to);
    why = why ? why : harm_at_the_end(s);
    return why ? unsafe(why) : copy_if_it_fits(s, to);
}

/* Why a partition that keeps its replicas cannot get `order` and its leader by waiting a little, or NULL. */
static const char *why_not_reordered(const struct planned_move *s, struct broker_list order,
                                     struct broker_list new_leader)
{
    const char *why = shortcoming(s, new_leader, false);
    if (why || brokers_equal(s->partition->replicas, order) || topic_reorders_at_once(s->cluster, s->topic))
        return why;
    why = shortcoming(s, order, true);
    return why ? arena_printf(s->arena, "%s, and before Kafka 2.4 a new order needs all replicas in sync", why) : NULL;
}

/* A hand-over only saves time, so nothing waits for one: if it cannot be made now, the present leader sends the copy.
 * The new leader stays first, or Kafka's own balancing would give the partition back. */
static struct action hand_over_or_copy(const struct planned_move *s)
{
    struct action copy = action_to_copy(s);
    broker_id source = move_source(s->record, &s->run->head.guards);
    if (copy.readiness != ACTION_READY || source == s->record->original_leader ||
        s->partition->state->leader != s->record->original_leader ||
        !replica_is_in_sync(s->cluster, s->partition, source) || !brokers_contain(s->partition->replicas, source))
        return copy;
    struct broker_list order = brokers_led_by(s->arena, source, s->partition->replicas);
    struct action action =
        ready_unless(s, why_not_reordered(s, order, (struct broker_list){&source, 1}),
                     brokers_equal(s->partition->replicas, order) ? BATCH_ELECTION : BATCH_ORDER, order);
    action.hands_over = true;
    return action.readiness == ACTION_READY ? action : copy;
}

/* An election can only pick the first replica, so another leader is put first, elected, and put back. It is put first
 * only when it can be elected: else Kafka's own balancing would move many such leaders together, later. */
static struct action action_to_settle(const struct planned_move *s)
{
    broker_id wanted = s->record->leader;
    bool led_well = wanted == NO_BROKER || wanted == partition_leader(s->cluster, s->partition);
    struct broker_list new_leader = {&wanted, led_well ? 0 : 1};
    struct broker_list order = led_well ? s->target : brokers_led_by(s->arena, wanted, s->target);
    bool in_order = brokers_equal(s->partition->replicas, order);
    bool keeps_replicas = brokers_same_set(s->record->original, s->target);
    if (in_order && led_well) {
        const char *why = wanted == NO_BROKER || keeps_replicas ? NULL : shortcoming(s, s->target, true);
        return why ? blocked(BATCH_ORDER, why) : (struct action){.readiness = ACTION_NOTHING};
    }
    bool drops_nothing = brokers_same_set(s->partition->replicas, order);
    const char *why = keeps_replicas && drops_nothing ? why_not_reordered(s, order, new_leader) : NULL;
    if (why)
        return unsafe(why);
    bool needs_all = !in_order && !(drops_nothing && topic_reorders_at_once(s->cluster, s->topic));
    return ready_unless(s, shortcoming(s, needs_all ? order : new_leader, true),
                        in_order ? BATCH_ELECTION : BATCH_ORDER, order);
}

static struct action judge(const struct planned_move *s)
{
    const struct partition *partition = s->partition;
    struct broker_list original = s->record->original;
    if (plan_find(&s->cluster->reassignment.moves, s->topic->name, partition->id))
        return blocked(BATCH_DATA, "another request is moving it");
    if (partition_is_marked(partition)) {
        if (!s->record->interrupted)
            return blocked(BATCH_DATA, "another tool is moving it");
        struct broker_list marked_originals = transit_unmarked(s->arena, partition);
        return action_to_revert(s, brokers_same_set(marked_originals, original) ? original : marked_originals);
    }
    if (!brokers_contain_all(partition->replicas, s->target))
        return hand_over_or_copy(s);
    if (s->record->interrupted && brokers_same_set(s->target, original) && partition->replicas.count > original.count)
        return action_to_revert(s, s->target);
    return action_to_settle(s);
}

struct action next_action(struct arena *arena, const struct run *run, const struct cluster *cluster, size_t move)
{
    const struct move *planned = &run->body->plan.items[move];
    struct planned_move judged = {arena,
                                  run,
                                  cluster,
                                  cluster_topic(cluster, planned->topic),
                                  run_partition(run, cluster, move),
                                  planned->target,
                                  &run->body->records[move]};
    const struct unreadable *unreadable = run_unreadable(run, cluster, move);
    if (unreadable)
        return (struct action){
            .move = move, .readiness = ACTION_UNSAFE, .why = unreadable_znode_text(arena, unreadable)};
    if (!judged.partition || judged.topic->deleting) {
        bool recreated = judged.topic && !judged.partition;
        return (struct action){.move = move,
                               .readiness = ACTION_LEFT_OUT,
                               .why = recreated ? "its topic was deleted and created again" : "its topic was deleted"};
    }
    struct action action = judge(&judged);
    action.move = move;
    action.partition = judged.partition;
    action.at_risk = !partition_all_in_sync(cluster, judged.partition, judged.partition->replicas);
    action.relieves = judged.record->relieves;
    action.bytes = judged.record->bytes;
    action.sent = action.bytes * most((int64_t)brokers_count_missing(judged.partition->replicas, planned->target), 1);
    return action;
}

enum stage action_stage(const struct action *action)
{
    if (action->readiness != ACTION_READY && action->readiness != ACTION_BLOCKED)
        return STAGE_FINISHED;
    if (action->kind == BATCH_REVERT)
        return STAGE_REVERT;
    if (action->hands_over)
        return STAGE_HAND_OVER;
    return action->kind == BATCH_DATA ? STAGE_DATA : STAGE_LEADERS;
}

/* Elections follow their reordering closely. Partitions at risk go first, then those on a full disk. Partitions of
 * similar size share a batch, which lasts as long as its slowest partition. */
static int compare_urgency(const void *left, const void *right)
{
    const struct action *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind == BATCH_ELECTION ? -1 : 1;
    if (a->at_risk != b->at_risk)
        return a->at_risk ? -1 : 1;
    if (a->relieves != b->relieves)
        return a->relieves ? -1 : 1;
    if (a->place != b->place)
        return COMPARE(a->place, b->place);
    return a->sent != b->sent ? COMPARE(b->sent, a->sent) : COMPARE(a->move, b->move);
}

static void keep_if_earliest(struct arena *arena, struct actions *actions, enum stage *stage, struct action action)
{
    if (action_stage(&action) < *stage) {
        *stage = action_stage(&action);
        actions->count = 0;
    }
    if (action_stage(&action) == *stage)
        VEC_PUSH(arena, actions, action);
}

struct survey survey_moves(struct arena *arena, const struct run *run, const struct cluster *cluster,
                           const struct indexes *moves, bool lined_up)
{
    struct survey survey = {0};
    enum stage ready_stage = STAGE_FINISHED, blocked_stage = STAGE_FINISHED;
    VEC_EACH (move, moves) {
        struct action action = next_action(arena, run, cluster, *move);
        action.place = lined_up ? (size_t)(move - moves->items) : 0;
        if (action.readiness == ACTION_LEFT_OUT || action.readiness == ACTION_UNSAFE)
            VEC_PUSH(arena, &survey.abandoned, action);
        else if (action.readiness == ACTION_READY)
            keep_if_earliest(arena, &survey.ready, &ready_stage, action);
        else if (action.readiness == ACTION_BLOCKED)
            keep_if_earliest(arena, &survey.blocked, &blocked_stage, action);
    }
    survey.earliest = ready_stage < blocked_stage ? ready_stage : blocked_stage;
    survey.stage = survey.ready.count > 0 ? ready_stage : blocked_stage;
    VEC_SORT(&survey.ready, compare_urgency);
    return survey;
}

const char *actions_text(struct arena *arena, const struct run *run, const struct actions *actions)
{
    enum { MOST_CAUSES = 3 };
    struct {
        const char *why, *first;
        struct names others;
    } causes[MOST_CAUSES] = {0};
    struct names rest = {0};
    VEC_EACH (action, actions) {
        const char *name = move_name(arena, &run->body->plan.items[action->move]);
        size_t i = 0;
        while (i < MOST_CAUSES && causes[i].why && !text_equal(causes[i].why, action->why))
            i++;
        if (i == MOST_CAUSES) {
            VEC_PUSH(arena, &rest, name);
        } else if (causes[i].why) {
            VEC_PUSH(arena, &causes[i].others, name);
        } else {
            causes[i].why = action->why;
            causes[i].first = name;
        }
    }
    struct text text = {0};
    for (size_t i = 0; i < MOST_CAUSES && causes[i].why; i++) {
        text_printf(arena, &text, "%s%s: %s", i ? "; " : "", causes[i].first, causes[i].why);
        if (causes[i].others.count > 0)
            text_printf(arena, &text, " (also %s)", names_text(arena, &causes[i].others, 5));
    }
    if (rest.count > 0)
        text_printf(arena, &text, "; and for other causes %s", names_text(arena, &rest, 5));
    return text_string(&text);
}
