#include "model/guards.h"

bool guards_allow_downtime(const struct guards *guards, const char *topic)
{
    return guards->allow_downtime || (topic && names_contain(&guards->downtime_topics, topic));
}

bool guards_allow_hand_over(const struct guards *guards, bool crosses_less)
{
    return guards->phases == PHASES_BOTH && (crosses_less || !guards->copy_within_racks);
}

bool capacities_are_stated(const struct capacities *capacities)
{
    return capacities->count > 0 || capacities->others != 0;
}

void guards_take_statements(struct guards *guards, const struct guards *other)
{
    if (guards->min_isr == 0)
        guards->min_isr = other->min_isr;
    if (!capacities_are_stated(&guards->capacities))
        guards->capacities = other->capacities;
}
