#include "ops/elect_unclean.h"

#include "base/clock.h"
#include "check/preflight/preflight.h"
#include "format/znodes/epochs.h"
#include "kafka/log_tips.h"
#include "model/paths.h"
#include "ops/task/groups.h"
#include "steps/depose_controller.h"
#include "store/load.h"
#include "store/write.h"
#include "watcher/wait.h"

enum { ANY_VERSION = -1, MOST_IN_ONE_WRITE = 500 };

/* NULL if all answered; else the cause, after the brokers that told no epoch. */
static const char *find_tips(struct arena *arena, const struct asker *asker, const struct endpoints *brokers,
                             struct log_tips *tips, int64_t timeout_ms)
{
    const char *cause = kafka_find_log_tips(arena, asker->kafka, brokers, tips, timeout_ms).cause;
    if (!cause)
        return NULL;
    VEC(broker_id) untold = {0};
    VEC_EACH (broker, brokers) {
        bool told = false;
        VEC_EACH (tip, tips)
            told |= tip->broker == broker->id && tip->leader_epoch != EPOCH_UNKNOWN;
        if (!told)
            VEC_PUSH(arena, &untold, broker->id);
    }
    return arena_printf(arena, "no leader epochs from broker%s %s: %s", text_plural(untold.count),
                        brokers_text(arena, (struct broker_list){untold.items, untold.count}), cause);
}

struct unclean_choices survey_leaderless(struct arena *arena, const struct asker *asker, struct cluster *cluster,
                                         int64_t timeout_ms)
{
    struct plan leaderless = leaderless_partitions(arena, cluster);
    struct log_tips tips = {0};
    VEC(broker_id) holders = {0};
    VEC_EACH (move, &leaderless) {
        struct broker_list replicas =
            brokers_sorted_unique(arena, cluster_partition(cluster, move->topic, move->partition)->replicas);
        VEC_EACH (id, &replicas) {
            VEC_PUSH(arena, &holders, *id);
            VEC_PUSH(arena, &tips, (struct log_tip){move->topic, move->partition, *id, .leader_epoch = EPOCH_UNKNOWN});
        }
    }
    struct unclean_choices choices = {0};
    if (asker && leaderless.count > 0) {
        asker_probe(asker, cluster, (struct broker_list){holders.items, holders.count});
        struct endpoints brokers = asker_endpoints(arena, asker, cluster);
        VEC_KEEP_IF(broker, &brokers, brokers_contain((struct broker_list){holders.items, holders.count}, broker->id));
        struct question question = {VIEW_FOLLOWER_OFFSETS, timeout_ms, .wait_for_all = true, .partitions = &leaderless};
        cluster->view = kafka_ask(arena, asker->kafka, &brokers, &question);
        VEC_KEEP_IF(broker, &brokers, view_broker(cluster->view, broker->id)->offsets_answer.status == ANSWER_OK);
        if (brokers.count > 0)
            choices.epochs_missed = find_tips(arena, asker, &brokers, &tips, timeout_ms);
    }
    VEC_EACH (move, &leaderless)
        VEC_PUSH(arena, &choices, choose_unclean_leader(arena, cluster, move, &tips, choices.epochs_missed != NULL));
    return choices;
}

bool survey_readers(struct task *task, const struct cluster *cluster, struct unclean_choices *choices)
{
    bool any_election = false;
    VEC_EACH (choice, choices)
        any_election |= choice->leader != NO_BROKER;
    struct consumer_groups groups = {0};
    if (any_election && !task_groups(task, cluster, &groups))
        return false;
    choices->groups_missed = groups.gap || !any_election ? groups.gap : groups_hidden_by_acls(cluster->view);
    VEC_EACH (group, &groups) {
        VEC_EACH (read, &group->partitions) {
            struct unclean_choice *choice = VEC_SEARCH(choices, read, move_compare);
            if (choice && choice->leader != NO_BROKER && read->committed != NO_COMMIT)
                VEC_PUSH(task->arena, &choice->readers, (struct reader){group->name, read->committed});
        }
    }
    return true;
}

