/* Znodes that are gone while the brokers still work from memory. */
#include "check/advice.h"
#include "model/lost.h"
#include "model/snapshot.h"

static const char *only_words(const struct lost_znodes *lost)
{
    bool acls = false, quotas = false;
    VEC_EACH (folder, &lost->folders) {
        acls |= text_starts_with(*folder, PATH_KAFKA_ACLS);
        quotas |= path_within(PATH_USERS, *folder) || path_within(PATH_CLIENTS, *folder);
    }
    return acls && quotas ? "acls,quotas,users" : acls ? "acls" : quotas ? "quotas,users" : NULL;
}

void find_lost_znodes(struct inspection *in)
{
    const struct lost_znodes *lost = in->cluster->lost;
    if (!anything_is_lost(lost))
        return;
    const char *baseline = in->checkup->baseline_file, *only = only_words(lost);
    const char *file = baseline ? text_shell_word(in->arena, baseline) : "SNAPSHOT";
    struct text remedy = {0};
    text_printf(in->arena, &remedy,
                "do not restart or stop any broker: they work from memory, and one that starts now can delete "
                "messages or let anyone in. Put the znodes back with `%s`",
                suggest(in, "rollback %s", file));
    if (only)
        text_printf(in->arena, &remedy, ", and then `%s`", suggest(in, "rollback %s --only %s", file, only));
    text_printf(in->arena, &remedy,
                ". Where that goes on to offer old placement or configs, answer no. If you have no snapshot, make one "
                "from ZooKeeper's own files, with snapshot --data-dir");
    if (lost->configs.count > 0 && !path_is_lost(lost, PATH_TOPIC_CONFIGS))
        text_printf(in->arena, &remedy, ". A topic that never had a config gets one with kafka-configs.sh");
    size_t count = lost->folders.count + lost->topics.count + lost->configs.count;
    add_finding(in, count ? count : 1, remedy.items, "%s", lost_text(in->arena, lost));
}

void find_deaf_brokers(struct inspection *in)
{
    const struct lost_znodes *lost = in->cluster->lost;
    if (!lost || lost->deaf.count == 0 || anything_is_lost(lost))
        return;
    add_finding(in, lost->deaf.count,
                "they ignore new configs, throttles, quotas and users, so restart them one at a time, as roll does",
                PATH_CONFIG_CHANGES " was made anew while %s ran", brokers_named(in, lost->deaf));
}
