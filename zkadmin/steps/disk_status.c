#include "steps/disk_status.h"

#include "steps/disk_facts.h"

static void count_replica(struct status *status, const struct replica_state *seen, const char *wanted,
                          const char *original)
{
    bool done = !seen->future && text_equal(seen->path, wanted);
    if (done && (!original || text_equal(original, wanted)))
        return;
    int64_t bytes = seen->replica ? seen->replica->bytes : 0, copied = seen->future ? seen->future->bytes : 0;
    status->total++;
    status->done += done;
    status->bytes_total += bytes;
    status->bytes_done += done || copied > bytes ? bytes : copied;
}

void disk_status(const struct situation *s, struct status *status)
{
    const struct run *run = s->run;
    if (!s->disks || !run_is_between_batches(&run->head) ||
        (run->head.disk_moves.count == 0 && status->done < status->total))
        return;
    struct status disks = {
        .activity = "between disks", .obstacle = status->obstacle, .obstacle_is_routine = status->obstacle_is_routine};
    /* First the moves of an earlier run have to end. */
    VEC_EACH (move, &run->head.disk_moves) {
        struct replica_state seen = replica_state_of(s, move);
        disks.in_flight += seen.future || !text_equal(seen.path, move->to);
        if (!disk_move_is_wanted(run, move))
            count_replica(&disks, &seen, move->to, move->from);
    }
    if (disks.total > 0) {
        disks.activity = "ending moves between disks";
        *status = disks;
        return;
    }
    VEC_EACH (move, &run->body->plan) {
        const struct move_record *record = &run->body->records[move - run->body->plan.items];
        for (size_t i = 0; dirs_are_required(move->dirs) && i < move->dirs->count; i++) {
            const struct replica_dir *dir = &move->dirs->items[i];
            struct replica_state seen =
                replica_state_of(s, &(struct disk_move){move->topic, move->partition, .broker = dir->broker});
            bool is_yet_to_come = status->done < status->total && !brokers_contain(record->original, dir->broker);
            if (!is_yet_to_come)
                count_replica(&disks, &seen, dir->path, dirs_path(record->original_dirs, dir->broker));
        }
    }
    if (disks.total > 0)
        *status = disks;
}
