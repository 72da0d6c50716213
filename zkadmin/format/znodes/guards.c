#include "format/znodes/guards.h"

static const char *const phase_names[] = {"both", "data", "leaders"};

void put_guards(struct json_writer *out, const struct guards *guards)
{
    json_begin_object(out, "guards");
    json_put_string(out, "phase", phase_names[guards->phases]);
    json_put_int(out, "min_isr", guards->min_isr);
    json_put_int(out, "capacity", guards->capacities.others);
    json_begin_array(out, "broker_capacities");
    VEC_EACH (broker, &guards->capacities) {
        json_begin_object(out, NULL);
        json_put_int(out, "broker", broker->id);
        json_put_int(out, "bytes", broker->bytes);
        json_end_object(out);
    }
    json_end_array(out);
    json_put_bool(out, "allow_downtime", guards->allow_downtime);
    json_put_bool(out, "allow_data_loss", guards->allow_data_loss);
    json_put_names(out, "allow_downtime_for", &guards->downtime_topics);
    json_put_bool(out, "watches_disks", guards->watches_disks);
    if (guards->copy_within_racks)
        json_put_bool(out, "copy_within_racks", true);
    json_end_object(out);
}

static const char *guards_text(struct arena *arena, const struct guards *guards)
{
    struct text text = {0};
    struct json_writer out = json_to_text(arena, &text, JSON_ONE_LINE);
    json_begin_object(&out, NULL);
    put_guards(&out, guards);
    json_end_object(&out);
    return text.items;
}

/* By what would be stored, so that a new member counts with no line here. */
bool guards_are_set(struct arena *arena, const struct guards *guards)
{
    return !text_equal(guards_text(arena, guards), guards_text(arena, &(struct guards){0}));
}

static struct capacities get_capacities(struct json object, struct arena *arena)
{
    struct capacities capacities = {.others = json_as_int64(json_find(object, "capacity"), 0, INT64_MAX)};
    JSON_EACH (row, json_find(object, "broker_capacities")) {
        struct broker_capacity broker = {.id = json_as_int32(json_get(row, "broker"), 0)};
        broker.bytes = json_as_int64(json_get(row, "bytes"), 1, INT64_MAX);
        VEC_PUSH(arena, &capacities, broker);
    }
    VEC_SORT(&capacities, compare_by_id);
    return capacities;
}

/* The members are not named, so that a new one fails to compile until it is stored. */
struct guards get_guards(struct json object, struct arena *arena)
{
    struct json phase = json_find(object, "phase");
    struct guards guards = {json_is_set(phase) ? (enum phases)json_as_choice(phase, phase_names, COUNT_OF(phase_names))
                                               : PHASES_BOTH,
                            json_as_int32(json_find(object, "min_isr"), 0),
                            get_capacities(object, arena),
                            json_as_bool(json_find(object, "allow_downtime")),
                            json_as_bool(json_find(object, "allow_data_loss")),
                            {0},
                            json_as_bool(json_find(object, "watches_disks")),
                            json_as_bool(json_find(object, "copy_within_racks"))};
    JSON_EACH (topic, json_find(object, "allow_downtime_for"))
        VEC_PUSH(arena, &guards.downtime_topics, json_as_string(topic));
    names_sort_unique(&guards.downtime_topics);
    return guards;
}
