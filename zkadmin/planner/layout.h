/* The problem that all steps of the planner work on: rows that each occupy a few brokers. A row is a partition's
 * replicas or, in the leader step, its one leader. Brokers, racks and topics are dense numbers; there is no text. */
#pragma once
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

typedef int16_t broker_index;
enum { NOWHERE = -1, MOST_BROKERS = 4000 }; /* some tables have an entry for each pair of brokers */
/* A prime above any count: steps of this length visit all of a list, out of order. */
#define SCATTER INT64_C(2654435761)

struct row {
    broker_index *at;    /* the `size` brokers that it occupies, then its `home_count` homes */
    int32_t topic;       /* rows of one topic are adjacent */
    int16_t size;        /* its replication factor */
    int16_t pinned;      /* so many at the front of `at` never move */
    int16_t home_count;  /* a home is a broker that had a replica of it before the plan */
    broker_index leader; /* its former leader, if that is a home; else NOWHERE */
    int16_t source_rack; /* with `copies_within_racks`: of the broker that it is copied from, or NOWHERE */
    bool stays_home;     /* it may choose only among its homes */
};

struct layout {
    int brokers, racks, topics, row_count;
    const int *rack;       /* of each broker */
    const int *rack_start; /* rack k is the brokers from rack_start[k] to before rack_start[k + 1] */
    const bool *closed;    /* brokers that get no new replica; NULL if there are none */
    int *topic_start;      /* likewise into `rows` */
    struct row *rows;
    int32_t *load;            /* rows on each broker */
    int32_t *other_load;      /* the same of topics that are not being planned */
    bool weighs_other_load;   /* else it only breaks ties */
    bool copies_within_racks; /* is asked for, and there are racks to cross */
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

static inline bool row_was_on(const struct row *row, int broker)
{
    return find_broker(row_homes(row), row->home_count, broker) != NOWHERE;
}

static inline int row_copies(const struct row *row)
{
    int copies = 0;
    for (int i = 0; i < row->size; i++)
        copies += !row_was_on(row, row->at[i]);
    return copies;
}

/* Checks nothing: planner/placement.h says which moves are legal. */
void layout_move(struct layout *layout, struct row *row, int from, int to);
/* Where all rows are, one after the other; and putting them there. */
broker_index *layout_places(struct arena *arena, const struct layout *layout);
void layout_place(struct layout *layout, const broker_index *places);
/* Adds `step` to counts[b] for each replica of the topic on broker b. */
void layout_count_topic(const struct layout *layout, int topic, int32_t *counts, int step);
/* The same for each topic; NULL for one that is so small that its rows are as quick to read. */
int32_t **layout_count_large_topics(struct arena *arena, const struct layout *layout);
int layout_spread(const struct layout *layout); /* the highest load less the lowest, of open brokers */
