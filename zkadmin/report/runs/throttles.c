#include "report/runs/throttles.h"

#include "base/units.h"
#include "report/fields.h"
#include "report/runs/runs.h"
#include "report/table.h"

#include <string.h>

enum { LONGEST_LIST = 16 }; /* a longer one is only counted; JSON has it */

static const char *key_for(const struct config *config, bool leaders)
{
    if (entity_topic(config->entity))
        return leaders ? KEY_LEADER_REPLICAS : KEY_FOLLOWER_REPLICAS;
    return leaders ? KEY_LEADER_RATE : KEY_FOLLOWER_RATE;
}

static bool is_throttled(const struct config *config)
{
    return config_get(config, key_for(config, true)) || config_get(config, key_for(config, false)) ||
           config_get(config, KEY_LOG_DIR_RATE);
}

static const char *setting_text(struct arena *arena, const struct config *config, const char *key)
{
    const char *value = config_get(config, key);
    int64_t rate;
    if (!is_throttle_list_key(key) && config_get_number(config, key, &rate))
        return rate_text(arena, rate);
    if (!value || !is_throttle_list_key(key) || strlen(value) <= LONGEST_LIST)
        return value ? text_shortened(arena, value) : "-";
    int64_t replicas = 0;
    for (const char *colon = value; (colon = strchr(colon, ':')); colon++)
        replicas++;
    return counted(arena, replicas, "replica");
}

void report_throttles(FILE *stream, struct arena *arena, const struct cluster *cluster, const struct run *run)
{
    if (run_is_open(run))
        fprintf(stream, "run %s: throttle %s\n", run->head.id, throttle_text(arena, &run->head.pacing));
    bool disks = false;
    VEC_EACH (config, &cluster->configs)
        disks |= config_get(config, KEY_LOG_DIR_RATE) != NULL;
    struct table table = {.arena = arena, .layout = "lllll"};
    size_t count = 0;
    TABLE_CELLS(&table, "config", "as leader", "as follower", disks ? "between disks" : NULL, NULL);
    VEC_EACH (config, &cluster->configs) {
        if (!is_throttled(config))
            continue;
        TABLE_CELLS(&table, config->entity, setting_text(arena, config, key_for(config, true)),
                    setting_text(arena, config, key_for(config, false)),
                    disks ? setting_text(arena, config, KEY_LOG_DIR_RATE) : NULL,
                    run_override(run, config->entity) ? "set by the run" : NULL);
        count++;
    }
    if (count > 0)
        table_print(stream, &table);
    else
        fputs("no throttles are set\n", stream);
}

void report_throttles_json(FILE *stream, const struct cluster *cluster, const struct run *run)
{
    struct json_writer out = json_document(stream);
    json_put_string(&out, "run", run_is_open(run) ? run->head.id : NULL);
    put_throttle(&out, run_is_open(run) ? &run->head.pacing : &(struct pacing){0});
    json_begin_array(&out, "configs");
    VEC_EACH (config, &cluster->configs) {
        if (!is_throttled(config))
            continue;
        json_begin_object(&out, NULL);
        json_put_string(&out, "entity", config->entity);
        json_put_string(&out, "leader", config_get(config, key_for(config, true)));
        json_put_string(&out, "follower", config_get(config, key_for(config, false)));
        json_put_string(&out, "between_disks", config_get(config, KEY_LOG_DIR_RATE));
        json_put_bool(&out, "set_by_run", run_override(run, config->entity) != NULL);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_end_object(&out);
}
