/* Takes back the copies and new leaders that later steps have made needless. */
#include "planner/load/steps.h"

/* The bands that these brokers miss. */
static int count_misses(const struct search *s, const broker_index *brokers, size_t count)
{
    int misses = 0;
    for (size_t i = 0; i < count; i++) {
        for (int g = 0; g < GAUGES && brokers[i] != NOWHERE; g++)
            misses += gauge_is_outside(&s->brokers[brokers[i]].gauges[g]);
        misses += brokers[i] != NOWHERE ? s->brokers[brokers[i]].topic_excess : 0;
    }
    return misses;
}

static void take_if_harmless(struct search *s, struct step step)
{
    const struct partition_load *partition = &s->partitions[step.partition];
    if (step.leader != partition->leader &&
        (partition->keeps_leader || !partition_may_be_led_by(s, partition, step.leader)))
        return;
    size_t mark = s->journal.count;
    const broker_index touched[] = {step.from, step.to, step.leader, partition->leader};
    int misses = count_misses(s, touched, COUNT_OF(touched));
    if (search_take(s, step) > 0 || count_misses(s, touched, COUNT_OF(touched)) > misses)
        search_undo(s, mark);
}

static void take_back_copy(struct search *s, int index, int slot)
{
    const struct partition_load *partition = &s->partitions[index];
    const struct row *row = &partition->row;
    for (int h = 0; h < row->home_count && !row_was_on(&partition->row, row->at[slot]); h++) {
        struct step step = {index, row->at[slot], row_homes(row)[h], partition->leader};
        if (!replica_may_move(s, partition, step.from, step.to))
            continue;
        if (step.from == partition->leader)
            step.leader = (broker_index)(row_occupies(row, row->leader) ? row->leader : step.to);
        take_if_harmless(s, step);
    }
}

void take_back_needless(struct search *s)
{
    for (int r = 0; r < s->partition_count; r++) {
        const struct partition_load *partition = &s->partitions[r];
        for (int slot = partition->row.pinned; slot < partition->row.size; slot++)
            take_back_copy(s, r, slot);
        if (partition->leader != partition->row.leader && row_occupies(&partition->row, partition->row.leader))
            take_if_harmless(s, (struct step){r, NOWHERE, NOWHERE, partition->row.leader});
    }
}
