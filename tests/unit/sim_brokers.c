/* Takes the place of the Kafka client: the world's brokers answer zkadmin's questions, or fail to. */
#include "sim_divert.h"
#include "sim_scan.h"

#include "kafka/log_tips.h"

#include <inttypes.h>

DIVERT(kafka_open);
DIVERT(kafka_close);
DIVERT(kafka_ask);
DIVERT(kafka_probe_listeners);
DIVERT(kafka_move_to_dirs);
DIVERT(kafka_find_log_tips);

enum { TELLS_EPOCHS = 202, TRIPS_OF_A_QUESTION = 3, LATE_GRACE_MS = 100 };

static const struct answer answered = {.status = ANSWER_OK};

bool brokers_can_be_asked(const struct trial *t)
{
    return !t->habits.never_asks && (t->world.access == OPEN || (t->world.access == WANTS_LOGIN && t->habits.logs_in));
}

bool brokers_could_be_probed(const struct trial *t)
{
    return !t->habits.never_asks && t->world.access != OUT_OF_REACH && !t->cut_off &&
           t->reconnected_zxid <= t->process->awake_zxid;
}

/* With no broker in reach the registrations count, unless this one has answered before. */
broker_set brokers_evidently_silent(const struct trial *t)
{
    const struct process *process = t->process;
    broker_set silent = world_silent(&t->world) | t->world.astray, evident = 0;
    EACH_BROKER (id) {
        int64_t since = t->world.brokers[id].silent_zxid;
        if (since <= process->awake_zxid || since <= process->asked_zxid[id])
            evident |= ONLY(id);
    }
    return silent & evident & (brokers_could_be_probed(t) ? ~0U : process->heard);
}

broker_set brokers_seemingly_in_sync(const struct trial *t, const struct world_partition *partition)
{
    return world_listed_in_sync(&t->world, partition) & ~(brokers_evidently_silent(t) & world_silent(&t->world));
}

struct kafka *simulated_kafka_open(const struct client_config *config, const char *cluster_id, struct error *err)
{
    return trial ? (struct kafka *)trial : real_kafka_open(config, cluster_id, err);
}

void simulated_kafka_close(struct kafka *kafka)
{
    if (!trial)
        real_kafka_close(kafka);
}

/* One question to several brokers at once, which takes as long as the slowest of them. */
struct round {
    struct question question;
    int64_t takes_ms;
};

static struct answer takes(struct round *round, int64_t ms, struct answer answer)
{
    round->takes_ms = ms > round->takes_ms ? ms : round->takes_ms;
    return answer;
}

static struct answer call(struct round *round, const struct endpoint *endpoint)
{
    static const struct answer refused = {ANSWER_UNREACHABLE, "Connection refused", "start it"},
                               timed_out = {ANSWER_TIMED_OUT, "no answer in time", "wait"};
    const struct question *question = &round->question;
    struct world *world = &trial->world;
    struct process *process = trial->process;
    broker_set it = ONLY(endpoint->id);
    if (!endpoint->host || (endpoint->why_none && !question->probe))
        return (struct answer){ANSWER_NO_LISTENER, "no such listener is registered", "give --command-config"};
    process->asked_zxid[endpoint->id] = world->tree.zxid;
    if (is_gone() || world->access == OUT_OF_REACH || (world->crashed | world->astray) & it)
        return refused;
    bool waits = question->wait_for_all || question->probe;
    int64_t latency_ms = world->brokers[endpoint->id].latency_ms;
    int64_t ms = question->probe ? latency_ms : TRIPS_OF_A_QUESTION * latency_ms;
    if (trial->cut_off || world->frozen & it || (waits ? latency_ms : ms) >= question->timeout_ms) {
        ms = process->late & it && !waits ? LATE_GRACE_MS : question->timeout_ms;
        process->late |= it;
        trial_count(trial, "a question times out");
        return takes(round, ms, timed_out);
    }
    process->late &= ~it;
    process->heard |= it;
    return takes(round, ms, answered);
}

static struct round round_begin(struct question question)
{
    faults_interleave(trial, WHILE_READING);
    return (struct round){.question = question};
}

static void round_end(const struct round *round)
{
    if (round->takes_ms > 0 && !is_gone())
        faults_pass_time(trial, round->takes_ms, false);
}

static bool is_asked_for(const struct question *question, const struct world_partition *partition)
{
    for (size_t i = 0; question->partitions && i < question->partitions->count; i++)
        if (question->partitions->items[i].partition == partition->id &&
            text_equal(question->partitions->items[i].topic, partition->topic->name))
            return true;
    return !question->partitions;
}

