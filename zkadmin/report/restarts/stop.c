#include "report/restarts/stop.h"

#include "report/fields.h"
#include "report/screen.h"
#include "report/table.h"

enum { MOST_EXPLAINED = 3 }; /* brokers of an order whose partitions are listed */

static const char *const answer_names[] = {"yes", "unknown", "not-yet", "never"};
static const char *const answer_words[] = {"now", "not known", "not yet", "never, as placed"};

enum stop_answer stop_report_answer(const struct stop_report *report)
{
    enum stop_answer worst = STOP_SAFE;
    VEC_EACH (verdict, &report->verdicts)
        worst = verdict->answer > worst ? verdict->answer : worst;
    return worst;
}

static bool is_assumed(const struct stop_risk *risk)
{
    return risk->minimum.least < risk->minimum.most;
}

/* Where it is not known: the lowest that the stop would break. */
static int32_t shown_minimum(const struct stop_risk *risk)
{
    return is_assumed(risk) && (int32_t)risk->left >= risk->minimum.least ? (int32_t)risk->left + 1
                                                                          : risk->minimum.least;
}

static const char *cure_by_waiting(struct arena *arena, const struct stop_report *report, const struct stop_risk *risk)
{
    broker_id dead = cluster_first_dead(report->cluster, risk->awaited);
    if (dead != NO_BROKER && cluster_broker(report->cluster, dead))
        return arena_printf(arena, "wait for broker %d, which does not answer", dead);
    if (dead != NO_BROKER && risk->moving)
        return arena_printf(arena, "start broker %d with its data, or stop the move with `zkadmin cancel%s`", dead,
                            report->connection_words);
    if (dead != NO_BROKER)
        return arena_printf(arena, "start broker %d with its data; if that is gone for good, follow `zkadmin check%s`",
                            dead, report->connection_words);
    if (risk->moving)
        return arena_printf(arena, "wait for the move to end, with `zkadmin watch%s`", report->connection_words);
    return arena_printf(arena, "wait for %s to catch up; if that does not happen, `zkadmin check%s` tells why",
                        brokers_phrase(arena, risk->awaited), report->connection_words);
}

static const char *cure_by_placing(struct arena *arena, const struct stop_report *report, const struct stop_risk *risk)
{
    if (risk->placed.kind == VERDICT_UNKNOWN)
        return fact_source_text(arena, report->cluster, risk->placed.missing);
    size_t needed = (size_t)shown_minimum(risk) + 1;
    if (risk->replicas.count >= needed)
        return "stop fewer of its brokers at a time";
    const char *first = risk->moving                              ? "let the move end, and "
                        : needed > report->cluster->brokers.count ? "add a broker, and "
                                                                  : "";
    return arena_printf(arena, "%sadd replicas with `zkadmin rebalance --topics %s --rf %zu%s`%s", first,
                        text_shell_word(arena, risk->topic), needed, report->connection_words,
                        risk->replicas.count > 1 ? ", or lower " KEY_MIN_ISR : "");
}

/* A risk is shown in one of these. */
enum group { GROUP_NOT_YET, GROUP_NEVER, GROUP_UNKNOWN, GROUP_COUNT };

static enum group group_of(const struct stop_report *report, const struct stop_risk *risk)
{
    if (risk->placed.kind == VERDICT_SAFE || (risk->accepted && risk->waits && !report->will_wait))
        return GROUP_NOT_YET;
    if (risk->placed.kind == VERDICT_HARMFUL)
        return GROUP_NEVER;
    return risk->waits && !report->will_wait ? GROUP_NOT_YET : GROUP_UNKNOWN;
}

static const char *cure_of(struct arena *arena, const struct stop_report *report, const struct stop_risk *risk)
{
    return (group_of(report, risk) == GROUP_NOT_YET ? cure_by_waiting : cure_by_placing)(arena, report, risk);
}

