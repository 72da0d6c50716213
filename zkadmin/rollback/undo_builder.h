/* Gathers a way back, partition by partition. For rollback/ only. */
#pragma once
#include "rollback/moves_in_flight.h"

struct undo_entry {
    struct move move; /* first, so that entries sort as moves do */
    struct move_record record;
};

struct undo_builder {
    struct arena *arena;
    const struct present *present;
    struct undo_plan way;
    VEC(struct undo_entry) entries;
    struct names foreign_topics; /* of another tool's moves that are taken back */
};

/* Adds "foo-0: TEXT" to `list`, which is the way's conflicts or remarks. */
void way_tell(struct undo_builder *builder, struct remarks *list, const struct move *move, const char *text);
void undo_add(struct undo_builder *builder, struct move move, struct move_record record);
/* Stops the flight, and sends the partition where `move` says. */
void undo_interrupt(struct undo_builder *builder, const struct flight *flight, struct move move, broker_id leader);
/* Back to its originals; false if it is left. */
bool undo_take_back(struct undo_builder *builder, const struct flight *flight);
/* Lets the move go on. */
void undo_leave(struct undo_builder *builder, const struct flight *flight);
void undo_remove_foreign_throttles(struct undo_builder *builder);
struct undo_plan undo_finish(struct undo_builder *builder);
