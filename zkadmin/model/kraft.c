#include "model/kraft.h"

#include <strings.h>

bool broker_is_in_migration_mode(const struct broker_view *broker)
{
    const char *value = config_get(&broker->config, KEY_MIGRATION_ENABLED);
    return value && strncasecmp(value + strspn(value, " \t"), "true", strlen("true")) == 0;
}

enum migration_phase migration_phase_of(const struct cluster *cluster, const struct kraft_znodes *znodes,
                                        const struct cluster_view *view)
{
    if (cluster->controller.kraft && znodes->migration.exists && !znodes->migration.garbled &&
        !znodes->migration.copied)
        return MIGRATION_COPYING;
    if (cluster->controller.kraft)
        return cluster->brokers.count > 0 ? MIGRATION_HYBRID : MIGRATION_DUAL_WRITE;
    for (size_t i = 0; view && i < view->brokers.count; i++)
        if (broker_is_in_migration_mode(&view->brokers.items[i]))
            return MIGRATION_ENABLING_BROKERS;
    bool fresh = znodes->migration.exists && !znodes->migration.garbled && !znodes->migration.copied;
    return fresh ? MIGRATION_CONTROLLERS_WAITING : MIGRATION_NOT_STARTED;
}

const char *migration_phase_name(enum migration_phase phase)
{
    static const char *const names[] = {[MIGRATION_NOT_STARTED] = "not-started",
                                        [MIGRATION_CONTROLLERS_WAITING] = "controllers-waiting",
                                        [MIGRATION_ENABLING_BROKERS] = "enabling-brokers",
                                        [MIGRATION_COPYING] = "copying",
                                        [MIGRATION_HYBRID] = "hybrid",
                                        [MIGRATION_DUAL_WRITE] = "dual-write"};
    return names[phase];
}

/* A version with no step, such as 3.7 or 3.7.1, means the last step of its release. */
int protocol_version_of(const char *text)
{
    enum { LAST = 99 };
    char *end = NULL;
    long major = text ? strtol(text, &end, 10) : -1;
    if (major < 0 || major > LAST || end == text || *end != '.')
        return 0;
    long minor = strtol(end + 1, &end, 10);
    const char *suffix = strstr(end, "-IV");
    long step = suffix ? strtol(suffix + strlen("-IV"), NULL, 10) : LAST;
    return minor < 0 || minor > LAST || step < 0 || step > LAST ? 0 : (int)PROTOCOL_VERSION(major, minor, step);
}
