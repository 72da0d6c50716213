/* The problem that all steps of the planner work on: rows that each occupy a few brokers. A row is a partition's
 * replicas or, in the leader step, its one leader. Brokers, racks and topics are dense numbers; there is no text. */
#pragma once
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

typedef int16_t broker_index;
enum { NOWHERE = -1, MOST_BROKERS = 4000 };
#define SCATTER                                                                                                        \
    INT64_C(2654435761) /* a prime above any count: steps of this length visit all of a list, out of order */

/* What a broker was to a row before the plan. */
enum standing { WAS_LEADER, WAS_FOLLOWER, WAS_STRANGER, STANDINGS };

struct row {
    broker_index *at;    /* the `size` brokers that it occupies, then its `home_count` homes */
    int32_t topic;       /* rows of one topic are adjacent */
    int16_t size;        /* its replication factor */
    int16_t pinned;      /* so many at the front of `at` never move */
    int16_t home_count;  /* homes hold its data already */
    broker_index leader; /* its former leader, if that is a home; else NOWHERE */
    bool stays_home;     /* it may choose only among its homes */
};

struct layout {
    int brokers, racks, topics, row_count;
    const int *rack;       /* of each broker */
    const int *rack_start; /* rack k is the brokers from rack_start[k] to before rack_start[k + 1] */
    const bool *closed;    /* brokers that get no new replica; NULL if there are none */
    int *topic_start;      /* likewise into `rows` */
    struct row *rows;
    int32_t *load;          /* rows on each broker */
    int32_t *other_load;    /* the same of topics that are not being planned */
    bool weighs_other_load; /* else it only breaks ties */
    int64_t copies, most_copies;
};

static inline broker_index *row_homes(const struct row *row)
{
    return row->at + row->size;
}

static inline int find_broker(const broker_index *list, int count, int broker)
{
    for (int i = 0; i < count; i++)
        if (list[i] == broker)
            return i;
    return NOWHERE;
}

static inline int rack_size(const struct layout *layout, int rack)
{
    return layout->rack_start[rack + 1] - layout->rack_start[rack];
}

static inline bool broker_is_closed(const struct layout *layout, int broker)
{
    return layout->closed && layout->closed[broker];
}

static inline bool row_occupies(const struct row *row, int broker)
{
    return find_broker(row->at, row->size, broker) != NOWHERE;
}

static inline enum standing row_standing(const struct row *row, int broker)
{
    if (broker == row->leader)
        return WAS_LEADER;
    return find_broker(row_homes(row), row->home_count, broker) == NOWHERE ? WAS_STRANGER : WAS_FOLLOWER;
}

static inline bool row_has_copy(const struct row *row)
{
    for (int i = 0; i < row->size; i++)
        if (row_standing(row, row->at[i]) == WAS_STRANGER)
            return true;
    return false;
}

/* Every row starts as evenly spread over racks as it can be. It stays so exactly if a replica keeps its rack, or goes
 * to a rack that holds one fewer of the row than its own. */
static inline bool row_may_change_rack(const struct layout *layout, const struct row *row, int from_rack, int to_rack)
{
    if (from_rack == to_rack)
        return true;
    int lead = 0;
    for (int i = 0; i < row->size; i++)
        lead += (layout->rack[row->at[i]] == from_rack) - (layout->rack[row->at[i]] == to_rack);
    return lead == 1;
}

bool row_may_move(const struct layout *layout, const struct row *row, int from, int to);
void layout_move(struct layout *layout, struct row *row, int from, int to);
/* Where all rows are, one after the other; and putting them there. */
broker_index *layout_places(struct arena *arena, const struct layout *layout);
void layout_place(struct layout *layout, const broker_index *places);
/* Adds `step` to counts[b] for each replica of the topic on broker b. */
void layout_count_topic(const struct layout *layout, int topic, int32_t *counts, int step);
int layout_spread(const struct layout *layout); /* the highest load less the lowest, of open brokers */
