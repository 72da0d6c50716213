#include "compat/reassign.h"

#include "base/units.h"
#include "compat/log_dirs.h"
#include "compat/throttles.h"
#include "format/files/plan_file.h"
#include "ops/run/plan_checks.h"
#include "store/epoch_write.h"
#include "store/run_load.h"
#include "store/write.h"

#include <inttypes.h>

enum { SLOWEST_USEFUL_RATE = 1024 };

static bool refuse_any(struct context *ctx, const char *before, const struct names *names, const char *separator,
                       const char *after)
{
    return names->count == 0 ||
           error_set(&ctx->err, ERR_REFUSED, "%s%s%s", before, joined(ctx->arena, names, separator), after);
}

/* These two make Kafka's checks, in its order and words. */
static bool check_plan(struct context *ctx, const struct plan *plan)
{
    struct names partitions = repeated_partitions(ctx->arena, plan), replicas = {0};
    VEC_EACH (move, plan) {
        if (move->target.count == 0)
            return error_set(&ctx->err, ERR_INPUT, "Partition replica list cannot be empty");
        broker_id repeated = brokers_repeated(move->target);
        if (repeated != NO_BROKER)
            VEC_PUSH(
                ctx->arena, &replicas,
                arena_printf(ctx->arena, "%s contains multiple entries for %d", move_name(ctx->arena, move), repeated));
    }
    return refuse_any(ctx, "Partition reassignment contains duplicate topic partitions: ", &partitions, ",", "") &&
           refuse_any(ctx, "Partition replica lists may not contain duplicate entries: ", &replicas, ". ", "");
}

static bool check_against_cluster(struct context *ctx, const struct plan *plan, const struct cluster *cluster)
{
    struct names partitions = {0}, brokers = {0};
    VEC_EACH (move, plan) {
        if (!cluster_partition(cluster, move->topic, move->partition))
            VEC_PUSH(ctx->arena, &partitions, move_name(ctx->arena, move));
        for (size_t i = 0; i < move->target.count; i++)
            if (!cluster_broker(cluster, move->target.items[i]))
                VEC_PUSH(ctx->arena, &brokers, arena_printf(ctx->arena, "%d", move->target.items[i]));
    }
    names_sort_unique(&brokers);
    return refuse_any(ctx, "The proposed assignment contains non-existent partitions: ListBuffer(", &partitions, ", ",
                      ")") &&
           refuse_any(ctx, "The proposed assignment contains non-existent brokerIDs: ", &brokers, ",", "") &&
           require_zookeeper_controller(cluster, &ctx->err);
}

static struct cluster *load_checked(struct context *ctx, const struct plan *plan)
{
    struct cluster *cluster = context_load(ctx, (struct load){.parts = LOAD_ALL_TOPICS, .partitions = plan});
    struct names topics = plan_topics(ctx->arena, plan);
    bool sound =
        cluster && tool_require_readable_topics(ctx, cluster, &topics) && check_against_cluster(ctx, plan, cluster);
    return sound ? cluster : NULL;
}

/* Kafka's script looks at none of this. It submits the moves that do harm, and those that never end. */
static bool check_for_harm(struct context *ctx, const struct plan *plan, struct cluster *cluster)
{
    struct plan_checks checks = {.scope = IN_EXECUTE | IN_ONE_REQUEST, .cluster = cluster, .plan = plan};
    struct findings findings;
    if (!task_load_more(&ctx->task, cluster, (struct load){.parts = LOAD_STATES | LOAD_CONFIGS, .partitions = plan}) ||
        !(checks.run = run_load(ctx->arena, &ctx->source, &ctx->err)) ||
        !plan_checks_find(&ctx->task, &checks, &findings))
        return false;
    return require_no_refusal(&findings, &ctx->err) ||
           error_hint(&ctx->err,
                      "%s. The options are those of `zkadmin execute`; this script reads min-isr, capacity, "
                      "allow-downtime-for and ask-brokers from the file that ZKADMIN_CONFIG names",
                      gravest_refusal(&findings)->remedy);
}

/* A request shrinks as its partitions finish. */
static bool is_request_for(const struct cluster *cluster, const struct plan *plan)
{
    VEC_EACH (move, &cluster->reassignment.moves) {
        const struct move *planned = plan_find(plan, move->topic, move->partition);
        if (!planned || !brokers_equal(planned->target, move->target))
            return false;
    }
    return cluster->reassignment.moves.count > 0;
}

static bool is_carried_out(const struct cluster *cluster, const struct plan *plan)
{
    VEC_EACH (move, plan)
        if (!brokers_equal(cluster_partition(cluster, move->topic, move->partition)->replicas, move->target))
            return false;
    return true;
}

/* Running the same plan again is Kafka's way to change the rate, and no failure. */
static bool meet_running_move(struct context *ctx, const struct plan *plan, const struct cluster *cluster,
                              struct reassign_limits limits)
{
    puts("There is an existing assignment running.");
    if ((limits.throttle != NO_THROTTLE && !throttles_set(ctx, plan, limits.throttle, false)) ||
        (limits.dir_throttle != NO_THROTTLE && !throttles_set_for_dirs(ctx, plan, limits.dir_throttle)))
        return false;
    return is_request_for(cluster, plan) ||
           error_hint(&ctx->err, "this plan was not submitted; wait for the other with `zkadmin watch`, or stop it "
                                 "with `zkadmin cancel`");
}

