/* ZooKeeper's own health: its servers, and folders that grow until nobody can list them. */
#include "base/units.h"
#include "check/advice.h"
#include "check/kafka_scripts.h"

void find_silent_servers(struct inspection *in)
{
    const struct zookeeper_servers *servers = &in->checkup->servers;
    struct examples silent = {0};
    VEC_EACH (server, servers)
        if (server->silence)
            ADD_EXAMPLE(in, &silent, "%s (%s)", server->address, server->silence);
    if (silent.count > 0)
        add_finding(in, silent.count,
                    "bring it back, and leave the other servers running until then: they need a majority. If it has "
                    "left the ensemble, take it out of this address and of the brokers' zookeeper.connect",
                    "%zu of %zu ZooKeeper servers %s not serve: %s", silent.count, servers->count,
                    silent.count == 1 ? "does" : "do", examples_text(in, &silent));
}

void find_separate_ensembles(struct inspection *in)
{
    const struct zookeeper_servers *servers = &in->checkup->servers;
    struct text groups = {0};
    size_t in_use = 0;
    const char *used = NULL;
    for (size_t ensemble = 0; ensemble < servers->ensembles && servers->ensembles > 1; ensemble++) {
        struct text addresses = {0};
        struct zookeeper_server last = {0};
        VEC_EACH (server, servers)
            if (!server->silence && server->ensemble == ensemble) {
                text_printf(in->arena, &addresses, "%s%s", addresses.count ? "," : "", server->address);
                last = *server;
            }
        text_printf(in->arena, &groups, "%s%s (%s)", groups.count ? "; " : "", text_string(&addresses),
                    last.has_kafka ? arena_printf(in->arena, "%zu broker%s", last.brokers, text_plural(last.brokers))
                                   : "no Kafka");
        in_use += last.brokers > 0;
        used = last.brokers > 0 ? text_string(&addresses) : used;
    }
    if (groups.count == 0)
        return;
    add_finding(in, servers->ensembles,
                arena_printf(in->arena,
                             "a broker that connects anew may land in another cluster, so leave all brokers running. "
                             "%sName only %s here and in the brokers' zookeeper.connect. Any other server may join "
                             "only with an empty data directory and the same server.N lines in zoo.cfg",
                             in_use == 1 ? "" : "Take a snapshot of each, and choose the one that has your topics. ",
                             in_use == 1 ? used : "that one"),
                "the address names %zu separate ZooKeepers, which hold different znodes: %s", servers->ensembles,
                groups.items);
}

/* The folder must stay: brokers do not watch a new one. A bar cannot be printed for a monitoring system. */
static const char *suggest_clearing(const struct inspection *in, const struct notice_folder *folder)
{
    enum { BYTES_PER_NAME = 100 }; /* with room for those that come meanwhile */
    const char *shell = arena_printf(in->arena, "zookeeper-shell.sh %s", zookeeper_word(in));
    return arena_printf(in->arena,
                        "KAFKA_OPTS=\"$KAFKA_OPTS -Djute.maxbuffer=%zu\" %s ls %s > zkadmin-notices.txt && "
                        "awk -v 'RS=[][, \\n]+' '/^[a-z_]+_[0-9]+$/ {print \"delete %s/\" $0}' zkadmin-notices.txt "
                        "> zkadmin-fix.txt && %s < zkadmin-fix.txt > zkadmin-fix.log",
                        folder->count * BYTES_PER_NAME, shell, folder->path, folder->path, shell);
}

static bool is_unread(const struct inspection *in, const struct notice_folder *folder)
{
    const struct controller *controller = &in->cluster->controller;
    if (!folder->for_controller || controller->kraft || controller->id == NO_BROKER || folder->count == 0)
        return false;
    return folder->oldest_ms > 0 ? folder->oldest_ms <= in->checkup->settled_ms : folder->count > FEW_NOTICES_TO_LIST;
}

void find_piled_notices(struct inspection *in)
{
    bool critical = in->rule->severity == SEVERITY_CRITICAL;
    VEC_EACH (folder, &in->checkup->notices) {
        bool many = folder->count >= MANY_NOTICES, unread = is_unread(in, folder);
        if ((folder->count >= TOO_MANY_NOTICES) != critical || !(many || unread))
            continue;
        const char *reader = folder->for_controller ? "a controller" : "brokers";
        const char *remedy =
            unread ? arena_printf(in->arena, "the controller does not read them; replace it with `%s`",
                                  suggest(in, "elect --controller"))
                   : arena_printf(
                         in->arena, "%sclear them, which takes minutes, with `%s`%s",
                         folder->for_controller ? "" : "find what keeps making these changes, and end that. Then ",
                         suggest_clearing(in, folder),
                         folder->for_controller || !critical ? ""
                                                             : ". Make any change again that the brokers have missed");
        if (many)
            add_finding(in, folder->count, remedy, "%s holds %zu notices; from about %d, %s may fail to list it",
                        folder->path, folder->count, TOO_MANY_NOTICES, reader);
        else
            add_finding(in, folder->count, remedy, "%s holds %zu unread notice%s%s%s", folder->path, folder->count,
                        text_plural(folder->count), folder->oldest_ms ? ", the oldest for " : "",
                        folder->oldest_ms ? duration_text(in->arena, in->cluster->seen_at_ms - folder->oldest_ms) : "");
    }
}
