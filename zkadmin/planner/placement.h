/* The rules of placement. fill_rows makes a layout legal, and row_may_move says which moves keep it so; no planner has
 * a rule of its own. The three parts of row_may_move are there for loops that can ask one of them once for many moves.
 */
#pragma once
#include "planner/layout.h"

static inline bool row_may_leave(const struct row *row, int broker)
{
    return find_broker(row->at, row->size, broker) >= row->pinned;
}

static inline bool row_may_copy_to(const struct layout *layout, const struct row *row, int broker)
{
    return !row->stays_home && !broker_is_closed(layout, broker);
}

static inline bool row_may_enter(const struct layout *layout, const struct row *row, int broker)
{
    return !row_occupies(row, broker) && (row_may_copy_to(layout, row, broker) || row_was_on(row, broker));
}

/* Every row starts as evenly spread over racks as it can be. It stays so exactly if a replica keeps its rack, or goes
 * to a rack that holds one fewer of the row than its own. */
static inline bool racks_stay_even(int replicas_in_old_rack, int replicas_in_new_rack)
{
    return replicas_in_old_rack == replicas_in_new_rack + 1;
}

static inline bool row_may_change_rack(const struct layout *layout, const struct row *row, int from_rack, int to_rack)
{
    if (from_rack == to_rack)
        return true;
    int in_old = 0, in_new = 0;
    for (int i = 0; i < row->size; i++) {
        in_old += layout->rack[row->at[i]] == from_rack;
        in_new += layout->rack[row->at[i]] == to_rack;
    }
    return racks_stay_even(in_old, in_new);
}

static inline bool row_may_move(const struct layout *layout, const struct row *row, int from, int to)
{
    return row_may_leave(row, from) && row_may_enter(layout, row, to) &&
           row_may_change_rack(layout, row, layout->rack[from], layout->rack[to]);
}

/* Whether --copy-within-racks speaks against a new replica in this rack. That is a cost and no rule. A new replica
 * copies from its partition's leader, whichever replica it replaces. */
static inline bool row_copy_crosses_racks(const struct layout *layout, const struct row *row, int to_rack)
{
    return layout->copies_within_racks && to_rack != row->source_rack;
}

/* Lists the brokers of which row_may_enter can say something else for this row than of any open broker, each once, and
 * gives their number. The planner by counts asks about these singly, and takes the rest a rack at a time. */
static inline int row_special_brokers(const struct row *row, broker_index *special)
{
    int count = 0;
    for (int i = 0; i < row->size + row->home_count; i++)
        if (i < row->size || !row_occupies(row, row->at[i]))
            special[count++] = row->at[i];
    return count;
}

/* Completes each row beyond its pinned brokers, spread over racks at the least cost. Of the copies that only fix a rack
 * violation it makes at most `repairs`, and pins the rows that it had to leave. */
void fill_rows(struct arena *arena, struct layout *layout, int64_t repairs);
