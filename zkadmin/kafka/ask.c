/* Copies a question to the brokers' threads, and their answers back into one view. */
#include "kafka/survey.h"
#include "model/file_systems.h"

static const char *const *copy_keys(struct arena *arena, const char *const *keys)
{
    struct names copy = {0};
    if (!keys)
        return NULL;
    do
        VEC_PUSH(arena, &copy, arena_strdup(arena, *keys));
    while (*keys++);
    return copy.items;
}

static struct names *copy_names(struct arena *arena, const struct names *names)
{
    struct names *copy = ARENA_NEW(arena, struct names, 1);
    VEC_EACH (name, names)
        VEC_PUSH(arena, copy, arena_strdup(arena, *name));
    names_sort_unique(copy);
    return copy;
}

/* Neighbours in a sorted list share one copy of their topic's name. */
static const char *shared_name(struct arena *arena, const char *name, const char **last)
{
    return *last = text_equal(name, *last) ? *last : arena_strdup(arena, name);
}

static struct plan *copy_partitions(struct arena *arena, struct plan given, struct names *topics)
{
    struct plan *copy = ARENA_NEW(arena, struct plan, 1);
    const char *topic = NULL;
    given.items = arena_copy(arena, given.items, given.count, sizeof *given.items);
    VEC_SORT(&given, move_compare);
    VEC_EACH (each, &given) {
        if (!text_equal(each->topic, topic))
            VEC_PUSH(arena, topics, shared_name(arena, each->topic, &topic));
        if (each == given.items || move_compare(each, each - 1) != 0)
            plan_add(arena, copy, topic, each->partition);
    }
    return copy;
}

static struct question copy_question(struct arena *arena, struct question question)
{
    if (question.probe)
        return (struct question){.probe = true};
    if (question.parts & (VIEW_FOLLOWER_OFFSETS | VIEW_HISTORY))
        question.parts |= VIEW_OFFSETS;
    if (question.parts & VIEW_OFFSETS)
        question.parts |= VIEW_LOG_DIRS;
    struct names *topics = NULL;
    if (question.partitions) {
        topics = ARENA_NEW(arena, struct names, 1);
        question.partitions = copy_partitions(arena, *question.partitions, topics);
    }
    question.topics = question.topics ? copy_names(arena, question.topics) : topics;
    question.topic_keys = copy_keys(arena, question.topic_keys);
    question.broker_keys = copy_keys(arena, question.broker_keys);
    return question;
}

#define OWN_ITEMS(arena, vec)                                                                                          \
    ((vec)->items = arena_copy((arena), (vec)->items, (vec)->count, sizeof *(vec)->items),                             \
     (vec)->capacity = (vec)->count)

static void own_config(struct arena *arena, struct config *config)
{
    config->entity = arena_strdup(arena, config->entity);
    OWN_ITEMS(arena, &config->entries);
    VEC_EACH (entry, &config->entries) {
        entry->key = arena_strdup(arena, entry->key);
        entry->value = arena_strdup(arena, entry->value);
    }
}

static void own_served_topic(struct arena *arena, struct served_topic *topic)
{
    topic->name = arena_strdup(arena, topic->name);
    topic->id = arena_strdup(arena, topic->id);
    OWN_ITEMS(arena, &topic->partitions);
    VEC_EACH (partition, &topic->partitions) {
        partition->replicas = brokers_copy(arena, partition->replicas);
        partition->isr = brokers_copy(arena, partition->isr);
    }
}

static void own_group(struct arena *arena, struct consumer_group *group)
{
    const char *topic = NULL;
    group->name = arena_strdup(arena, group->name);
    OWN_ITEMS(arena, &group->partitions);
    VEC_EACH (read, &group->partitions)
        read->topic = shared_name(arena, read->topic, &topic);
}

static struct broker_view copy_broker(struct arena *arena, struct broker_view broker)
{
    struct answer *answers[] = {&broker.log_dirs_answer, &broker.offsets_answer, &broker.topic_configs_answer,
                                &broker.config_answer, &broker.groups_answer};
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        *answers[i] = answer_copy(arena, *answers[i]);
    OWN_ITEMS(arena, &broker.dirs);
    VEC_EACH (dir, &broker.dirs)
        dir->path = arena_strdup(arena, dir->path);
    const char *topic = NULL;
    OWN_ITEMS(arena, &broker.replicas);
    VEC_EACH (replica, &broker.replicas)
        replica->topic = shared_name(arena, replica->topic, &topic);
    OWN_ITEMS(arena, &broker.topic_configs);
    VEC_EACH (config, &broker.topic_configs)
        own_config(arena, config);
    own_config(arena, &broker.config);
    OWN_ITEMS(arena, &broker.served);
    VEC_EACH (served, &broker.served)
        own_served_topic(arena, served);
    broker.unknown_topics = *copy_names(arena, &broker.unknown_topics);
    broker.served_brokers = brokers_copy(arena, broker.served_brokers);
    OWN_ITEMS(arena, &broker.histories);
    VEC_EACH (history, &broker.histories)
        history->topic = shared_name(arena, history->topic, &topic);
    OWN_ITEMS(arena, &broker.groups);
    VEC_EACH (group, &broker.groups)
        own_group(arena, group);
    return broker;
}

