#include "ops/task/brokers.h"

#include "auth/files/client_properties.h"

bool task_may_ask_brokers(const struct task *task)
{
    return task->asking.mode != ASK_NO && !task->source->snapshot;
}

static bool open_asker(struct task *task, const struct cluster *cluster)
{
    const struct asking *asking = &task->asking;
    if (task->asker || !task_may_ask_brokers(task))
        return true;
    struct client_config config = {0};
    if (asking->command_config &&
        !client_config_load(task->arena, asking->command_config, &asking->java, &config, task->err))
        return false;
    struct asker asker = {.kafka = kafka_open(&config, cluster->id, task->err),
                          .listener = asking->listener,
                          .protocol = config.protocol,
                          .timeout_ms = asking->mode == ASK_YES ? asking->timeout_ms : AUTO_TIMEOUT_MS,
                          .patience_ms = asking->timeout_ms,
                          .required = asking->mode == ASK_YES,
                          .writes = task->writes || task->is_patient,
                          .arena = task->arena,
                          .facts = ARENA_NEW(task->arena, struct broker_facts, 1)};
    task->source->facts = asker.facts;
    task->job.asker = task->asker = asker.kafka ? arena_copy(task->arena, &asker, 1, sizeof asker) : NULL;
    return task->asker != NULL;
}

bool task_open_brokers(struct task *task, struct cluster *cluster)
{
    bool ok = open_asker(task, cluster);
    cluster->facts = task->source->facts;
    return ok;
}

/* A missing answer is an error with `--ask-brokers yes`, and else it is said once. */
bool task_accept_missing_answers(struct task *task, const struct cluster_view *view)
{
    struct error cause = {0};
    if (!view || view_is_complete(task->arena, view, view->parts, &cause))
        return true;
    if (task->asker->required) {
        *task->err = cause;
        return false;
    }
    if (!task->told_of_brokers)
        task_tell(task, task->writes || task->is_patient ? TONE_NOTE : TONE_ASIDE,
                  "going on with what ZooKeeper shows: %s", cause.message);
    task->told_of_brokers = true;
    return true;
}

struct cluster *task_load_brokers(struct task *task)
{
    /* What is unreadable is the business of the command's own load. */
    struct source source = *task->source;
    source.tolerant = true;
    source.watching = false;
    struct load load = {.parts = LOAD_CONFIGS, .topics = ARENA_NEW(task->arena, struct names, 1)};
    return cluster_load(task->arena, &source, load, task->err);
}

bool task_meet_brokers(struct task *task)
{
    if (!task_may_ask_brokers(task))
        return true;
    struct cluster *cluster = task_load_brokers(task);
    if (!cluster || !task_rely_on(task, cluster, (struct broker_list){0}))
        return false;
    task->brokers = cluster;
    return true;
}

bool task_ask(struct task *task, const struct cluster *cluster, struct question question, struct broker_list needed,
              const struct cluster_view **view)
{
    if (!open_asker(task, cluster))
        return false;
    *view = asker_ask_needing(task->arena, task->asker, cluster, question, needed);
    return task_accept_missing_answers(task, *view);
}

bool task_rely_on(struct task *task, struct cluster *cluster, struct broker_list brokers)
{
    if (!task_open_brokers(task, cluster))
        return false;
    asker_probe(task->asker, cluster, brokers);
    return task_accept_missing_answers(task, asker_learn_settings(task->arena, task->asker, cluster, brokers));
}

/* Before Kafka 1.0 a broker dies with its disk, so one that is too old to tell has none that failed. The
 * controller's list covers one that answers and does not tell, but not one that has just crashed. */
bool task_require_failed_disks_known(struct task *task, const struct cluster_view *view)
{
    if (!view)
        return true;
    VEC_EACH (broker, &view->brokers) {
        const struct answer *answer = &broker->log_dirs_answer;
        if (answer->status == ANSWER_OK || answer->status == ANSWER_TOO_OLD ||
            (broker->alive && view->offline.answer.status == ANSWER_OK))
            continue;
        error_set(task->err, ERR_UNREACHABLE,
                  "only the brokers know which disks have failed, and broker %d has not told: %s", broker->id,
                  answer->cause);
        return error_hint(task->err, "%s; or, to repair only what is on dead brokers, give --ask-brokers no",
                          view_wants_login(broker) ? "give --command-config with a login"
                          : answer->hint           ? answer->hint
                                                   : "try again");
    }
    return true;
}

bool task_note_reach(struct task *task)
{
    if (!task->asker || !task->asker->facts->out_of_reach)
        return true;
    if (task->asker->required) {
        error_set(task->err, ERR_UNREACHABLE, "no broker answers");
        return error_hint(task->err, "choose a listener that this machine reaches with --listener");
    }
    if (!task->told_of_brokers)
        task_say(task, "no broker is in reach, so each one that is registered counts as alive");
    task->told_of_brokers = true;
    return true;
}

void task_probe_and_name(const struct task *task, struct cluster *cluster, struct broker_list ids, enum tone tone)
{
    asker_probe(task->asker, cluster, ids);
    struct broker_list silent = brokers_silent(task->arena, cluster, ids, LIFE_SILENT);
    VEC_EACH (id, &silent)
        task_tell(task, tone, "%s, so it does not count as in sync", broker_absence_text(task->arena, cluster, *id));
}

void task_name_silent_brokers(const struct task *task, struct cluster *cluster, enum tone tone)
{
    cluster->facts = task->source->facts;
    VEC(broker_id) unheard = {0};
    for (size_t i = 0; cluster->view && i < cluster->view->brokers.count; i++) {
        const struct broker_view *broker = &cluster->view->brokers.items[i];
        if (!broker->alive && broker->answer.status != ANSWER_TIMED_OUT)
            VEC_PUSH(task->arena, &unheard, broker->id);
    }
    task_probe_and_name(task, cluster, (struct broker_list){unheard.items, unheard.count}, tone);
}
