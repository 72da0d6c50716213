#include "steps/reliance.h"

#include "progress/batch_status.h"

static struct broker_list with_leaders(struct arena *arena, const struct cluster *cluster, const struct plan *request)
{
    struct broker_list brokers = plan_brokers(arena, request);
    VEC_EACH (move, request) {
        broker_id leader = partition_leader(cluster, cluster_partition(cluster, move->topic, move->partition));
        if (leader != NO_BROKER && !brokers_contain(brokers, leader))
            brokers = brokers_union(arena, brokers, (struct broker_list){&leader, 1});
    }
    return brokers;
}

struct broker_list step_relies_on(struct arena *arena, const struct situation *s, const struct step *step)
{
    const struct run_head *head = &s->run->head;
    if (step->kind == STEP_REASSIGN || step->kind == STEP_ELECT)
        return with_leaders(arena, s->cluster, &step->request);
    if (step->kind == STEP_WAIT)
        return brokers_silent(arena, s->cluster, cluster_broker_ids(arena, s->cluster), LIFE_SILENT);
    /* A lasting edit may raise a minimum ISR, which any partition's ISR can make harmful. */
    if (step->kind == STEP_CONFIGURE && step->head.edits_made > head->edits_made)
        return cluster_broker_ids(arena, s->cluster);
    /* "In place and in sync" is a claim, and what was left out may only wait for a broker. A cancel makes none about
     * the brokers. */
    if (step->kind == STEP_END && !s->stop && head->kind != RUN_CANCEL)
        return plan_brokers(arena, &s->run->body->plan);
    return (struct broker_list){0};
}

struct step pause_if_overdue(struct arena *arena, const struct situation *s, const struct actions *blocked,
                             struct step wait)
{
    VEC_EACH (action, blocked) {
        broker_id leader = partition_leader(s->cluster, action->partition);
        struct broker_list needed = brokers_union(arena, s->run->body->plan.items[action->move].target,
                                                  (struct broker_list){&leader, leader != NO_BROKER});
        broker_id overdue = brokers_first(brokers_silent(arena, s->cluster, needed, LIFE_OVERDUE));
        if (overdue != NO_BROKER)
            return end(s, RUN_PAUSED, ERR_UNREACHABLE,
                       arena_printf(arena, "%s, though its session would have ended by now; " OVERDUE_HINT,
                                    broker_absence_text(arena, s->cluster, overdue)));
    }
    return wait;
}
