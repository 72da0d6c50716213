/* What a change of controller or of a coordinator would do. A new controller believes whatever the znodes say. */
#include "check/advice.h"
#include "model/lost.h"
#include "safety/coordinator_load.h"

static const char *see_check(const struct inspection *in)
{
    return arena_printf(in->arena, "`%s` says how to put that right", suggest(in, "check"));
}

void find_controller_traps(struct inspection *in)
{
    const struct unreadable *trap = cluster_controller_trap(in->cluster);
    if (trap)
        add_finding(in, 1, see_check(in), "no new controller can start beside the malformed znode %s (%s)", trap->path,
                    trap->cause);
    if (in->cluster->election.garbled)
        add_finding(in, 1, see_check(in), "a new controller can fail on the malformed znode " PATH_ELECTION);
}

void find_losses_before_election(struct inspection *in)
{
    if (anything_is_lost(in->cluster->lost))
        add_finding(in, 1, see_check(in), "%s, and a new controller would take that for the truth",
                    lost_text(in->arena, in->cluster->lost));
}

void find_deadly_requests(struct inspection *in)
{
    struct examples deadly = {0};
    VEC_EACH (move, &in->cluster->reassignment.moves)
        if (!brokers_are_legal_replicas(move->target))
            ADD_EXAMPLE(in, &deadly, "%s-%d", move->topic, move->partition);
    add_examples(in, &deadly, "partition", "in a request with no broker or a repeated one, which deletes copies",
                 arena_printf(in->arena, "run `%s`, which also brings a new controller", suggest(in, "cancel")));
}

void find_ids_to_be_replaced(struct inspection *in)
{
    struct examples lost = {0};
    struct names seen = {0};
    for (size_t i = 0; in->cluster->view && i < in->cluster->view->brokers.count; i++)
        VEC_EACH (served, &in->cluster->view->brokers.items[i].served) {
            const struct topic *topic = cluster_topic(in->cluster, served->name);
            if (!served->id || !topic || topic->id || topic->deleting || names_contain(&seen, topic->name))
                continue;
            ADD_EXAMPLE(in, &lost, "%s (%s)", topic->name, served->id);
            VEC_PUSH(in->arena, &seen, topic->name);
            names_sort_unique(&seen);
        }
    add_examples(in, &lost, "topic", "whose znode has lost its id; the brokers would refuse the new one that it gets",
                 "write the old id back as topic_id in the topic's znode, with the set command of zookeeper-shell.sh");
}

static void add_first_elections(struct inspection *in, enum first_election outcome, const char *condition,
                                const char *remedy)
{
    struct examples partitions = {0};
    CLUSTER_EACH_PARTITION (topic, partition, in->cluster)
        if (!in->preflight->guards.allow_data_loss && first_election_of(in, topic, partition).outcome == outcome)
            ADD_EXAMPLE(in, &partitions, "%s-%d", topic->name, partition->id);
    add_examples(in, &partitions, "partition", condition, remedy);
}

void find_lossy_first_elections(struct inspection *in)
{
    const char *advice = advice_for_no_state(in);
    add_first_elections(
        in, FIRST_ELECTION_LOSES, "whose new leader would hold less than another replica",
        arena_printf(in->arena, "%s. If those messages may go, add --allow-data-loss", advice ? advice : ""));
}

void find_blind_first_elections(struct inspection *in)
{
    add_first_elections(in, FIRST_ELECTION_UNKNOWN,
                        "with no state znode, whose new leader may hold less than another replica",
                        "not all replicas told their sizes: give --command-config if they want a login, or start the "
                        "one that is down. If the topic is new, add --allow-data-loss");
}

void find_slow_coordinators(struct inspection *in)
{
    struct plan changes = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition =
            topic_is_kafkas_own(move->topic) ? cluster_partition(in->cluster, move->topic, move->partition) : NULL;
        if (partition && partition_known_leader(in->cluster, partition) != brokers_first(move->target))
            VEC_PUSH(in->arena, &changes, *move);
    }
    const char *text = slow_coordinators_text(in->arena, in->cluster, in->preflight->sizes, &changes);
    if (text && in->preflight->guards.phases != PHASE_DATA)
        add_finding(in, 1, arena_printf(in->arena, "`%s` says how to shrink it first", suggest(in, "check")), "%s",
                    text);
}
