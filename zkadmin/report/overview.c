#include "report/overview.h"

#include "base/units.h"
#include "model/progress.h"
#include "report/fields.h"
#include "report/plan_cost.h"
#include "report/table.h"

enum { BAR_WIDTH = 20, NARROW_BAR_WIDTH = 12 };

/* Anything above zero shows, so that an empty broker stands out from one that is nearly so. */
static void add_bar(struct table *table, int64_t amount, int64_t full, int width)
{
    double share = amount >= full ? 1 : (double)amount / (double)full;
    int length = (int)(share * width + 0.5);
    table_cell(table, "%.*s", amount == 0 ? 0 : length ? length : 1, "####################");
}

static struct usage largest_usage(const struct overview *overview)
{
    struct usage most = overview->usage.before.most;
    most.leaders = 0;
    for (size_t i = 0; i < overview->usage.brokers.count; i++)
        most.leaders = overview->leading[i] > most.leaders ? overview->leading[i] : most.leaders;
    return most;
}

static const char *broker_remark(struct arena *arena, const struct overview *overview, size_t index)
{
    const struct broker_change *row = &overview->usage.brokers.items[index];
    if (!row->broker)
        return "down";
    return row->before.leaders == overview->leading[index]
               ? NULL
               : arena_printf(arena, "preferred by %s", number_text(arena, row->before.leaders));
}

static void report_brokers(FILE *stream, struct arena *arena, const struct overview *overview, int64_t capacity)
{
    const struct plan_cost *usage = &overview->usage;
    bool bytes = usage->has_sizes, disk = bytes && capacity > 0;
    int width = bytes ? NARROW_BAR_WIDTH : BAR_WIDTH;
    struct usage most = largest_usage(overview);
    struct table table = {.arena = arena, .layout = "rlrlrlrlrl"};
    TABLE_CELLS(&table, "broker", rack_heading(usage), "replicas", NULL, "leaders", NULL, bytes ? "bytes" : NULL, NULL,
                disk ? "disk" : NULL, NULL);
    for (size_t i = 0; i < usage->brokers.count; i++) {
        const struct broker_change *row = &usage->brokers.items[i];
        TABLE_CELLS(&table, number_text(arena, row->id), row->broker ? row->broker->rack : NULL,
                    number_text(arena, row->before.replicas));
        add_bar(&table, row->before.replicas, most.replicas, width);
        TABLE_CELLS(&table, number_text(arena, overview->leading[i]));
        add_bar(&table, overview->leading[i], most.leaders, width);
        TABLE_CELLS(&table, bytes ? bytes_text(arena, row->before.bytes) : NULL);
        add_bar(&table, row->before.bytes, disk ? capacity : most.bytes, width);
        TABLE_CELLS(&table,
                    disk ? arena_printf(arena, "%.0f%%", 100 * (double)row->before.bytes / (double)capacity) : NULL,
                    broker_remark(arena, overview, i));
    }
    table_print(stream, &table);
}

static void report_heading(FILE *stream, struct arena *arena, const struct overview *overview)
{
    const struct cluster *cluster = overview->cluster;
    const struct controller *controller = &cluster->controller;
    fprintf(stream, "cluster %s, ", cluster->id ? text_printable(arena, cluster->id) : "with no id");
    if (controller->id == NO_BROKER)
        fputs("no controller\n", stream);
    else
        fprintf(stream, "%scontroller %d\n", controller->kraft ? "KRaft " : "", controller->id);
    fprintf(stream, "%s, %s, %s, %s\n", counted(arena, (int64_t)cluster->brokers.count, "live broker"),
            counted(arena, (int64_t)cluster->topics.count, "topic"),
            counted(arena, (int64_t)overview->usage.partitions, "partition"),
            counted(arena, overview->replicas, "replica"));
    if (overview->offline > 0 || overview->out_of_sync > 0)
        fprintf(stream, "%s offline, %zu with a replica out of sync\n",
                counted(arena, (int64_t)overview->offline, "partition"), overview->out_of_sync);
}

static void report_partitions(FILE *stream, struct arena *arena, const struct cluster *cluster)
{
    struct table table = {.arena = arena, .layout = "lrlll"};
    TABLE_CELLS(&table, "partition", "leader", "replicas", "in sync", NULL);
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        broker_id leader = partition_leader(cluster, partition);
        table_cell(&table, "%s-%d", topic->name, partition->id);
        TABLE_CELLS(&table, leader == NO_BROKER ? "none" : number_text(arena, leader),
                    brokers_text(arena, partition->replicas),
                    partition->state ? brokers_text(arena, partition->state->isr) : NULL,
                    partition_is_moving(cluster, topic->name, partition) ? "moving" : NULL);
    }
    table_print(stream, &table);
}

