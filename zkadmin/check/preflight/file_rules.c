#include "check/rules.h"

/* Says what is wrong with a move, or gives NULL. */
typedef const char *move_fault(struct inspection *in, const struct move *move);

static const char *place_of(struct arena *arena, const struct plan *plan, const struct move *move)
{
    const char *name = move_name(arena, move);
    if (!plan->file)
        return name;
    return move->line ? arena_printf(arena, "%s:%u: %s", plan->file, move->line, name)
                      : arena_printf(arena, "%s: %s", plan->file, name);
}

/* One finding for each of the first faulty lines; the last of them counts the rest. */
static void find_in_file(struct inspection *in, move_fault *fault_of, const char *remedy)
{
    const struct plan *plan = in->preflight->plan;
    struct examples faults = {0};
    VEC_EACH (move, plan) {
        const char *fault = fault_of(in, move);
        if (fault)
            ADD_EXAMPLE(in, &faults, "%s: %s", place_of(in->arena, plan, move), fault);
    }
    for (size_t i = 0; i < faults.first.count; i++) {
        size_t rest = i + 1 == faults.first.count ? faults.count - faults.first.count : 0;
        add_finding(in, 1 + rest, remedy, "%s%s", faults.first.items[i],
                    rest ? arena_printf(in->arena, " (and %zu more like it)", rest) : "");
    }
}

static const char *has_no_replicas(__attribute__((unused)) struct inspection *in, const struct move *move)
{
    return move->target.count == 0 ? "the replica list is empty, which would delete every copy" : NULL;
}

static const char *repeats_broker(struct inspection *in, const struct move *move)
{
    broker_id repeated = brokers_repeated(move->target);
    return repeated == NO_BROKER ? NULL : arena_printf(in->arena, "broker %d is listed twice", repeated);
}

static const char *repeats_partition(struct inspection *in, const struct move *move)
{
    if (move == in->preflight->plan->items || move[-1].partition != move->partition ||
        !text_equal(move[-1].topic, move->topic))
        return NULL;
    return move[-1].line ? arena_printf(in->arena, "the partition is listed twice, also on line %u", move[-1].line)
                         : "the partition is listed twice";
}

void find_empty_replicas(struct inspection *in)
{
    find_in_file(in, has_no_replicas, "name at least one broker, or take the partition out of the plan");
}

void find_repeated_brokers(struct inspection *in)
{
    find_in_file(in, repeats_broker, "give each replica of a partition a broker of its own");
}

void find_repeated_partitions(struct inspection *in)
{
    find_in_file(in, repeats_partition, "keep one entry for each partition");
}
