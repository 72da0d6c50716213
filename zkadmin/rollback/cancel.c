#include "rollback/disks.h"

#include "model/disks.h"
#include "model/transit.h"
#include "progress/batch_status.h"

enum { ELECTION_STUCK_MS = 5000 };

/* An earlier cancel or rollback has not got its moves turned back. Another tool's must not hold this one up too. */
static bool is_second_try(const struct run *run, const struct flights *flights)
{
    VEC_EACH (flight, flights)
        if (flight->ours && run_is_unfinished(run) && run->head.kind != RUN_EXECUTE && !run->head.batch.submitted)
            return true;
    return false;
}

static bool require_originals(struct arena *arena, const struct flights *flights, const struct plan *originals,
                              bool leaves_unknown, struct error *err)
{
    struct names unknown = {0};
    VEC_EACH (flight, flights) {
        if (!flight->partition || flight->ours)
            continue;
        if (flight->original.count == 0 && flight->partition->replicas.count > 0)
            VEC_PUSH(arena, &unknown, move_name(arena, flight->move));
        struct broker_list old = transit_unmarked(arena, flight->partition);
        if (originals && !brokers_contain_all(old, flight->original)) {
            error_set(err, ERR_REFUSED,
                      "%s: the move of %s cannot have started from [%s], because its old replicas are [%s]",
                      originals->file, move_name(arena, flight->move), brokers_text(arena, flight->original),
                      brokers_text(arena, old));
            return error_hint(
                err, "give the assignment from just before this move, or go back to this one with `zkadmin rollback`");
        }
    }
    if (unknown.count == 0 || leaves_unknown)
        return true;
    error_set(err, ERR_REFUSED,
              "the original replicas of %s are not known: Kafka records them only if a controller of 2.4 or later "
              "started the move",
              names_text(arena, &unknown, 5));
    return error_hint(err, "add --original FILE, with the \"current assignment\" that Kafka's tool printed, or a "
                           "snapshot from before the move");
}

static void remark_on(struct undo_builder *builder, const struct names *partitions, const char *remark)
{
    if (partitions->count > 0)
        remark_add(builder->arena, &builder->way.remarks, names_text(builder->arena, partitions, 5), "%s", remark);
}

static void remark_on_finished(struct undo_builder *builder, const struct flights *flights,
                               const struct plan *originals)
{
    struct names finished = {0};
    VEC_EACH (original, originals) {
        const struct partition *partition =
            cluster_partition(builder->present->cluster, original->topic, original->partition);
        if (!partition || plan_find(&flights->plan, original->topic, original->partition) ||
            brokers_equal(partition->replicas, original->target))
            continue;
        VEC_PUSH(builder->arena, &finished, move_name(builder->arena, original));
        if (flights->count > 0)
            VEC_PUSH(builder->arena, &builder->foreign_topics, original->topic);
    }
    remark_on(builder, &finished, "moved already and will stay; `zkadmin rollback` with the same file moves that back");
}

static void remark_on_earlier_batches(struct undo_builder *builder, const struct flights *flights)
{
    const struct run *run = builder->present->run;
    struct names moved = {0}, handed_over = {0}, half_way = {0};
    for (size_t i = 0; run_is_open(run) && i < run->body->plan.count; i++) {
        const struct move *move = &run->body->plan.items[i];
        const struct partition *partition = run_partition(run, builder->present->cluster, i);
        const struct move_record *record = &run->body->records[i];
        if (!partition)
            continue;
        bool in_flight = plan_find(&flights->plan, move->topic, move->partition);
        if (record->source != NO_BROKER && brokers_first(partition->replicas) == record->source &&
            (in_flight || !brokers_contain_all(partition->replicas, move->target))) {
            VEC_PUSH(builder->arena, &handed_over, move_name(builder->arena, move));
            continue;
        }
        if (in_flight || brokers_equal(partition->replicas, record->original))
            continue;
        VEC_PUSH(builder->arena, &moved, move_name(builder->arena, move));
        if (partition->replicas.count > move->target.count)
            VEC_PUSH(builder->arena, &half_way, move_name(builder->arena, move));
    }
    remark_on(builder, &moved,
              arena_printf(builder->arena, "moved already and will stay; `zkadmin rollback --run %s` moves that back",
                           run->head.id ? run->head.id : ""));
    remark_on(builder, &handed_over,
              arena_printf(builder->arena,
                           "the leader was handed over, and stays unless Kafka balances leaders; `zkadmin rollback "
                           "--run %s` gives it back",
                           run->head.id ? run->head.id : ""));
    remark_on(builder, &half_way,
              "left with one replica too many; to fix that, roll back, or execute the same plan again");
}

