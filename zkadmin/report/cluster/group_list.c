#include "report/cluster/group_list.h"

#include "base/units.h"
#include "report/amount.h"
#include "report/fields.h"
#include "report/table.h"

enum { MOST_NAMED = 5 }; /* topics below a group, and groups in a remark */

static void add_row(struct table *table, const char *indent, const char *members, const struct lag_total *lag)
{
    struct arena *arena = table->arena;
    TABLE_CELLS(table, arena_printf(arena, "%s%s", indent, lag->name), members,
                number_text(arena, (int64_t)lag->partitions), amount_text(arena, lag->messages, number_text),
                amount_text(arena, lag->bytes, bytes_text));
}

static void report_table(FILE *stream, struct arena *arena, const struct group_list *list)
{
    struct table table = {.arena = arena, .layout = "lrrrr"};
    TABLE_CELLS(&table, "group, and its topics", "members", "parts", "lag", "unread");
    VEC_EACH (row, list) {
        add_row(&table, "", row->group->members == MEMBERS_UNKNOWN ? "?" : number_text(arena, row->group->members),
                &row->lag);
        for (size_t i = 0; i < row->topics.count && i < MOST_NAMED; i++)
            add_row(&table, "  ", NULL, &row->topics.items[i]);
        if (row->topics.count > MOST_NAMED)
            TABLE_CELLS(&table, arena_printf(arena, "  and %zu more", row->topics.count - MOST_NAMED), NULL, NULL, NULL,
                        NULL);
    }
    table_print(stream, &table);
    fputs("\nlag counts messages since the last commit; unread estimates their size\n", stream);
}

static void report_remarks(FILE *stream, struct arena *arena, const struct group_list *list)
{
    enum { UNCOMMITTED, UNTOLD, REBALANCING, ABANDONED, PAST_END, BEFORE_START, REMARKS };
    static const char *const labels[REMARKS] = {
        [UNCOMMITTED] = "the lag is not known where nothing is committed",
        [UNTOLD] = "the lag is not known where no leader told its offsets",
        [REBALANCING] = "rebalancing",
        [ABANDONED] = "behind, and with no member (stopped, or assigning partitions by itself)",
        [PAST_END] = "committed past the end of a log",
        [BEFORE_START] = "retention has deleted unread messages of",
    };
    struct names groups[REMARKS] = {0};
    VEC_EACH (row, list) {
        const bool applies[REMARKS] = {
            [UNCOMMITTED] = row->lag.uncommitted > 0,
            [UNTOLD] = row->lag.untold > 0,
            [REBALANCING] = row->group->rebalancing,
            [ABANDONED] = row->group->members == 0 && row->lag.messages.sum > 0,
            [PAST_END] = row->lag.past_end > 0,
            [BEFORE_START] = row->lag.before_start > 0,
        };
        for (size_t i = 0; i < REMARKS; i++)
            if (applies[i])
                VEC_PUSH(arena, &groups[i], row->lag.name);
    }
    for (size_t i = 0; i < REMARKS; i++)
        if (groups[i].count > 0)
            report_line(stream, arena,
                        arena_printf(arena, "%s: %s", labels[i], names_text(arena, &groups[i], MOST_NAMED)));
}

void report_group_list(FILE *stream, struct arena *arena, const struct group_list *list)
{
    if (list->count == 0) {
        if (!list->gap)
            fprintf(stream, "no consumer group has members or offsets%s\n",
                    list->cluster->only_topics ? " for these topics" : "");
        return;
    }
    report_table(stream, arena, list);
    report_remarks(stream, arena, list);
    const struct lag_total *worst = &list->items[0].lag;
    fputs(counted(arena, (int64_t)list->count, "group"), stream);
    if (worst->messages.sum > 0)
        fprintf(stream, "; %s is farthest behind, by %s", text_printable(arena, worst->name),
                counted(arena, worst->messages.sum, "message"));
    fputc('\n', stream);
}

static void put_lag(struct json_writer *out, const struct lag_total *lag)
{
    json_put_int(out, "partitions", (int64_t)lag->partitions);
    json_put_amount(out, "lag", lag->messages);
    json_put_int(out, "known_lag", lag->messages.sum);
    json_put_amount(out, "unread_bytes", lag->bytes);
    json_put_int(out, "partitions_unknown", (int64_t)(lag->uncommitted + lag->untold));
    json_put_int(out, "partitions_before_start", (int64_t)lag->before_start);
    json_put_int(out, "partitions_past_end", (int64_t)lag->past_end);
}

void report_group_list_json(FILE *stream, const struct group_list *list)
{
    struct json_writer out = json_document(stream);
    json_put_string(&out, "cluster_id", list->cluster->id);
    json_put_string(&out, "incomplete", list->gap);
    json_begin_array(&out, "by_group");
    VEC_EACH (row, list) {
        json_begin_object(&out, NULL);
        json_put_string(&out, "group", row->group->name);
        json_put_broker(&out, "coordinator", row->group->coordinator);
        json_put_known(&out, "members", row->group->members != MEMBERS_UNKNOWN, row->group->members);
        json_put_bool(&out, "rebalancing", row->group->rebalancing);
        put_lag(&out, &row->lag);
        json_begin_array(&out, "topics");
        VEC_EACH (topic, &row->topics) {
            json_begin_object(&out, NULL);
            json_put_string(&out, "topic", topic->name);
            put_lag(&out, topic);
            json_end_object(&out);
        }
        json_end_array(&out);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_end_object(&out);
}
