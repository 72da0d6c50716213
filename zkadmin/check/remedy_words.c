/* The commands and broker lists that remedies are made of. */
#include "check/advice.h"
#include "check/kafka_scripts.h"

const char *suggest(const struct inspection *in, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *words = arena_vprintf(in->arena, format, arguments);
    va_end(arguments);
    const char *connection = in->checkup ? in->checkup->connection_words : in->preflight->connection_words;
    return arena_printf(in->arena, "zkadmin %s%s", words, connection ? connection : "");
}

const char *suggest_rebalance(const struct inspection *in, const char *goal)
{
    const char *name = in->checkup ? in->checkup->balance_name : NULL;
    const char *words = in->checkup ? in->checkup->balance_words : NULL;
    return suggest(in, "rebalance%s%s%s%s", goal, name ? " --balance " : "", name ? name : "", words ? words : "");
}

/* Kafka allows no quote in the name of a topic, but a znode can have one. */
static const char *json_escaped(struct arena *arena, const char *name)
{
    struct text escaped = {0};
    for (const char *c = name; *c; c++)
        text_printf(arena, &escaped, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    return text_string(&escaped);
}

/* A pipe would take the terminal away, on which `execute` asks. */
const char *suggest_plan(const struct inspection *in, const struct plan *plan)
{
    struct text json = {0};
    text_printf(in->arena, &json, "{\"version\":1,\"partitions\":[");
    VEC_EACH (move, plan)
        text_printf(in->arena, &json, "%s{\"topic\":\"%s\",\"partition\":%d,\"replicas\":[%s]}",
                    move == plan->items ? "" : ",", json_escaped(in->arena, move->topic), move->partition,
                    brokers_text(in->arena, move->target));
    text_printf(in->arena, &json, "]}");
    return arena_printf(in->arena, "printf %%s %s > zkadmin-fix.json && %s", text_shell_word(in->arena, json.items),
                        suggest(in, "execute zkadmin-fix.json"));
}

const char *suggest_deletion(const struct inspection *in, const char *path)
{
    return arena_printf(in->arena, "zookeeper-shell.sh %s delete %s", zookeeper_word(in),
                        text_shell_word(in->arena, path));
}

void suspect_each(struct inspection *in, struct suspects *suspects, struct broker_list brokers)
{
    VEC_EACH (id, &brokers)
        VEC_PUSH(in->arena, suspects, *id);
}

void suspect_absent(struct inspection *in, struct suspects *suspects, const struct partition *partition,
                    struct broker_list replicas)
{
    VEC_EACH (id, &replicas)
        if (!replica_is_in_sync(in->cluster, partition, *id))
            VEC_PUSH(in->arena, suspects, *id);
}

struct broker_list suspects_distinct(const struct inspection *in, const struct suspects *suspects)
{
    return brokers_sorted_unique(in->arena, (struct broker_list){suspects->items, suspects->count});
}

const char *brokers_named(const struct inspection *in, struct broker_list brokers)
{
    size_t shown = brokers.count < MOST_EXAMPLES ? brokers.count : MOST_EXAMPLES;
    return arena_printf(in->arena, "broker%s %s%s", text_plural(brokers.count),
                        brokers_text(in->arena, (struct broker_list){brokers.items, shown}),
                        shown < brokers.count ? arena_printf(in->arena, " and %zu more", brokers.count - shown) : "");
}
