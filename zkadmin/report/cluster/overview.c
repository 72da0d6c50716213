#include "report/cluster/overview.h"

#include "base/units.h"
#include "logs/rate_origin.h"
#include "model/disks.h"
#include "progress/progress.h"
#include "report/amount.h"
#include "report/cluster/maintenance.h"
#include "report/cluster/topic_list.h"
#include "report/fields.h"
#include "report/plans/plan_cost.h"
#include "report/screen.h"
#include "report/table.h"

enum { BAR_WIDTH = 14, NARROW_BAR_WIDTH = 12 };

static struct usage largest_usage(const struct overview *overview)
{
    struct usage most = {.replicas = overview->usage.before.most.replicas};
    for (size_t i = 0; i < overview->usage.brokers.count; i++) {
        most.leaders = overview->leading[i] > most.leaders ? overview->leading[i] : most.leaders;
        most.bytes = overview->states[i].bytes > most.bytes ? overview->states[i].bytes : most.bytes;
    }
    return most;
}

static const char *broker_remark(struct arena *arena, const struct overview *overview, size_t index)
{
    const struct broker_change *row = &overview->usage.brokers.items[index];
    struct names remarks = {0};
    for (enum maintenance_kind kind = BROKER_DRAINED; kind <= BROKER_DEMOTED; kind++)
        if (maintenance_in_force(overview->cluster->maintenance, row->id, kind))
            VEC_PUSH(arena, &remarks, maintenance_kind_names[kind]);
    if (!row->broker) {
        VEC_PUSH(arena, &remarks, "down");
        return names_text(arena, &remarks, remarks.count);
    }
    const struct broker_view *told = overview_disks(overview, row->id);
    if (!told && overview->usage.sizes_from_brokers)
        VEC_PUSH(arena, &remarks, "no answer");
    if (view_failed_dir(told))
        VEC_PUSH(arena, &remarks, "failed disk");
    if (overview->states[index].out_of_sync > 0)
        VEC_PUSH(arena, &remarks,
                 arena_printf(arena, "%s out of sync", number_text(arena, overview->states[index].out_of_sync)));
    if (row->before.leaders != overview->leading[index])
        VEC_PUSH(arena, &remarks, arena_printf(arena, "preferred by %s", number_text(arena, row->before.leaders)));
    return names_text(arena, &remarks, remarks.count);
}

static struct disk_fill fill_at(const struct overview *overview, struct overview_style style, size_t index)
{
    broker_id id = overview->usage.brokers.items[index].id;
    return overview->sizes ? broker_fill(style.capacities, overview->sizes->view, id, overview->states[index].bytes)
                           : (struct disk_fill){0};
}

static void report_brokers(FILE *stream, struct arena *arena, const struct overview *overview,
                           struct overview_style style)
{
    const struct plan_cost *usage = &overview->usage;
    bool bytes = usage->has_sizes, disk = false;
    for (size_t i = 0; i < usage->brokers.count; i++)
        disk |= fill_at(overview, style, i).capacity > 0;
    int width = bytes ? NARROW_BAR_WIDTH : BAR_WIDTH;
    struct usage most = largest_usage(overview);
    struct table table = {.arena = arena, .layout = "rlrbrbrbrl"};
    TABLE_CELLS(&table, "broker", rack_heading(usage), "replicas", NULL, "leaders", NULL, bytes ? "bytes" : NULL, NULL,
                disk ? "disk" : NULL, NULL);
    for (size_t i = 0; i < usage->brokers.count; i++) {
        const struct broker_change *row = &usage->brokers.items[i];
        const struct broker_state *state = &overview->states[i];
        struct disk_fill fill = fill_at(overview, style, i);
        TABLE_CELLS(
            &table, number_text(arena, row->id), row->broker ? row->broker->rack : NULL,
            number_text(arena, row->before.replicas), bar_text(arena, row->before.replicas, most.replicas, width),
            number_text(arena, overview->leading[i]), bar_text(arena, overview->leading[i], most.leaders, width),
            bytes ? amount_text(arena, (struct amount){state->bytes, state->lacks_bytes}, bytes_text) : NULL,
            disk ? bar_text(arena, fill.capacity ? fill.used : 0, fill.capacity, width)
                 : bar_text(arena, state->bytes, most.bytes, width),
            fill_text(arena, fill), broker_remark(arena, overview, i));
    }
    table_print(stream, &table);
}

static int64_t traffic_led(const struct broker_traffic *traffic)
{
    return traffic->from_producers.sum + traffic->to_consumers.sum + traffic->to_followers.sum;
}

