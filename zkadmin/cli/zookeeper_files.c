#include "cli/zookeeper_files.h"

#include "model/paths.h"
#include "store/changes.h"
#include "zkfiles/replay.h"

enum { MOST_CHROOTS_SHOWN = 5 };

void warn_of_data_dir(const struct context *ctx, const struct data_dir *dir)
{
    VEC_EACH (warning, &dir->warnings)
        context_warn(ctx, "%s", *warning);
}

const char *chroot_text(const char *chroot)
{
    return *chroot ? chroot : "/";
}

const char *suggest_on_data_dir(const struct context *ctx, const char *command)
{
    struct text line = {0};
    text_printf(ctx->arena, &line, "zkadmin %s", command);
    VEC_EACH (folder, &ctx->options.data_dirs)
        text_printf(ctx->arena, &line, " --data-dir %s", text_shell_word(ctx->arena, *folder));
    if (ctx->options.chroot)
        text_printf(ctx->arena, &line, " --chroot %s", text_shell_word(ctx->arena, chroot_text(ctx->options.chroot)));
    return line.items;
}

const char *choose_chroot(struct context *ctx, const struct names *found)
{
    const char *given = ctx->options.chroot;
    struct names shown = {0};
    VEC_EACH (chroot, found) {
        if (given ? text_equal(given, *chroot) : found->count == 1)
            return *chroot;
        VEC_PUSH(ctx->arena, &shown, chroot_text(*chroot));
    }
    names_sort_unique(&shown);
    const char *named = names_text(ctx->arena, &shown, MOST_CHROOTS_SHOWN);
    if (found->count == 0) {
        error_set(&ctx->err, ERR_UNREACHABLE, "no Kafka in these files: no path ends in " PATH_TOPICS);
        error_hint(&ctx->err, "give the files of the ZooKeeper that the brokers use, or an older backup of them");
    } else if (given) {
        error_set(&ctx->err, ERR_UNREACHABLE, "--chroot: no Kafka at %s in these files", chroot_text(given));
        error_hint(&ctx->err, "there is one at %s", named);
    } else {
        error_set(&ctx->err, ERR_INPUT, "these files hold %zu Kafka clusters, at %s", found->count, named);
        error_hint(&ctx->err, "choose one with --chroot PATH");
    }
    return NULL;
}

static bool holds_kafka(struct context *ctx, const struct data_tree *tree, const char *chroot)
{
    struct znode nodes[] = {{.path = PATH_BROKERS}, {.path = PATH_TOPICS}};
    data_tree_read(ctx->arena, tree, chroot, &(struct read){.nodes = nodes, .count = COUNT_OF(nodes)});
    return nodes[0].status == ZNODE_FOUND && nodes[1].status == ZNODE_FOUND;
}

/* Only the whole history tells where the cluster was, and when it went. */
static void explain_absence(struct context *ctx, struct data_dir *dir, struct stamp shown)
{
    struct changes changes;
    struct error ignored;
    changes_read(dir, ctx->options.chroot, &changes, &ignored);
    const char *chroot = choose_chroot(ctx, &changes.chroots);
    if (!chroot)
        return;
    const struct change *deletion = NULL;
    VEC_EACH (change, &changes.list)
        if (change->subject == SUBJECT_TREE && change->has_before && change->began.zxid <= shown.zxid &&
            path_within(PATH_TOPICS, change->name))
            deletion = change;
    const char *listing = suggest_on_data_dir(ctx, "changes");
    if (deletion) {
        error_set(&ctx->err, ERR_UNREACHABLE, "the Kafka cluster at %s was deleted at %s", chroot_text(chroot),
                  clock_text(ctx->arena, deletion->began.ms));
        error_hint(&ctx->err, "give --at " ZXID_FORMAT " for the moment before; `%s` shows what else happened",
                   change_zxid_before(deletion), listing);
    } else {
        error_set(&ctx->err, ERR_UNREACHABLE,
                  "no Kafka at %s as of zxid " ZXID_FORMAT ": it has no " PATH_BROKERS " or no " PATH_TOPICS,
                  chroot_text(chroot), shown.zxid);
        error_hint(&ctx->err, "choose another moment with --at; `%s` shows what happened when", listing);
    }
}

const struct snapshot *capture_from_data_dir(struct context *ctx, enum capture_scope scope)
{
    const struct options *options = &ctx->options;
    struct data_dir *dir = data_dir_open(ctx->arena, &options->data_dirs, &ctx->err);
    if (!dir)
        return NULL;
    struct stamp shown;
    const struct data_tree *tree = replay_to(dir, options->at, &shown, &ctx->err);
    warn_of_data_dir(ctx, dir);
    if (!tree)
        return NULL;
    const char *chroot = options->chroot;
    if (!chroot && tree->chroots.count > 0 && !(chroot = choose_chroot(ctx, &tree->chroots)))
        return NULL;
    if (!chroot || !holds_kafka(ctx, tree, chroot)) {
        explain_absence(ctx, dir, shown);
        return NULL;
    }
    struct past_cluster past = {.tree = tree, .chroot = chroot, .ms = shown.ms};
    const struct snapshot *snapshot = snapshot_capture_past(ctx->arena, &past, scope, &ctx->err);
    if (!snapshot || !context_check_cluster_id(ctx, snapshot->cluster_id, options->data_dirs.items[0]))
        return NULL;
    context_say(ctx, "Kafka at %s as of %s (zxid " ZXID_FORMAT ")", chroot_text(chroot),
                clock_text(ctx->arena, shown.ms), shown.zxid);
    return snapshot;
}
