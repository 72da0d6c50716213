#include "store/asker.h"

#include "base/clock.h"
#include "format/znodes/endpoints.h"
#include "model/bounds.h"
#include "model/static_settings.h"

enum {
    DEFAULT_SESSION_MS = 18000,       /* Kafka's, from 2.5; it was shorter before */
    EXPIRY_SLACK_MS = 4000,           /* ZooKeeper ends sessions at its ticks, which are 2 or 3 s apart */
    OUT_OF_REACH_PROBE_MS = 100,      /* each step pays this behind a firewall that drops packets */
    REFUSAL_LASTS_MS = 5 * 60 * 1000, /* an ACL may be granted while a run goes on */
};

static struct endpoint endpoint_of(struct arena *arena, const struct asker *asker, const struct broker *broker)
{
    struct znode node = {.data = broker->stored, .length = broker->stored ? strlen(broker->stored) : 0};
    return choose_endpoint(arena, broker->id, &node, asker->listener, asker->protocol);
}

struct endpoints asker_endpoints(struct arena *arena, const struct asker *asker, const struct cluster *cluster)
{
    struct endpoints endpoints = {0};
    VEC_EACH (broker, &cluster->brokers)
        VEC_PUSH(arena, &endpoints, endpoint_of(arena, asker, broker));
    return endpoints;
}

/* A restart may bring another release and other settings. The old ones stand until the broker tells anew. */
static struct broker_fact *fact_of(const struct asker *asker, const struct broker *broker)
{
    if (!broker_fact(asker->facts, broker->id)) {
        VEC_PUSH(asker->arena, asker->facts, (struct broker_fact){.id = broker->id});
        VEC_SORT(asker->facts, compare_by_id);
    }
    struct broker_fact *fact = VEC_FIND_ID(asker->facts, broker->id);
    if (fact->registered_zxid != broker->registered_zxid) {
        fact->registered_zxid = broker->registered_zxid;
        fact->life = LIFE_UNTESTED;
        fact->settings_are_current = false;
        fact->refused_dirs_ms = 0;
    }
    return fact;
}

struct cluster_view *asker_ask_some(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                                    struct broker_list ids, struct question question)
{
    struct endpoints endpoints = {0};
    VEC_EACH (broker, &cluster->brokers)
        if (brokers_contain(ids, broker->id))
            VEC_PUSH(arena, &endpoints, endpoint_of(arena, asker, broker));
    question.timeout_ms = question.timeout_ms ? question.timeout_ms : asker->timeout_ms;
    struct cluster_view *view = kafka_ask(arena, asker->kafka, &endpoints, &question);
    VEC_EACH (told, &view->brokers) {
        struct broker_fact *fact = fact_of(asker, cluster_broker(cluster, told->id));
        if (!question.probe && question.parts)
            fact->wants_login = view_wants_login(told);
        if (!told->alive)
            continue;
        enum answer_status dirs = told->log_dirs_answer.status;
        if (told->answer.status == ANSWER_OK && dirs != ANSWER_NOT_ASKED)
            fact->refused_dirs_ms = dirs == ANSWER_DENIED || dirs == ANSWER_TOO_OLD ? clock_steady_ms() : 0;
        fact->life = LIFE_SHOWN;
        fact->release = told->release ? told->release : fact->release;
        asker->facts->any_answered = true;
        asker->facts->out_of_reach = false;
    }
    return view;
}

struct cluster_view *asker_ask(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                               struct question question)
{
    return asker ? asker_ask_some(arena, asker, cluster, cluster_broker_ids(arena, cluster), question) : NULL;
}

struct broker_list asker_worth_asking(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                                      struct broker_list ids)
{
    VEC(broker_id) willing = {0};
    VEC_EACH (broker, &cluster->brokers) {
        int64_t refused_ms = fact_of(asker, broker)->refused_dirs_ms;
        if (brokers_contain(ids, broker->id) && (!refused_ms || clock_steady_ms() - refused_ms >= REFUSAL_LASTS_MS))
            VEC_PUSH(arena, &willing, broker->id);
    }
    return (struct broker_list){willing.items, willing.count};
}