bool require_electable_controller(struct arena *arena, struct zk *zk, struct error *err)
{
    const struct cluster *cluster =
        cluster_load(arena, &(struct source){.zk = zk, .tolerant = true}, (struct load){.parts = LOAD_STATES}, err);
    const struct unreadable *trap = cluster ? cluster_controller_trap(cluster) : NULL;
    if (!trap)
        return cluster != NULL;
    error_set(err, ERR_REFUSED,
              "an unclean election needs a new controller, and none can start beside the malformed znode %s (%s)",
              trap->path, trap->cause);
    return error_hint(err, "`zkadmin check` says how to repair or remove it");
}

static struct plan to_be_elected(struct arena *arena, const struct unclean_choices *choices)
{
    struct plan moves = {0};
    VEC_EACH (choice, choices)
        if (choice->leader != NO_BROKER)
            VEC_PUSH(
                arena, &moves,
                (struct move){.topic = choice->topic, .partition = choice->partition, .target = {&choice->leader, 1}});
    return moves;
}

/* Takes as many of `moves` as one write holds. Their targets are the new ISRs. */
static bool election_write(struct arena *arena, struct zk *zk, const struct cluster *cluster, struct plan *moves,
                           struct planned_write *write, struct error *err)
{
    moves->count = moves->count < MOST_IN_ONE_WRITE ? moves->count : MOST_IN_ONE_WRITE;
    struct znode *stored = ARENA_NEW(arena, struct znode, moves->count);
    for (size_t i = 0; i < moves->count; i++)
        stored[i].path = arena_printf(arena, STATE_PATH, moves->items[i].topic, moves->items[i].partition);
    if (!zk_read(zk, arena, &(struct read){.nodes = stored, .count = moves->count, .parts = READ_DATA}, err))
        return false;
    *write = (struct planned_write){
        .reason = arena_printf(arena, "set the ISR of %s, and forced a controller election", plan_text(arena, moves))};
    for (size_t i = 0; i < moves->count; i++) {
        const struct move *move = &moves->items[i];
        struct partition_state state = *cluster_partition(cluster, move->topic, move->partition)->state;
        state.leader = NO_BROKER;
        state.leader_epoch += state.leader_epoch < INT32_MAX;
        state.isr = move->target;
        txn_check(arena, &write->txn, arena_printf(arena, PATH_BROKERS "/%d", move->target.items[0]), ANY_VERSION);
        /* If it has changed since it was loaded, the version fails the write. */
        bool same = stored[i].status == ZNODE_FOUND && stored[i].version == state.version;
        const char *text = same ? encode_state(arena, &stored[i], &state) : "";
        txn_add(arena, &write->txn,
                (struct op){OP_SET, stored[i].path, state.version, text, strlen(text), .summary = text});
    }
    struct cluster keeping_moves = *cluster;
    keeping_moves.reassignment.exists = false; /* the next controller goes on with them */
    txn_depose_controller(arena, &write->txn, &keeping_moves);
    return true;
}

bool dry_run_of_unclean(struct arena *arena, struct zk *zk, const struct cluster *cluster,
                        const struct unclean_choices *choices, struct dry_run *dry_run, struct error *err)
{
    struct plan all = to_be_elected(arena, choices);
    *dry_run = (struct dry_run){0};
    for (size_t first = 0; first < all.count; first += MOST_IN_ONE_WRITE) {
        struct planned_write write;
        struct plan rest = {.items = all.items + first, .count = all.count - first};
        if (!election_write(arena, zk, cluster, &rest, &write, err))
            return false;
        VEC_PUSH(arena, dry_run, write);
    }
    return true;
}

/* The operator may have thought for minutes. A broker that has started meanwhile may hold more than the chosen one. */
static bool is_as_shown(const struct cluster *shown, const struct cluster *now, const struct unclean_choice *choice,
                        const struct partition *partition)
{
    const struct partition *before = cluster_partition(shown, choice->topic, choice->partition);
    VEC_EACH (id, &partition->replicas) {
        const struct broker *was = cluster_broker(shown, *id), *is = cluster_broker(now, *id);
        if (is ? !was || was->registered_zxid != is->registered_zxid : *id == choice->leader)
            return false;
    }
    return broker_is_alive(now, choice->leader) && partition->state->version == choice->state_version &&
           brokers_equal(partition->replicas, before->replicas);
}

