#include "compat/tool.h"

#include "base/file.h"
#include "check/preflight/preflight.h"
#include "format/files/plan_file.h"
#include "ops/task/brokers.h"
#include "steps/candidates.h"
#include "store/write.h"

enum { ZOOKEEPER, PARTITIONS_FILE };

static const struct tool_option known_options[] = {
    [ZOOKEEPER] = {"zookeeper", "CONNECT", "host:port,host:port/chroot", NULL},
    [PARTITIONS_FILE] = {"path-to-json-file", "FILE", "the partitions (default: all)", NULL},
    {"bootstrap-server", "", NULL, NULL},
    {"admin.config", "", NULL, NULL},
};

struct election {
    const struct plan *asked; /* NULL for all */
    struct plan known, unknown;
};

static const struct plan *read_partitions(struct context *ctx, const char *path)
{
    struct text content;
    struct plan *partitions = ARENA_NEW(ctx->arena, struct plan, 1);
    if (!tool_read_file(ctx, path, &content) ||
        !election_file_parse(ctx->arena, file_display_name(path), &content, partitions, &ctx->err))
        return NULL;
    struct names repeated = repeated_partitions(ctx->arena, partitions);
    if (repeated.count == 0)
        return partitions;
    error_set(&ctx->err, ERR_INPUT, "Preferred replica election data contains duplicate partitions: %s",
              joined(ctx->arena, &repeated, ","));
    return NULL;
}

static const char *partitions_text(struct arena *arena, const struct plan *partitions, const char *separator)
{
    struct names names = {0};
    VEC_EACH (move, partitions)
        VEC_PUSH(arena, &names, move_name(arena, move));
    return joined(arena, &names, separator);
}

static void sort_out(struct arena *arena, struct election *election, const struct cluster *cluster)
{
    election->known = election->unknown = (struct plan){0};
    if (election->asked) {
        VEC_EACH (move, election->asked) {
            if (topic_is_unreadable(cluster, move->topic))
                continue; /* the loader has warned of it */
            struct plan *list =
                cluster_partition(cluster, move->topic, move->partition) ? &election->known : &election->unknown;
            VEC_PUSH(arena, list, *move);
        }
        return;
    }
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        plan_add(arena, &election->known, topic->name, partition->id);
}

/* The controller passes over a broker that is down, but would elect one that has crashed and is still registered. */
static bool leave_out_silent(struct context *ctx, struct cluster *cluster, struct plan *known)
{
    if (!task_open_brokers(&ctx->task, cluster))
        return false;
    struct broker_list preferred = preferred_leaders(ctx->arena, cluster, known);
    asker_probe(ctx->task.asker, cluster, preferred);
    struct broker_list silent = brokers_silent(ctx->arena, cluster, preferred, LIFE_SILENT);
    VEC_EACH (id, &silent)
        context_warn(ctx, "%s, so it is not elected", broker_absence_text(ctx->arena, cluster, *id));
    VEC_KEEP_IF(
        move, known,
        !brokers_contain(silent, brokers_first(cluster_partition(cluster, move->topic, move->partition)->replicas)));
    return true;
}

/* Electing twice does no harm, so after a lost connection it is enough to see whether a request is there. */
static enum commit try_to_submit(struct context *ctx, struct election *election, bool perhaps_submitted)
{
    struct cluster *cluster = context_load(ctx, (struct load){.partitions = election->asked});
    if (!cluster || !require_zookeeper_controller(cluster, &ctx->err))
        return COMMIT_FAILED;
    sort_out(ctx->arena, election, cluster);
    if (cluster->election.exists && !perhaps_submitted) {
        error_set(&ctx->err, ERR_BUSY,
                  "Preferred replica leader election currently in progress for %s. Aborting operation",
                  partitions_text(ctx->arena, &cluster->election.moves, ","));
        return COMMIT_FAILED;
    }
    if (!leave_out_silent(ctx, cluster, &election->known))
        return COMMIT_FAILED;
    if (cluster->election.exists || election->known.count == 0)
        return COMMIT_APPLIED;
    struct txn txn = {0};
    txn_request_election(ctx->arena, &txn, cluster, &election->known);
    if (tool_fit_request(&txn))
        return store_commit(ctx->arena, ctx->source.zk, &txn, &ctx->err);
    error_set(&ctx->err, ERR_REFUSED, "an election for %zu partitions is too large for one znode",
              election->known.count);
    error_hint(&ctx->err, "`zkadmin elect` does it in batches; or name fewer with --path-to-json-file");
    return COMMIT_FAILED;
}

static bool elect(struct context *ctx, const struct tool_option *options)
{
    struct election election = {0};
    if (options[PARTITIONS_FILE].value && !(election.asked = read_partitions(ctx, options[PARTITIONS_FILE].value)))
        return false;
    puts("Warning: --zookeeper is deprecated and will be removed in a future version of Kafka.\n"
         "Use --bootstrap-server instead to specify a broker to connect to.");
    if (!tool_connect(ctx, options[ZOOKEEPER].value, NULL))
        return false;
    enum commit outcome = try_to_submit(ctx, &election, false);
    for (int setbacks = 0; commit_again(&setbacks, outcome, &ctx->err);)
        outcome = try_to_submit(ctx, &election, outcome == COMMIT_UNKNOWN);
    if (outcome != COMMIT_APPLIED)
        return false;

    printf("Created preferred replica election path with %s\n", partitions_text(ctx->arena, &election.known, ","));
    printf("Successfully started preferred replica election for partitions Set(%s)\n",
           partitions_text(ctx->arena, &election.known, ", "));
    VEC_EACH (move, &election.unknown)
        printf("Skipping preferred replica leader election for partition %s since it doesn't exist.\n",
               text_printable(ctx->arena, move_name(ctx->arena, move)));
    return true;
}

int election_main(struct context *ctx, int argc, const char **argv)
{
    struct tool_option *options = arena_copy(ctx->arena, known_options, COUNT_OF(known_options), sizeof *options);
    enum parsed parsed = tool_parse(ctx, argc, argv, "Gives partitions back to their preferred leaders.", options,
                                    COUNT_OF(known_options));
    if (parsed == PARSED_GO_ON && !options[ZOOKEEPER].value)
        tool_bad_usage(ctx, "Exactly one of '[bootstrap-server]' or '[zookeeper]' must be provided");
    else if (parsed == PARSED_ANSWERED || (parsed == PARSED_GO_ON && elect(ctx, options)))
        return EXIT_SUCCESS;
    return tool_fail(ctx);
}
