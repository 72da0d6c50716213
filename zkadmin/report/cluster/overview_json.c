#include "report/cluster/overview.h"

#include "report/amount.h"
#include "report/cluster/maintenance.h"
#include "report/cluster/topic_list.h"
#include "report/fields.h"
#include "report/plans/plan_cost.h"

static bool has_rates(const struct overview *overview)
{
    return overview->sizes && overview->sizes->has_bytes_in;
}

static void put_log_dirs(struct json_writer *out, const struct broker_view *told)
{
    if (!told) {
        json_put_null(out, "log_dirs");
        return;
    }
    json_begin_array(out, "log_dirs");
    VEC_EACH (dir, &told->dirs) {
        json_begin_object(out, NULL);
        json_put_string(out, "path", dir->path);
        json_put_known(out, "bytes", !dir->failed, dir->replica_bytes);
        json_put_known(out, "total_bytes", dir->total_bytes > 0, dir->total_bytes);
        json_put_known(out, "usable_bytes", dir->total_bytes > 0, dir->usable_bytes);
        json_put_bool(out, "failed", dir->failed);
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_topics(struct json_writer *out, const char *key, const struct overview *overview,
                       const struct topic_totals *totals, bool known)
{
    if (!known) {
        json_put_null(out, key);
        return;
    }
    json_begin_array(out, key);
    VEC_EACH (total, totals) {
        json_begin_object(out, NULL);
        json_put_string(out, "topic", total->name);
        json_put_int(out, "bytes", total->bytes);
        json_put_int(out, "replicated_bytes", total->replicated_bytes);
        json_put_known(out, "bytes_in_per_second", has_rates(overview), total->bytes_in);
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_traffic_led(struct json_writer *out, const struct overview *overview,
                            const struct broker_traffic *traffic)
{
    if (!overview->sizes) {
        json_put_null(out, "leads");
        return;
    }
    json_begin_object(out, "leads");
    json_put_amount(out, "bytes_in_per_second", traffic->from_producers);
    json_put_amount(out, "bytes_out_per_second", traffic->to_consumers);
    json_put_amount(out, "bytes_to_followers_per_second", traffic->to_followers);
    json_end_object(out);
}

static void put_brokers(struct json_writer *out, const struct overview *overview, struct overview_style style)
{
    json_begin_array(out, "brokers");
    for (size_t i = 0; i < overview->usage.brokers.count; i++) {
        const struct broker_change *row = &overview->usage.brokers.items[i];
        json_begin_broker(out, row);
        json_put_string(out, "address", row->broker ? row->broker->address : NULL);
        json_put_int(out, "replicas", row->before.replicas);
        json_put_int(out, "leaders", overview->leading[i]);
        json_put_int(out, "preferred_leaders", row->before.leaders);
        json_put_int(out, "out_of_sync", overview->states[i].out_of_sync);
        json_put_known(out, "bytes", overview->usage.has_sizes, overview->states[i].bytes);
        json_put_known(out, "bytes_in_per_second", has_rates(overview), overview->states[i].bytes_in);
        put_traffic_led(out, overview, &overview->states[i].traffic);
        int64_t capacity = capacity_of(style.capacities, overview->sizes ? overview->sizes->view : NULL, row->id);
        json_put_known(out, "capacity_bytes", capacity > 0, capacity);
        put_log_dirs(out, overview_disks(overview, row->id));
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_placement(struct json_writer *out, const struct overview *overview, struct overview_style style)
{
    const struct cluster *cluster = overview->cluster;
    json_begin_array(out, "placement");
    VEC_EACH (listed, style.listed) {
        const struct partition *partition = cluster_partition(cluster, listed->topic, listed->partition);
        const struct partition_size *size = sizes_entry(overview->sizes, listed->topic, listed->partition);
        json_begin_partition(out, listed->topic, listed->partition);
        json_put_broker(out, "leader", partition_leader(cluster, partition));
        json_put_brokers(out, "replicas", partition->replicas);
        json_put_brokers(out, "isr", partition->state ? partition->state->isr : (struct broker_list){0});
        if (size) {
            json_put_int(out, "bytes", size->bytes);
            json_put_known(out, "bytes_in_per_second", has_rates(overview) && !size->lacks_bytes_in, size->bytes_in);
        }
        if (style.broker != NO_BROKER)
            json_put_string(out, "log_dir", overview_log_dir(overview, style.broker, listed));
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
    json_begin_array(out, "disk_moves");
    VEC_EACH (move, &overview->between_disks) {
        json_begin_partition(out, move->topic, move->partition);
        json_put_int(out, "broker", move->broker);
        json_put_string(out, "from", move->from);
        json_put_string(out, "to", move->to);
        json_end_object(out);
    }
    json_end_array(out);
}

void report_overview_json(FILE *stream, struct arena *arena, const struct overview *overview,
                          struct overview_style style)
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
    put_brokers(&out, overview, style);
    put_topics(&out, "largest_topics", overview, &overview->largest, overview->sizes != NULL);
    put_topics(&out, "busiest_topics", overview, &overview->busiest, has_rates(overview));
    put_activity(&out, overview);
    put_maintenance(&out, arena, cluster);
    json_put_partitions(&out, "unsized", &overview->usage.unsized);
    json_put_partitions(&out, "unmeasured", &overview->unmeasured);
    if (style.listed)
        put_placement(&out, overview, style);
    if (style.with_settings)
        put_own_settings(&out, arena, cluster);
    json_end_object(&out);
}