static bool is_topic_asked_for(const struct question *question, const struct world_topic *topic)
{
    bool asked = false;
    for (size_t i = 0; question->topics && i < question->topics->count; i++)
        asked |= text_equal(question->topics->items[i], topic->name);
    for (int i = 0; !question->topics && i < topic->count; i++)
        asked |= is_asked_for(question, &topic->partitions[i]);
    return asked && topic->exists;
}

static void tell_disks(struct arena *arena, struct broker_view *view)
{
    struct world *world = &trial->world;
    for (int i = 0; i < world->disk_count; i++) {
        const struct disk *disk = &world->brokers[view->id].disks[i];
        struct log_dir dir = {disk_paths[i], disk->failed, .total_bytes = SIZE_UNKNOWN, .usable_bytes = SIZE_UNKNOWN};
        if (world->release >= TELLS_DISK_SIZES && !disk->failed) {
            int64_t left = disk->size - world_disk_used(world, view->id, i);
            dir.total_bytes = disk->size * world->message_bytes;
            dir.usable_bytes = left > 0 ? left * world->message_bytes : 0;
        }
        VEC_PUSH(arena, &view->dirs, dir);
    }
}

static void tell_logs(struct arena *arena, const struct question *question, struct broker_view *view)
{
    struct world *world = &trial->world;
    EACH_PARTITION (world, partition) {
        const struct log *log = &partition->logs[view->id];
        if (log->disk == NO_DISK || partition->failed & ONLY(view->id) || !is_asked_for(question, partition))
            continue;
        struct replica_view replica = {partition->topic->name,
                                       partition->id,
                                       log->disk,
                                       .bytes = log_size(log) * world->message_bytes,
                                       .start_offset = OFFSET_UNKNOWN,
                                       .end_offset = OFFSET_UNKNOWN};
        struct replica_view future = replica;
        replica.leader = question->parts & VIEW_OFFSETS && partition->leader == view->id;
        if (replica.leader || question->parts & VIEW_FOLLOWER_OFFSETS) {
            replica.start_offset = log->start;
            replica.end_offset = log->end;
        }
        VEC_PUSH(arena, &view->replicas, replica);
        future.future = true;
        future.dir = log->future_disk;
        future.bytes = log->future_size * world->message_bytes;
        if (log->future_disk != NO_DISK)
            VEC_PUSH(arena, &view->replicas, future);
    }
}

/* A setting is that of `own`, else the brokers' dynamic default, else the one in server.properties. */
static struct config tell_config(struct arena *arena, const char *const *keys, const struct node *own, bool of_topic)
{
    struct world *world = &trial->world;
    const struct {
        const char *of_topic, *of_broker, *in_file;
    } settings[] = {
        {"min.insync.replicas", "min.insync.replicas", world->static_min_isr == 1 ? "1" : "2"},
        {"retention.ms", "log.retention.ms", "604800000"},
        {"retention.bytes", "log.retention.bytes", "-1"},
        {"cleanup.policy", "log.cleanup.policy", "delete"},
        {"unclean.leader.election.enable", "unclean.leader.election.enable", "false"},
        {"max.message.bytes", "message.max.bytes", "1048588"},
        {NULL, "zookeeper.session.timeout.ms", world->release >= LONGER_SESSIONS ? "18000" : "6000"},
        {NULL, "replication.quota.window.num", "2"},
        {NULL, "replication.quota.window.size.seconds", "1"},
    };
    struct config config = {.entity = own->path + strlen("/config/"), .exists = true};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *key = of_topic ? settings[i].of_topic : settings[i].of_broker;
        bool wanted = !keys;
        for (const char *const *each = keys; each && *each; each++)
            wanted |= text_equal(*each, key);
        if (!key || !wanted)
            continue;
        const char *value = world_config(own, key);
        value = value ? value : world_config(world->broker_defaults, settings[i].of_broker);
        config_set(arena, &config, key, value ? scan_string(arena, value) : settings[i].in_file);
    }
    return config;
}

