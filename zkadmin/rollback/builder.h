/* Gathers a way back, partition by partition. For rollback/ only. */
#pragma once
#include "rollback/flights.h"

struct way_entry {
    struct move move; /* first, so that entries sort as moves do */
    struct move_record record;
};

struct way_builder {
    struct arena *arena;
    const struct present *present;
    struct way_back way;
    VEC(struct way_entry) entries;
    struct names foreign_topics; /* of another tool's moves that are taken back */
    bool leaves_moves;
};

/* Adds "foo-0: TEXT" to `list`, which is the way's conflicts or remarks. */
void way_tell(struct way_builder *builder, struct names *list, const struct move *move, const char *text);
void way_add(struct way_builder *builder, struct move move, struct move_record record);
/* Stops the flight, and sends the partition where `move` says. */
void way_interrupt(struct way_builder *builder, const struct flight *flight, struct move move, broker_id leader);
/* Back to its originals; false if it is left. */
bool way_take_back(struct way_builder *builder, const struct flight *flight);
/* Lets the move go on. */
void way_leave(struct way_builder *builder, const struct flight *flight);
void way_remove_foreign_throttles(struct way_builder *builder);
struct way_back way_finish(struct way_builder *builder);