/* An earlier cancel took these from the controller, could not turn them back, and has yet to hand them back. */
static void name_inherited_moves(struct undo_builder *builder, const struct flights *flights)
{
    const struct run *run = builder->present->run;
    if (!run_is_unfinished(run) || run->head.handed_back)
        return;
    VEC_EACH (move, &run->body->others) {
        const struct partition *partition = other_partition(run->body, builder->present->cluster, move);
        if (partition && move->target.count > 0 && !brokers_equal(partition->replicas, move->target) &&
            !plan_find(&flights->plan, move->topic, move->partition))
            way_tell(builder, &builder->way.conflicts, move,
                     arena_printf(builder->arena,
                                  "not moved back, because run %s had to leave it; its move goes on, and "
                                  "another `zkadmin cancel` judges it again",
                                  run->head.id));
    }
}

/* From Kafka 2.4 a move can show in its topic's znode alone. */
static void name_unreadable_topics(struct undo_builder *builder, const struct flights *flights)
{
    struct names named = plan_topics(builder->arena, &flights->plan);
    VEC_EACH (znode, &builder->present->cluster->unreadable)
        if (znode->topic && !names_contain(&named, znode->topic))
            remark_add(builder->arena, &builder->way.conflicts, arena_printf(builder->arena, "topic %s", znode->topic),
                       "its znode cannot be read, so it may still be moving; repair the znode, then cancel again");
}

/* Only the broker knows of such a move, and to stop it would stop retention for that replica. */
static void name_foreign_disk_moves(struct undo_builder *builder)
{
    const struct present *present = builder->present;
    if (!present->sizes || !present->sizes->view)
        return;
    struct disk_moves seen = view_disk_moves(builder->arena, present->sizes->view);
    VEC_EACH (move, &seen)
        if (!VEC_SEARCH(&present->run->head.disk_moves, move, disk_move_compare) &&
            !(run_is_unfinished(present->run) && plan_find(&present->run->body->plan, move->topic, move->partition)))
            way_tell(builder, &builder->way.conflicts,
                     &(struct move){.topic = move->topic, .partition = move->partition},
                     arena_printf(builder->arena,
                                  "its move between the disks of broker %d goes on, because no run began it; `zkadmin "
                                  "throttle` shows its rate",
                                  move->broker));
}

bool undo_plan_by_cancel(struct arena *arena, const struct present *present, const struct plan *originals,
                         struct undo_plan *way, struct error *err)
{
    struct flights flights = find_flights(arena, present, originals);
    bool insists = is_second_try(present->run, &flights);
    if (!require_originals(arena, &flights, originals, insists, err))
        return false;
    struct undo_builder builder = {.arena = arena, .present = present};
    struct names unordered = {0};
    VEC_EACH (flight, &flights) {
        if (undo_take_back(&builder, flight) && flight->order_is_lost && flight->original.count > 1)
            VEC_PUSH(arena, &unordered, move_name(arena, flight->move));
    }
    remark_on(&builder, &unordered,
              "the order of the original replicas is not known, so the preferred leader may change; --original FILE "
              "gives the order");
    undo_disk_moves(&builder);
    name_inherited_moves(&builder, &flights);
    name_unreadable_topics(&builder, &flights);
    name_foreign_disk_moves(&builder);
    remark_on_earlier_batches(&builder, &flights);
    if (originals)
        remark_on_finished(&builder, &flights, originals);
    undo_remove_foreign_throttles(&builder);
    const struct request *election = &present->cluster->election;
    builder.way.deposes |= election->exists && present->cluster->seen_at_ms - election->created_ms > ELECTION_STUCK_MS;
    builder.way.deposes |= insists && builder.entries.count > 0 && present->cluster->reassignment.exists;
    *way = undo_finish(&builder);
    return true;
}
