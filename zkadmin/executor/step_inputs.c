#include "executor/step_inputs.h"

#include "safety/edit_harm.h"
#include "store/load.h"

static void add_topic_of(struct arena *arena, struct names *topics, const char *entity)
{
    if (entity_topic(entity))
        VEC_PUSH(arena, topics, entity_topic(entity));
}

static struct names topics_with_configs(struct arena *arena, const struct run *run, const struct moves_read *moves_read)
{
    struct names topics = {0};
    VEC_EACH (entry, &run->head.batch)
        VEC_PUSH(arena, &topics, run->body->plan.items[entry->move].topic);
    VEC_EACH (move, &moves_read->moves)
        VEC_PUSH(arena, &topics, run->body->plan.items[*move].topic);
    VEC_EACH (override, &run->overrides)
        add_topic_of(arena, &topics, override->entity);
    for (size_t i = 0; moves_read->whole && i < run->body->edits.count; i++)
        add_topic_of(arena, &topics, run->body->edits.items[i].entity);
    for (size_t i = 0; moves_read->whole && i < run->body->others.count; i++)
        VEC_PUSH(arena, &topics, run->body->others.items[i].topic);
    names_sort_unique(&topics);
    return topics;
}

static bool edits_need_states(const struct run *run)
{
    for (size_t i = 0; i < run->body->edits.count; i++)
        if (edit_needs_states(&run->body->edits.items[i]))
            return true;
    return false;
}

struct cluster *load_for_step(struct arena *arena, const struct source *source, const struct run *run,
                              const struct moves_read *moves_read, struct error *err)
{
    struct plan moves = {0};
    struct names topics = topics_with_configs(arena, run, moves_read);
    VEC_EACH (index, &moves_read->moves)
        VEC_PUSH(arena, &moves, run->body->plan.items[*index]);
    for (size_t i = 0; moves_read->whole && i < run->body->others.count; i++)
        VEC_PUSH(arena, &moves, run->body->others.items[i]);
    plan_sort(&moves);
    /* Any znode can trap a new controller, and an edit of a minimum ISR concerns partitions outside the run. */
    bool everything = run->head.deposing == DEPOSING_NEEDED || (moves_read->whole && edits_need_states(run));

    /* What is watched is read again only when it changes. A look at everything is rare, and not worth its watches. */
    struct source details = *source;
    details.watching &= !everything;
    struct load load = {.parts = LOAD_STATES | LOAD_CONFIGS,
                        .topics = everything ? NULL : &topics,
                        .partitions = everything ? NULL : &moves};
    /* Before a cancel ends, it looks for moves that have begun meanwhile. */
    if (run->head.kind == RUN_CANCEL && moves_read->whole && run->head.batch.count == 0 &&
        run->head.deposing == DEPOSING_NONE)
        load.parts |= LOAD_ALL_TOPICS;
    return cluster_load(arena, &details, load, err);
}
