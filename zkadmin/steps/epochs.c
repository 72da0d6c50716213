#include "steps/epochs.h"

#include "progress/batch_status.h"

/* The live brokers whose copy this request drops before it is in sync. */
static struct broker_list half_made_copies(struct arena *arena, const struct cluster *cluster, const struct move *move)
{
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    VEC(broker_id) found = {0};
    VEC_EACH (id, &partition->adding)
        if (!brokers_contain(move->target, *id) && !brokers_contain(partition->state->isr, *id) &&
            cluster_broker(cluster, *id))
            VEC_PUSH(arena, &found, *id);
    return (struct broker_list){found.items, found.count};
}

void add_epoch_cures(struct arena *arena, const struct cluster *cluster, struct step *step)
{
    VEC_EACH (move, &step->request) {
        if (!cluster_topic(cluster, move->topic)->marks_moves)
            VEC_PUSH(arena, &step->announced, *move);
        else if (half_made_copies(arena, cluster, move).count > 0)
            VEC_PUSH(arena, &step->raised, *move);
    }
}

struct step announce_new_epochs(struct arena *arena, const struct situation *s)
{
    struct step step = step_of(s, STEP_NOTE, NULL);
    struct batch *batch = &step.head.batch;
    batch->items = arena_copy(arena, batch->items, batch->count, sizeof *batch->items);
    batch->capacity = 0;
    VEC_EACH (entry, batch) {
        const struct move *move = &s->run->body->plan.items[entry->move];
        const struct partition *partition = run_partition(s->run, s->cluster, entry->move);
        /* On its old replicas, a higher epoch is what tells that someone took the move back. */
        if (batch->kind == BATCH_ELECTION || !partition || !partition->state ||
            cluster_topic(s->cluster, move->topic)->marks_moves || brokers_equal(partition->replicas, entry->from) ||
            partition->state->leader_epoch <= entry->leader_epoch)
            continue;
        entry->leader_epoch = partition->state->leader_epoch;
        VEC_PUSH(arena, &step.announced, *move);
    }
    return step;
}

const char *half_made_copies_text(struct arena *arena, const struct cluster *cluster, const struct plan *raised)
{
    struct names copies = {0};
    VEC_EACH (move, raised) {
        struct broker_list brokers = half_made_copies(arena, cluster, move);
        VEC_EACH (id, &brokers)
            VEC_PUSH(arena, &copies, arena_printf(arena, "%s on broker %d", move_name(arena, move), *id));
    }
    return arena_printf(arena,
                        "Kafka 2.6.0 to 3.4.0 keeps these half-made copies (KAFKA-13972), so remove their directories "
                        "while that broker is stopped: %s",
                        names_text(arena, &copies, copies.count));
}