static void tell(struct arena *arena, const struct question *question, struct broker_view *view)
{
    struct world *world = &trial->world;
    if (question->parts & VIEW_LOG_DIRS) {
        tell_disks(arena, view);
        tell_logs(arena, question, view);
    }
    for (const struct world_topic *topic = world->topics; topic < world->topics + WORLD_TOPICS; topic++)
        if (question->parts & VIEW_TOPIC_CONFIGS && is_topic_asked_for(question, topic))
            VEC_PUSH(arena, &view->topic_configs, tell_config(arena, question->topic_keys, topic->config, true));
    if (question->parts & VIEW_BROKER_CONFIGS)
        view->config = tell_config(arena, question->broker_keys, world->brokers[view->id].config, false);
    view->latency_ms = world->brokers[view->id].latency_ms;
    view->sizes_ms = view->offsets_ms = world->tree.now_ms;
    broker_view_settle(view);
}

static struct offline_view tell_offline(struct arena *arena, const struct question *question)
{
    struct offline_view offline = {.answer = answered};
    EACH_PARTITION (&trial->world, partition) {
        if (!is_topic_asked_for(question, partition->topic))
            continue;
        struct replicas ids = replicas_in_order(partition->replicas.set & ~world_online(&trial->world, partition));
        struct broker_list brokers = {arena_copy(arena, ids.at, (size_t)ids.count, sizeof *ids.at), (size_t)ids.count};
        VEC_PUSH(arena, &offline.topics, partition->topic->name);
        if (brokers.count > 0)
            VEC_PUSH(arena, &offline.partitions,
                     (struct offline_partition){partition->topic->name, partition->id, brokers});
    }
    return offline;
}

struct cluster_view *simulated_kafka_ask(struct arena *arena, struct kafka *kafka, const struct endpoints *brokers,
                                         const struct question *question)
{
    if (!trial)
        return real_kafka_ask(arena, kafka, brokers, question);
    struct round round = round_begin(*question);
    unsigned parts = question->probe ? 0 : question->parts;
    parts |= parts & VIEW_FOLLOWER_OFFSETS ? VIEW_OFFSETS : 0;
    round.question.parts = parts |= parts & VIEW_OFFSETS ? VIEW_LOG_DIRS : 0;
    struct cluster_view *view = ARENA_NEW(arena, struct cluster_view, 1);
    *view = (struct cluster_view){.parts = parts, .narrowed = question->partitions != NULL};
    if (parts & VIEW_OFFLINE_REPLICAS)
        view->offline.answer = (struct answer){ANSWER_UNREACHABLE, "no broker told them in time", "try again"};
    broker_set asked = 0, alive = 0;
    VEC_EACH (endpoint, brokers) {
        const struct answer answer = call(&round, endpoint), not_asked = {0};
        struct broker_view broker = {
            .id = endpoint->id,
            .address = answer.status == ANSWER_NO_LISTENER ? NULL : "127.0.0.1:1",
            .answer = answer,
            .log_dirs_answer = parts & VIEW_LOG_DIRS ? answer : not_asked,
            .offsets_answer = parts & VIEW_OFFSETS ? answer : not_asked,
            .topic_configs_answer = parts & VIEW_TOPIC_CONFIGS ? answer : not_asked,
            .config_answer = parts & VIEW_BROKER_CONFIGS ? answer : not_asked,
            .alive = answer.status == ANSWER_OK,
            .other_protocol = endpoint->host && endpoint->why_none,
            .release = answer.status == ANSWER_OK ? trial->world.release : 0,
            .latency_ms = -1,
        };
        if (broker.alive)
            tell(arena, &round.question, &broker);
        if (broker.alive && view->offline.answer.status == ANSWER_UNREACHABLE)
            view->offline = tell_offline(arena, question);
        VEC_PUSH(arena, &view->brokers, broker);
        asked |= ONLY(broker.id);
        alive |= broker.alive ? ONLY(broker.id) : 0;
    }
    if (trial->tracing)
        trial_trace(trial, "  asks [%s] for parts %u%s; [%s] answer, in %" PRId64 " ms",
                    replicas_text(arena, replicas_in_order(asked)), parts, question->probe ? " (a probe)" : "",
                    replicas_text(arena, replicas_in_order(alive)), round.takes_ms);
    if (question->probe && alive && asked & world_silent(&trial->world))
        trial_count(trial, "a probe finds a registered broker silent");
    view_settle(arena, view);
    round_end(&round);
    return view;
}

struct broker_view *simulated_kafka_probe_listeners(struct arena *arena, struct kafka *kafka,
                                                    const struct endpoints *listeners, int64_t timeout_ms)
{
    if (!trial)
        return real_kafka_probe_listeners(arena, kafka, listeners, timeout_ms);
    const struct question probe = {.timeout_ms = timeout_ms, .probe = true};
    const struct cluster_view *view = simulated_kafka_ask(arena, kafka, listeners, &probe);
    struct broker_view *each = ARENA_NEW(arena, struct broker_view, listeners->count);
    for (size_t i = 0; i < listeners->count; i++)
        each[i] = *view_broker(view, listeners->items[i].id); /* a broker of the world has one listener */
    return each;
}

