#include "report/cluster/maintenance.h"

#include "report/fields.h"

struct names maintenance_lines(struct arena *arena, const struct cluster *cluster)
{
    struct broker_list registered = cluster_broker_ids(arena, cluster),
                       drained = maintenance_brokers(arena, cluster->maintenance, BROKER_DRAINED),
                       gone = brokers_without(arena, drained, registered),
                       shown = brokers_union(
                           arena, registered,
                           brokers_without(arena, maintenance_brokers(arena, cluster->maintenance, BROKER_DEMOTED),
                                           gone));
    struct names lines = maintenance_sentences(arena, cluster->maintenance, &shown);
    if (gone.count > 0)
        VEC_PUSH(arena, &lines,
                 arena_printf(arena, "broker%s %s %s drained, and not registered", text_plural(gone.count),
                              brokers_text(arena, gone), gone.count == 1 ? "is" : "are"));
    const char *texts[] = {activity_window_text(arena, cluster->activity),
                           activity_roll_text(arena, cluster->activity)};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i])
            VEC_PUSH(arena, &lines, texts[i]);
    return lines;
}

void put_roll(struct json_writer *out, struct arena *arena, const struct roll *roll, enum roll_state state)
{
    json_put_string(out, "id", roll_id(arena, roll));
    json_put_string(out, "state", roll_state_names[state]);
    json_put_string(out, "started_by", roll->started_by);
    json_put_string(out, "reason", roll->reason);
    json_put_string(out, "started_at", clock_text(arena, roll->started_ms));
    json_put_string(out, "updated_at", clock_text(arena, roll->updated_ms));
    json_put_brokers(out, "brokers", roll->brokers);
    json_put_brokers(out, "restarted", roll->done);
    json_put_broker(out, "current", roll->current.broker);
    json_put_bool(out, "waits_for_window", state == ROLL_RUNNING && roll->awaited_window);
}

void put_roll_and_window(struct json_writer *out, struct arena *arena, const struct activity *activity)
{
    if (activity->roll.exists) {
        json_begin_object(out, "roll");
        put_roll(out, arena, &activity->roll, activity->roll_state);
        json_end_object(out);
    } else {
        json_put_null(out, "roll");
    }
    json_put_bool(out, "run_waits_for_window", activity->awaits_window);
}

void put_maintenance(struct json_writer *out, struct arena *arena, const struct cluster *cluster)
{
    json_begin_array(out, "maintenance");
    for (size_t i = 0; cluster->maintenance && i < cluster->maintenance->count; i++) {
        const struct maintenance_entry *entry = &cluster->maintenance->items[i];
        if (entry->released_by)
            continue;
        json_begin_object(out, NULL);
        json_put_int(out, "broker", entry->broker);
        json_put_string(out, "state", maintenance_kind_names[entry->kind]);
        json_put_string(out, "since", clock_text(arena, entry->cause.at_ms));
        json_put_string(out, "by", entry->cause.by);
        json_put_string(out, "run", entry->cause.run);
        json_put_string(out, "reason", entry->cause.reason);
        json_end_object(out);
    }
    json_end_array(out);
    if (cluster->activity)
        put_roll_and_window(out, arena, cluster->activity);
}
