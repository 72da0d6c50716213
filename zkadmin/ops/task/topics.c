#include "ops/task/topics.h"

#include "base/file.h"
#include "format/files/plan_file.h"
#include "format/values/spelling.h"
#include "model/paths.h"

#include <regex.h>
#include <string.h>

enum { MOST_NAMES_SHOWN = 10 };

/* People bring Java's patterns. POSIX would silently read \d as the letter d, so say so; \w and \s it knows. */
static bool check_escapes(const char *pattern, struct error *err)
{
    for (const char *slash = strchr(pattern, '\\'); slash && slash[1]; slash = strchr(slash + 2, '\\')) {
        if (strchr("dDpPQEAzZhH", slash[1])) {
            error_set(err, ERR_INPUT, "\"%s\": POSIX regular expressions have no \\%c", pattern, slash[1]);
            return error_hint(err, "write a class in brackets, such as [0-9]");
        }
    }
    return true;
}

/* POSIX takes the leftmost match and then the longest, so it is the whole name whenever that can match. */
static bool find_matching(struct arena *arena, const char *pattern, const struct names *known, struct names *matching,
                          struct error *err)
{
    regex_t regex;
    if (!check_escapes(pattern, err))
        return false;
    int code = regcomp(&regex, pattern, REG_EXTENDED);
    if (code != 0) {
        char cause[256];
        regerror(code, &regex, cause, sizeof cause);
        error_set(err, ERR_INPUT, "\"%s\" is not a regular expression: %s", pattern, cause);
        return error_hint(err, "use the syntax of grep -E, where .* stands for any text");
    }
    VEC_EACH (name, known) {
        regmatch_t match;
        if (regexec(&regex, *name, 1, &match, 0) == 0 && match.rm_so == 0 && (*name)[match.rm_eo] == '\0')
            VEC_PUSH(arena, matching, *name);
    }
    regfree(&regex);
    return true;
}

static bool matches_nothing(struct task *task, const char *option, const char *pattern)
{
    error_set(task->err, ERR_REFUSED, "%s: no topic matches \"%s\"", option, pattern);
    return error_hint(task->err, "the pattern must match the whole name; .* stands for any text");
}

static bool add_matching(struct task *task, const struct names *known, struct names *chosen)
{
    const char *pattern = task->order.choice.regex;
    size_t before = chosen->count;
    if (!find_matching(task->arena, pattern, known, chosen, task->err))
        return error_place(task->err, "--topics-regex");
    return chosen->count > before || matches_nothing(task, "--topics-regex", pattern);
}

static bool add_named(struct task *task, const char *place, const struct names *named, const struct names *known,
                      struct names *chosen)
{
    struct names unknown = {0};
    VEC_EACH (name, named) {
        struct names *list = names_contain(known, *name) ? chosen : &unknown;
        VEC_PUSH(task->arena, list, *name);
    }
    if (unknown.count == 0)
        return true;
    error_set(task->err, ERR_REFUSED, "%s: unknown topic%s %s", place, text_plural(unknown.count),
              names_text(task->arena, &unknown, MOST_NAMES_SHOWN));
    const char *nearest = nearest_word(unknown.items[0], known->items, known->count);
    return nearest ? error_hint(task->err, "did you mean %s?", nearest)
                   : error_hint(task->err, "check the spelling, and that this is the right cluster");
}

static bool add_from_file(struct task *task, const struct names *known, struct names *chosen)
{
    const char *file = file_display_name(task->order.choice.file);
    struct text content;
    struct names named = {0};
    return file_read(task->arena, task->order.choice.file, JSON_FILE_LIMIT, &content, task->err) &&
           topics_file_parse(task->arena, file, &content, &named, task->err) &&
           add_named(task, file, &named, known, chosen);
}

/* A pattern that matches nothing is most likely a slip, which would move the very topics that were to stay. */
static bool drop_excluded(struct task *task, const struct names *known, struct names *chosen)
{
    struct names excluded = {0};
    if (!find_matching(task->arena, task->order.choice.exclude, known, &excluded, task->err))
        return error_place(task->err, "--exclude");
    VEC_KEEP_IF(name, chosen, !names_contain(&excluded, *name));
    return excluded.count > 0 || matches_nothing(task, "--exclude", task->order.choice.exclude);
}

