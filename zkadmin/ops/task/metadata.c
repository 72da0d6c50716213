#include "ops/task/metadata.h"

#include "model/paths.h"
#include "store/lost_load.h"

/* A partition takes about 45 bytes of an answer, and a few microseconds of a request thread. One broker is asked about
 * this many, which shows what the controller has got wrong for all. The others share as many again, which shows who
 * has stopped hearing. */
enum { PARTITIONS_TO_COMPARE = 10000 };

bool task_read_election_time(struct task *task, int64_t *elected_ms)
{
    struct znode node = {.path = PATH_CONTROLLER};
    bool ok = source_read(task->arena, task->source, &(struct read){.nodes = &node, .count = 1}, task->err);
    *elected_ms = node.changed_ms;
    return ok;
}

static const struct cluster_view *ask(const struct task *task, struct arena *arena, const struct endpoints *brokers,
                                      const struct names *topics)
{
    struct question question = {VIEW_SERVED_TOPICS, task->asker->timeout_ms, .topics = topics};
    return brokers->count > 0 ? kafka_ask(arena, task->asker->kafka, brokers, &question)
                              : ARENA_NEW(arena, struct cluster_view, 1);
}

/* One that refused the login is not troubled again. */
static bool would_tell(const struct cluster *cluster, const struct endpoint *broker)
{
    const struct broker_view *told = view_broker(cluster->view, broker->id);
    return !broker->why_none && broker_life(cluster, broker->id) == LIFE_SHOWN &&
           (!told || told->answer.status == ANSWER_OK);
}

struct metadata_survey task_survey_metadata(struct task *task, struct arena *arena, const struct cluster *cluster,
                                            int64_t elected_ms, int64_t until_ms)
{
    struct metadata_survey survey = {0};
    if (!task->asker)
        return survey;
    struct endpoints listeners = asker_endpoints(arena, task->asker, cluster);
    struct names many = topics_worth_comparing(arena, cluster, until_ms, PARTITIONS_TO_COMPARE),
                 few = topics_worth_comparing(arena, cluster, until_ms, PARTITIONS_TO_COMPARE / (listeners.count + 1)),
                 none = {0};
    enum { MANY, FEW, NONE };
    struct {
        const struct names *topics;
        struct endpoints brokers;
    } groups[] = {[MANY] = {.topics = &many}, [FEW] = {.topics = &few}, [NONE] = {.topics = &none}};
    bool is_small = few.count == many.count;
    VEC_EACH (broker, &listeners) {
        if (!would_tell(cluster, broker))
            continue;
        /* To name a topic to an older one could create it, so it is asked for all. */
        bool takes_names = broker_release(cluster, broker->id) >= RELEASE(0, 11);
        int group = is_small ? MANY : !takes_names ? NONE : groups[MANY].brokers.count == 0 ? MANY : FEW;
        VEC_PUSH(arena, &groups[group].brokers, *broker);
    }
    struct metadata_comparison comparison = {cluster, &listeners, elected_ms};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        struct arena *scratch = arena_new();
        const struct cluster_view *view = ask(task, scratch, &groups[i].brokers, groups[i].topics);
        stale_brokers_add(arena, &comparison, view, &survey.stale);
        VEC_EACH (told, &view->brokers) {
            survey.brokers += told->answer.status == ANSWER_OK;
            if (told->answer.status == ANSWER_OK && groups[i].topics->count > survey.topics)
                survey.topics = groups[i].topics->count;
        }
        arena_free(scratch);
    }
    return survey;
}

bool task_look_again_at_metadata(struct task *task, const struct cluster *cluster, struct stale_brokers *stale)
{
    struct arena *arena = task->arena;
    struct names *topics = ARENA_NEW(arena, struct names, 1);
    VEC_EACH (broker, stale)
        if (broker->topic)
            VEC_PUSH(arena, topics, broker->topic);
    names_sort_unique(topics);
    struct endpoints listeners = asker_endpoints(arena, task->asker, cluster), asked = {0};
    VEC_EACH (broker, &listeners)
        if (VEC_FIND_ID(stale, broker->id))
            VEC_PUSH(arena, &asked, *broker);
    const struct cluster_view *view = ask(task, arena, &asked, topics);

    /* Read afterwards, so that whatever has changed meanwhile counts as new. */
    struct source source = *task->source;
    source.tolerant = true;
    struct cluster *now =
        cluster_load(arena, &source, (struct load){.parts = LOAD_STATES, .topics = topics}, task->err);
    struct metadata_comparison comparison = {now, &listeners, 0};
    if (!now || !task_read_election_time(task, &comparison.elected_ms))
        return false;
    now->lost = cluster->lost;
    *stale = (struct stale_brokers){0};
    if (comparison.elected_ms > 0)
        stale_brokers_add(arena, &comparison, view, stale);
    return true;
}

bool task_find_lost_znodes(struct task *task, struct cluster *cluster)
{
    struct arena *arena = task->arena;
    if (!load_lost_znodes(arena, task->source, task->asker, cluster, task->err))
        return false;
    if (!cluster->lost || cluster->lost->topics.count == 0 || cluster->lost->repair_is_open)
        return true;
    struct lost_znodes *lost = arena_copy(arena, cluster->lost, 1, sizeof *lost);
    size_t count = lost->topics.count;
    struct znode *nodes = ARENA_NEW(arena, struct znode, count);
    for (size_t i = 0; i < count; i++)
        nodes[i].path = arena_printf(arena, TOPIC_PATH, lost->topics.items[i]);
    if (!source_read(arena, task->source, &(struct read){.nodes = nodes, .count = count}, task->err))
        return false;
    VEC_KEEP_IF(topic, &lost->topics, !nodes[topic - lost->topics.items].never_had_children);
    cluster->lost = lost;
    return true;
}
