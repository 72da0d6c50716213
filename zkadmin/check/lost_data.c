/* Advice for replicas whose data may be gone. Kafka elects by the ISR and never looks at the logs: a replica that was
 * last in sync and comes back empty leads, and the others cut their logs to match. So they have to lead first. */
#include "check/advice.h"
#include "logs/offline.h"
#include "safety/stray.h"

enum { MOST_PARTITIONS_IN_COMMAND = 20 };

/* The partitions with no leader whose other replicas would be erased if certain brokers came back empty. */
struct endangered {
    size_t count;
    struct suspects others_down;
    struct names electable; /* the first of those with a replica outside the ISR */
    size_t all_electable;
    struct names topics;      /* of all those */
    bool electable_elsewhere; /* another partition has one too, and waits for other brokers */
    bool unknown;             /* a topic or a state is unreadable */
};

static size_t count_among(struct broker_list list, struct broker_list brokers)
{
    return brokers.count - brokers_count_missing(list, brokers);
}

static void note_endangered(const struct inspection *in, struct endangered *endangered, const char *topic,
                            const struct partition *partition, struct broker_list brokers)
{
    struct broker_list may_lead = partition->state ? partition->state->isr : partition->replicas;
    size_t awaited = count_among(brokers, may_lead);
    bool electable = !brokers_contain_all(may_lead, partition->replicas);
    if (awaited == 0 || partition->replicas.count < 2) {
        endangered->electable_elsewhere |= electable;
        return;
    }
    endangered->count++;
    VEC_EACH (id, &partition->replicas) {
        bool only_one_awaited = awaited == 1 && brokers_contain(may_lead, *id) && brokers_contain(brokers, *id);
        if (!only_one_awaited && !cluster_broker(in->cluster, *id))
            VEC_PUSH(in->arena, &endangered->others_down, *id);
    }
    if (!electable)
        return;
    if (endangered->topics.count == 0 || endangered->topics.items[endangered->topics.count - 1] != topic)
        VEC_PUSH(in->arena, &endangered->topics, topic);
    if (endangered->all_electable++ < MOST_PARTITIONS_IN_COMMAND)
        VEC_PUSH(in->arena, &endangered->electable, arena_printf(in->arena, "%s-%d", topic, partition->id));
}

static struct endangered endangered_by(const struct inspection *in, struct broker_list brokers)
{
    struct endangered endangered = {0};
    VEC_EACH (znode, &in->cluster->unreadable)
        endangered.unknown |= text_starts_with(znode->path, PATH_TOPICS "/");
    CLUSTER_EACH_PARTITION (topic, partition, in->cluster)
        if (partition_is_offline(in->cluster, topic, partition))
            note_endangered(in, &endangered, topic->name, partition, brokers);
    return endangered;
}

static const char *their_data(struct broker_list brokers)
{
    return brokers.count == 1 ? "its data" : "their data";
}

const char *only_with_data(const struct inspection *in, struct broker_list brokers)
{
    struct endangered endangered = in->checkup ? endangered_by(in, brokers) : (struct endangered){.unknown = true};
    return endangered.count > 0 || endangered.unknown ? arena_printf(in->arena, " only with %s", their_data(brokers))
                                                      : "";
}

static const char *unclean_election(const struct inspection *in, const struct endangered *endangered)
{
    if (in->cluster->controller.kraft)
        return "hold an unclean election with kafka-leader-election.sh. It takes the first replica that runs, so see "
               "to it that this one has the largest log";
    bool by_topic = endangered->all_electable > endangered->electable.count && !endangered->electable_elsewhere;
    const struct names *names = by_topic ? &endangered->topics : &endangered->electable;
    struct text list = {0};
    for (size_t i = 0; i < names->count && i < MOST_TOPICS_IN_COMMAND; i++)
        text_printf(in->arena, &list, "%s%s", i ? "," : "", names->items[i]);
    bool names_all = by_topic ? names->count <= MOST_TOPICS_IN_COMMAND : names->count == endangered->all_electable;
    return arena_printf(in->arena, "run `%s`, which shows what survives%s",
                        suggest(in, "elect --unclean --%s %s", by_topic ? "topics" : "partitions",
                                text_shell_word(in->arena, text_string(&list))),
                        names_all ? "" : ", and check again for the rest");
}

const char *before_empty_start(const struct inspection *in, struct broker_list brokers)
{
    static const char harm[] = "and the other replicas would cut their logs to match";
    const char *named = brokers_named(in, brokers);
    if (!in->checkup) /* only the states of the plan's partitions are loaded */
        return arena_printf(in->arena, "follow `%s` before %s comes back empty: it could lead with no messages, %s",
                            suggest(in, "check"), brokers.count == 1 ? named : "a broker", harm);
    struct endangered endangered = endangered_by(in, brokers);
    if (endangered.count == 0)
        return endangered.unknown ? arena_printf(in->arena,
                                                 "%s must not come back empty until unreadable-znode is fixed, since "
                                                 "it is not known who was last in sync there",
                                                 named)
                                  : NULL;
    struct text advice = {0};
    text_printf(in->arena, &advice,
                "%s must not come back empty yet: %s would lead %zu partition%s with no messages, %s. First ", named,
                brokers.count == 1 ? "it" : "they", endangered.count, text_plural(endangered.count), harm);
    struct broker_list down = suspects_distinct(in, &endangered.others_down);
    if (down.count > 0)
        text_printf(in->arena, &advice, "start %s only with %s, and ", brokers_named(in, down), their_data(down));
    text_printf(in->arena, &advice, "%s",
                endangered.all_electable > 0 ? unclean_election(in, &endangered) : "wait until another replica leads");
    return text_string(&advice);
}