static bool make_request(struct context *ctx, const struct plan *plan, const struct cluster *cluster, struct txn *txn)
{
    *txn = (struct txn){0};
    txn_request_reassignment(ctx->arena, txn, cluster, plan);
    if (tool_fit_request(txn))
        return true;
    error_set(&ctx->err, ERR_REFUSED, "a request for %zu partitions takes %s, which is too large for one znode",
              plan->count, bytes_text(ctx->arena, (int64_t)txn->bytes));
    return error_hint(&ctx->err, "`zkadmin execute %s` submits it in batches; or split the file",
                      text_shell_word(ctx->arena, plan->file));
}

static bool submit(struct context *ctx, const struct plan *plan, struct txn *txn)
{
    for (int setbacks = 0;;) {
        enum commit outcome = store_commit(ctx->arena, ctx->source.zk, txn, &ctx->err);
        if (!commit_again(&setbacks, outcome, &ctx->err))
            return outcome == COMMIT_APPLIED;
        struct cluster *cluster = load_checked(ctx, plan);
        if (!cluster)
            return false;
        if (is_request_for(cluster, plan) || (outcome == COMMIT_UNKNOWN && is_carried_out(cluster, plan)))
            return true;
        if (cluster->reassignment.exists)
            return error_set(&ctx->err, ERR_BUSY,
                             "Partition reassignment currently in progress for other partitions. Aborting operation");
        if (!check_for_harm(ctx, plan, cluster) || !make_request(ctx, plan, cluster, txn))
            return false;
    }
}

/* Before Kafka 2.4 the controller does not tell brokers the leader epoch that a move raises, and consumers of 2.1 to
 * 2.3 then stop reading. The move is already submitted, so a failure here is only a warning. */
static void announce_leader_epochs(struct context *ctx, const struct plan *plan, const struct cluster *cluster)
{
    struct plan unmarked = {0};
    VEC_EACH (move, plan)
        if (!cluster_topic(cluster, move->topic)->marks_moves)
            VEC_PUSH(ctx->arena, &unmarked, *move);
    struct txn txn = {0};
    struct error err;
    txn_announce_states(ctx->arena, &txn, &unmarked);
    if (txn.count > 0 && store_commit(ctx->arena, ctx->source.zk, &txn, &err) != COMMIT_APPLIED)
        context_warn(ctx, "consumers of Kafka 2.1 to 2.3 may stop reading the moving partitions (KAFKA-9212): %s",
                     err.message);
}

static bool print_undo_plan(struct context *ctx, const struct plan *plan, const struct cluster *cluster)
{
    struct names topics = plan_topics(ctx->arena, plan);
    struct plan current = current_assignment(ctx->arena, cluster, &topics);
    puts("Current partition replica assignment\n");
    plan_write(stdout, &current, PLAN_AS_KAFKA_PRINTS);
    puts("\nSave this to use as the --reassignment-json-file option during rollback");
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           error_hint(&ctx->err, "nothing was submitted, since the way back could not be printed");
}

static bool throttle_plan(struct context *ctx, const struct plan *plan, const struct cluster *cluster,
                          struct reassign_limits limits)
{
    bool between_brokers = limits.throttle != NO_THROTTLE, between_disks = limits.dir_throttle != NO_THROTTLE;
    if (!between_brokers && !between_disks)
        return true;
    if (!cluster_takes_config_changes(cluster)) /* so it only warns, and Kafka's lines would be false */
        return throttles_set(ctx, plan, limits.throttle, true);
    puts("Warning: You must run Verify periodically, until the reassignment completes, to ensure the throttle is "
         "removed. You can also alter the throttle by rerunning the Execute command passing a new value.");
    if ((between_brokers && !throttles_set(ctx, plan, limits.throttle, true)) ||
        (between_disks && !throttles_set_for_dirs(ctx, plan, limits.dir_throttle)))
        return false;
    if (between_brokers)
        printf("The inter-broker throttle limit was set to %" PRId64 " B/s\n", limits.throttle);
    if (between_disks)
        printf("The replica-alter-dir throttle limit was set to %" PRId64 " B/s\n", limits.dir_throttle);
    if (between_brokers && limits.throttle < SLOWEST_USEFUL_RATE)
        context_warn(ctx, "at %s the move may never end; --throttle is in bytes per second",
                     rate_text(ctx->arena, limits.throttle));
    return true;
}

bool reassign_execute(struct context *ctx, const char *plan_file, struct reassign_limits limits)
{
    struct plan plan;
    if (!reassign_read_plan(ctx, plan_file, &plan) || !check_plan(ctx, &plan))
        return false;
    ctx->task.writes = true;
    struct cluster *cluster = plan_checks_await_brokers(&ctx->task, &plan) ? load_checked(ctx, &plan) : NULL;
    if (!cluster)
        return false;
    if (cluster->reassignment.exists)
        return meet_running_move(ctx, &plan, cluster, limits);

    struct txn txn;
    if (!check_for_harm(ctx, &plan, cluster) || !log_dirs_check(ctx, cluster, &plan) ||
        !make_request(ctx, &plan, cluster, &txn) || !print_undo_plan(ctx, &plan, cluster))
        return false;
    if (!throttle_plan(ctx, &plan, cluster, limits) || !log_dirs_announce(ctx, cluster, &plan) ||
        !submit(ctx, &plan, &txn))
        return false;
    announce_leader_epochs(ctx, &plan, cluster);
    if (!log_dirs_request(ctx, cluster, &plan, limits.timeout_ms))
        return false;
    puts("Successfully started reassignment of partitions.");
    return true;
}
