/* What a restore left for the operator to end. */
#include "check/rules.h"

void find_held_topics(struct inspection *in)
{
    struct examples held = {0};
    VEC_EACH (hold, &in->checkup->holds)
        if (hold_in_force(in->arena, hold, cluster_loaded_config(in->cluster, hold->entity)).count > 0)
            ADD_EXAMPLE(in, &held, "%s", entity_topic(hold->entity));
    add_examples(in, &held, "topic", "held since a restore, so Kafka deletes nothing there and disks fill",
                 arena_printf(in->arena,
                              "`zkadmin restore --end-hold --dry-run%s` shows the settings that apply afterwards, and "
                              "how to end the hold",
                              in->checkup->connection_words));
}
