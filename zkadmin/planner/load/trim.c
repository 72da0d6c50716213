/* Takes back the copies and new leaders that later steps have made needless. */
#include "planner/load/search.h"

/* The bands that these brokers miss. */
static int count_misses(const struct search *s, const broker_index *brokers, size_t count)
{
    int misses = 0;
    for (size_t i = 0; i < count; i++) {
        for (int g = 0; g < GAUGES && brokers[i] != NOWHERE; g++)
            misses += gauge_is_outside(&s->hosts[brokers[i]].gauges[g]);
        misses += brokers[i] != NOWHERE ? s->hosts[brokers[i]].topic_excess : 0;
    }
    return misses;
}

static void take_if_harmless(struct search *s, struct step step)
{
    const struct piece *piece = &s->pieces[step.piece];
    if (step.leader != piece->leader && (piece->keeps_leader || !piece_may_be_led_by(s, piece, step.leader)))
        return;
    size_t mark = s->journal.count;
    const broker_index touched[] = {step.from, step.to, step.leader, piece->leader};
    int misses = count_misses(s, touched, COUNT_OF(touched));
    if (search_take(s, step) > 0 || count_misses(s, touched, COUNT_OF(touched)) > misses)
        search_undo(s, mark);
}

static void take_back_copy(struct search *s, int index, int slot)
{
    const struct piece *piece = &s->pieces[index];
    const struct row *row = &piece->row;
    for (int h = 0; h < row->home_count && is_guest(piece, row->at[slot]); h++) {
        struct step step = {index, row->at[slot], row_homes(row)[h], piece->leader};
        if (!piece_may_move(s, piece, step.from, step.to))
            continue;
        if (step.from == piece->leader)
            step.leader = (broker_index)(row_occupies(row, row->leader) ? row->leader : step.to);
        take_if_harmless(s, step);
    }
}

void take_back_needless(struct search *s)
{
    for (int r = 0; r < s->piece_count; r++) {
        const struct piece *piece = &s->pieces[r];
        for (int slot = piece->row.pinned; slot < piece->row.size; slot++)
            take_back_copy(s, r, slot);
        if (piece->leader != piece->row.leader && row_occupies(&piece->row, piece->row.leader))
            take_if_harmless(s, (struct step){r, NOWHERE, NOWHERE, piece->row.leader});
    }
}
