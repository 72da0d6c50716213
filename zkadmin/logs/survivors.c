#include "logs/survivors.h"

#include "model/paths.h"

struct plan leaderless_partitions(struct arena *arena, const struct cluster *cluster)
{
    struct plan leaderless = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (!topic->deleting && partition_leader(cluster, partition) == NO_BROKER &&
            !partition_is_starting(cluster, topic, partition))
            plan_add(arena, &leaderless, topic->name, partition->id);
    return leaderless;
}

const struct remnant *remnant_of(const struct unclean_choice *choice, broker_id broker)
{
    VEC_EACH (remnant, &choice->replicas)
        if (remnant->broker == broker)
            return remnant;
    return NULL;
}

static struct log_tip tip_of(const struct log_tips *tips, const struct move *move, broker_id broker)
{
    const struct log_tip *tip = VEC_SEARCH(tips, move, move_compare);
    while (tip && tip > tips->items && move_compare(tip - 1, move) == 0)
        tip--;
    for (; tip && tip < tips->items + tips->count && move_compare(tip, move) == 0; tip++)
        if (tip->broker == broker)
            return *tip;
    return (struct log_tip){.leader_epoch = EPOCH_UNKNOWN};
}

static struct remnant examine(const struct cluster *cluster, const struct move *move,
                              const struct partition_state *state, broker_id id, const struct log_tips *tips)
{
    struct remnant remnant = {id,
                              .last_in_sync = state && brokers_contain(state->isr, id),
                              .bytes = SIZE_UNKNOWN,
                              .start_offset = OFFSET_UNKNOWN,
                              .end_offset = OFFSET_UNKNOWN,
                              .tip = tip_of(tips, move, id)};
    const struct broker_view *told = view_broker(cluster->view, id);
    const struct replica_view *log = view_replica(told, move->topic, move->partition);
    if (!cluster_broker(cluster, id)) {
        remnant.fate = REPLICA_DOWN;
    } else if (log && (log->end_offset != OFFSET_UNKNOWN || log->bytes != SIZE_UNKNOWN)) {
        remnant.fate = REPLICA_SURVIVES;
        remnant.bytes = log->bytes;
        remnant.start_offset = log->start_offset;
        remnant.end_offset = log->end_offset;
    } else {
        /* The controller takes the leader from a running broker that is in sync only when its disk fails. */
        bool lost = remnant.last_in_sync || (told && told->log_dirs_answer.status == ANSWER_OK);
        remnant.fate = lost ? REPLICA_LOST : REPLICA_SILENT;
    }
    return remnant;
}

/* A higher epoch alone proves nothing, since the newest timestamp need not be at the end of a log. It takes a message
 * that the other log would have too, if that were only the longer copy of the same history. */
static bool supersedes(const struct log_tip *newer, const struct log_tip *older)
{
    return older->leader_epoch != EPOCH_UNKNOWN && newer->leader_epoch > older->leader_epoch &&
           (newer->offset <= older->offset || newer->timestamp_ms > older->timestamp_ms);
}

static bool holds_more(const struct remnant *a, const struct remnant *b, enum choice_basis basis)
{
    if (basis == BY_SIZE)
        return a->bytes > b->bytes;
    if (a->end_offset != b->end_offset)
        return a->end_offset > b->end_offset;
    return a->start_offset != OFFSET_UNKNOWN && a->start_offset < b->start_offset;
}

static const struct remnant *fullest(const struct unclean_choice *choice, enum choice_basis basis, bool outdated_too)
{
    const struct remnant *best = NULL;
    VEC_EACH (remnant, &choice->replicas)
        if (remnant->fate == REPLICA_SURVIVES && (outdated_too || !remnant->outdated) &&
            (!best || holds_more(remnant, best, basis)))
            best = remnant;
    return best;
}

static void choose(struct unclean_choice *choice)
{
    size_t candidates = 0, survivors = 0, with_offsets = 0, with_sizes = 0;
    const struct remnant *first_silent = NULL;
    VEC_EACH (remnant, &choice->replicas) {
        candidates += remnant->fate >= REPLICA_SILENT;
        survivors += remnant->fate == REPLICA_SURVIVES;
        with_offsets += remnant->end_offset != OFFSET_UNKNOWN;
        with_sizes += remnant->bytes != SIZE_UNKNOWN;
        first_silent = !first_silent && remnant->fate == REPLICA_SILENT ? remnant : first_silent;
        VEC_EACH (other, &choice->replicas)
            remnant->outdated |= other->fate == REPLICA_SURVIVES && supersedes(&other->tip, &remnant->tip);
    }
    enum choice_basis measure = with_offsets < survivors && with_sizes == survivors ? BY_SIZE : BY_END_OFFSET;
    const struct remnant *best = fullest(choice, measure, false);
    if (candidates == 1)
        choice->basis = BY_BEING_ALONE;
    else if (survivors > 1)
        choice->basis = best == fullest(choice, measure, true) ? measure : BY_LEADER_EPOCH;
    best = best ? best : first_silent;
    if (best)
        choice->leader = best->broker;
    else
        choice->why_not = "no running broker has a replica of it";
}

