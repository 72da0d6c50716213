#include "model/run.h"

#include "base/clock.h"
#include "base/units.h"

#include <string.h>

const char *const run_kind_names[] = {"execute", "cancel", "rollback"};
const char *const run_state_names[] = {"running", "paused", "failed", "done", "cancelled", "rolled-back"};

bool pacing_take_throttle(struct pacing *pacing, const struct pacing *chosen)
{
    if (!pacing->throttle_is_default && pacing->throttle_low == chosen->throttle_low &&
        pacing->throttle_high == chosen->throttle_high &&
        (chosen->throttle_high > 0 || pacing->throttle == chosen->throttle))
        return false;
    pacing->throttle = chosen->throttle;
    pacing->throttle_low = chosen->throttle_low;
    pacing->throttle_high = chosen->throttle_high;
    pacing->throttle_is_default = false;
    return true;
}

const char *throttle_text(struct arena *arena, const struct pacing *pacing)
{
    if (pacing->throttle_high == 0)
        return pacing->throttle == THROTTLE_OFF ? "off" : rate_text(arena, pacing->throttle);
    const char *range = arena_printf(arena, "%s to %s", rate_text(arena, pacing->throttle_low),
                                     rate_text(arena, pacing->throttle_high));
    return pacing->throttle == pacing->throttle_low
               ? range
               : arena_printf(arena, "%s, now %s", range, rate_text(arena, pacing->throttle));
}

static int compare_edits(const void *left, const void *right)
{
    const struct config_edit *a = left, *b = right;
    int by_entity = strcmp(a->entity, b->entity);
    return by_entity ? by_entity : strcmp(a->key, b->key);
}

/* Kafka's --verify removes throttles whoever set them, so one that has vanished is nobody's choice. */
static bool still_stands(const char *key, const char *value, const char *present)
{
    return text_equal(present, value) || (!present && is_throttle_key(key));
}

bool config_edit_applies(const struct config_edit *edit, const char *present)
{
    return !text_equal(edit->before, edit->after) && still_stands(edit->key, edit->before, present);
}

void config_edits_settle(struct config_edits *edits)
{
    VEC_SORT(edits, compare_edits);
    VEC_UNIQUE(edits, compare_edits);
}

struct move_record move_record_of(const struct cluster *cluster, const struct move *move, const struct sizes *sizes)
{
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    return (struct move_record){
        .original = partition->replicas,
        .original_leader = partition_leader(cluster, partition),
        .leader = brokers_first(move->target),
        .source = NO_BROKER,
        .topic_zxid = cluster_topic(cluster, move->topic)->created_zxid,
        .bytes = sizes_find(sizes, move->topic, move->partition),
    };
}

broker_id move_source(const struct move_record *record, const struct guards *guards)
{
    bool hands_over = record->source != NO_BROKER && guards_allow_hand_over(guards, record->crosses_less);
    return hands_over ? record->source : record->original_leader;
}

struct broker_list move_origin(const struct move_record *record, struct broker_list target,
                               const struct partition *partition)
{
    VEC_EACH (id, &partition->replicas)
        if (!brokers_contain(record->original, *id) && !brokers_contain(target, *id) && !record->interrupted)
            return partition->replicas;
    return record->original;
}

bool run_is_open(const struct run *run)
{
    return run && run->head.id && (run->head.state == RUN_RUNNING || run->head.state == RUN_PAUSED);
}

bool run_is_interrupted(const struct run *run)
{
    return run_is_open(run) && run->head.state == RUN_RUNNING && !run->lock.token;
}

void run_sort_overrides(struct run *run)
{
    VEC_SORT(&run->overrides, compare_by_name);
}

const struct override *run_override(const struct run *run, const char *entity)
{
    return run ? VEC_SEARCH(&run->overrides, &entity, compare_by_name) : NULL;
}

const struct config_edit *override_key(const struct override *override, const char *key)
{
    for (size_t i = 0; override && i < override->keys.count; i++)
        if (strcmp(override->keys.items[i].key, key) == 0)
            return &override->keys.items[i];
    return NULL;
}

bool override_stands(const struct override *override, const struct config *config, const char *key)
{
    const struct config_edit *ours = override_key(override, key);
    const char *present = config_get(config, key);
    bool same_znode = ours && config && config->exists && config->created_zxid <= override->changed_zxid;
    return ours && (present || same_znode) && still_stands(key, ours->after, present);
}

const char *run_lasting_value(const struct run *run, const char *entity, const struct config *config, const char *key)
{
    const char *value = config_get(config, key);
    const struct override *override = run_override(run, entity);
    return override_stands(override, config, key) ? override_key(override, key)->before : value;
}

const char *holder_text(struct arena *arena, const struct holder *holder)
{
    return arena_printf(arena, "%s@%s (pid %d, since %s)", holder->user, holder->host, holder->pid,
                        clock_text(arena, holder->since_ms));
}

bool window_contains(struct window window, int32_t minute_of_day)
{
    if (window.start < window.end)
        return minute_of_day >= window.start && minute_of_day < window.end;
    return minute_of_day >= window.start || minute_of_day < window.end;
}

const char *window_text(struct arena *arena, const struct pacing *pacing)
{
    struct window window = pacing->window;
    return arena_printf(arena, "%02d:%02d-%02d:%02d (%s)", window.start / 60, window.start % 60, window.end / 60,
                        window.end % 60, pacing->time_zone ? pacing->time_zone : "local time");
}

const char *run_condition(const struct run *run)
{
    return run_is_interrupted(run) ? "interrupted" : run_state_names[run->head.state];
}

const struct partition *other_partition(const struct run_body *body, const struct cluster *cluster,
                                        const struct move *other)
{
    const struct topic *topic = cluster_topic(cluster, other->topic);
    if (topic && body->others_zxid && topic->created_zxid > body->others_zxid)
        return NULL;
    return cluster_partition(cluster, other->topic, other->partition);
}
