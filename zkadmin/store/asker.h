/* Puts questions to the brokers that ZooKeeper lists, and keeps what they tell of themselves. */
#pragma once
#include "kafka/kafka.h"
#include "model/cluster.h"

enum { PROBE_EVERY_MS = 500 }; /* while a silent broker is waited for */

struct asker {
    struct kafka *kafka;
    const char *listener; /* NULL for the first that has the protocol */
    enum security_protocol protocol;
    int64_t timeout_ms;  /* for a question that sets none */
    int64_t patience_ms; /* for a broker that is needed: the whole --timeout */
    bool required;       /* --ask-brokers yes */
    bool writes;         /* the command does, or the operator will: it is patient also if no broker has answered yet */
    struct arena *arena; /* of the facts */
    struct broker_facts *facts;
};

/* Each takes a NULL asker, for brokers that are not to be asked, and then gives NULL or false. */

struct endpoints asker_endpoints(struct arena *arena, const struct asker *asker, const struct cluster *cluster);
/* Asks all registered brokers. */
struct cluster_view *asker_ask(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                               struct question question);
/* Like asker_ask, but one of `needed` that is slow gets the whole --timeout, unless it is known to be silent. */
struct cluster_view *asker_ask_needing(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                                       struct question question, struct broker_list needed);
/* Finds out, with no login, whether those of `relied_on` that are registered are alive right now. Call it just before
 * a step relies on them. True if that changed the life or the release of any broker, so that the step must be decided
 * again. */
bool asker_probe(const struct asker *asker, const struct cluster *cluster, struct broker_list relied_on);
/* Learns server.properties from each broker that has not told it since it registered. Needs the brokers' configs.
 * Gives the view of that question, or NULL if there was nothing to ask. */
struct cluster_view *asker_learn_settings(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                                          struct broker_list needed);
/* From a view of the caller's own, which has VIEW_BROKER_CONFIGS with at least static_setting_keys. */
void asker_note_settings(const struct asker *asker, const struct cluster *cluster, const struct cluster_view *view);

/* The asker of these is not NULL. The first two are asker_ask and asker_ask_needing for the registered ones of `ids`.
 */

struct cluster_view *asker_ask_some(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                                    struct broker_list ids, struct question question);
struct cluster_view *asker_ask_patiently(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                                         struct broker_list ids, struct question question, struct broker_list needed);
/* Some brokers of `view` were asked again. */
void asker_merge_views(struct arena *arena, struct cluster_view *view, const struct cluster_view *later);
/* For a loop that asks for log directories: the registered ones of `ids`, less those that have lately denied them or
 * were too old. */
struct broker_list asker_worth_asking(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                                      struct broker_list ids);
/* The round trip from a broker to ZooKeeper, in ms; negative if it does not tell the config of `topic`. */
int64_t asker_time_zookeeper_trip(const struct asker *asker, const struct cluster *cluster, broker_id id,
                                  const char *topic);