static void report_traffic(FILE *stream, struct arena *arena, const struct overview *overview)
{
    int64_t total = 0, busiest = 0;
    bool has_unknown = false;
    for (size_t i = 0; i < overview->usage.brokers.count; i++) {
        const struct broker_traffic *traffic = &overview->states[i].traffic;
        add_bytes(&total, traffic_led(traffic));
        busiest = most(busiest, traffic_led(traffic));
        has_unknown |= traffic->from_producers.has_unknown || traffic->to_consumers.has_unknown;
    }
    if (total == 0)
        return;
    struct table table = {.arena = arena, .layout = "rrrrrrb"};
    TABLE_CELLS(&table, "broker", "from leaders", "from producers", "to consumers", "to followers", "leads", NULL);
    for (size_t i = 0; i < overview->usage.brokers.count; i++) {
        const struct broker_change *row = &overview->usage.brokers.items[i];
        const struct broker_traffic *traffic = &overview->states[i].traffic;
        if (!row->broker)
            continue;
        double share = 100 * (double)traffic_led(traffic) / (double)total;
        TABLE_CELLS(&table, number_text(arena, row->id), amount_text(arena, traffic->from_leaders, rate_text),
                    amount_text(arena, traffic->from_producers, rate_text),
                    amount_text(arena, traffic->to_consumers, rate_text),
                    amount_text(arena, traffic->to_followers, rate_text),
                    arena_printf(arena, "%.*f%%", share > 0 && share < 10, share),
                    bar_text(arena, traffic_led(traffic), busiest, NARROW_BAR_WIDTH));
    }
    table_print(stream, &table);
    if (has_unknown)
        fputs(AMOUNT_LEGEND "; the shares count only that\n", stream);
    struct names origin = rate_origin_lines(arena, overview->sizes);
    VEC_EACH (line, &origin)
        report_line(stream, arena, *line);
    fputc('\n', stream);
}

/* It is left out if it would only repeat the table of brokers. */
static void report_disks(FILE *stream, struct arena *arena, const struct overview *overview,
                         struct overview_style style)
{
    broker_id only = style.broker;
    struct table table = {.arena = arena, .layout = "rlrrbrl"};
    bool tells_more = false, has_fill = false;
    TABLE_CELLS(&table, "broker", "log directory", style.with_settings ? "all replicas" : "replicas", "bytes", NULL,
                NULL, NULL);
    VEC_EACH (row, &overview->usage.brokers) {
        const struct broker_view *told = overview_disks(overview, row->id);
        if (!told || (only != NO_BROKER && row->id != only))
            continue;
        VEC_EACH (dir, &told->dirs) {
            struct disk_fill fill = dir_fill(dir);
            has_fill |= fill.capacity > 0;
            tells_more |= told->dirs.count > 1 || dir->failed;
            TABLE_CELLS(&table, number_text(arena, row->id), dir->path);
            if (dir->failed)
                TABLE_CELLS(&table, NULL, NULL, NULL, NULL, "failed");
            else
                TABLE_CELLS(&table, number_text(arena, (int64_t)dir->replica_count),
                            bytes_text(arena, dir->replica_bytes),
                            bar_text(arena, fill.used, fill.capacity, NARROW_BAR_WIDTH), fill_text(arena, fill),
                            fill.capacity ? arena_printf(arena, "of %s", bytes_text(arena, fill.capacity)) : NULL);
        }
    }
    if (!tells_more && !has_fill)
        return;
    table.cells.items[strlen(table.layout) - 2] = has_fill ? "disk" : "";
    table_print(stream, &table);
    const char *shared =
        shared_file_systems_text(arena, overview->sizes->view, (struct broker_list){&only, only != NO_BROKER});
    if (shared)
        report_line(stream, arena, shared);
    fputc('\n', stream);
}

static void report_topics(FILE *stream, struct arena *arena, const struct overview *overview, const char *heading,
                          const struct topic_totals *totals)
{
    if (totals->count == 0)
        return;
    bool rates = overview->sizes->has_bytes_in;
    struct table table = {.arena = arena, .layout = "lrrrr"};
    TABLE_CELLS(&table, heading, "parts", "bytes", "all replicas", rates ? "bytes in" : NULL);
    VEC_EACH (total, totals)
        TABLE_CELLS(&table, total->name, number_text(arena, total->partitions), bytes_text(arena, total->bytes),
                    bytes_text(arena, total->replicated_bytes), rates ? rate_text(arena, total->bytes_in) : NULL);
    table_print(stream, &table);
    fputc('\n', stream);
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
}

/* "data-2" of /var/lib/data-2/logs, beside /var/lib/data-1/logs. NULL if it has no other directory. */
static const char *short_dir_name(struct arena *arena, const struct broker_view *broker, const char *path)
{
    if (!path || !broker || broker->dirs.count < 2)
        return NULL;
    const char *start = path, *end = path; /* of the steps in which the others begin to differ */
    VEC_EACH (other, &broker->dirs) {
        size_t same = 0;
        while (path[same] && path[same] == other->path[same])
            same++;
        if (text_equal(path, other->path))
            continue;
        const char *step = path + same;
        while (step > path && step[-1] != '/')
            step--;
        start = end == path || step < start ? step : start;
        end = strchrnul(path + same, '/') > end ? strchrnul(path + same, '/') : end;
    }
    return end > start ? arena_strndup(arena, start, (size_t)(end - start)) : path;
}

