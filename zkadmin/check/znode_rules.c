#include "check/advice.h"

/* Older replicas or an older ISR can make an empty replica the leader, and an older retention deletes messages. */
#define PUT_BACK                                                                                                       \
    "put back the data that a snapshot shows, with the set command of zookeeper-shell.sh, but with the replicas, ISR " \
    "and settings that the brokers still serve (kafka-topics.sh --describe --bootstrap-server): older ones can lose "  \
    "messages"
#define ADVICE_FOR_DENIED "put credentials that may read there into the file of --config"

/* A controller reads these as it takes over, and a malformed one stops it or costs a partition its elections. */
static bool endangers_controller(const struct unreadable *znode)
{
    return !znode->denied &&
           (text_starts_with(znode->path, PATH_TOPICS "/") || text_starts_with(znode->path, PATH_BROKERS "/") ||
            text_equal(znode->path, PATH_CONTROLLER) || text_equal(znode->path, PATH_CONTROLLER_EPOCH));
}

static bool registers_a_broker(struct inspection *in, const struct unreadable *znode)
{
    VEC_EACH (broker, &in->cluster->brokers)
        if (text_equal(znode->path, arena_printf(in->arena, PATH_BROKERS "/%d", broker->id)))
            return true;
    return false;
}

/* Never a state or the epoch: without its state, all replicas of a partition count as in sync; and the epoch must not
 * fall. A real topic has children, and so is safe from the command. Deleting /controller brings an election, which has
 * to wait for all other repairs. */
static bool may_be_deleted(struct inspection *in, const struct unreadable *znode, size_t malformed)
{
    if (text_starts_with(znode->path, PATH_BROKERS "/"))
        return !registers_a_broker(in, znode);
    return znode->topic || (text_equal(znode->path, PATH_CONTROLLER) && malformed == 1);
}

static const char *advice_for_dangerous(struct inspection *in, size_t malformed)
{
    struct text deletions = {0};
    size_t deletable = 0;
    bool of_broker = false;
    VEC_EACH (znode, &in->cluster->unreadable) {
        if (!endangers_controller(znode))
            continue;
        of_broker |= text_starts_with(znode->path, PATH_BROKERS "/") && registers_a_broker(in, znode);
        if (may_be_deleted(in, znode, malformed) && deletable++ < MOST_EXAMPLES)
            text_printf(in->arena, &deletions, "%s%s", deletions.count ? "; " : "", suggest_deletion(in, znode->path));
    }
    struct text advice = {0};
    text_printf(in->arena, &advice, "do not restart the controller until this is fixed; ");
    if (deletable > 0)
        text_printf(
            in->arena, &advice,
            "remove it with `%s`. ZooKeeper refuses that for a real topic, and for other znodes it is not safe: "
            "there, ",
            deletions.items);
    text_printf(in->arena, &advice, PUT_BACK "%s",
                of_broker ? ". Delete a broker's znode only if no broker with that id is running" : "");
    return advice.items;
}

/* The controller removes an election request at once, unless reading it throws, as it will for the next controller. */
static void find_dangerous_election(struct inspection *in)
{
    enum { SURELY_SEEN_MS = 10 * 1000 };
    const struct request *election = &in->cluster->election;
    if (election->garbled && in->cluster->seen_at_ms - election->created_ms > SURELY_SEEN_MS)
        add_finding(in, 1,
                    arena_printf(
                        in->arena,
                        "remove it, and replace the controller, which would miss the next election request: `%s && %s`",
                        suggest_deletion(in, PATH_ELECTION), suggest(in, "elect --controller")),
                    PATH_ELECTION " has malformed data, on which the next controller can fail");
}

void find_dangerous_znodes(struct inspection *in)
{
    struct examples malformed = {0};
    VEC_EACH (znode, &in->cluster->unreadable)
        if (endangers_controller(znode))
            ADD_EXAMPLE(in, &malformed, "%s (%s)", znode->path, znode->cause);
    add_examples(in, &malformed, "znode", "with malformed data, on which the next controller can fail",
                 advice_for_dangerous(in, malformed.count));
    find_dangerous_election(in);
}

void find_unreadable_znodes(struct inspection *in)
{
    struct examples denied = {0}, malformed = {0};
    VEC_EACH (znode, &in->cluster->unreadable) {
        if (znode->denied)
            ADD_EXAMPLE(in, &denied, "%s", znode->path);
        else if (!endangers_controller(znode))
            ADD_EXAMPLE(in, &malformed, "%s (%s)", znode->path, znode->cause);
    }
    add_examples(in, &denied, "znode", "with access denied", ADVICE_FOR_DENIED);
    add_examples(in, &malformed, "znode", "with malformed data", PUT_BACK);
}

static struct examples unreadable_in_plan(struct inspection *in, bool denied)
{
    const struct cluster *cluster = in->cluster;
    struct examples found = {0};
    VEC_EACH (move, in->preflight->plan) {
        bool first = move == in->preflight->plan->items || !text_equal(move[-1].topic, move->topic);
        const struct unreadable *needed[] = {first ? cluster_unreadable(cluster, TOPIC_PATH, move->topic) : NULL,
                                             first ? cluster_unreadable(cluster, PATH_TOPIC_CONFIGS "/%s", move->topic)
                                                   : NULL,
                                             cluster_unreadable(cluster, STATE_PATH, move->topic, move->partition)};
        for (size_t i = 0; i < COUNT_OF(needed); i++)
            if (needed[i] && needed[i]->denied == denied)
                ADD_EXAMPLE(in, &found, "%s (%s)", needed[i]->path, needed[i]->cause);
    }
    return found;
}

/* A run that goes on leaves such partitions by itself, and can do without a config if it sets no throttle. */
void find_malformed_in_plan(struct inspection *in)
{
    if (in->preflight->continues_run)
        return;
    struct examples malformed = unreadable_in_plan(in, false);
    add_examples(in, &malformed, "znode", "of the plan's topics with malformed data",
                 "plan again without these topics, or repair them as `zkadmin check` says");
}

void find_denied_in_plan(struct inspection *in)
{
    struct examples denied = unreadable_in_plan(in, true);
    add_examples(in, &denied, "znode", "of the plan's topics that may not be read", ADVICE_FOR_DENIED);
}