static void report_activity(FILE *stream, struct arena *arena, const struct overview *overview)
{
    const struct plan *in_flight = &overview->in_flight;
    if (run_is_open(overview->run))
        fprintf(stream, "run %s is %s\n", text_printable(arena, overview->run->head.id), run_condition(overview->run));
    if (overview->cluster->reassignment.garbled)
        fputs("the reassignment request is unreadable; `zkadmin cancel` clears it\n", stream);
    if (in_flight->count == 0) {
        fputs("no moves in flight\n", stream);
        return;
    }
    fprintf(stream, "%s in flight:\n", counted(arena, (int64_t)in_flight->count, "move"));
    struct table table = {.arena = arena, .layout = "lll"};
    for (size_t i = 0; i < in_flight->count && i < MOST_LISTED; i++) {
        const struct move *move = &in_flight->items[i];
        bool loaded = cluster_topic(overview->cluster, move->topic) != NULL;
        TABLE_CELLS(&table, move_name(arena, move), arena_printf(arena, "to %s", brokers_text(arena, move->target)),
                    loaded ? move_detail(arena, move, overview->cluster) : NULL);
    }
    table_print(stream, &table);
    table_print_rest(stream, in_flight->count);
}

void report_overview(FILE *stream, struct arena *arena, const struct overview *overview, struct overview_style style)
{
    report_heading(stream, arena, overview);
    fputc('\n', stream);
    report_brokers(stream, arena, overview, style.capacity);
    fputc('\n', stream);
    if (style.per_partition) {
        report_partitions(stream, arena, overview->cluster);
        fputc('\n', stream);
    }
    report_unsized(stream, arena, &overview->usage);
    report_activity(stream, arena, overview);
}

static void put_brokers(struct json_writer *out, const struct overview *overview)
{
    json_begin_array(out, "brokers");
    for (size_t i = 0; i < overview->usage.brokers.count; i++) {
        const struct broker_change *row = &overview->usage.brokers.items[i];
        json_begin_broker(out, row);
        json_put_string(out, "address", row->broker ? row->broker->address : NULL);
        json_put_int(out, "replicas", row->before.replicas);
        json_put_int(out, "leaders", overview->leading[i]);
        json_put_int(out, "preferred_leaders", row->before.leaders);
        json_put_known(out, "bytes", overview->usage.has_sizes, row->before.bytes);
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_placement(struct json_writer *out, const struct cluster *cluster)
{
    json_begin_array(out, "placement");
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        json_begin_partition(out, topic->name, partition->id);
        json_put_broker(out, "leader", partition_leader(cluster, partition));
        json_put_brokers(out, "replicas", partition->replicas);
        json_put_brokers(out, "isr", partition->state ? partition->state->isr : (struct broker_list){0});
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_activity(struct json_writer *out, const struct overview *overview)
{
    bool open = run_is_open(overview->run);
    json_put_string(out, "run_id", open ? overview->run->head.id : NULL);
    json_put_string(out, "run_state", open ? run_condition(overview->run) : NULL);
    json_begin_array(out, "moves");
    VEC_EACH (move, &overview->in_flight) {
        json_begin_partition(out, move->topic, move->partition);
        json_put_brokers(out, "target", move->target);
        json_end_object(out);
    }
    json_end_array(out);
}

void report_overview_json(FILE *stream, const struct overview *overview, struct overview_style style)
{
    const struct cluster *cluster = overview->cluster;
    struct json_writer out = json_document(stream);
    json_put_string(&out, "cluster_id", cluster->id);
    json_put_broker(&out, "controller", cluster->controller.id);
    json_put_bool(&out, "kraft", cluster->controller.kraft);
    json_put_int(&out, "topics", (int64_t)cluster->topics.count);
    json_put_int(&out, "partitions", (int64_t)overview->usage.partitions);
    json_put_int(&out, "replicas", overview->replicas);
    json_put_int(&out, "offline", (int64_t)overview->offline);
    json_put_int(&out, "out_of_sync", (int64_t)overview->out_of_sync);
    put_brokers(&out, overview);
    put_activity(&out, overview);
    json_put_partitions(&out, "unsized", &overview->usage.unsized);
    if (style.per_partition)
        put_placement(&out, cluster);
    json_end_object(&out);
}
