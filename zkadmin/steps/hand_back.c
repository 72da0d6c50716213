#include "steps/hand_back.h"

#include "model/throttles.h"
#include "model/transit.h"
#include "progress/progress.h"
#include "steps/next_action.h"

#include <string.h>

/* A cancel is not done while a move that it has not named is in flight. Another tool may have begun one, or a new
 * controller may have taken a deleted topic's entry for that of the new topic. */
static const char *begun_meanwhile(struct arena *arena, const struct run *run, const struct cluster *cluster)
{
    if (run->head.kind != RUN_CANCEL)
        return NULL;
    struct names named = {0};
    VEC_EACH (sentence, &run->body->left)
        VEC_PUSH(arena, &named, arena_printf(arena, "%.*s", (int)strcspn(*sentence, ":"), *sentence));
    names_sort_unique(&named);
    struct plan begun = cluster_moves_in_flight(arena, cluster);
    VEC_KEEP_IF(move, &begun,
                !plan_find(&run->body->plan, move->topic, move->partition) &&
                    !names_contain(&named, move_name(arena, move)));
    if (begun.count == 0)
        return NULL;
    return arena_printf(arena, "a controller began to move %s meanwhile; run `zkadmin cancel` again",
                        plan_text(arena, &begun));
}

struct hand_back plan_hand_back(struct arena *arena, const struct run *run, const struct cluster *cluster)
{
    struct hand_back back = {.begun = begun_meanwhile(arena, run, cluster)};
    struct names withheld = {0};
    VEC_EACH (move, &run->body->others) {
        const struct partition *partition = other_partition(run->body, cluster, move);
        const struct unreadable *unreadable = move_unreadable(move, cluster);
        bool needless = partition ? partition_is_marked(partition) || brokers_equal(partition->replicas, move->target)
                                  : !unreadable;
        if (needless || !brokers_are_legal_replicas(move->target) ||
            plan_find(&cluster->reassignment.moves, move->topic, move->partition))
            continue;
        const char *why =
            unreadable ? unreadable_znode_text(arena, unreadable)
                       : reason_not_to_request(arena, run, cluster,
                                               &(struct replica_change){.topic = move->topic, partition, move->target});
        if (why)
            VEC_PUSH(
                arena, &withheld,
                arena_printf(arena, "%s to [%s] (%s)", move_name(arena, move), brokers_text(arena, move->target), why));
        else if (!run->head.handed_back)
            VEC_PUSH(arena, &back.moves, *move);
    }
    if (withheld.count > 0)
        back.withheld =
            arena_printf(arena, "stopped and did not start again the move of %s", names_text(arena, &withheld, 3));
    return back;
}
