#include "planner/layout.h"

static void move_slot(struct layout *layout, struct row *row, int slot, int to)
{
    int from = row->at[slot];
    row->at[slot] = (broker_index)to;
    layout->load[from]--;
    layout->load[to]++;
    layout->copies += row_was_on(row, from) - row_was_on(row, to);
}

void layout_move(struct layout *layout, struct row *row, int from, int to)
{
    move_slot(layout, row, find_broker(row->at, row->size, from), to);
}

broker_index *layout_places(struct arena *arena, const struct layout *layout)
{
    VEC(broker_index) places = {0};
    for (const struct row *row = layout->rows; row < layout->rows + layout->row_count; row++)
        for (int i = 0; i < row->size; i++)
            VEC_PUSH(arena, &places, row->at[i]);
    return places.items;
}

void layout_place(struct layout *layout, const broker_index *places)
{
    for (struct row *row = layout->rows; row < layout->rows + layout->row_count; row++)
        for (int i = 0; i < row->size; i++)
            move_slot(layout, row, i, *places++);
}

void layout_count_topic(const struct layout *layout, int topic, int32_t *counts, int step)
{
    for (int r = layout->topic_start[topic]; r < layout->topic_start[topic + 1]; r++)
        for (int i = 0; i < layout->rows[r].size; i++)
            counts[layout->rows[r].at[i]] += step;
}

int32_t **layout_count_large_topics(struct arena *arena, const struct layout *layout)
{
    int32_t **counts = ARENA_NEW(arena, int32_t *, layout->topics);
    for (int topic = 0; topic < layout->topics; topic++) {
        int first = layout->topic_start[topic], rows = layout->topic_start[topic + 1] - first;
        if (rows == 0 || (int64_t)rows * layout->rows[first].size < layout->brokers)
            continue;
        counts[topic] = ARENA_NEW(arena, int32_t, layout->brokers);
        layout_count_topic(layout, topic, counts[topic], 1);
    }
    return counts;
}

int layout_spread(const struct layout *layout)
{
    int32_t least = INT32_MAX, most = 0;
    for (int b = 0; b < layout->brokers; b++) {
        if (broker_is_closed(layout, b))
            continue;
        least = layout->load[b] < least ? layout->load[b] : least;
        most = layout->load[b] > most ? layout->load[b] : most;
    }
    return most > least ? most - least : 0;
}
