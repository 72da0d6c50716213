/* Lists of brokers, topics and partitions. */
#include "format/values/values.h"

#include "format/values/scan.h"

#define SEPARATORS "," TYPED_BLANKS
#define BROKERS_HINT "write broker ids and ranges, like 1,2,5-8"
#define DIRS_HINT "write ID:PATH, like 2:/disk-1, with commas between several"
#define PAIRS_HINT "write OLD:NEW, like 3:7, or 3:7,4:8 for two brokers"

enum { TOPIC_NAME_LIMIT = 255 }; /* 249 from Kafka 0.10 on, but older topics live on */

struct ids {
    VEC_FIELDS(broker_id);
};

static const char *skip_separators(const char *at)
{
    return at + strspn(at, SEPARATORS);
}

/* Plans and ZooKeeper's shell write a list as [1, 2]. */
static const char *without_brackets(struct arena *arena, const char *text)
{
    const char *first = skip_blanks(text), *last = strchr(first, ']');
    if (*first != '[' || !last || *skip_blanks(last + 1))
        return text;
    return arena_strndup(arena, first + 1, (size_t)(last - first - 1));
}

static bool take_broker(const char **at, broker_id *id)
{
    int64_t number;
    if (!take_digits(at, &number) || number > INT32_MAX)
        return false;
    *id = (broker_id)number;
    return true;
}

/* A, or A `joint` B; the second equals the first if there is no joint. */
static bool take_pair(const char **at, char joint, broker_id pair[2])
{
    if (!take_broker(at, &pair[0]))
        return false;
    pair[1] = pair[0];
    if (*skip_blanks(*at) == joint) {
        *at = skip_blanks(skip_blanks(*at) + 1);
        if (!take_broker(at, &pair[1]))
            return false;
    }
    return !**at || strchr(SEPARATORS, **at);
}

static bool each_once(struct arena *arena, const char *text, const struct ids *ids, const char *hint, struct error *err)
{
    struct broker_list list = {ids->items, ids->count};
    if (list.count == 0)
        return refuse_value(text, "names no broker", hint, err);
    if (brokers_sorted_unique(arena, list).count == list.count)
        return true;
    return refuse_value(text, arena_printf(arena, "names broker %d twice", brokers_repeated(list)), hint, err);
}

static bool refuse_too_many(struct arena *arena, const char *text, const char *hint, struct error *err)
{
    return refuse_value(text, arena_printf(arena, "names more than the limit of %d brokers", BROKER_LIST_LIMIT), hint,
                        err);
}

bool parse_broker_list(struct arena *arena, const char *text, struct broker_list *brokers, struct error *err)
{
    struct ids ids = {0};
    for (const char *at = skip_separators(without_brackets(arena, text)); *at; at = skip_separators(at)) {
        broker_id range[2];
        if (!take_pair(&at, '-', range))
            return refuse_value(text, "is not a list of broker ids from 0 to 2147483647", BROKERS_HINT, err);
        if (range[1] < range[0])
            return refuse_value(text, "has a range that runs backwards", BROKERS_HINT, err);
        if (ids.count + (size_t)(range[1] - range[0]) >= BROKER_LIST_LIMIT)
            return refuse_too_many(arena, text, BROKERS_HINT, err);
        for (int64_t id = range[0]; id <= range[1]; id++)
            VEC_PUSH(arena, &ids, (broker_id)id);
    }
    *brokers = (struct broker_list){ids.items, ids.count};
    return each_once(arena, text, &ids, BROKERS_HINT, err);
}

static bool take_dir(struct arena *arena, const char *entry, struct replica_dirs *dirs, struct error *err)
{
    const char *at = skip_blanks(entry);
    broker_id id;
    if (!take_broker(&at, &id) || *skip_blanks(at) != ':' || *(at = skip_blanks(skip_blanks(at) + 1)) == '\0')
        return refuse_value(entry, "is not a log directory of one broker", DIRS_HINT, err);
    size_t length = strlen(at);
    while (length > 1 && strchr("/" TYPED_BLANKS, at[length - 1]))
        length--;
    const char *path = arena_strndup(arena, at, length);
    VEC_EACH (dir, dirs)
        if (dir->broker == id && text_equal(dir->path, path))
            return refuse_value(entry, "is named twice", DIRS_HINT, err);
    if (dirs->count >= BROKER_LIST_LIMIT)
        return refuse_too_many(arena, entry, DIRS_HINT, err);
    VEC_PUSH(arena, dirs, (struct replica_dir){id, path});
    return true;
}

