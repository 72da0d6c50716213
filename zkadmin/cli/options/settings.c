#include "cli/options/settings.h"

#include "base/clock.h"
#include "base/file.h"
#include "cli/options/credentials.h"
#include "cli/options/option_table.h"
#include "format/files/config_file.h"
#include "format/values/spelling.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static const char *environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* So that a config file means the same from cron as from any directory. No shell has seen these paths. */
static const char *path_beside(struct arena *arena, const char *config, const char *path)
{
    if (text_starts_with(path, "~/") && environment("HOME"))
        return arena_printf(arena, "%s%s", environment("HOME"), path + 1);
    const char *slash = strrchr(config, '/');
    if (!slash || path[0] == '/' || path[0] == '\0')
        return path;
    return arena_printf(arena, "%.*s/%s", (int)(slash - config), config, path);
}

static bool unknown_key(struct context *ctx, const char *key)
{
    if (option_named(key) != OPTION_COUNT) {
        error_set(&ctx->err, ERR_INPUT, "\"%s\" cannot be set in a config file", key);
        return error_hint(&ctx->err, "give --%s on the command line", key);
    }
    struct names known = {0};
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (option_table[id].traits & CONFIGURABLE)
            VEC_PUSH(ctx->arena, &known, option_table[id].name);
    add_credential_keys(ctx->arena, &known);
    const char *nearest = nearest_word(key, known.items, known.count);
    error_set(&ctx->err, ERR_INPUT, "unknown key \"%s\"", key);
    if (nearest)
        return error_hint(&ctx->err, "did you mean \"%s\"?", nearest);
    return error_hint(&ctx->err, "the keys are %s", names_text(ctx->arena, &known, known.count));
}

/* Those that are not wanted are judged all the same, so that a mistake shows on the first day. */
static bool take_setting(struct context *ctx, const struct setting *setting, option_set wanted)
{
    const struct credential *credential = credential_named(setting->key);
    if (credential)
        return credential_take(ctx, credential,
                               credential_is_path(credential)
                                   ? path_beside(ctx->arena, ctx->options.config, setting->value)
                                   : setting->value);
    enum option_id id = option_named(setting->key);
    if (id == OPTION_COUNT || !(option_table[id].traits & CONFIGURABLE))
        return unknown_key(ctx, setting->key);

    struct options unused = {0}, *options = wanted & option_bit(id) ? &ctx->options : &unused;
    const char *value = setting->value;
    if (option_table[id].traits & NAMES_PATH)
        value = path_beside(ctx->arena, ctx->options.config, value);
    options->configured |= option_bit(id);
    return option_parse(ctx->arena, id, value, options, &ctx->err) || error_place(&ctx->err, "%s", setting->key);
}

static bool take_config(struct context *ctx, option_set wanted)
{
    const char *file = file_display_name(ctx->options.config);
    struct text content;
    struct settings settings = {0};
    if (!file_read(ctx->arena, ctx->options.config, CONFIG_FILE_LIMIT, &content, &ctx->err) ||
        !config_file_parse(ctx->arena, file, &content, &settings, &ctx->err))
        return false;
    if (settings.count == 0)
        context_warn(ctx, "%s sets nothing, so the defaults hold", file);
    VEC_EACH (setting, &settings)
        if (!take_setting(ctx, setting, wanted))
            return error_place(&ctx->err, "%s: line %u", file, setting->line);
    return credentials_check(ctx);
}

static bool take_address_from_environment(struct context *ctx)
{
    struct options *options = &ctx->options;
    const char *address = environment("ZKADMIN_ZOOKEEPER");
    if (!address || options->zookeeper || options->snapshot)
        return true;
    options->configured |= OPTION(ZOOKEEPER);
    return option_parse(ctx->arena, OPT_ZOOKEEPER, address, options, &ctx->err) ||
           error_place(&ctx->err, "ZKADMIN_ZOOKEEPER");
}

/* A value for TZ that means the same on another machine, or NULL if this machine's zone has no name. */
static const char *local_time_zone(struct arena *arena)
{
    const char *named = environment("TZ");
    if (named && !strstr(named, "/etc/localtime"))
        return named;
    char link[PATH_MAX] = "";
    if (readlink("/etc/localtime", link, sizeof link - 1) < 0 && errno == ENOENT)
        return "UTC";
    const char *zone = strstr(link, "zoneinfo/");
    return zone ? arena_strdup(arena, zone + strlen("zoneinfo/")) : NULL;
}

static void set_defaults(struct options *options)
{
    options->connection.timeout_ms = DEFAULT_TIMEOUT_SECONDS * SECOND_MS;
    options->history_ms = DEFAULT_HISTORY_HOURS * HOUR_MS;
    options->over_ms = DEFAULT_OVER_SECONDS * SECOND_MS;
    options->pacing =
        (struct pacing){.throttle = DEFAULT_THROTTLE, .batch = DEFAULT_BATCH, .per_broker = DEFAULT_PER_BROKER};
    options->replica_skew = DEFAULT_REPLICA_SKEW;
    options->leader_skew = DEFAULT_LEADER_SKEW;
    options->non_preferred = DEFAULT_NON_PREFERRED;
    options->stuck_after_ms = DEFAULT_STUCK_AFTER_MINUTES * MINUTE_MS;
}

bool settings_apply(struct context *ctx, const char *const typed[OPTION_COUNT], option_set accepted)
{
    struct options *options = &ctx->options;
    set_defaults(options);
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (!typed[id])
            continue;
        options->given |= option_bit(id);
        if (!option_parse(ctx->arena, id, typed[id], options, &ctx->err))
            return error_place(&ctx->err, "--%s", option_table[id].name);
    }

    if (!options->config) {
        options->config = environment("ZKADMIN_CONFIG");
        if (!take_address_from_environment(ctx))
            return false;
    }
    if (options->config && !take_config(ctx, accepted & ~(options->given | options->configured)))
        return false;
    names_sort_unique(&options->guards.downtime_topics);
    options->goal.guards = options->guards;
    if (option_given(options, OPT_OVER))
        options->history_ms = 0;
    if (options->sizes && !option_is_set(options, OPT_BALANCE))
        options->goal.balance = BALANCE_LOAD;
    options->pacing.throttle_is_default = !option_is_set(options, OPT_THROTTLE);
    options->pacing.limits_are_default = !option_is_set(options, OPT_BATCH) && !option_is_set(options, OPT_PER_BROKER);
    if (option_is_set(options, OPT_WINDOW)) {
        if (!(options->pacing.time_zone = local_time_zone(ctx->arena))) {
            error_set(&ctx->err, ERR_INPUT, "--window: /etc/localtime does not name this machine's time zone");
            return error_hint(&ctx->err, "set TZ, for example to Europe/Oslo or UTC");
        }
        if (!clock_require_time_zone(ctx->arena, options->pacing.time_zone, &ctx->err))
            return false;
    }
    return take_address_from_environment(ctx);
}
