#include "check/audit/audit.h"

#include "check/advice.h"
#include "model/maintenance.h"
#include "model/static_settings.h"

enum { USUAL_FACTOR = 3 };
#define KEY_DEFAULT_FACTOR "default.replication.factor"
#define KEY_OFFSETS_RETENTION "offsets.retention.minutes"
#define USUAL_OFFSETS_RETENTION_MINUTES 10080 /* Kafka's default from 2.0; it was one day before */

size_t usual_factor(const struct inspection *in)
{
    size_t usable = 0;
    VEC_EACH (broker, &in->cluster->brokers)
        usable += !brokers_contain(in->checkup->audit->spare, broker->id) &&
                  !maintenance_in_force(in->cluster->maintenance, broker->id, BROKER_DRAINED);
    return usable < USUAL_FACTOR ? usable : USUAL_FACTOR;
}

const char *advice_for_properties(const struct inspection *in, struct broker_list brokers, const char *setting)
{
    return arena_printf(in->arena, "set %s in server.properties of %s, and restart %s, which zkadmin roll does safely",
                        setting, brokers_named(in, brokers), brokers.count == 1 ? "it" : "them");
}

static struct broker_list brokers_where(const struct inspection *in, bool (*is_at_risk)(const struct broker_view *))
{
    struct suspects found = {0};
    VEC_EACH (broker, &in->cluster->view->brokers)
        if (is_at_risk(broker))
            VEC_PUSH(in->arena, &found, broker->id);
    return suspects_distinct(in, &found);
}

static void add_brokers(struct inspection *in, struct broker_list brokers, const char *risk, const char *remedy)
{
    if (brokers.count > 0)
        add_finding(in, brokers.count, remedy, "on %s, %s", brokers_named(in, brokers), risk);
}

static bool has_setting(const struct broker_view *broker, const char *key, const char *value)
{
    return text_equal(config_get(&broker->config, key), value);
}

static bool creates_single_replicas(const struct broker_view *broker)
{
    return has_setting(broker, "auto.create.topics.enable", "true") && has_setting(broker, KEY_DEFAULT_FACTOR, "1");
}

void find_unreplicated_new_topics(struct inspection *in)
{
    struct broker_list brokers = brokers_where(in, creates_single_replicas);
    const char *setting = arena_printf(in->arena, KEY_DEFAULT_FACTOR "=%zu", usual_factor(in));
    if (usual_factor(in) > 1)
        add_brokers(in, brokers, "a client that names a new topic creates it with one replica",
                    advice_for_properties(in, brokers, setting));
}

static bool forgets_offsets_early(struct arena *arena, const struct broker_view *broker)
{
    int64_t minutes, retention_ms;
    return config_get_number(&broker->config, KEY_OFFSETS_RETENTION, &minutes) && minutes > 0 &&
           minutes < USUAL_OFFSETS_RETENTION_MINUTES &&
           config_value_number(effective_setting(arena, &broker->config, KEY_BROKER_RETENTION), &retention_ms) &&
           (retention_ms < 0 || retention_ms > minutes * MINUTE_MS);
}

void find_short_offsets_retention(struct inspection *in)
{
    struct suspects forgetful = {0};
    VEC_EACH (broker, &in->cluster->view->brokers)
        if (forgets_offsets_early(in->arena, broker))
            VEC_PUSH(in->arena, &forgetful, broker->id);
    struct broker_list brokers = suspects_distinct(in, &forgetful);
    const char *setting = arena_printf(in->arena, KEY_OFFSETS_RETENTION "=%d", USUAL_OFFSETS_RETENTION_MINUTES);
    add_brokers(in, brokers,
                "committed offsets expire before the messages do, so a group that pauses skips or repeats messages",
                advice_for_properties(in, brokers, setting));
}

static bool never_compacts(const struct broker_view *broker)
{
    return has_setting(broker, "log.cleaner.enable", "false");
}

void find_disabled_cleaners(struct inspection *in)
{
    struct broker_list brokers = brokers_where(in, never_compacts);
    add_brokers(in, brokers, "the log cleaner is off, so __consumer_offsets and other compacted topics grow for ever",
                arena_printf(in->arena,
                             "compaction deletes all but the last message of each key, for good; to allow that, %s",
                             advice_for_properties(in, brokers, "log.cleaner.enable=true")));
}

static bool stops_abruptly(const struct broker_view *broker)
{
    return has_setting(broker, "controlled.shutdown.enable", "false");
}

void find_abrupt_shutdowns(struct inspection *in)
{
    struct broker_list brokers = brokers_where(in, stops_abruptly);
    add_brokers(in, brokers,
                "controlled shutdown is off, so each restart leaves partitions without a leader for a while",
                advice_for_properties(in, brokers, "controlled.shutdown.enable=true"));
}

/* Where Kafka's sample server.properties puts them. */
static bool keeps_logs_in_tmp(const struct broker_view *broker)
{
    VEC_EACH (dir, &broker->dirs)
        if (text_starts_with(dir->path, "/tmp/"))
            return true;
    return false;
}

void find_temporary_log_dirs(struct inspection *in)
{
    struct broker_list brokers = brokers_where(in, keeps_logs_in_tmp);
    if (brokers.count > 0)
        add_brokers(in, brokers, "a log directory is under /tmp, which a reboot or the system's cleaner empties",
                    arena_printf(in->arena,
                                 "one broker at a time, when `%s` agrees: stop it, move that directory with all its "
                                 "files, name the new place in log.dirs, and start it",
                                 suggest(in, "safe-to-stop %d", brokers_first(brokers))));
}