static struct offline_view copy_offline(struct arena *arena, struct offline_view offline)
{
    const char *topic = NULL;
    offline.answer = answer_copy(arena, offline.answer);
    offline.topics = *copy_names(arena, &offline.topics);
    OWN_ITEMS(arena, &offline.partitions);
    VEC_EACH (partition, &offline.partitions) {
        partition->topic = shared_name(arena, partition->topic, &topic);
        partition->brokers = brokers_copy(arena, partition->brokers);
    }
    return offline;
}

static struct broker_view silent_broker(broker_id id, struct answer why, unsigned parts)
{
    const struct answer not_asked = {0};
    return (struct broker_view){
        .id = id,
        .latency_ms = -1,
        .log_dirs_answer = parts & VIEW_LOG_DIRS ? why : not_asked,
        .offsets_answer = parts & VIEW_OFFSETS ? why : not_asked,
        .topic_configs_answer = parts & VIEW_TOPIC_CONFIGS ? why : not_asked,
        .config_answer = parts & VIEW_BROKER_CONFIGS ? why : not_asked,
        .groups_answer = parts & VIEW_GROUPS ? why : not_asked,
    };
}

static const char *address_of(struct arena *arena, const struct broker_task *task, const struct endpoint *endpoint)
{
    if (task->outcome.status == ANSWER_NO_LISTENER)
        return NULL;
    struct listener_address used =
        task->on_next_listener ? endpoint->next : (struct listener_address){endpoint->host, endpoint->port};
    return arena_printf(arena, strchr(used.host, ':') ? "[%s]:%d" : "%s:%d", used.host, used.port);
}

/* What came last counts. A probe waits anew after each answer, so its timeout is a whole one of silence. */
static bool shows_life(const struct broker_task *task)
{
    enum answer_status status = task->outcome.status;
    return task->heard && status != ANSWER_OTHER_CLUSTER && status != ANSWER_UNREACHABLE &&
           !(status == ANSWER_TIMED_OUT && task->round->probe);
}

static const struct survey *survey_of(const struct broker_task *task)
{
    return task->outcome.status == ANSWER_OK ? task->data : NULL;
}

static struct broker_view view_of(struct arena *arena, const struct broker_task *task, const struct endpoint *endpoint,
                                  unsigned parts)
{
    struct answer answer = answer_copy(arena, task->outcome);
    const struct survey *survey = survey_of(task);
    struct broker_view broker =
        survey ? copy_broker(arena, survey->broker) : silent_broker(task->broker, answer, parts);
    broker.answer = answer;
    broker.address = address_of(arena, task, endpoint);
    broker.alive = shows_life(task);
    broker.other_protocol = endpoint->host && endpoint->why_none;
    broker.throttled = task->throttled;
    broker.release = broker.alive ? task->release : 0;
    return broker;
}

struct cluster_view *kafka_ask(struct arena *arena, struct kafka *kafka, const struct endpoints *brokers,
                               const struct question *question)
{
    struct round *round = round_new(brokers);
    struct survey_order *order = round->order = ARENA_NEW(round->arena, struct survey_order, 1);
    order->question = copy_question(round->arena, *question);
    round->work = survey_broker;
    round->probe = question->probe;
    pool_run(kafka, round, brokers, question->timeout_ms, question->wait_for_all || question->probe);

    struct cluster_view *view = ARENA_NEW(arena, struct cluster_view, 1);
    view->parts = order->question.parts;
    view->narrowed = question->partitions != NULL;
    if (view->parts & VIEW_OFFLINE_REPLICAS)
        view->offline.answer = (struct answer){ANSWER_UNREACHABLE, "no broker told them in time", "try again"};
    for (size_t i = 0; i < round->count; i++) {
        const struct broker_task *task = &round->tasks[i];
        const struct survey *survey = survey_of(task);
        VEC_PUSH(arena, &view->brokers, view_of(arena, task, &brokers->items[i], view->parts));
        enum answer_status so_far = view->offline.answer.status;
        if (survey && survey->offline.answer.status != ANSWER_NOT_ASKED &&
            (so_far == ANSWER_UNREACHABLE || so_far == ANSWER_TOO_OLD))
            view->offline = copy_offline(arena, survey->offline);
    }
    round_leave(kafka, round);
    view_settle(arena, view);
    view_find_file_systems(view);
    return view;
}

struct broker_view *kafka_probe_listeners(struct arena *arena, struct kafka *kafka, const struct endpoints *listeners,
                                          int64_t timeout_ms)
{
    struct round *round = round_new(listeners);
    round->probe = round->apart = true;
    pool_run(kafka, round, listeners, timeout_ms, true);
    struct broker_view *views = ARENA_NEW(arena, struct broker_view, round->count);
    for (size_t i = 0; i < round->count; i++)
        views[i] = view_of(arena, &round->tasks[i], &listeners->items[i], 0);
    round_leave(kafka, round);
    return views;
}