/* A running replica that is in sync needs no unclean election, and one would throw its messages away. */
static const char *why_to_wait(struct arena *arena, const struct cluster *cluster, const struct partition_state *state,
                               const struct unclean_choice *choice)
{
    VEC_EACH (remnant, &choice->replicas) {
        const struct broker *broker = cluster_broker(cluster, remnant->broker);
        if (!broker || !remnant->last_in_sync)
            continue;
        const struct broker_view *told = view_broker(cluster->view, broker->id);
        bool seen_lost = remnant->fate == REPLICA_LOST && told && told->log_dirs_answer.status == ANSWER_OK;
        bool untried = state->leader != NO_BROKER || broker->registered_ms > state->changed_ms ||
                       state->controller_epoch < cluster->controller.epoch;
        if (remnant->fate == REPLICA_SURVIVES || (untried && !seen_lost))
            return arena_printf(arena,
                                "broker %d is running and in sync, so the controller should elect it with no loss; if "
                                "it does not, replace it with `zkadmin elect --controller`",
                                broker->id);
    }
    return NULL;
}

/* The others cut their logs to that of the new leader, so each running broker has to be heard. If only one runs there
 * is nothing to compare, and it need only be alive. */
static const char *why_untold(struct arena *arena, const struct cluster *cluster, const struct unclean_choice *choice,
                              bool tips_missed)
{
    size_t running = 0, survivors = 0, with_offsets = 0, with_sizes = 0;
    VEC_EACH (remnant, &choice->replicas) {
        running += remnant->fate != REPLICA_DOWN;
        survivors += remnant->fate == REPLICA_SURVIVES;
        with_offsets += remnant->end_offset != OFFSET_UNKNOWN;
        with_sizes += remnant->bytes != SIZE_UNKNOWN;
    }
    VEC_EACH (remnant, &choice->replicas) {
        const struct broker_view *told = view_broker(cluster->view, remnant->broker);
        bool heard = remnant->fate != REPLICA_SILENT && told && told->answer.status == ANSWER_OK;
        if (remnant->fate != REPLICA_DOWN && !heard && (running > 1 || !broker_is_alive(cluster, remnant->broker)))
            return arena_printf(arena, "broker %d is registered, and has not told what it holds", remnant->broker);
    }
    if (with_offsets < survivors && with_sizes < survivors)
        return "some brokers told only offsets and others only sizes";
    return tips_missed && survivors > 1 ? "a broker did not tell its leader epochs" : NULL;
}

struct unclean_choice choose_unclean_leader(struct arena *arena, const struct cluster *cluster,
                                            const struct move *leaderless, const struct log_tips *tips,
                                            bool tips_missed)
{
    const struct topic *topic = cluster_topic(cluster, leaderless->topic);
    const struct partition *partition = topic_partition(topic, leaderless->partition);
    const struct partition_state *state = partition->state;
    struct unclean_choice choice = {topic->name, partition->id, .topic_zxid = topic->created_zxid, .leader = NO_BROKER,
                                    .may_halt = !topic_reorders_at_once(cluster, topic)};
    VEC_EACH (id, &partition->replicas)
        if (!remnant_of(&choice, *id))
            VEC_PUSH(arena, &choice.replicas, examine(cluster, leaderless, state, *id, tips));
    VEC_EACH (remnant, &choice.replicas)
        choice.may_halt &= remnant->tip.leader_epoch == EPOCH_UNKNOWN;
    if (!state) {
        choice.why_not = cluster_unreadable(cluster, STATE_PATH, topic->name, partition->id)
                             ? "its state znode cannot be read"
                             : "it has never had a leader, and gets one as soon as one of its brokers runs";
        return choice;
    }
    choice.state_version = state->version;
    if ((choice.why_not = why_to_wait(arena, cluster, state, &choice)))
        return choice;
    choice.why_not = cluster->view ? why_untold(arena, cluster, &choice, tips_missed) : NULL;
    if (!(choice.untold = choice.why_not != NULL))
        choose(&choice);
    return choice;
}
