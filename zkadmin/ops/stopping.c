#include "ops/stopping.h"

enum { MOST_NAMED = 10 };

static bool choose_rack(struct task *task, const struct cluster *cluster, const char *rack, struct broker_list *chosen)
{
    VEC(broker_id) members = {0};
    struct names racks = {0};
    VEC_EACH (broker, &cluster->brokers) {
        if (text_equal(broker->rack, rack))
            VEC_PUSH(task->arena, &members, broker->id);
        if (broker->rack)
            VEC_PUSH(task->arena, &racks, broker->rack);
    }
    *chosen = (struct broker_list){members.items, members.count};
    if (members.count > 0)
        return true;
    names_sort_unique(&racks);
    error_set(task->err, ERR_REFUSED, "--rack: no registered broker is in the rack \"%s\"", rack);
    return racks.count > 0 ? error_hint(task->err, "the racks are %s", names_text(task->arena, &racks, MOST_NAMED))
                           : error_hint(task->err, "no broker has a rack, so give a list of brokers");
}

bool stopping_choose(struct task *task, const struct cluster *cluster, struct broker_choice choice,
                     struct broker_list *chosen)
{
    if (choice.rack)
        return choose_rack(task, cluster, choice.rack, chosen);
    /* A slip of the finger must not be answered with yes. */
    VEC_EACH (id, &choice.listed) {
        if (!cluster_knows_broker(cluster, *id)) {
            error_set(task->err, ERR_REFUSED, "broker %d is unknown: it is not registered, and holds no replica", *id);
            return error_hint(task->err, "`%s` lists the brokers", task_suggest(task, "describe"));
        }
    }
    *chosen = choice.listed.count > 0 ? choice.listed : brokers_by_rack(task->arena, cluster);
    if (chosen->count > 0)
        return true;
    error_set(task->err, ERR_REFUSED, "no broker is registered");
    return error_hint(task->err, "start the brokers, first those that have their data");
}

struct stop_report stopping_judge(const struct task *task, struct arena *arena, const struct cluster *cluster,
                                  struct broker_list brokers, broker_id restarting, bool one_by_one)
{
    const struct guards *guards = &task->order.guards;
    struct stop_report report = {cluster, .one_by_one = one_by_one, .connection_words = task->connection_words};
    if (one_by_one)
        report.verdicts = judge_each_stop(arena, cluster, controller_last(arena, cluster, brokers), restarting, guards);
    else
        VEC_PUSH(arena, &report.verdicts, judge_stop(arena, cluster, brokers, restarting, guards));
    return report;
}

void stopping_warn(const struct task *task, const struct stop_report *report)
{
    struct names stalled = {0}, unreadable = {0};
    VEC_EACH (verdict, &report->verdicts) {
        VEC_EACH (move, &verdict->stalled)
            VEC_PUSH(task->arena, &stalled, move_name(task->arena, move));
        for (size_t i = 0; !verdict->unreadable_forbids && i < verdict->unreadable.count; i++)
            VEC_PUSH(task->arena, &unreadable, verdict->unreadable.items[i]);
    }
    names_sort_unique(&stalled);
    names_sort_unique(&unreadable);
    if (stalled.count > 0)
        task_warn(task, "the move of %s cannot end while a broker that it goes to is down",
                  names_text(task->arena, &stalled, MOST_NAMED));
    if (unreadable.count > 0)
        task_warn(task, "%s may go offline: nothing is known, because a znode cannot be read",
                  names_text(task->arena, &unreadable, MOST_NAMED));
}

const char *stopping_hint(const struct task *task, const struct stop_verdict *verdict)
{
    const char *repair = arena_printf(task->arena, "`%s` says how to repair the znode", task_suggest(task, "check"));
    if (verdict->znodes_are_lost)
        return arena_printf(task->arena,
                            "the brokers work from memory, so restart none; `%s` puts the znodes back. If they were "
                            "deleted on purpose, add --allow-data-loss",
                            task_suggest(task, "rollback SNAPSHOT"));
    if (verdict->trap)
        return repair;
    VEC_EACH (leaderless, &verdict->leaderless)
        if (leaderless->forbids)
            return "hold the unclean election that is shown before the broker gets an empty disk; if the data will be "
                   "there again when it starts, add --allow-data-loss";
    return arena_printf(task->arena,
                        "%s; or add --allow-downtime, if those partitions may refuse clients for that time",
                        verdict->unreadable_forbids ? repair : "use the cure that is shown for each partition");
}
