#include "executor/left_behind.h"

#include "base/units.h"
#include "model/capacity.h"

void left_behind_note(struct arena *arena, struct left_behind *left, const struct cluster *cluster,
                      const struct batch *batch)
{
    VEC_EACH (entry, batch)
        VEC_EACH (id, &entry->from)
            if (!brokers_contain(entry->to, *id) && !cluster_broker(cluster, *id))
                VEC_PUSH(arena, left, (struct left_replica){*id, entry->move});
}

static int left_replica_compare(const void *left, const void *right)
{
    const struct left_replica *a = left, *b = right;
    return a->broker != b->broker ? COMPARE(a->broker, b->broker) : COMPARE(a->move, b->move);
}

void left_behind_tell(struct arena *arena, struct left_behind *left, const struct job *job, const struct run_body *body)
{
    VEC_SORT(left, left_replica_compare);
    VEC_UNIQUE(left, left_replica_compare);
    for (size_t next = 0; next < left->count;) {
        broker_id broker = left->items[next].broker;
        struct names directories = {0};
        int64_t total = 0;
        for (; next < left->count && left->items[next].broker == broker; next++) {
            size_t move = left->items[next].move;
            VEC_PUSH(arena, &directories, move_name(arena, &body->plan.items[move]));
            total = bytes_sum(total, body->records[move].bytes > 0 ? body->records[move].bytes : 0);
        }
        job_say(job, arena_printf(arena, "broker %d was down and keeps %zu director%s%s; remove %s by hand: %s", broker,
                                  directories.count, directories.count == 1 ? "y" : "ies",
                                  total ? arena_printf(arena, " (about %s)", bytes_text(arena, total)) : "",
                                  directories.count == 1 ? "it" : "them",
                                  names_text(arena, &directories, directories.count)));
    }
}
