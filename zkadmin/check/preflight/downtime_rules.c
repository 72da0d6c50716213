/* A plan against the minimum ISR. safety/replica_change.c judges; this only puts its verdicts into findings. */
#include "check/rules.h"
#include "safety/replica_change.h"

typedef struct verdict judge(struct arena *, const struct cluster *, const struct guards *,
                             const struct replica_change *);

/* The moves that `judge_one` does not permit, with a missing minimum or for another reason. */
static void find_unpermitted(struct inspection *in, judge *judge_one, bool for_lack_of_minimum, const char *condition,
                             const char *cure)
{
    const struct guards *guards = &in->preflight->guards;
    struct examples moves = {0};
    struct verdict first = verdict_safe();
    VEC_EACH (move, in->preflight->plan) {
        struct replica_change change = {
            .topic = move->topic, cluster_partition(in->cluster, move->topic, move->partition), move->target};
        if (!change.partition || move->target.count == 0 ||
            partition_leader(in->cluster, change.partition) == NO_BROKER)
            continue;
        change.origin = transit_origin_of_run(in->arena, in->cluster, in->run, move->topic, change.partition);
        struct verdict verdict = judge_one(in->arena, in->cluster, guards, &change);
        /* An unreadable config is a finding of its own. */
        if (verdict_permits(verdict, guards, move->topic) || verdict.missing == FACT_ZNODE ||
            (verdict.missing == FACT_MIN_ISR) != for_lack_of_minimum)
            continue;
        first = moves.count ? first : verdict;
        ADD_EXAMPLE(in, &moves, "%s-%d", move->topic, move->partition);
    }
    if (moves.count > 0)
        add_finding(in, moves.count,
                    arena_printf(in->arena, "%s%s", cure, verdict_way_out(in->arena, in->cluster, first)),
                    "%zu partition%s %s: %s. For %s%s", moves.count, text_plural(moves.count), condition,
                    examples_text(in, &moves), moves.count > 1 ? "the first, " : "this one, ", first.why);
}

static struct verdict judge_whole_move(struct arena *arena, const struct cluster *cluster, const struct guards *guards,
                                       const struct replica_change *change)
{
    struct verdict ending = judge_move(arena, cluster, guards, change);
    return ending.kind == VERDICT_SAFE ? judge_copying(arena, cluster, guards, change) : ending;
}

void find_targets_below_min_isr(struct inspection *in)
{
    find_unpermitted(in, judge_move, false, "left with fewer replicas in sync than " KEY_MIN_ISR,
                     "keep more replicas in sync, lower " KEY_MIN_ISR " first, or ");
}

void find_moves_that_need_min_isr(struct inspection *in)
{
    find_unpermitted(in, judge_whole_move, true, "whose move cannot be judged without " KEY_MIN_ISR, "");
}

void find_copies_that_stop_writes(struct inspection *in)
{
    find_unpermitted(in, judge_copying, false,
                     in->rule->refusal ? "with fewer replicas than " KEY_MIN_ISR
                                       : "left out for having fewer replicas than " KEY_MIN_ISR,
                     "lower " KEY_MIN_ISR " for the move, or ");
}