/* Each cure once, after the partitions that share it. */
static void print_cures(FILE *stream, struct arena *arena, const struct names *partitions, const struct names *cures)
{
    bool *told = ARENA_NEW(arena, bool, cures->count);
    for (size_t first = 0; first < cures->count; first++) {
        struct names sharing = {0};
        for (size_t i = first; i < cures->count; i++) {
            if (told[i] || !text_equal(cures->items[i], cures->items[first]))
                continue;
            told[i] = true;
            VEC_PUSH(arena, &sharing, partitions->items[i]);
        }
        if (sharing.count > 0)
            fprintf(stream, "  %s: %s\n", text_printable(arena, names_text(arena, &sharing, 3)),
                    text_printable(arena, cures->items[first]));
    }
}

/* ZooKeeper still lists one that has just crashed. */
static const char *in_sync_text(struct arena *arena, const struct cluster *cluster, struct broker_list listed)
{
    struct text text = {0};
    VEC_EACH (id, &listed)
        text_printf(arena, &text, "%s%d%s", text.count ? "," : "", *id,
                    broker_is_alive(cluster, *id) ? "" : " (silent)");
    return text_string(&text);
}

static void print_risks(FILE *stream, struct arena *arena, const struct stop_report *report,
                        const struct stop_verdict *verdict, enum group group, bool accepted)
{
    static const char *const headings[] = {"cannot be safe until replicas catch up", "can never be safe",
                                           "may not be safe"};
    struct table table = {.arena = arena, .layout = "lllll"};
    struct names partitions = {0}, cures = {0};
    size_t count = 0;
    TABLE_CELLS(&table, "partition", "replicas", "in sync", "min ISR", "would be");
    VEC_EACH (risk, &verdict->risks) {
        if (group_of(report, risk) != group || (group != GROUP_NOT_YET && risk->accepted != accepted) ||
            ++count > MOST_LISTED)
            continue;
        const char *name = arena_printf(arena, "%s-%d", risk->topic, risk->partition);
        VEC_PUSH(arena, &partitions, name);
        VEC_PUSH(arena, &cures, cure_of(arena, report, risk));
        TABLE_CELLS(&table, name,
                    arena_printf(arena, "%s%s", risk->moving ? "moving to " : "", brokers_text(arena, risk->replicas)),
                    in_sync_text(arena, report->cluster, risk->in_sync),
                    arena_printf(arena, "%d%s", shown_minimum(risk), is_assumed(risk) ? " (assumed)" : ""),
                    risk->left == 0 ? "offline" : "below its minimum ISR");
    }
    if (count == 0)
        return;
    fprintf(stream, "\nwithout %s, %s %s%s:\n", brokers_phrase(arena, verdict->brokers),
            counted(arena, (int64_t)count, "partition"), headings[group],
            accepted               ? ", which you have accepted"
            : group == GROUP_NEVER ? ", as placed"
                                   : "");
    table_print(stream, &table);
    table_print_rest(stream, count);
    print_cures(stream, arena, &partitions, &cures);
}

static const char *cure_of_leaderless(struct arena *arena, const struct stop_report *report,
                                      const struct stop_leaderless *leaderless, const char *partitions)
{
    const char *last = brokers_phrase(arena, leaderless->last_in_sync);
    if (!leaderless->has_others)
        return arena_printf(arena, "only %s had its messages; keep that disk", last);
    return arena_printf(arena,
                        "%s was last in sync, and with an empty disk would erase the other replicas; if its data is "
                        "lost, run `zkadmin elect --unclean --partitions %s%s` before it starts again",
                        last, text_shell_word(arena, partitions), report->connection_words);
}

/* Each once, though it concerns several brokers of an order. False if there is none. */
static bool print_leaderless(FILE *stream, struct arena *arena, const struct stop_report *report)
{
    VEC(struct stop_leaderless) all = {0};
    struct names partitions = {0}, cures = {0};
    VEC_EACH (verdict, &report->verdicts)
        VEC_EACH (leaderless, &verdict->leaderless)
            VEC_PUSH(arena, &all, *leaderless);
    VEC_SORT(&all, move_compare);
    VEC_UNIQUE(&all, move_compare);
    for (size_t i = 0; i < all.count && i < MOST_LISTED; i++)
        VEC_PUSH(arena, &partitions, arena_printf(arena, "%s-%d", all.items[i].topic, all.items[i].partition));
    for (size_t i = 0; i < partitions.count; i++) {
        struct text alike = {0};
        for (size_t j = 0; j < partitions.count; j++)
            if (all.items[j].has_others && brokers_equal(all.items[j].last_in_sync, all.items[i].last_in_sync))
                text_printf(arena, &alike, "%s%s", alike.count ? "," : "", partitions.items[j]);
        VEC_PUSH(arena, &cures, cure_of_leaderless(arena, report, &all.items[i], text_string(&alike)));
    }
    if (all.count > 0)
        fprintf(stream, "\n%s offline already:\n",
                arena_printf(arena, "%s %s", counted(arena, (int64_t)all.count, "partition"),
                             all.count > 1 ? "are" : "is"));
    print_cures(stream, arena, &partitions, &cures);
    table_print_rest(stream, all.count);
    return all.count > 0;
}

