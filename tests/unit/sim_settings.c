#include "sim.h"
#include "sim_scan.h"

#define LEADER_RATE "leader.replication.throttled.rate"
#define FOLLOWER_RATE "follower.replication.throttled.rate"
#define LEADER_LIST "leader.replication.throttled.replicas"
#define FOLLOWER_LIST "follower.replication.throttled.replicas"
#define ONE_OF(t, ...)                                                                                                 \
    ((const char *[]){__VA_ARGS__})[world_roll(&(t)->world, COUNT_OF(((const char *[]){__VA_ARGS__})))]

static bool is_throttle(const struct setting *setting)
{
    return strstr(setting->key, "throttled");
}

static bool decides_what_is_kept(const struct setting *setting)
{
    return strstr(setting->key, "retention") || strstr(setting->key, "cleanup");
}

static void watch(struct trial *t, struct node *config, const char *key, const char *value)
{
    if (value)
        world_set_config(&t->world, config, key, value);
    value = scan_string(t->arena, world_config(config, key));
    struct node *record =
        tree_node(&t->world.tree, arena_printf(t->arena, "/zkadmin/configs/%s:%s", config->parent->name, config->name));
    VEC_PUSH(t->arena, &t->settings,
             (struct setting){.config = config, .record = record, .key = key, .value = value, .saved = value});
}

void settings_choose(struct trial *t)
{
    for (int id = 1; id <= WORLD_BROKERS; id++) {
        struct node *config = tree_node(&t->world.tree, arena_printf(t->arena, "/config/brokers/%d", id));
        watch(t, config, LEADER_RATE, ONE_OF(t, NULL, NULL, NULL, "777"));
        watch(t, config, FOLLOWER_RATE, NULL);
    }
    watch(t, t->world.broker_defaults, "log.retention.ms", ONE_OF(t, NULL, NULL, NULL, NULL, "90000"));
    for (int i = 0; i < LATE_TOPIC; i++) {
        struct node *config = t->world.topics[i].config;
        watch(t, config, LEADER_LIST, ONE_OF(t, NULL, "*", "3:1"));
        watch(t, config, FOLLOWER_LIST, NULL);
        watch(t, config, "retention.ms", ONE_OF(t, NULL, "-1", "1000"));
        watch(t, config, "retention.bytes", ONE_OF(t, NULL, NULL, NULL, "5000"));
        watch(t, config, "cleanup.policy", NULL);
        watch(t, config, "min.insync.replicas", NULL);
    }
}

static const char *another_value(struct trial *t, const struct setting *setting)
{
    if (is_throttle(setting))
        return strstr(setting->key, "rate") ? "987654321" : "9:9";
    if (text_equal(setting->key, "cleanup.policy"))
        return ONE_OF(t, "compact", "delete");
    return decides_what_is_kept(setting) ? ONE_OF(t, "-1", "2000", "987654321") : ONE_OF(t, "1", "2");
}

bool settings_edit_one(struct trial *t, bool of_retention)
{
    struct setting *setting;
    do
        setting = &t->settings.items[world_roll(&t->world, (uint32_t)t->settings.count)];
    while (decides_what_is_kept(setting) != of_retention);
    setting->earlier = setting->earlier ? setting->earlier : setting->value;
    setting->value = another_value(t, setting);
    setting->may_be_gone = false;
    world_set_config(&t->world, setting->config, setting->key, setting->value);
    setting->edited_zxid = t->world.tree.zxid;
    trial_trace(t, "%s: %s=%s", setting->config->path, setting->key, setting->value);
    return true;
}

bool settings_strip_throttles(struct trial *t)
{
    VEC_EACH (setting, &t->settings) {
        if (is_throttle(setting) && world_config(setting->config, setting->key))
            world_set_config(&t->world, setting->config, setting->key, NULL);
        setting->may_be_gone |= is_throttle(setting);
    }
    return true;
}

void settings_forget_topic(struct trial *t, const struct world_topic *topic)
{
    for (size_t i = t->settings.count; i-- > 0;)
        if (t->settings.items[i].config == topic->config)
            VEC_REMOVE(&t->settings, &t->settings.items[i]);
}

/* Stopping another tool's move takes its throttles off, which cannot be told from the operator's. */
void settings_see_edits(struct trial *t, const char *edits)
{
    SCAN_EACH(edit, edits)
    VEC_EACH (setting, &t->settings)
        setting->taken_for_foreign |= is_throttle(setting) && scan_is(scan_member(edit, "key"), setting->key) &&
                                      scan_is(scan_member(edit, "entity"), setting->config->path + strlen("/config/"));
}

static const char *override_of(const struct setting *setting)
{
    SCAN_EACH(ours, scan_member(setting->record->data, "keys"))
    if (scan_is(scan_member(ours, "key"), setting->key))
        return ours;
    return NULL;
}

/* What it will be once zkadmin's own value is taken off again. */
static const char *lasting_value(struct trial *t, const struct setting *setting)
{
    const char *present = world_config(setting->config, setting->key), *ours = override_of(setting);
    bool intact = ours && scan_is(scan_member(ours, "after"), scan_string(t->arena, present));
    return intact ? scan_member(ours, "before") : present;
}

void settings_judge(struct trial *t)
{
    VEC_EACH (setting, &t->settings) {
        if (setting->config->changed_zxid != t->world.tree.zxid &&
            setting->record->changed_zxid != t->world.tree.zxid && setting->config->exists && setting->record->exists)
            continue;
        const char *lasting = lasting_value(t, setting);
        /* That is another tool's doing and not yet the rollback's, which edits configs last. */
        bool stripped = override_of(setting) && !world_config(setting->config, setting->key);
        if (t->run.order.verb == DO_ROLL_BACK_SNAPSHOT && !stripped && scan_is(lasting, setting->saved))
            setting->value = setting->saved;
        bool may_be_gone = setting->may_be_gone || setting->taken_for_foreign;
        bool kept = scan_is(lasting, setting->value) ||
                    (may_be_gone && (scan_is(lasting, NULL) || scan_is(lasting, setting->earlier)));
        if (!kept)
            trial_trace(t, "%s: %s should be %s", setting->config->path, setting->key,
                        setting->value ? setting->value : "unset");
        PROMISE(t, kept, "without our overrides, each setting is the operator's");
        if (!scan_is(world_config(setting->config, setting->key), SHORT_RETENTION))
            continue;
        PROMISE(t, setting->config == t->world.topics[STEADY_TOPIC].config && !text_equal(setting->value, "1000"),
                "--retention only shortens, and only the named topics");
    }
}

bool settings_are_as_saved(struct trial *t, int64_t since_zxid)
{
    /* A copy that another tool began meanwhile, just where we had set a throttle, keeps that until it ends. */
    bool raced = false;
    EACH_PARTITION (&t->world, partition)
        raced |= partition->entry.foreign && partition->entry.written_zxid >= since_zxid &&
                 partition->topic != &t->world.topics[FOREIGN_TOPIC];
    VEC_EACH (setting, &t->settings) {
        const char *present =
            raced && is_throttle(setting) ? lasting_value(t, setting) : world_config(setting->config, setting->key);
        bool stripped = !present && (setting->may_be_gone || setting->taken_for_foreign);
        if (!stripped && setting->edited_zxid < since_zxid && !scan_is(present, setting->saved))
            return false;
    }
    return true;
}