static struct table partition_table(struct arena *arena, const struct overview *overview, struct overview_style style,
                                    bool with_paths)
{
    const struct broker_view *disks = overview_disks(overview, style.broker);
    const struct cluster *cluster = overview->cluster;
    bool rates = overview->sizes && overview->sizes->has_bytes_in;
    const char *dir_heading = !disks ? NULL : with_paths ? "log directory" : disks->dirs.count > 1 ? "disk" : NULL;
    struct table table = {.arena = arena, .layout = "lrllrrll"};
    TABLE_CELLS(&table, "partition", "leader", "replicas", "in sync", overview->sizes ? "bytes" : NULL,
                rates ? "bytes in" : NULL, dir_heading, NULL);
    VEC_EACH (listed, style.listed) {
        const struct partition *partition = cluster_partition(cluster, listed->topic, listed->partition);
        const struct partition_size *size = sizes_entry(overview->sizes, listed->topic, listed->partition);
        const char *path = overview_log_dir(overview, style.broker, listed);
        broker_id leader = partition_leader(cluster, partition);
        TABLE_CELLS(&table, move_name(arena, listed), leader == NO_BROKER ? "none" : number_text(arena, leader),
                    brokers_text(arena, partition->replicas),
                    partition->state ? brokers_text(arena, partition->state->isr) : NULL,
                    size ? bytes_text(arena, size->bytes) : NULL,
                    size && rates && !size->lacks_bytes_in ? rate_text(arena, size->bytes_in) : NULL,
                    with_paths ? path : short_dir_name(arena, disks, path),
                    partition_is_moving(cluster, listed->topic, partition) ? "moving" : NULL);
    }
    return table;
}

static void report_partitions(FILE *stream, struct arena *arena, const struct overview *overview,
                              struct overview_style style)
{
    if (style.listed->count == 0) {
        fputs("no partition matches\n", stream);
        return;
    }
    struct table table = partition_table(arena, overview, style, true);
    if (screen_columns(stream) > 0 && !table_fits(stream, &table))
        table = partition_table(arena, overview, style, false);
    table_print(stream, &table);
}

static void report_activity(FILE *stream, struct arena *arena, const struct overview *overview)
{
    const struct plan *in_flight = &overview->in_flight;
    if (run_is_open(overview->run))
        fprintf(stream, "run %s is %s\n", text_printable(arena, overview->run->head.id), run_condition(overview->run));
    if (overview->cluster->reassignment.garbled)
        fputs("the reassignment request is unreadable; `zkadmin cancel` clears it\n", stream);
    const struct disk_moves *between_disks = &overview->between_disks;
    if (between_disks->count > 0)
        fprintf(stream, "%s between disks: %s\n", counted(arena, (int64_t)between_disks->count, "move"),
                text_printable(arena, disk_moves_text(arena, between_disks)));
    else if (in_flight->count == 0)
        fputs("no moves in flight\n", stream);
    if (in_flight->count == 0)
        return;
    fprintf(stream, "%s in flight:\n", counted(arena, (int64_t)in_flight->count, "move"));
    struct table table = {.arena = arena, .layout = "lll"};
    for (size_t i = 0; i < in_flight->count && i < MOST_LISTED; i++) {
        const struct move *move = &in_flight->items[i];
        bool loaded = cluster_has_loaded(overview->cluster, move->topic) &&
                      cluster_partition(overview->cluster, move->topic, move->partition);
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
    report_brokers(stream, arena, overview, style);
    fputc('\n', stream);
    report_disks(stream, arena, overview, style);
    report_traffic(stream, arena, overview);
    if (style.listed) {
        report_partitions(stream, arena, overview, style);
        fputc('\n', stream);
    } else {
        report_topics(stream, arena, overview, "largest topics", &overview->largest);
        report_topics(stream, arena, overview, "busiest topics", &overview->busiest);
    }
    if (style.with_settings) {
        report_own_settings(stream, arena, overview->cluster);
        fputc('\n', stream);
    }
    report_unsized(stream, arena, &overview->usage);
    if (overview->unmeasured.count > 0)
        fprintf(stream, "no leader told the produce rate of %s\n",
                text_printable(arena, plan_text(arena, &overview->unmeasured)));
    report_activity(stream, arena, overview);
    struct names maintenance = maintenance_lines(arena, overview->cluster);
    VEC_EACH (line, &maintenance)
        report_line(stream, arena, *line);
    if (overview->offline > 0 || overview->out_of_sync > 0)
        fprintf(stream, "%s offline, %zu with a replica out of sync\n",
                counted(arena, (int64_t)overview->offline, "partition"), overview->out_of_sync);
}
