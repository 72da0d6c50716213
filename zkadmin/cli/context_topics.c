/* From the topic options to names. */
#include "cli/command_table.h"
#include "cli/context.h"

#include "base/file.h"
#include "format/files/plan_file.h"
#include "format/values/spelling.h"
#include "model/paths.h"

#include <regex.h>
#include <string.h>

enum { MOST_NAMES_SHOWN = 10 };

/* People bring Java's patterns. POSIX would silently read \d as the letter d, so say so; \w and \s it knows. */
static bool check_escapes(struct context *ctx, const char *pattern)
{
    for (const char *slash = strchr(pattern, '\\'); slash && slash[1]; slash = strchr(slash + 2, '\\')) {
        if (strchr("dDpPQEAzZhH", slash[1])) {
            error_set(&ctx->err, ERR_INPUT, "\"%s\": POSIX regular expressions have no \\%c", pattern, slash[1]);
            return error_hint(&ctx->err, "write a class in brackets, such as [0-9]");
        }
    }
    return true;
}

/* POSIX takes the leftmost match and then the longest, so it is the whole name whenever that can match. */
static bool find_matching(struct context *ctx, const char *pattern, const struct names *known, struct names *matching)
{
    regex_t regex;
    if (!check_escapes(ctx, pattern))
        return false;
    int code = regcomp(&regex, pattern, REG_EXTENDED);
    if (code != 0) {
        char cause[256];
        regerror(code, &regex, cause, sizeof cause);
        error_set(&ctx->err, ERR_INPUT, "\"%s\" is not a regular expression: %s", pattern, cause);
        return error_hint(&ctx->err, "use the syntax of grep -E, where .* stands for any text");
    }
    VEC_EACH (name, known) {
        regmatch_t match;
        if (regexec(&regex, *name, 1, &match, 0) == 0 && match.rm_so == 0 && (*name)[match.rm_eo] == '\0')
            VEC_PUSH(ctx->arena, matching, *name);
    }
    regfree(&regex);
    return true;
}

static bool matches_nothing(struct context *ctx, const char *option, const char *pattern)
{
    error_set(&ctx->err, ERR_REFUSED, "%s: no topic matches \"%s\"", option, pattern);
    return error_hint(&ctx->err, "the pattern must match the whole name; .* stands for any text");
}

static bool add_matching(struct context *ctx, const struct names *known, struct names *chosen)
{
    const char *pattern = ctx->options.topics_regex;
    size_t before = chosen->count;
    if (!find_matching(ctx, pattern, known, chosen))
        return error_place(&ctx->err, "--topics-regex");
    return chosen->count > before || matches_nothing(ctx, "--topics-regex", pattern);
}

static bool add_named(struct context *ctx, const char *place, const struct names *named, const struct names *known,
                      struct names *chosen)
{
    struct names unknown = {0};
    VEC_EACH (name, named) {
        struct names *list = names_contain(known, *name) ? chosen : &unknown;
        VEC_PUSH(ctx->arena, list, *name);
    }
    if (unknown.count == 0)
        return true;
    error_set(&ctx->err, ERR_REFUSED, "%s: unknown topic%s %s", place, text_plural(unknown.count),
              names_text(ctx->arena, &unknown, MOST_NAMES_SHOWN));
    const char *nearest = nearest_word(unknown.items[0], known->items, known->count);
    return nearest ? error_hint(&ctx->err, "did you mean %s?", nearest)
                   : error_hint(&ctx->err, "check the spelling, and that this is the right cluster");
}

static bool add_from_file(struct context *ctx, const struct names *known, struct names *chosen)
{
    const char *file = file_display_name(ctx->options.topics_file);
    struct text content;
    struct names named = {0};
    return file_read(ctx->arena, ctx->options.topics_file, JSON_FILE_LIMIT, &content, &ctx->err) &&
           topics_file_parse(ctx->arena, file, &content, &named, &ctx->err) &&
           add_named(ctx, file, &named, known, chosen);
}