static int64_t session_ms(const struct broker_facts *facts)
{
    int64_t longest = 0, told;
    VEC_EACH (fact, facts)
        if (config_get_number(&fact->settings, KEY_SESSION_TIMEOUT, &told) && told > longest && told < DAY_MS)
            longest = told;
    return longest ? longest : DEFAULT_SESSION_MS;
}

static bool session_is_over(const struct asker *asker, const struct broker_fact *fact, int64_t now_ms)
{
    return now_ms - fact->silent_since_ms >= session_ms(asker->facts) + EXPIRY_SLACK_MS;
}

/* `began_ms` is when the question went out. */
static void note_silence(const struct asker *asker, const struct cluster *cluster, const struct broker_view *told,
                         int64_t began_ms)
{
    struct broker_fact *fact = fact_of(asker, cluster_broker(cluster, told->id));
    if (fact->life < LIFE_SILENT) {
        fact->life = LIFE_SILENT;
        fact->silent_since_ms = began_ms;
        fact->silence = arena_printf(asker->arena, "%s%s%s", told->address ? told->address : "",
                                     told->address ? ": " : "", told->answer.cause ? told->answer.cause : "no answer");
    } else if (session_is_over(asker, fact, began_ms)) {
        fact->life = LIFE_OVERDUE;
    }
}

/* One that was given the whole time once gets it again only before it is given up. */
static bool deserves_patience(const struct asker *asker, const struct cluster *cluster, broker_id id, bool probing)
{
    const struct broker_fact *fact = fact_of(asker, cluster_broker(cluster, id));
    if (fact->life >= LIFE_SILENT)
        return probing && fact->life == LIFE_SILENT && session_is_over(asker, fact, clock_steady_ms());
    return asker->facts->any_answered || (asker->writes && !asker->facts->out_of_reach);
}

static bool ran_out_of_time(const struct broker_view *told)
{
    return told->answer.status == ANSWER_TIMED_OUT;
}

void asker_merge_views(struct arena *arena, struct cluster_view *view, const struct cluster_view *later)
{
    VEC_EACH (told, &later->brokers)
        view->brokers.items[view_broker(view, told->id) - view->brokers.items] = *told;
    if (view->offline.answer.status != ANSWER_OK)
        view->offline = later->offline;
    view_settle(arena, view);
}

/* All get a short time, so that a frozen broker which nobody needs delays nothing. */
struct cluster_view *asker_ask_patiently(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                                         struct broker_list ids, struct question question, struct broker_list needed)
{
    struct cluster_view *view = asker_ask_some(arena, asker, cluster, ids, question);
    VEC(broker_id) slow = {0};
    VEC_EACH (told, &view->brokers)
        if (ran_out_of_time(told) && brokers_contain(needed, told->id) &&
            deserves_patience(asker, cluster, told->id, question.probe))
            VEC_PUSH(arena, &slow, told->id);
    if (slow.count == 0)
        return view;
    question.timeout_ms = asker->patience_ms;
    question.wait_for_all = true;
    int64_t began_ms = clock_steady_ms();
    const struct cluster_view *late =
        asker_ask_some(arena, asker, cluster, (struct broker_list){slow.items, slow.count}, question);
    VEC_EACH (told, &late->brokers)
        if (!told->alive && asker->facts->any_answered)
            note_silence(asker, cluster, told, began_ms);
    asker->facts->out_of_reach = !asker->facts->any_answered;
    asker_merge_views(arena, view, late);
    return view;
}

struct cluster_view *asker_ask_needing(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                                       struct question question, struct broker_list needed)
{
    return asker ? asker_ask_patiently(arena, asker, cluster, cluster_broker_ids(arena, cluster), question, needed)
                 : NULL;
}

