/* Replicas that differ in size from their leaders, as when one broker has not compacted yet. */
#include "planner/load/steps.h"

static const double OVERSIZED = 2; /* times its leader's size: moving it frees more than it copies, twice over */

static void add_surplus(const struct search *s, const struct partition_load *partition, double *surplus)
{
    int factor = 0;
    double bytes = 0;
    for (int i = 0; i < partition->row.size; i++) {
        const struct own_size *own = own_size_on(partition, partition->row.at[i]);
        bool is_open = s->brokers[partition->row.at[i]].open;
        factor += is_open;
        bytes += own && is_open ? own->bytes - partition->bytes : 0;
    }
    for (size_t c = 0; c < s->bands->classes.count; c++)
        surplus[c] += s->bands->classes.items[c].factor == factor ? bytes : 0;
}

/* The first call only takes note. */
bool share_bytes_anew(struct search *s)
{
    double *surplus = ARENA_NEW(s->arena, double, s->bands->classes.count + 1);
    for (int r = 0; r < s->partition_count; r++)
        if (s->partitions[r].own_sizes)
            add_surplus(s, &s->partitions[r], surplus);
    bool changed = false;
    for (size_t c = 0; s->own_surplus && c < s->bands->classes.count; c++) {
        struct factor_class *class = &s->bands->classes.items[c];
        class->total.of[MEASURE_BYTES] += (surplus[c] - s->own_surplus[c]) / class->factor;
        changed |= surplus[c] != s->own_surplus[c];
    }
    s->own_surplus = surplus;
    if (changed) {
        bands_settle(s->bands);
        search_set_gauges(s, MEASURE_BYTES);
    }
    return changed;
}

/* To the broker that it harms least. */
static bool move_replica_away(struct search *s, int index, broker_index from)
{
    const struct partition_load *partition = &s->partitions[index];
    struct step best = {.to = NOWHERE};
    double least = 0;
    for (int to = 0; to < s->broker_count; to++) {
        struct step step = {index, from, (broker_index)to, partition->leader};
        if (!replica_may_move(s, partition, from, to) || own_size_on(partition, to) || !step_is_within_limits(s, step))
            continue;
        if (from == partition->leader && !partition_may_be_led_by(s, partition, step.leader = step.to))
            continue;
        size_t mark = s->journal.count;
        double change = search_take(s, step);
        search_undo(s, mark);
        if (change < least) {
            least = change;
            best = step;
        }
    }
    if (best.to != NOWHERE)
        search_take(s, best);
    return best.to != NOWHERE;
}

/* Each one that goes lowers all shares, so it may be the turn of the next only then. */
void move_oversized_replicas(struct search *s)
{
    for (bool moved = true; moved; share_bytes_anew(s)) {
        moved = false;
        for (int r = 0; r < s->partition_count; r++) {
            const struct partition_load *partition = &s->partitions[r];
            for (const struct own_size *own = partition->own_sizes; own && own->broker != NOWHERE; own++) {
                const struct gauge *bytes = &s->brokers[own->broker].gauges[MEASURE_BYTES];
                if (own->bytes > OVERSIZED * partition->bytes && bytes->value > bytes->high &&
                    row_occupies(&partition->row, own->broker))
                    moved |= move_replica_away(s, r, own->broker);
            }
        }
    }
}
