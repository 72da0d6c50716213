#include "compat/reassign.h"

#include "base/file.h"
#include "format/files/plan_file.h"
#include "format/values/values.h"
#include "model/maintenance.h"
#include "ops/plan/solve.h"
#include "planner/maintenance.h"
#include "report/plans/planning.h"
#include "store/maintenance_store.h"

#include <string.h>

static bool read_brokers(struct context *ctx, const char *text, struct broker_list *brokers)
{
    VEC(broker_id) ids = {0};
    char *rest = arena_strdup(ctx->arena, text);
    for (const char *word; (word = strtok_r(rest, ",", &rest));) {
        broker_id id;
        if (!parse_count(word, 0, INT32_MAX, &id, &ctx->err))
            return error_place(&ctx->err, "--broker-list");
        VEC_PUSH(ctx->arena, &ids, id);
    }
    *brokers = (struct broker_list){ids.items, ids.count};
    broker_id repeated = brokers_repeated(*brokers);
    return repeated == NO_BROKER ||
           error_set(&ctx->err, ERR_INPUT, "Broker list contains duplicate entries: %d", repeated);
}

static bool read_topics(struct context *ctx, const char *path, struct names *topics)
{
    struct text content;
    if (!tool_read_file(ctx, path, &content) ||
        !topics_file_parse(ctx->arena, file_display_name(path), &content, topics, &ctx->err))
        return false;
    struct plan listed = {0};
    struct names repeated = {0};
    VEC_EACH (name, topics)
        VEC_PUSH(ctx->arena, &listed, (struct move){.topic = *name});
    plan_sort(&listed);
    for (size_t i = 1; i < listed.count; i++)
        if (text_equal(listed.items[i].topic, listed.items[i - 1].topic))
            VEC_PUSH(ctx->arena, &repeated, listed.items[i].topic);
    names_sort_unique(&repeated);
    names_sort_unique(topics);
    return repeated.count == 0 ||
           error_set(&ctx->err, ERR_INPUT, "List of topics to reassign contains duplicate entries: %s",
                     joined(ctx->arena, &repeated, ","));
}

/* Kafka ignores both unknown topics and brokers that are not live, and says nothing. */
static struct names known_topics(struct context *ctx, const struct cluster *cluster, const struct names *topics)
{
    struct names known = {0};
    VEC_EACH (name, topics) {
        if (cluster_topic(cluster, *name))
            VEC_PUSH(ctx->arena, &known, *name);
        else if (!topic_is_unreadable(cluster, *name)) /* of which the loader has warned */
            context_warn(ctx, "there is no topic %s, so it is left out", *name);
    }
    return known;
}

static struct broker_list live_brokers(struct context *ctx, const struct cluster *cluster, struct broker_list brokers)
{
    VEC(broker_id) live = {0};
    for (size_t i = 0; i < brokers.count; i++) {
        broker_id id = brokers.items[i];
        if (!cluster_broker(cluster, id))
            context_warn(ctx, "broker %d is not registered, so the proposal gives it no replicas", id);
        else if (maintenance_in_force(cluster->maintenance, id, BROKER_DRAINED))
            context_warn(
                ctx,
                "broker %d is drained until `zkadmin rebalance --release %d`, so the proposal gives it no replicas", id,
                id);
        else
            VEC_PUSH(ctx->arena, &live, id);
        if (cluster_broker(cluster, id) && maintenance_in_force(cluster->maintenance, id, BROKER_DEMOTED))
            context_warn(ctx,
                         "broker %d is demoted until `zkadmin rebalance --release %d --leaders-only`, so the proposal "
                         "gives it no leaders",
                         id, id);
    }
    return (struct broker_list){live.items, live.count};
}

/* The planner would refuse these too, but not in the words that wrappers look for. */
static bool check_goal(struct context *ctx, const struct cluster *cluster, const struct goal *goal,
                       const struct plan *current)
{
    size_t with_rack = 0;
    for (size_t i = 0; i < goal->brokers.count; i++)
        with_rack += cluster_broker(cluster, goal->brokers.items[i])->rack != NULL;
    if (!goal->ignore_racks && with_rack > 0 && with_rack < goal->brokers.count)
        return error_set(&ctx->err, ERR_REFUSED,
                         "Not all brokers have rack information. Add --disable-rack-aware in command line to make "
                         "replica assignment without rack information.");
    VEC_EACH (move, current)
        if (move->target.count > goal->brokers.count &&
            !partition_is_moving(cluster, move->topic, cluster_partition(cluster, move->topic, move->partition)))
            return error_set(&ctx->err, ERR_REFUSED, "Replication factor: %zu larger than available brokers: %zu.",
                             move->target.count, goal->brokers.count);
    return goal->brokers.count > 0 || error_set(&ctx->err, ERR_REFUSED, "--broker-list names no live broker");
}

/* What the planner leaves out is not listed at all: --execute would refuse the whole file for it, or wait for it. */
static bool propose(struct context *ctx, struct cluster *cluster, const struct goal *goal, const struct plan *current,
                    struct plan *proposal)
{
    const struct planned *planned = planning_solve(ctx->arena, &ctx->source, cluster, goal, PLAN_FOR_LATER, &ctx->err);
    if (!planned)
        return false;
    task_warn_of_each(&ctx->task, left_out_texts(ctx->arena, planned));
    struct plan left_out = {0};
    VEC_EACH (left, &planned->left_out)
        plan_add(ctx->arena, &left_out, left->topic, left->partition->id);
    plan_sort(&left_out);
    VEC_EACH (move, current) {
        const struct move *changed = plan_find(&planned->plan, move->topic, move->partition);
        if (!plan_find(&left_out, move->topic, move->partition))
            VEC_PUSH(ctx->arena, proposal, changed ? *changed : *move);
    }
    return true;
}

bool reassign_generate(struct context *ctx, const char *topics_file, const char *broker_list, bool ignore_racks)
{
    struct names topics;
    struct goal goal = {.topics = &topics, .ignore_racks = ignore_racks, .weighs_other_topics = true};
    if (!read_brokers(ctx, broker_list, &goal.brokers) || !read_topics(ctx, topics_file, &topics))
        return false;
    struct cluster *cluster = context_load(ctx, (struct load){0});
    if (!cluster || !(cluster->maintenance = maintenance_load(ctx->arena, &ctx->source, &ctx->err)))
        return false;
    topics = known_topics(ctx, cluster, &topics);
    goal.brokers = live_brokers(ctx, cluster, goal.brokers);
    if (!goal_heed_maintenance(ctx->arena, cluster, &goal, &ctx->err))
        return false;

    struct plan current = current_assignment(ctx->arena, cluster, &topics);
    struct plan proposal = {0};
    if (current.count > 0 &&
        !(check_goal(ctx, cluster, &goal, &current) && propose(ctx, cluster, &goal, &current, &proposal)))
        return false;
    puts("Current partition replica assignment");
    plan_write(stdout, &current, PLAN_AS_KAFKA_PRINTS);
    puts("\nProposed partition reassignment configuration");
    plan_write(stdout, &proposal, PLAN_AS_KAFKA_PRINTS);
    return true;
}