struct tally {
    struct plan led, unwritten, written, changed;
};

static struct tally take_tally(struct arena *arena, const struct cluster *shown, const struct cluster *now,
                               const struct unclean_choices *choices, const struct plan *moves)
{
    struct tally tally = {0};
    VEC_EACH (move, moves) {
        const struct unclean_choice *choice = VEC_SEARCH(choices, move, move_compare);
        const struct topic *topic = cluster_topic(now, move->topic);
        bool same_topic = topic && !topic->deleting && topic->created_zxid == choice->topic_zxid;
        const struct partition *partition = same_topic ? topic_partition(topic, move->partition) : NULL;
        struct plan *list = &tally.changed;
        if (partition && partition->state) {
            if (partition_leader(now, partition) == choice->leader)
                list = &tally.led;
            else if (brokers_equal(partition->state->isr, move->target) && cluster_broker(now, choice->leader))
                list = &tally.written;
            else if (is_as_shown(shown, now, choice, partition))
                list = &tally.unwritten;
        }
        VEC_PUSH(arena, list, *move);
    }
    return tally;
}

static struct broker_list chosen_brokers(struct arena *arena, const struct plan *moves)
{
    VEC(broker_id) chosen = {0};
    VEC_EACH (move, moves)
        VEC_PUSH(arena, &chosen, brokers_first(move->target));
    return brokers_sorted_unique(arena, (struct broker_list){chosen.items, chosen.count});
}

static void note_names(struct arena *arena, struct names *names, const struct plan *moves)
{
    VEC_EACH (move, moves)
        VEC_PUSH(arena, names, move_name(arena, move));
}

bool hold_unclean_elections(struct arena *arena, const struct job *job, const struct cluster *shown,
                            const struct unclean_choices *choices, struct unclean_result *result, struct error *err)
{
    struct plan moves = to_be_elected(arena, choices);
    struct waiting wait = wait_new(arena, job->zk, job->deadline_ms, job->observer);
    struct arena *scratch = wait.scratch;
    struct source source = job_source(job);
    source.watching = true;
    struct tally tally;
    int64_t began_ms = 0; /* of the wait for an idle controller, which a slow first read must not use up */
    wait.ends_itself = true;
    for (int setbacks = 0;;) {
        if (!wait_more(&wait, err))
            return false;
        const struct cluster *now =
            cluster_load(scratch, &source, (struct load){.parts = LOAD_STATES, .partitions = &moves}, err);
        if (!now || !require_zookeeper_controller(now, err))
            continue;
        tally = take_tally(scratch, shown, now, choices, &moves);
        if (tally.unwritten.count + tally.written.count == 0 || wait_reason_to_stop(&wait))
            break;
        began_ms = began_ms ? began_ms : clock_steady_ms();
        int64_t busy_ms =
            until_controller_idle_ms(now, watcher_quiet_ms(&wait.watcher, now), wait.watcher.look_began_ms - began_ms);
        if (tally.written.count > 0 || now->controller.id == NO_BROKER || busy_ms > 0) {
            wait_for_change(&wait, busy_ms);
            continue;
        }
        if (asker_probe(job->asker, now, chosen_brokers(scratch, &tally.unwritten)) ||
            !require_electable_controller(scratch, job->zk, err))
            continue;
        struct planned_write write;
        if (!election_write(scratch, job->zk, now, &tally.unwritten, &write, err))
            continue;
        enum commit outcome = store_commit(scratch, job->zk, &write.txn, err);
        commit_again(&setbacks, outcome, err);
        if (outcome == COMMIT_APPLIED) {
            job_say(job, write.reason);
            began_ms = 0;
        }
    }
    *result = (struct unclean_result){0};
    VEC_EACH (move, &tally.led)
        VEC_PUSH(arena, &result->elected, *move);
    note_names(arena, &result->changed, &tally.changed);
    note_names(arena, &result->pending, &tally.written);
    note_names(arena, &result->pending, &tally.unwritten);
    return true;
}