const char *once_empty_is_safe(const struct inspection *in, struct broker_list brokers, const char *step)
{
    const char *first = before_empty_start(in, brokers);
    return first ? arena_printf(in->arena, "%s. Only then %s", first, step) : step;
}

const char *advice_for_failed_disk(const struct inspection *in, broker_id id)
{
    const char *restart =
        arena_printf(in->arena, "restart broker %d once `%s` agrees", id, suggest(in, "safe-to-stop %d", id));
    const char *first = before_empty_start(in, (struct broker_list){&id, 1});
    if (!first)
        return arena_printf(in->arena, "repair or replace the disk, and %s", restart);
    return arena_printf(in->arena,
                        "bring the disk back with its data, and restart the broker. If that data is lost, %s. Only "
                        "then replace the disk, and %s",
                        first, restart);
}

struct first_leader first_election_of(const struct inspection *in, const struct topic *topic,
                                      const struct partition *partition)
{
    const struct cluster *cluster = in->cluster;
    struct first_leader first = {FIRST_ELECTION_NONE, NO_BROKER};
    /* A topic that looks new may have been made again over old logs. */
    bool starting = partition_is_starting(cluster, topic, partition);
    if (partition->state || topic->deleting || !(starting || partition_is_offline(cluster, topic, partition)))
        return first;
    int64_t leaders_bytes = SIZE_UNKNOWN, most_bytes = SIZE_UNKNOWN;
    bool all_told = true;
    VEC_EACH (id, &partition->replicas) {
        const struct broker_view *broker = view_broker(cluster->view, *id);
        const struct replica_view *replica = view_replica(broker, topic->name, partition->id);
        int64_t held = replica ? replica->bytes : 0;
        all_told &= broker && broker->log_dirs_answer.status == ANSWER_OK;
        if (leaders_bytes == SIZE_UNKNOWN && cluster_broker(cluster, *id))
            leaders_bytes = held;
        if (held > most_bytes) {
            first.fullest = *id;
            most_bytes = held;
        }
    }
    if (partition->replicas.count > 1 && !all_told)
        first.outcome = FIRST_ELECTION_UNKNOWN;
    else if (leaders_bytes != SIZE_UNKNOWN)
        first.outcome = leaders_bytes < most_bytes ? FIRST_ELECTION_LOSES : FIRST_ELECTION_SAFE;
    if (starting && first.outcome != FIRST_ELECTION_LOSES)
        first.outcome = FIRST_ELECTION_NONE;
    return first;
}

/* To restart the controller would not do: its own replica would be down at that election. */
const char *advice_for_no_state(const struct inspection *in)
{
    struct examples fullest = {0};
    bool at_stake = false, electable = false;
    CLUSTER_EACH_PARTITION (topic, partition, in->cluster) {
        struct first_leader first = first_election_of(in, topic, partition);
        at_stake |= first.outcome == FIRST_ELECTION_LOSES || first.outcome == FIRST_ELECTION_UNKNOWN;
        electable |= first.outcome == FIRST_ELECTION_SAFE;
        if (first.outcome == FIRST_ELECTION_LOSES)
            ADD_EXAMPLE(in, &fullest, "%s-%d: broker %d", topic->name, partition->id, first.fullest);
    }
    const char *election = suggest(in, "elect --controller");
    if (!at_stake)
        return electable ? arena_printf(in->arena, "the controller has elected no first leader; replace it with `%s`",
                                        election)
                         : NULL;
    return arena_printf(in->arena,
                        "with no state znode, the next controller makes the first running replica the leader, and the "
                        "others cut their logs to match. So in the topic's znode list the replica with the largest log "
                        "first%s, with the set command of zookeeper-shell.sh. While that broker runs, replace the "
                        "controller with `%s`",
                        fullest.count > 0 ? arena_printf(in->arena, " (%s)", examples_text(in, &fullest)) : "",
                        election);
}

/* A copy needs no restart, which a damaged cluster may not bear. */
const char *before_any_move(const struct inspection *in)
{
    struct examples strays = {0};
    for (size_t i = 0; in->checkup && i < in->checkup->strays.count; i++) {
        const struct stray *stray = &in->checkup->strays.items[i];
        if (cluster_partition(in->cluster, stray->topic, stray->partition) &&
            stray_may_be_last_copy(in->cluster, in->cluster->view, stray->topic, stray->partition, stray->broker))
            ADD_EXAMPLE(in, &strays, "%s-%d on broker %d", stray->topic, stray->partition, stray->broker);
    }
    if (strays.count == 0)
        return "";
    return arena_printf(
        in->arena,
        "copy aside the strays that may hold more than their leaders, since a move onto one erases it (%s). Then ",
        examples_text(in, &strays));
}
