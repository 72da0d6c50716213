/* Opening ZooKeeper or a snapshot, and making sure that it holds the cluster that was meant. */
#include "cli/context.h"

#include "cli/options/credentials.h"
#include "format/files/snapshot_file.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"

#include <string.h>

enum { MOST_CHILDREN_SEARCHED = 1000, MOST_CHROOTS_SHOWN = 5 };

bool context_open_bare(struct context *ctx)
{
    if (!ctx->options.connection.hosts) {
        error_set(&ctx->err, ERR_INPUT, "no ZooKeeper address is given");
        return error_hint(&ctx->err, "give --zookeeper HOST:PORT/CHROOT or set ZKADMIN_ZOOKEEPER, as zookeeper.connect "
                                     "has it in the brokers' server.properties");
    }
    ctx->source.zk = credentials_load(ctx) ? zk_connect(&ctx->options.connection, &ctx->err) : NULL;
    return ctx->source.zk != NULL;
}

/* Adds `parent`, which is "" for the root, and each of its children, if Kafka is there. Only a help: errors pass. */
static void find_chroots_at(struct context *ctx, const char *parent, struct names *found)
{
    struct error ignored;
    struct znode listing = {.path = *parent ? parent : "/"};
    if (!zk_read(ctx->source.zk, ctx->arena, &(struct read){.nodes = &listing, .count = 1, .parts = READ_CHILDREN},
                 &ignored))
        return;
    VEC(struct znode) probes = {0};
    VEC_PUSH(ctx->arena, &probes, (struct znode){.path = arena_printf(ctx->arena, "%s" PATH_BROKERS, parent)});
    for (size_t i = 0; i < listing.children.count && i < MOST_CHILDREN_SEARCHED; i++)
        VEC_PUSH(
            ctx->arena, &probes,
            (struct znode){.path = arena_printf(ctx->arena, "%s/%s" PATH_BROKERS, parent, listing.children.items[i])});
    if (!zk_read(ctx->source.zk, ctx->arena, &(struct read){.nodes = probes.items, .count = probes.count}, &ignored))
        return;
    VEC_EACH (probe, &probes)
        if (probe->status != ZNODE_MISSING)
            VEC_PUSH(ctx->arena, found,
                     arena_strndup(ctx->arena, probe->path, strlen(probe->path) - strlen(PATH_BROKERS)));
}

/* Looks below the chroot, then beside it, and so on up to the root. */
static struct names find_chroots(struct context *ctx)
{
    struct names found = {0};
    char *parent = arena_strdup(ctx->arena, ctx->options.connection.chroot);
    zk_change_root(ctx->source.zk, "");
    find_chroots_at(ctx, parent, &found);
    for (char *slash; found.count == 0 && (slash = strrchr(parent, '/'));) {
        *slash = '\0';
        find_chroots_at(ctx, parent, &found);
    }
    zk_change_root(ctx->source.zk, ctx->options.connection.chroot);
    return found;
}

static bool no_kafka(struct context *ctx, bool chroot_exists)
{
    const struct connection *connection = &ctx->options.connection;
    if (ctx->source.snapshot) {
        error_set(&ctx->err, ERR_UNREACHABLE, "%s: no Kafka in this snapshot: it has no " PATH_BROKERS,
                  ctx->source.snapshot->file);
        return error_hint(&ctx->err, "use another snapshot");
    }
    error_set(&ctx->err, ERR_UNREACHABLE, "no Kafka at %s%s: %s", connection->hosts, connection->chroot,
              chroot_exists ? "there is no " PATH_BROKERS : "the chroot does not exist");
    struct names found = find_chroots(ctx);
    if (found.count == 0)
        return error_hint(&ctx->err, "give the address and chroot as zookeeper.connect has them in the brokers' "
                                     "server.properties; if ZooKeeper lost its data, see `zkadmin restore --help`");
    if (found.count > 1)
        return error_hint(&ctx->err, "end the address with one of the chroots that hold a Kafka cluster: %s",
                          names_text(ctx->arena, &found, MOST_CHROOTS_SHOWN));
    const char *address = arena_printf(ctx->arena, "%.*s%s", (int)strcspn(ctx->options.zookeeper, "/"),
                                       ctx->options.zookeeper, found.items[0]);
    return error_hint(&ctx->err, "there is a Kafka cluster at %s: did you mean --zookeeper %s?",
                      *found.items[0] ? found.items[0] : "the root", text_shell_word(ctx->arena, address));
}

bool context_check_cluster_id(struct context *ctx, const char *id, const char *place)
{
    const char *wanted = ctx->options.cluster_id;
    if (!wanted || text_equal(id, wanted))
        return true;
    error_set(&ctx->err, ERR_REFUSED, "%s: the cluster id is %s, but --cluster-id asks for %s", place,
              id ? id : "missing", wanted);
    return error_hint(&ctx->err, "check that this is the cluster that you mean");
}

static bool check_identity(struct context *ctx)
{
    struct znode node;
    const char *id = NULL;
    if (!source_read_one(ctx->arena, &ctx->source, PATH_CLUSTER_ID, READ_DATA, &node, &ctx->err))
        return false;
    if (node.status == ZNODE_FOUND && !decode_cluster_id(ctx->arena, &node, &id, &ctx->err)) {
        error_set(&ctx->err, ERR_REFUSED, PATH_CLUSTER_ID " holds no cluster id, but: %.300s",
                  node.data ? node.data : "");
        return error_hint(&ctx->err, "if a restore was interrupted, run it again");
    }
    return context_check_cluster_id(ctx, id,
                                    ctx->source.snapshot ? ctx->source.snapshot->file : ctx->options.zookeeper);
}

static void warn_of_unreadable(void *context, const struct unreadable *znodes, size_t count)
{
    struct context *ctx = context;
    struct names fresh = {0};
    const struct unreadable *trap = NULL;
    for (const struct unreadable *znode = znodes; znode < znodes + count; znode++) {
        if (names_contain(&ctx->warned, znode->path))
            continue;
        VEC_PUSH(ctx->arena, &fresh, arena_printf(ctx->arena, "%s (%s)", znode->path, znode->cause));
        trap = znode->traps_controller ? znode : trap;
    }
    if (fresh.count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(ctx->arena, &ctx->warned, arena_strdup(ctx->arena, znodes[i].path));
    names_sort_unique(&ctx->warned);
    context_warn(ctx, "%zu znode%s unreadable and left out: %s", fresh.count, fresh.count == 1 ? " is" : "s are",
                 names_text(ctx->arena, &fresh, 3));
    if (trap && ctx->source.zk)
        context_warn(ctx, "a new controller cannot start beside such a znode; `%s` says how to remove it",
                     context_suggest(ctx, "check"));
}

bool context_open(struct context *ctx)
{
    ctx->source.on_unreadable = warn_of_unreadable;
    ctx->source.context = ctx;
    if (ctx->options.snapshot)
        ctx->source.snapshot = read_snapshot(ctx->arena, ctx->options.snapshot, &ctx->err);
    if (ctx->options.snapshot ? !ctx->source.snapshot : !context_open_bare(ctx))
        return false;
    struct znode nodes[] = {{.path = "/"}, {.path = PATH_BROKERS}};
    if (!source_read(ctx->arena, &ctx->source, &(struct read){.nodes = nodes, .count = COUNT_OF(nodes)}, &ctx->err))
        return false;
    if (nodes[1].status == ZNODE_MISSING)
        return no_kafka(ctx, nodes[0].status != ZNODE_MISSING);
    return !ctx->options.cluster_id || check_identity(ctx);
}
