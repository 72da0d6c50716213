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

void report_plan_summary(FILE *stream, struct arena *arena, const struct planning *planning, bool per_broker)
{
    const struct plan_cost *plan_cost = &planning->plan_cost;
    (per_broker ? report_plan_cost : report_plan_cost_summary)(stream, arena, plan_cost);
    size_t moved = plan_cost->changed + (plan_cost->disks ? plan_cost->disks->only_disks : 0);
    size_t elections = planning->planned->plan.count > moved ? planning->planned->plan.count - moved : 0;
    if (elections > 0)
        fprintf(stream, "%s need%s only a leader election\n", counted(arena, (int64_t)elections, "partition"),
                elections == 1 ? "s" : "");
    if (planning->planned->bytes_lower_bound > 0)
        fprintf(stream, "a perfectly even result would copy at least %s\n",
                bytes_text(arena, planning->planned->bytes_lower_bound));
    if (planning->planned->racks_force_skew)
        fputs("racks are the reason that this is still uneven: they differ in size, and spreading over them comes "
              "first\n",
              stream);
    const struct goal *goal = planning->goal;
    if (goal->limits_copies && (size_t)plan_cost->copies >= goal->max_copies)
        fputs("--max-copies is used up; planning again afterwards may improve the balance further\n", stream);
    report_planned_balance(stream, arena, planning);
}