static struct table order_table(struct arena *arena, const struct stop_report *report, bool with_addresses)
{
    struct table table = {.arena = arena, .layout = "rrllll"};
    bool has_racks = false;
    VEC_EACH (broker, &report->cluster->brokers)
        has_racks |= broker->rack != NULL;
    TABLE_CELLS(&table, "order", "broker", has_racks ? "rack" : NULL, with_addresses ? "address" : NULL, "can stop",
                NULL);
    VEC_EACH (verdict, &report->verdicts) {
        broker_id id = brokers_first(verdict->brokers);
        const struct broker *broker = cluster_broker(report->cluster, id);
        const char *obstacle = stop_obstacle_text(arena, report->cluster, verdict);
        struct names remarks = {0};
        if (!broker && !with_addresses)
            VEC_PUSH(arena, &remarks, "down");
        if (id == report->cluster->controller.id)
            VEC_PUSH(arena, &remarks, "controller");
        if (obstacle)
            VEC_PUSH(arena, &remarks, obstacle);
        TABLE_CELLS(&table, number_text(arena, verdict - report->verdicts.items + 1), number_text(arena, id),
                    broker ? broker->rack : NULL,
                    !with_addresses ? NULL
                    : broker        ? broker->address
                                    : "down",
                    answer_words[verdict->answer], names_text(arena, &remarks, remarks.count));
    }
    return table;
}

/* A host in a cloud has a name that fills the line. A script that reads a pipe may need it all the same. */
static void print_order(FILE *stream, struct arena *arena, const struct stop_report *report)
{
    struct table table = order_table(arena, report, true);
    if (screen_columns(stream) > 0 && !table_fits(stream, &table))
        table = order_table(arena, report, false);
    table_print(stream, &table);
}

static const char *answer_text(struct arena *arena, const struct stop_report *report)
{
    if (!report->one_by_one) {
        const struct stop_verdict *verdict = report->verdicts.items;
        static const char *const verbs[] = {"can stop", "may not be able to stop", "cannot stop", "cannot stop"};
        static const char *const endings[] = {"now", "safely", "yet", "safely"};
        return arena_printf(arena, "%s %s%s %s", brokers_phrase(arena, verdict->brokers), verbs[verdict->answer],
                            verdict->brokers.count > 1 ? " together" : "", endings[verdict->answer]);
    }
    size_t safe = 0;
    VEC_EACH (verdict, &report->verdicts)
        safe += verdict->answer == STOP_SAFE;
    return arena_printf(arena, "%zu of %s can stop now, one at a time", safe,
                        counted(arena, (int64_t)report->verdicts.count, "broker"));
}

void report_stop(FILE *stream, struct arena *arena, const struct stop_report *report)
{
    if (report->one_by_one)
        print_order(stream, arena, report);
    else
        fprintf(stream, "%s\n", answer_text(arena, report));
    size_t troubled = 0;
    VEC_EACH (verdict, &report->verdicts) {
        bool listed = false;
        VEC_EACH (risk, &verdict->risks)
            listed |= !report->will_wait || group_of(report, risk) != GROUP_NOT_YET;
        if (!listed || ++troubled > MOST_EXPLAINED)
            continue;
        if (!report->will_wait)
            print_risks(stream, arena, report, verdict, GROUP_NOT_YET, false);
        for (enum group group = GROUP_NEVER; group < GROUP_COUNT; group++) {
            print_risks(stream, arena, report, verdict, group, false);
            print_risks(stream, arena, report, verdict, group, true);
        }
    }
    if (troubled > MOST_EXPLAINED)
        fprintf(stream, "\n`zkadmin safe-to-stop ID` lists the partitions of %s\n",
                counted(arena, (int64_t)(troubled - MOST_EXPLAINED), "more broker"));
    bool any_leaderless = print_leaderless(stream, arena, report);
    /* By now the answer may have left the screen. A roll ends with its own question. */
    if (!report->will_wait && (report->one_by_one || troubled > 0 || any_leaderless))
        fprintf(stream, "\n%s\n", answer_text(arena, report));
}

