/* The log directories that a plan names, against what the brokers have. */
#include "check/rules.h"

#include "cost/disk_cost.h"

static void add_faults(struct inspection *in, const struct examples *faults, const char *remedy)
{
    if (faults->count > 0)
        add_finding(in, faults->count, remedy, "%s%s", faults->first.items[0],
                    faults->count > 1 ? arena_printf(in->arena, " (and %zu more like it)", faults->count - 1) : "");
}

void find_unasked_log_dirs(struct inspection *in)
{
    if (!in->cluster->view && plan_requires_dirs(in->preflight->plan))
        add_finding(in, 1, "leave out --ask-brokers no, or write \"any\" in log_dirs",
                    "the plan names directories in log_dirs, which cannot be asked for through ZooKeeper");
}

/* A broker that is down is a finding of its own. */
void find_untold_log_dirs(struct inspection *in)
{
    broker_id untold = first_untold_broker(in->preflight->plan, in->cluster->view);
    if (untold != NO_BROKER)
        add_finding(in, 1, "see --command-config and --listener, or write \"any\" in log_dirs",
                    "the plan names directories in log_dirs, and %s",
                    untold_dirs_text(in->arena, in->cluster->view, untold));
}

void find_unusable_log_dirs(struct inspection *in)
{
    struct examples faults = {0};
    VEC_EACH (move, in->preflight->plan) {
        for (size_t i = 0; dirs_are_required(move->dirs) && i < move->dirs->count; i++) {
            const struct replica_dir *dir = &move->dirs->items[i];
            const struct broker_view *broker = view_disks(in->cluster->view, dir->broker);
            const char *now = replica_path(broker, view_replica(broker, move->topic, move->partition));
            const char *why =
                broker && !text_equal(now, dir->path) ? dir_obstacle(in->arena, broker, dir->path, now != NULL) : NULL;
            if (why)
                ADD_EXAMPLE(in, &faults, "%s: %s", move_name(in->arena, move), why);
        }
    }
    add_faults(in, &faults, "name another directory in log_dirs, or \"any\"; `zkadmin describe` shows them");
}
