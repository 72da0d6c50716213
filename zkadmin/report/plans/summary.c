#include "report/plans/summary.h"

#include "base/units.h"
#include "cost/disk_cost.h"
#include "report/fields.h"
#include "report/plans/balance.h"
#include "report/plans/plan_cost.h"

void report_planned_balance(FILE *stream, struct arena *arena, const struct planning *planning)
{
    if (planning->goal->balance == BALANCE_LOAD)
        report_balance_table(stream, arena, planning);
    if (planning->sizes)
        report_balance_remarks(stream, arena, planning);
}

static void report_limits(FILE *stream, struct arena *arena, const struct planning *planning)
{
    const struct goal *goal = planning->goal;
    if (planning->planned->bytes_lower_bound > 0 && planning->plan_cost.copies > 0)
        fprintf(stream, "a perfectly even result would copy at least %s\n",
                bytes_text(arena, planning->planned->bytes_lower_bound));
    if (planning->planned->racks_force_skew)
        fputs("racks are the reason that this is still uneven: they differ in size\n", stream);
    if (goal->limits_copies && (size_t)planning->plan_cost.copies >= goal->max_copies)
        fputs("--max-copies is used up; planning again afterwards may improve the balance\n", stream);
}

/* Changes that the count of copies and leaders does not explain. */
static void report_small_changes(FILE *stream, struct arena *arena, const struct planning *planning)
{
    const struct plan_cost *plan_cost = &planning->plan_cost;
    size_t moved = plan_cost->changed + (plan_cost->disks ? plan_cost->disks->only_disks : 0);
    size_t elections = planning->planned->plan.count > moved ? planning->planned->plan.count - moved : 0;
    size_t reordered = planning->planned->only_followers;
    if (elections > 0)
        fprintf(stream, "%s need%s only a leader election\n", counted(arena, (int64_t)elections, "partition"),
                elections == 1 ? "s" : "");
    if (reordered > 0)
        fprintf(stream, "%s only get%s a new order of followers, to spread a failover\n",
                counted(arena, (int64_t)reordered, "partition"), reordered == 1 ? "s" : "");
}

void report_plan_summary(FILE *stream, struct arena *arena, const struct planning *planning, bool per_broker)
{
    const struct plan_cost *plan_cost = &planning->plan_cost;
    if (per_broker)
        report_broker_changes(stream, arena, plan_cost);
    report_plan_gain(stream, arena, plan_cost);
    report_planned_balance(stream, arena, planning);
    report_limits(stream, arena, planning);
    if (planning->goal->balance == BALANCE_LOAD)
        fputc('\n', stream);
    report_small_changes(stream, arena, planning);
    report_plan_price(stream, arena, plan_cost);
    if (!per_broker && plan_cost->copies_within_racks)
        fputs("the plan does not carry --copy-within-racks: give it to `execute` too\n", stream);
}