void drop_matching_topics(struct arena *arena, const char *pattern, struct names *topics)
{
    struct names matching = {0};
    find_matching(arena, pattern, topics, &matching, &(struct error){0});
    VEC_KEEP_IF(name, topics, !names_contain(&matching, *name));
}

bool choice_names_topics(const struct topic_choice *choice)
{
    return choice->topics.count > 0 || choice->regex || choice->file || choice->partitions.count > 0;
}

bool choice_is_made(const struct topic_choice *choice)
{
    return choice_names_topics(choice) || choice->exclude;
}

/* Comes after the whole topics, since one of those may hold these partitions already. */
static bool add_partitions(struct task *task, const struct names *known, struct names *chosen)
{
    struct names topics = {0};
    names_sort_unique(chosen);
    task->only_partitions = (struct plan){0};
    VEC_EACH (named, &task->order.choice.partitions) {
        if (names_contain(chosen, named->topic))
            continue;
        VEC_PUSH(task->arena, &task->only_partitions, *named);
        VEC_PUSH(task->arena, &topics, named->topic);
    }
    names_sort_unique(&topics);
    return add_named(task, "--partitions", &topics, known, chosen);
}

bool task_choose_topics_among(struct task *task, const struct names *known, const struct names **chosen)
{
    const struct topic_choice *choice = &task->order.choice;
    *chosen = NULL;
    if (!choice_is_made(choice))
        return true;
    struct names *names = ARENA_NEW(task->arena, struct names, 1);
    bool starts_from_all = !choice_names_topics(choice);
    if (!add_named(task, "--topics", starts_from_all ? known : &choice->topics, known, names) ||
        (choice->regex && !add_matching(task, known, names)) || (choice->file && !add_from_file(task, known, names)) ||
        !add_partitions(task, known, names) || (choice->exclude && !drop_excluded(task, known, names)))
        return false;
    names_sort_unique(names);
    VEC_KEEP_IF(named, &task->only_partitions, names_contain(names, named->topic));
    *chosen = names;
    if (names->count > 0)
        return true;
    error_set(task->err, ERR_REFUSED, "the topic options leave no topic");
    return error_hint(task->err, choice->exclude ? "name more topics, or exclude fewer" : "the topics file lists none");
}

bool task_choose_topics(struct task *task, const struct names **chosen)
{
    struct znode listing = {0};
    if (choice_is_made(&task->order.choice) &&
        !source_read_one(task->arena, task->source, PATH_TOPICS, READ_CHILDREN, &listing, task->err))
        return false;
    return task_choose_topics_among(task, &listing.children, chosen);
}

bool task_require_chosen_partitions(struct task *task, const struct cluster *cluster)
{
    VEC_EACH (named, &task->order.choice.partitions) {
        const struct topic *topic =
            cluster_has_loaded(cluster, named->topic) ? cluster_topic(cluster, named->topic) : NULL;
        if (topic && !topic_partition(topic, named->partition)) {
            error_set(task->err, ERR_REFUSED, "--partitions: unknown partition %s-%d", topic->name, named->partition);
            return error_hint(task->err, "%s has %zu partition%s, and the first is number 0", topic->name,
                              topic->partitions.count, text_plural(topic->partitions.count));
        }
    }
    return true;
}

bool task_require_chosen_partitions_in_plan(struct task *task, const struct plan *plan)
{
    VEC_EACH (named, &task->only_partitions) {
        if (!plan_find(plan, named->topic, named->partition)) {
            error_set(task->err, ERR_REFUSED, "--partitions: %s-%d is not in %s", named->topic, named->partition,
                      plan->file ? plan->file : "the plan of that run");
            return error_hint(task->err, "check its number, or leave it out");
        }
    }
    return true;
}

bool task_keep_chosen_partitions(struct task *task, struct cluster *cluster)
{
    if (!task_require_chosen_partitions(task, cluster))
        return false;
    cluster_keep_chosen_partitions(cluster, &task->only_partitions);
    return true;
}