static struct world_partition *partition_named(const char *topic, int id)
{
    EACH_PARTITION (&trial->world, partition)
        if (partition->id == id && partition->topic->exists && text_equal(partition->topic->name, topic))
            return partition;
    return NULL;
}

static enum dir_move_result take_move(const struct dir_move *move)
{
    struct world *world = &trial->world;
    struct world_partition *partition = partition_named(move->topic, move->partition);
    int disk = 0;
    while (disk < world->disk_count && !text_equal(disk_paths[disk], move->path))
        disk++;
    if (disk == world->disk_count)
        return DIR_MOVE_NO_SUCH_DIR;
    if (!partition)
        return DIR_MOVE_REFUSED;
    if (world->brokers[move->broker].disks[disk].failed || partition->failed & ONLY(move->broker))
        return DIR_MOVE_DIR_FAILED;
    struct log *log = &partition->logs[move->broker];
    trial_trace(trial, "  tells broker %d to put %s-%d in %s", move->broker, move->topic, move->partition, move->path);
    PROMISE(trial, !trial->process->order.dry_run, "a dry run changes nothing");
    if (log->disk == NO_DISK) {
        log->wished_disk = disk;
        return DIR_MOVE_NOTED;
    }
    if (disk == log->disk && log->future_disk != NO_DISK) {
        trial_count(trial, "a move between disks is stopped");
        log->future_disk = NO_DISK;
        log->future_size = 0;
        log->future_is_stuck = false;
    } else if (disk != log->disk && disk != log->future_disk) {
        log->future_disk = disk;
        disks_judge_move(trial, move->broker);
    }
    return DIR_MOVE_ACCEPTED;
}

bool simulated_kafka_move_to_dirs(struct arena *arena, struct kafka *kafka, const struct endpoints *brokers,
                                  struct dir_move *moves, size_t count, int64_t timeout_ms)
{
    if (!trial)
        return real_kafka_move_to_dirs(arena, kafka, brokers, moves, count, timeout_ms);
    struct round round = round_begin((struct question){.timeout_ms = timeout_ms, .wait_for_all = true});
    bool all_taken = true;
    for (struct dir_move *move = moves; move < moves + count; move++) {
        move->result = DIR_MOVE_REFUSED;
        move->answer = (struct answer){ANSWER_UNREACHABLE, "the broker is not registered", "start the broker"};
        VEC_EACH (endpoint, brokers) {
            if (endpoint->id != move->broker)
                continue;
            move->answer = call(&round, endpoint);
            move->result = move->answer.status == ANSWER_OK ? take_move(move) : DIR_MOVE_UNKNOWN;
            if (move->result > DIR_MOVE_NOTED)
                move->answer = (struct answer){ANSWER_INVALID, "the broker refuses", "choose another directory"};
        }
        all_taken &= move->answer.status == ANSWER_OK;
    }
    round_end(&round);
    return all_taken;
}

/* The world's logs differ only in length, so all their messages are of one epoch. */
struct answer simulated_kafka_find_log_tips(struct arena *arena, struct kafka *kafka, const struct endpoints *brokers,
                                            struct log_tips *tips, int64_t timeout_ms)
{
    if (!trial)
        return real_kafka_find_log_tips(arena, kafka, brokers, tips, timeout_ms);
    struct round round = round_begin((struct question){.timeout_ms = timeout_ms, .wait_for_all = true});
    struct answer failure = answered;
    VEC_EACH (endpoint, brokers) {
        struct answer answer = call(&round, endpoint);
        failure = answer.status == ANSWER_OK ? failure : answer;
        VEC_EACH (tip, tips) {
            const struct world_partition *partition = partition_named(tip->topic, tip->partition);
            if (answer.status != ANSWER_OK || tip->broker != endpoint->id || !partition ||
                trial->world.release < TELLS_EPOCHS || partition->failed & ONLY(tip->broker) ||
                log_size(&partition->logs[tip->broker]) == 0)
                continue;
            tip->leader_epoch = 0;
            tip->timestamp_ms = tip->offset = partition->logs[tip->broker].end - 1;
        }
    }
    round_end(&round);
    return failure;
}