static void put_risks(struct json_writer *out, struct arena *arena, const struct stop_report *report,
                      const struct stop_verdict *verdict, enum group group)
{
    static const char *const keys[] = {"not_yet_safe", "never_safe", "not_known_safe"};
    json_begin_array(out, keys[group]);
    VEC_EACH (risk, &verdict->risks) {
        if (group_of(report, risk) != group)
            continue;
        json_begin_partition(out, risk->topic, risk->partition);
        json_put_brokers(out, "replicas", risk->replicas);
        json_put_brokers(out, "isr", risk->in_sync);
        json_put_brokers(out, "awaited", risk->awaited);
        json_put_bool(out, "moving", risk->moving);
        json_put_int(out, "min_isr", shown_minimum(risk));
        json_put_bool(out, "min_isr_assumed", is_assumed(risk));
        json_put_string(out, "effect", risk->left == 0 ? "offline" : "below-min-isr");
        json_put_string(out, "cure", cure_of(arena, report, risk));
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_verdict(struct json_writer *out, struct arena *arena, const struct stop_report *report,
                        const struct stop_verdict *verdict)
{
    json_put_brokers(out, "brokers", verdict->brokers);
    json_put_string(out, "answer", answer_names[verdict->answer]);
    json_put_string(out, "obstacle", stop_obstacle_text(arena, report->cluster, verdict));
    json_put_int(out, "min_isr_assumed", (int64_t)verdict->assumed);
    for (enum group group = GROUP_NOT_YET; group < GROUP_COUNT; group++)
        put_risks(out, arena, report, verdict, group);
    json_begin_array(out, "leaderless");
    VEC_EACH (leaderless, &verdict->leaderless) {
        json_begin_partition(out, leaderless->topic, leaderless->partition);
        json_put_brokers(out, "last_in_sync", leaderless->last_in_sync);
        json_put_string(out, "cure",
                        cure_of_leaderless(arena, report, leaderless,
                                           arena_printf(arena, "%s-%d", leaderless->topic, leaderless->partition)));
        json_end_object(out);
    }
    json_end_array(out);
    json_put_brokers(out, "silent", verdict->silent);
    json_put_partitions(out, "stalled_moves", &verdict->stalled);
    json_put_names(out, "unreadable", &verdict->unreadable);
}

void put_stop_report(struct json_writer *out, struct arena *arena, const struct stop_report *report)
{
    json_put_bool(out, "safe", stop_report_answer(report) == STOP_SAFE);
    json_put_broker(out, "controller", report->cluster->controller.id);
    if (!report->one_by_one) {
        put_verdict(out, arena, report, report->verdicts.items);
        return;
    }
    VEC(broker_id) order = {0};
    VEC_EACH (verdict, &report->verdicts)
        VEC_PUSH(arena, &order, brokers_first(verdict->brokers));
    json_put_string(out, "answer", answer_names[stop_report_answer(report)]);
    json_put_brokers(out, "order", (struct broker_list){order.items, order.count});
    json_begin_array(out, "steps");
    VEC_EACH (verdict, &report->verdicts) {
        json_begin_object(out, NULL);
        put_verdict(out, arena, report, verdict);
        json_end_object(out);
    }
    json_end_array(out);
}

void report_stop_json(FILE *stream, struct arena *arena, const struct stop_report *report)
{
    struct json_writer out = json_document(stream);
    put_stop_report(&out, arena, report);
    json_end_object(&out);
}