/* A pattern that matches nothing is most likely a slip, which would move the very topics that were to stay. */
static bool drop_excluded(struct context *ctx, const struct names *known, struct names *chosen)
{
    struct names excluded = {0};
    if (!find_matching(ctx, ctx->options.exclude, known, &excluded))
        return error_place(&ctx->err, "--exclude");
    VEC_KEEP_IF(name, chosen, !names_contain(&excluded, *name));
    return excluded.count > 0 || matches_nothing(ctx, "--exclude", ctx->options.exclude);
}

static bool chooses_topics(const struct options *options)
{
    return options->given & (TOPIC_CHOICE | OPTION(PARTITIONS) | OPTION(EXCLUDE));
}

/* Comes after the whole topics, since one of those may hold these partitions already. */
static bool add_singles(struct context *ctx, const struct names *known, struct names *chosen)
{
    struct names topics = {0};
    names_sort_unique(chosen);
    ctx->singles = (struct partition_refs){0};
    VEC_EACH (single, &ctx->options.partitions) {
        if (names_contain(chosen, single->topic))
            continue;
        VEC_PUSH(ctx->arena, &ctx->singles, *single);
        VEC_PUSH(ctx->arena, &topics, single->topic);
    }
    names_sort_unique(&topics);
    return add_named(ctx, "--partitions", &topics, known, chosen);
}

bool context_choose_topics_among(struct context *ctx, const struct names *known, const struct names **chosen)
{
    const struct options *options = &ctx->options;
    *chosen = NULL;
    if (!chooses_topics(options))
        return true;
    struct names *names = ARENA_NEW(ctx->arena, struct names, 1);
    bool starts_from_all = !(options->given & (TOPIC_CHOICE | OPTION(PARTITIONS)));
    if (!add_named(ctx, "--topics", starts_from_all ? known : &options->topics, known, names) ||
        (options->topics_regex && !add_matching(ctx, known, names)) ||
        (options->topics_file && !add_from_file(ctx, known, names)) || !add_singles(ctx, known, names) ||
        (options->exclude && !drop_excluded(ctx, known, names)))
        return false;
    names_sort_unique(names);
    VEC_KEEP_IF(single, &ctx->singles, names_contain(names, single->topic));
    *chosen = names;
    if (names->count > 0)
        return true;
    error_set(&ctx->err, ERR_REFUSED, "the topic options leave no topic");
    return error_hint(&ctx->err,
                      options->exclude ? "name more topics, or exclude fewer" : "the topics file lists none");
}

bool context_choose_topics(struct context *ctx, const struct names **chosen)
{
    struct znode listing = {0};
    if (chooses_topics(&ctx->options) &&
        !source_read_one(ctx->arena, &ctx->source, PATH_TOPICS, READ_CHILDREN, &listing, &ctx->err))
        return false;
    return context_choose_topics_among(ctx, &listing.children, chosen);
}

bool context_require_singles(struct context *ctx, const struct cluster *cluster)
{
    VEC_EACH (single, &ctx->options.partitions) {
        const struct topic *topic =
            cluster_has_loaded(cluster, single->topic) ? cluster_topic(cluster, single->topic) : NULL;
        if (topic && !topic_partition(topic, single->partition)) {
            error_set(&ctx->err, ERR_REFUSED, "--partitions: unknown partition %s-%d", topic->name, single->partition);
            return error_hint(&ctx->err, "%s has %zu partition%s, and the first is number 0", topic->name,
                              topic->partitions.count, text_plural(topic->partitions.count));
        }
    }
    return true;
}

bool context_require_singles_in_plan(struct context *ctx, const struct plan *plan)
{
    VEC_EACH (single, &ctx->singles) {
        if (!plan_find(plan, single->topic, single->partition)) {
            error_set(&ctx->err, ERR_REFUSED, "--partitions: %s-%d is not in %s", single->topic, single->partition,
                      plan->file ? plan->file : "the plan of that run");
            return error_hint(&ctx->err, "check its number, or leave it out");
        }
    }
    return true;
}

bool context_keep_singles(struct context *ctx, struct cluster *cluster)
{
    if (!context_require_singles(ctx, cluster))
        return false;
    cluster_keep_singles(cluster, &ctx->singles);
    return true;
}
