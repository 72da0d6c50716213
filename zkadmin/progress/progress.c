#include "progress/progress.h"

#include "cost/disk_cost.h"
#include "model/paths.h"
#include "model/throttles.h"

const char *const move_status_names[] = {"pending", "in-progress", "done", "failed"};

static bool run_aims_at(const struct run *run, const struct move *move)
{
    if (!run_is_open(run) || !run->body)
        return false;
    const struct move *planned = plan_find(&run->body->plan, move->topic, move->partition);
    return planned && brokers_equal(planned->target, move->target);
}

const struct unreadable *move_unreadable(const struct move *move, const struct cluster *cluster)
{
    const struct unreadable *topic = cluster_unreadable(cluster, TOPIC_PATH, move->topic);
    return topic ? topic : cluster_unreadable(cluster, STATE_PATH, move->topic, move->partition);
}

static broker_id untold_broker_of(const struct move *move, const struct cluster *cluster)
{
    return first_untold_broker(&(struct plan){.items = (struct move *)move, .count = 1}, cluster->view);
}

/* Of a partition that has its replicas. Without a view, only the end of its run says that it has its directories. */
static enum move_status status_on_disks(const struct move *move, const struct run *run, const struct cluster *cluster)
{
    if (!dirs_are_required(move->dirs))
        return MOVE_DONE;
    bool is_to_come =
        run_aims_at(run, move) &&
        dirs_require_the_same(plan_find(&run->body->plan, move->topic, move->partition)->dirs, move->dirs);
    enum dirs_status status = move_dirs_status(move, cluster->view, NULL);
    if (status == DIRS_HOLD && untold_broker_of(move, cluster) != NO_BROKER)
        return is_to_come ? MOVE_PENDING : MOVE_IN_PROGRESS;
    if (status == DIRS_HOLD)
        return cluster->view || !is_to_come ? MOVE_DONE : MOVE_PENDING;
    return status == DIRS_COPYING ? MOVE_IN_PROGRESS : is_to_come ? MOVE_PENDING : MOVE_FAILED;
}

static const char *detail_on_disks(struct arena *arena, const struct move *move, const struct cluster *cluster)
{
    struct disk_move replica;
    enum dirs_status status = move_dirs_status(move, cluster->view, &replica);
    if (status == DIRS_HOLD && untold_broker_of(move, cluster) != NO_BROKER)
        return untold_dirs_text(arena, cluster->view, untold_broker_of(move, cluster));
    if (status == DIRS_HOLD)
        return cluster->view ? NULL : "its log directories are not known";
    return status == DIRS_COPYING
               ? arena_printf(arena, "broker %d is moving it from %s to %s", replica.broker, replica.from, replica.to)
               : arena_printf(arena, "broker %d has it in %s, not in %s", replica.broker, replica.from, replica.to);
}

enum move_status move_status_of(const struct move *move, const struct run *run, const struct cluster *cluster)
{
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    if (!partition || move_unreadable(move, cluster))
        return MOVE_FAILED;
    if (partition_is_moving(cluster, move->topic, partition))
        return MOVE_IN_PROGRESS;
    if (brokers_equal(partition->replicas, move->target))
        return partition_all_in_sync(cluster, partition, move->target) ? status_on_disks(move, run, cluster)
                                                                       : MOVE_IN_PROGRESS;
    return run_aims_at(run, move) ? MOVE_PENDING : MOVE_FAILED;
}

struct progress progress_of(struct arena *arena, const struct plan *plan, const struct run *run,
                            const struct cluster *cluster)
{
    struct progress progress = {.plan = plan, .statuses = ARENA_NEW(arena, enum move_status, plan->count)};
    for (size_t i = 0; i < plan->count; i++) {
        progress.statuses[i] = move_status_of(&plan->items[i], run, cluster);
        progress.counts[progress.statuses[i]]++;
    }
    return progress;
}

const char *move_detail(struct arena *arena, const struct move *move, const struct cluster *cluster)
{
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    const struct unreadable *unreadable = move_unreadable(move, cluster);
    if (unreadable)
        return unreadable_znode_text(arena, unreadable);
    if (!partition)
        return cluster_topic(cluster, move->topic) ? "there is no such partition" : "there is no such topic";
    if (!partition_is_moving(cluster, move->topic, partition) && !brokers_equal(partition->replicas, move->target))
        return arena_printf(arena, "replicas are [%s], not [%s]", brokers_text(arena, partition->replicas),
                            brokers_text(arena, move->target));
    broker_id dead = cluster_first_dead(cluster, move->target);
    if (dead != NO_BROKER)
        return broker_absence_text(arena, cluster, dead);
    if (partition_leader(cluster, partition) == NO_BROKER)
        return "it has no leader";
    struct broker_list behind = brokers_without(arena, move->target, partition->state->isr);
    if (behind.count == 0) {
        bool has_replicas = dirs_are_required(move->dirs) && !partition_is_moving(cluster, move->topic, partition);
        const char *detail = has_replicas ? detail_on_disks(arena, move, cluster) : NULL;
        return detail ? detail : "waiting for the controller";
    }
    return arena_printf(arena, "waiting for broker%s %s to be in sync", text_plural(behind.count),
                        brokers_text(arena, behind));
}

enum error_kind progress_verdict(const struct progress *progress)
{
    if (progress->counts[MOVE_FAILED] > 0)
        return ERR_REFUSED;
    return progress->counts[MOVE_DONE] == progress->plan->count ? ERR_NONE : ERR_BUSY;
}
