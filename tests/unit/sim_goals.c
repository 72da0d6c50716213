#include "sim.h"

static bool is_same_topic(const struct goal_of_partition *goal, const struct world_partition *partition)
{
    return partition->topic->exists && !partition->topic->deleting &&
           partition->topic->created_zxid == goal->topic_zxid;
}

/* What happened after `seen_zxid` may have escaped zkadmin's last look. */
static bool is_in_place(struct trial *t, const struct goal_of_partition *goal, const struct world_partition *partition,
                        int64_t seen_zxid)
{
    if (goal->replicas.count == 0 || partition->disturbed_zxid > seen_zxid)
        return true;
    bool holds = is_same_topic(goal, partition) && replicas_equal(partition->replicas, goal->replicas) &&
                 (goal->leader == NOBODY || goal->leader == partition->leader);
    for (int disk = 0; disk < WORLD_DISKS; disk++)
        EACH_BROKER (id)
            holds &= !(goal->on_disk[disk] & ONLY(id)) ||
                     (partition->logs[id].disk == disk && partition->logs[id].future_disk == NO_DISK);
    if (!holds)
        trial_trace(t, "%s-%d should be [%s] under %d", partition->topic->name, partition->id,
                    replicas_text(t->arena, goal->replicas), goal->leader);
    return holds;
}

void goals_judge_done(struct trial *t)
{
    EACH_PARTITION (&t->world, partition) {
        const struct goal_of_partition *goal = GOAL_OF(t, &t->run.targets, partition);
        PROMISE(t, !is_same_topic(goal, partition) || is_in_place(t, goal, partition, t->process->write_before_zxid),
                "a run that is recorded as done has moved its partitions");
        broker_set copies = GOAL_OF(t, &t->run.copies, partition)->replicas.set;
        PROMISE(t,
                !is_same_topic(goal, partition) || goal->leader == NOBODY ||
                    partition->disturbed_zxid > t->process->write_before_zxid ||
                    !(copies & ~brokers_seemingly_in_sync(t, partition)),
                "a run that is recorded as done has its new replicas in sync");
    }
}

static bool lacks_copy(const struct goal_of_partition *goal, const struct world_partition *partition)
{
    return is_same_topic(goal, partition) && goal->replicas.set & ~partition->replicas.set;
}

bool goals_lack_copies(struct trial *t)
{
    EACH_PARTITION (&t->world, partition)
        if (lacks_copy(GOAL_OF(t, &t->run.targets, partition), partition))
            return true;
    return false;
}

static bool has_reached_goal(struct trial *t, const struct order *order, const struct process *process,
                             struct world_partition *partition)
{
    const struct goal_of_partition *own = GOAL_OF(t, &t->run.targets, partition);
    bool moved = process->wrote && own->replicas.count > 0;
    int64_t last_look = process->wrote ? process->write_before_zxid : order->given_zxid;
    int64_t seen_zxid = moved ? last_look : order->given_zxid;
    if (order->phase == DATA && !text_equal(t->run.state, "done"))
        return partition->disturbed_zxid > seen_zxid || !process->wrote || !lacks_copy(own, partition);
    if (order->phase == LEADERS && !text_equal(t->run.state, "done"))
        return !moved || is_in_place(t, own, partition, seen_zxid); /* on whichever disk */
    switch (order->verb) {
    case DO_ELECT:
        return !partition->topic->has_states || partition->topic->deleting ||
               partition->disturbed_zxid > order->given_zxid || partition->leader == partition->replicas.at[0] ||
               partition->reordered_zxid > order->given_zxid || !*partition->topic->node->data;
    case DO_ELECT_UNCLEAN:
        return partition->topic != &t->world.topics[STEADY_TOPIC] || partition->disturbed_zxid > order->given_zxid ||
               partition->leader != NOBODY;
    case DO_EXECUTE: {
        struct goal_of_partition goal = *GOAL_OF(t, &t->planned, partition);
        goal.topic_zxid = moved ? own->topic_zxid : partition->topic->created_zxid;
        return is_in_place(t, &goal, partition, seen_zxid);
    }
    case DO_DRAIN:
        return !(partition->replicas.set & ONLY(t->drained)) || partition->topic == &t->world.topics[FOREIGN_TOPIC] ||
               partition->topic->deleting || partition->topic->created_zxid > last_look;
    case DO_CANCEL:
        /* Nobody can see a move in an unreadable topic znode. `cancel` warns of that znode. */
        if (partition->topic->exists && !*partition->topic->node->data)
            return true;
        return !(partition->target.count || partition->entry.target.count || partition->adding ||
                 partition->removing) ||
               ((partition->topic == &t->world.topics[FOREIGN_TOPIC] || partition->entry.foreign) &&
                partition->disturbed_zxid > order->given_zxid);
    case DO_ROLL_BACK_RUN:
        return is_in_place(t, GOAL_OF(t, &t->originals, partition), partition, seen_zxid);
    case DO_ROLL_BACK_SNAPSHOT:
        return is_in_place(t, GOAL_OF(t, &t->saved, partition), partition, seen_zxid);
    default:
        return true;
    }
}

void goals_judge_exit(struct trial *t, int code)
{
    static const char *const promises[] = {
        [DO_SAFE_TO_STOP] = "exit 0 of safe-to-stop means that no partition needs those brokers",
        [DO_ROLL] = "exit 0 of a roll means that each broker was restarted",
        [DO_ELECT] = "exit 0 of elect means that the preferred replicas lead",
        [DO_ELECT_UNCLEAN] = "exit 0 of an unclean election means that the partitions have leaders",
        [DO_EXECUTE] = "exit 0 of a plan means that it is carried out",
        [DO_DRAIN] = "exit 0 of --drain means that the broker is empty",
        [DO_CANCEL] = "exit 0 of a cancel means that no move is in flight",
        [DO_ROLL_BACK_RUN] = "exit 0 of a rollback means that the run is undone",
        [DO_ROLL_BACK_SNAPSHOT] = "exit 0 of a rollback means that the cluster is as in the snapshot"};
    const struct process *process = t->process;
    if (process->order.verb == DO_ROLL)
        restarts_judge_roll(t, process, code);
    PROMISE(t, code != 2 || process->killed, "the command line is understood");
    const struct order *order = process->wrote ? &t->run.order : &process->order;
    if (code != 0 || process->killed || process->order.dry_run || t->sessions != process->session ||
        !promises[order->verb])
        return;
    trial_count(t,
                order->phase == DATA ? "exit 0 of --phase data means that the copies are made" : promises[order->verb]);
    if (order->verb == DO_SAFE_TO_STOP)
        restarts_judge_stop(t, order->brokers, promises[order->verb]);
    const char *promise =
        arena_printf(t->arena, "%s%s", process->order.verb == DO_RESUME ? "after resume: " : "", promises[order->verb]);
    EACH_PARTITION (&t->world, partition)
        PROMISE(t, has_reached_goal(t, order, process, partition), promise);
    PROMISE(t, order->verb != DO_ROLL_BACK_SNAPSHOT || settings_are_as_saved(t, order->given_zxid), promise);
}

void goals_judge_end(struct trial *t)
{
    PROMISE(t, !t->run.id || text_equal(t->run.state, "done"), "on a healthy cluster, resume finishes the run");
    PROMISE(t, tree_node(&t->world.tree, "/zkadmin/configs")->child_count == 0, "no override is left in the end");
    settings_judge(t);
}