bool parse_brokers_and_dirs(struct arena *arena, const char *text, struct broker_list *brokers,
                            struct replica_dirs *dirs, struct error *err)
{
    if (!strchr(text, ':'))
        return parse_broker_list(arena, text, brokers, err);
    struct text whole = {0};
    for (char *rest = arena_strdup(arena, text); rest;) {
        const char *entry = strsep(&rest, ",");
        if (strchr(entry, ':') && !take_dir(arena, entry, dirs, err))
            return false;
        if (!strchr(entry, ':') && *skip_blanks(entry))
            text_printf(arena, &whole, "%s%s", whole.count ? "," : "", entry);
    }
    if (whole.count > 0 && !parse_broker_list(arena, whole.items, brokers, err))
        return false;
    VEC_EACH (dir, dirs)
        if (brokers_contain(*brokers, dir->broker))
            return refuse_value(text, arena_printf(arena, "names broker %d, and also one of its disks", dir->broker),
                                "give the whole broker or its log directories", err);
    return true;
}

bool parse_replacements(struct arena *arena, const char *text, struct broker_list *old, struct broker_list *replacing,
                        struct error *err)
{
    struct ids sides[2] = {0}, all = {0};
    for (const char *at = skip_separators(text); *at; at = skip_separators(at)) {
        broker_id pair[2];
        if (!take_pair(&at, ':', pair) || pair[0] == pair[1])
            return refuse_value(text, "does not pair each old broker with another, new one", PAIRS_HINT, err);
        if (all.count >= BROKER_LIST_LIMIT)
            return refuse_too_many(arena, text, PAIRS_HINT, err);
        for (size_t side = 0; side < 2; side++) {
            VEC_PUSH(arena, &sides[side], pair[side]);
            VEC_PUSH(arena, &all, pair[side]);
        }
    }
    *old = (struct broker_list){sides[0].items, sides[0].count};
    *replacing = (struct broker_list){sides[1].items, sides[1].count};
    return each_once(arena, text, &all, PAIRS_HINT, err);
}

bool is_topic_name(const char *text)
{
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    return length > 0 && length <= TOPIC_NAME_LIMIT && !text[length] && !text_equal(text, ".") &&
           !text_equal(text, "..");
}

bool parse_topic_list(struct arena *arena, const char *text, struct names *topics, struct error *err)
{
    const char *at = skip_separators(text);
    if (!*at)
        return refuse_value(text, "names no topic", "write topic names with commas between them", err);
    while (*at) {
        size_t length = strcspn(at, SEPARATORS);
        const char *name = arena_strndup(arena, at, length);
        if (!is_topic_name(name))
            return refuse_value(name, "is not a topic name",
                                "a name has only letters, digits, '.', '_' and '-'; for a pattern use --topics-regex",
                                err);
        VEC_PUSH(arena, topics, name);
        at = skip_separators(at + length);
    }
    names_sort_unique(topics);
    return true;
}

bool parse_partition_list(struct arena *arena, const char *text, struct plan *partitions, struct error *err)
{
    const char *hint = "write the topic, a dash and the number, like orders-0,orders-3";
    const char *at = skip_separators(text);
    if (!*at)
        return refuse_value(text, "names no partition", hint, err);
    while (*at) {
        size_t length = strcspn(at, SEPARATORS);
        const char *name = arena_strndup(arena, at, length), *dash = strrchr(name, '-');
        const char *topic = arena_strndup(arena, name, dash ? (size_t)(dash - name) : 0),
                   *digits = dash ? dash + 1 : "";
        int64_t number;
        if (!is_topic_name(topic) || !take_digits(&digits, &number) || *digits || number > INT32_MAX)
            return refuse_value(name, "is not a partition", hint, err);
        plan_add(arena, partitions, topic, (int32_t)number);
        at = skip_separators(at + length);
    }
    VEC_SORT(partitions, move_compare);
    size_t kept = 1;
    for (size_t i = 1; i < partitions->count; i++)
        if (move_compare(&partitions->items[kept - 1], &partitions->items[i]) != 0)
            partitions->items[kept++] = partitions->items[i];
    partitions->count = kept;
    return true;
}
