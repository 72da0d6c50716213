/* What it costs that a broker holds a row: the price of a move is the difference between its two ends. */
#pragma once
#include "planner/placement.h"

/* What a broker was to a row before the plan, cheapest first. The last is only for --copy-within-racks. */
enum role { WAS_LEADER, WAS_FOLLOWER, WAS_ABSENT, WAS_ABSENT_ACROSS_RACKS, ROLES };

/* Far more than any real chain of moves could trade for it, while sums of prices still fit 64 bits. */
enum { LEADERS_PER_CROSSING = 15 };

static inline enum role newcomer_role(const struct layout *layout, const struct row *row, int rack)
{
    return row_copy_crosses_racks(layout, row, rack) ? WAS_ABSENT_ACROSS_RACKS : WAS_ABSENT;
}

static inline enum role former_role(const struct layout *layout, const struct row *row, int broker)
{
    if (broker == row->leader)
        return WAS_LEADER;
    return row_was_on(row, broker) ? WAS_FOLLOWER : newcomer_role(layout, row, layout->rack[broker]);
}

static inline int64_t role_cost(enum role role, int64_t copy_cost, int64_t leader_cost)
{
    if (role < WAS_ABSENT)
        return role == WAS_LEADER ? -leader_cost : 0;
    return copy_cost + (role == WAS_ABSENT_ACROSS_RACKS ? LEADERS_PER_CROSSING * leader_cost : 0);
}