bool asker_probe(const struct asker *asker, const struct cluster *cluster, struct broker_list relied_on)
{
    if (!asker || relied_on.count == 0)
        return false;
    struct arena *scratch = arena_new();
    struct broker_fact *before = ARENA_NEW(scratch, struct broker_fact, cluster->brokers.count);
    for (size_t i = 0; i < cluster->brokers.count; i++)
        before[i] = *fact_of(asker, &cluster->brokers.items[i]);
    /* Until one has answered, only the others can tell a dead broker from a network that hides them all. */
    struct broker_list ids = asker->facts->any_answered ? relied_on : cluster_broker_ids(scratch, cluster);
    int64_t began_ms = clock_steady_ms();
    struct question probe = {.probe = true, .timeout_ms = asker->facts->out_of_reach ? OUT_OF_REACH_PROBE_MS : 0};
    const struct cluster_view *view = asker_ask_patiently(scratch, asker, cluster, ids, probe, ids);
    VEC_EACH (told, &view->brokers)
        if (!told->alive && asker->facts->any_answered && brokers_contain(relied_on, told->id))
            note_silence(asker, cluster, told, began_ms);
    asker->facts->out_of_reach = !asker->facts->any_answered;
    bool changed = false;
    for (size_t i = 0; i < cluster->brokers.count; i++) {
        const struct broker_fact *now = fact_of(asker, &cluster->brokers.items[i]);
        changed |= now->release != before[i].release ||
                   (now->life != before[i].life && (now->life >= LIFE_SILENT || before[i].life >= LIFE_SILENT));
    }
    arena_free(scratch);
    return changed;
}

void asker_note_settings(const struct asker *asker, const struct cluster *cluster, const struct cluster_view *view)
{
    VEC_EACH (told, &view->brokers) {
        struct broker_fact *fact = fact_of(asker, cluster_broker(cluster, told->id));
        if (told->config_answer.status == ANSWER_OK)
            fact->settings = static_settings_of(asker->arena, cluster, told);
        /* One that refused or is too old would only say so again. */
        fact->settings_are_current |= told->alive && !ran_out_of_time(told);
    }
}

struct cluster_view *asker_learn_settings(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                                          struct broker_list needed)
{
    if (!asker)
        return NULL;
    VEC(broker_id) untold = {0};
    VEC_EACH (broker, &cluster->brokers)
        if (!fact_of(asker, broker)->settings_are_current && fact_of(asker, broker)->life < LIFE_SILENT)
            VEC_PUSH(arena, &untold, broker->id);
    if (untold.count == 0)
        return NULL;
    struct question question = {.parts = VIEW_BROKER_CONFIGS, .broker_keys = static_setting_keys};
    struct cluster_view *view =
        asker_ask_patiently(arena, asker, cluster, (struct broker_list){untold.items, untold.count}, question, needed);
    asker_note_settings(asker, cluster, view);
    return view;
}

/* A broker reads ZooKeeper to tell a topic's config, which takes that much longer than a request that it answers from
 * memory. Each question begins with one of those. */
int64_t asker_time_zookeeper_trip(const struct asker *asker, const struct cluster *cluster, broker_id id,
                                  const char *topic)
{
    enum { TRIES = 3 }; /* the quickest counts: the others may have met a busy machine */
    const struct question question = {.parts = VIEW_TOPIC_CONFIGS,
                                      .topics = &(struct names){&topic, 1, 1},
                                      .topic_keys = (const char *const[]){KEY_CLEANUP_POLICY, NULL}};
    int64_t whole_ms = INT64_MAX, plain_ms = INT64_MAX;
    struct arena *scratch = arena_new();
    for (int i = 0; i < TRIES; i++) {
        int64_t began_ms = clock_steady_ms();
        const struct broker_view *broker =
            view_broker(asker_ask_some(scratch, asker, cluster, (struct broker_list){&id, 1}, question), id);
        if (!view_topic_config(broker, topic))
            break;
        whole_ms = least(whole_ms, clock_steady_ms() - began_ms);
        plain_ms = least(plain_ms, broker->latency_ms);
    }
    arena_free(scratch);
    return whole_ms == INT64_MAX ? -1 : most(whole_ms - 2 * plain_ms, 0);
}
