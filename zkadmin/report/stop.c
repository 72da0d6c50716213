#include "report/stop.h"

#include "report/fields.h"
#include "report/table.h"

enum { MOST_EXPLAINED = 3 }; /* brokers of an order whose partitions are listed */

static const char *const answer_names[] = {"yes", "not-yet", "never"};
static const char *const answer_words[] = {"now", "not yet", "never, as placed"};

enum stop_answer stop_report_answer(const struct stop_report *report)
{
    enum stop_answer worst = STOP_SAFE;
    VEC_EACH (verdict, &report->verdicts)
        worst = verdict->answer > worst ? verdict->answer : worst;
    return worst;
}

static const char *named(struct arena *arena, struct broker_list brokers)
{
    return arena_printf(arena, "broker%s %s", text_plural(brokers.count), brokers_text(arena, brokers));
}

static const char *cure_by_waiting(struct arena *arena, const struct stop_report *report, const struct stop_risk *risk)
{
    broker_id dead = cluster_first_dead(report->cluster, risk->awaited);
    if (dead != NO_BROKER && risk->moving)
        return arena_printf(arena, "start broker %d, or stop the move with `zkadmin cancel%s`", dead,
                            report->connection_words);
    if (dead != NO_BROKER)
        return arena_printf(arena, "start broker %d; if it is gone for good, run `zkadmin rebalance --repair%s`", dead,
                            report->connection_words);
    if (risk->moving)
        return arena_printf(arena, "wait for the move to end, with `zkadmin watch%s`", report->connection_words);
    return arena_printf(arena, "wait for %s to catch up; if that does not happen, `zkadmin check%s` tells why",
                        named(arena, risk->awaited), report->connection_words);
}

static const char *cure_by_placing(struct arena *arena, const struct stop_report *report, const struct stop_risk *risk)
{
    size_t needed = (size_t)risk->minimum + 1;
    if (risk->replicas.count >= needed)
        return "stop fewer of its brokers at a time";
    const char *first = risk->moving                              ? "let the move end, and "
                        : needed > report->cluster->brokers.count ? "add a broker, and "
                                                                  : "";
    return arena_printf(arena, "%sadd replicas with `zkadmin rebalance --topics %s --rf %zu%s`%s", first,
                        text_shell_word(arena, risk->topic), needed, report->connection_words,
                        risk->replicas.count > 1 ? ", or lower " KEY_MIN_ISR : "");
}

static bool stands_for_ever(const struct stop_report *report, const struct stop_risk *risk)
{
    return risk->never && !(report->allow_downtime && risk->waits && !report->will_wait);
}

static const char *cure_of(struct arena *arena, const struct stop_report *report, const struct stop_risk *risk)
{
    return (stands_for_ever(report, risk) ? cure_by_placing : cure_by_waiting)(arena, report, risk);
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

static void print_risks(FILE *stream, struct arena *arena, const struct stop_report *report,
                        const struct stop_verdict *verdict, bool for_ever)
{
    struct table table = {.arena = arena, .layout = "lllll"};
    struct names partitions = {0}, cures = {0};
    size_t count = 0;
    TABLE_CELLS(&table, "partition", "replicas", "in sync", "minimum ISR", "would be");
    VEC_EACH (risk, &verdict->risks) {
        if (stands_for_ever(report, risk) != for_ever || ++count > MOST_LISTED)
            continue;
        const char *name = arena_printf(arena, "%s-%d", risk->topic, risk->partition);
        VEC_PUSH(arena, &partitions, name);
        VEC_PUSH(arena, &cures, cure_of(arena, report, risk));
        TABLE_CELLS(&table, name,
                    arena_printf(arena, "%s%s", risk->moving ? "moving to " : "", brokers_text(arena, risk->replicas)),
                    brokers_text(arena, risk->in_sync),
                    arena_printf(arena, "%d%s", risk->minimum, risk->assumed ? " (assumed)" : ""),
                    risk->left == 0 ? "offline" : "below its minimum ISR");
    }
    if (count == 0)
        return;
    fprintf(stream, "\nwithout %s, %s %s:\n", named(arena, verdict->brokers),
            counted(arena, (int64_t)count, "partition"),
            !for_ever                ? "cannot be safe until replicas catch up"
            : report->allow_downtime ? "can never be safe, which --allow-downtime accepts"
                                     : "can never be safe, as placed");
    table_print(stream, &table);
    table_print_rest(stream, count);
    print_cures(stream, arena, &partitions, &cures);
}

static void print_order(FILE *stream, struct arena *arena, const struct stop_report *report)
{
    struct table table = {.arena = arena, .layout = "rrlllll"};
    bool has_racks = false;
    VEC_EACH (broker, &report->cluster->brokers)
        has_racks |= broker->rack != NULL;
    TABLE_CELLS(&table, "order", "broker", has_racks ? "rack" : NULL, "address", "can stop", NULL, NULL);
    VEC_EACH (verdict, &report->verdicts) {
        broker_id id = brokers_first(verdict->brokers);
        const struct broker *broker = cluster_broker(report->cluster, id);
        TABLE_CELLS(&table, number_text(arena, verdict - report->verdicts.items + 1), number_text(arena, id),
                    broker ? broker->rack : NULL, broker ? broker->address : "down", answer_words[verdict->answer],
                    id == report->cluster->controller.id ? "controller" : NULL,
                    stop_obstacle_text(arena, report->cluster, verdict));
    }
    table_print(stream, &table);
}

void report_stop(FILE *stream, struct arena *arena, const struct stop_report *report)
{
    if (report->one_by_one) {
        print_order(stream, arena, report);
    } else {
        const struct stop_verdict *verdict = report->verdicts.items;
        fprintf(stream, "%s %s stop%s %s\n", named(arena, verdict->brokers),
                verdict->answer == STOP_SAFE ? "can" : "cannot", verdict->brokers.count > 1 ? " together" : "",
                verdict->answer == STOP_SAFE      ? "now"
                : verdict->answer == STOP_NOT_YET ? "yet"
                                                  : "safely");
    }
    size_t troubled = 0;
    VEC_EACH (verdict, &report->verdicts) {
        bool listed = false;
        VEC_EACH (risk, &verdict->risks)
            listed |= !report->will_wait || stands_for_ever(report, risk);
        if (!listed || ++troubled > MOST_EXPLAINED)
            continue;
        if (!report->will_wait)
            print_risks(stream, arena, report, verdict, false);
        print_risks(stream, arena, report, verdict, true);
    }
    if (troubled > MOST_EXPLAINED)
        fprintf(stream, "\n`zkadmin safe-to-stop ID` lists the partitions of %s\n",
                counted(arena, (int64_t)(troubled - MOST_EXPLAINED), "more broker"));
}

static void put_risks(struct json_writer *out, struct arena *arena, const struct stop_report *report,
                      const struct stop_verdict *verdict, bool for_ever)
{
    json_begin_array(out, for_ever ? "never_safe" : "not_yet_safe");
    VEC_EACH (risk, &verdict->risks) {
        if (stands_for_ever(report, risk) != for_ever)
            continue;
        json_begin_partition(out, risk->topic, risk->partition);
        json_put_brokers(out, "replicas", risk->replicas);
        json_put_brokers(out, "isr", risk->in_sync);
        json_put_brokers(out, "awaited", risk->awaited);
        json_put_bool(out, "moving", risk->moving);
        json_put_int(out, "min_isr", risk->minimum);
        json_put_bool(out, "min_isr_assumed", risk->assumed);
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
    put_risks(out, arena, report, verdict, false);
    put_risks(out, arena, report, verdict, true);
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
