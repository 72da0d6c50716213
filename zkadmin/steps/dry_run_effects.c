#include "steps/dry_run_effects.h"

#include "safety/disk_room.h"

/* Moves the last of a list to its place among the others, which are sorted by their first member, a name. */
static void sort_last_in(void *items, size_t count, size_t size, const void *last)
{
    size_t low = 0, high = count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_by_name((char *)items + middle * size, last) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    char *place = (char *)items + low * size;
    memmove(place + size, place, (count - 1 - low) * size);
    memcpy(place, last, size);
}

static struct config copy_config(struct arena *arena, struct config config)
{
    const struct config given = config;
    config.entity = arena_strdup(arena, given.entity);
    config.entries.items = ARENA_NEW(arena, struct config_entry, given.entries.count);
    config.entries.capacity = given.entries.count;
    for (size_t i = 0; i < given.entries.count; i++)
        config.entries.items[i] = (struct config_entry){arena_strdup(arena, given.entries.items[i].key),
                                                        arena_strdup(arena, given.entries.items[i].value)};
    return config;
}

/* One that is deleted stays in the list, as one with no znode: brokers' come and go with each batch. */
static void pretend_config(struct arena *arena, const struct config_write *write, struct cluster *cluster)
{
    struct config *old = cluster_config(cluster, write->config.entity);
    struct config config = copy_config(arena, write->config);
    config.exists = write->config_action != WRITE_DELETE;
    config.version = old && old->exists ? old->version + 1 : 0;
    if (old) {
        *old = config;
    } else {
        VEC_PUSH(arena, &cluster->configs, config);
        sort_last_in(cluster->configs.items, cluster->configs.count, sizeof config, &config);
    }
}

static void pretend_record(struct arena *arena, const struct config_write *write, struct run *run)
{
    struct override record = write->record, *old = (struct override *)run_override(run, record.entity);
    record.entity = arena_strdup(arena, record.entity);
    record.keys.items = arena_copy(arena, record.keys.items, record.keys.count, sizeof *record.keys.items);
    record.keys.capacity = record.keys.count;
    VEC_EACH (key, &record.keys)
        *key = (struct config_edit){record.entity, key->key, arena_strdup(arena, key->before),
                                    arena_strdup(arena, key->after)};
    if (old && write->record_action == WRITE_DELETE) {
        VEC_REMOVE(&run->overrides, old);
    } else if (old) {
        *old = record;
    } else {
        VEC_PUSH(arena, &run->overrides, record);
        sort_last_in(run->overrides.items, run->overrides.count, sizeof record, &record);
    }
}

static void pretend_head(struct arena *arena, struct run_head head, struct run *run)
{
    struct names *topics = &head.pacing.retention_topics;
    if (topics->items != run->head.pacing.retention_topics.items)
        *topics = (struct names){arena_copy(arena, topics->items, topics->count, sizeof *topics->items),
                                 .count = topics->count};
    if (head.batch.items != run->head.batch.items) {
        head.batch.items = arena_copy(arena, head.batch.items, head.batch.count, sizeof *head.batch.items);
        head.batch.capacity = head.batch.count;
        VEC_EACH (entry, &head.batch) {
            entry->from = brokers_copy(arena, entry->from);
            entry->to = brokers_copy(arena, entry->to);
        }
    }
    head.note = arena_strdup(arena, head.note);
    run->head = head;
}

static struct request request_of(struct arena *arena, const struct plan *moves)
{
    struct request request = {.exists = true};
    VEC_EACH (move, moves)
        VEC_PUSH(arena, &request.moves,
                 (struct move){move->topic, move->partition, .target = brokers_copy(arena, move->target)});
    return request;
}

void pretend_step(struct arena *arena, const struct step *step, struct run *run, struct cluster *cluster)
{
    pretend_head(arena, step->head, run);
    VEC_EACH (write, &step->configs) {
        if (write->config_action != WRITE_NOTHING)
            pretend_config(arena, write, cluster);
        if (write->record_action != WRITE_NOTHING)
            pretend_record(arena, write, run);
    }
    if (step->kind == STEP_REASSIGN)
        cluster->reassignment = request_of(arena, &step->request);
    if (step->kind == STEP_ELECT)
        cluster->election = request_of(arena, &step->request);
    if (step->kind == STEP_DEPOSE) {
        cluster->reassignment = (struct request){0};
        cluster->controller.id = NO_BROKER;
    }
}

static void pretend_copies(const struct run *run, const struct cluster *cluster, const struct move *request,
                           const struct partition *partition)
{
    const struct move *planned = plan_find(&run->body->plan, request->topic, request->partition);
    VEC_EACH (id, &request->target) {
        if (!planned || brokers_contain(partition->state->isr, *id))
            continue;
        struct room room = room_of(cluster->view, NULL, *id);
        struct arrival arrival =
            arrival_of(cluster, planned, *id, run->body->records[planned - run->body->plan.items].bytes);
        room_book(&room, &arrival);
    }
    VEC_EACH (id, &partition->replicas) {
        struct room room = room_of(cluster->view, NULL, *id);
        if (!brokers_contain(request->target, *id))
            room_drop(&room, request->topic, request->partition);
    }
}

void pretend_controller(const struct run *run, struct cluster *cluster)
{
    if (cluster->controller.id == NO_BROKER && cluster->brokers.count > 0) {
        cluster->controller.id = cluster->brokers.items[0].id;
        cluster->controller.epoch++;
        cluster->controller.elected_zxid = INT64_MAX;
    }
    VEC_EACH (move, &cluster->reassignment.moves) {
        struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        if (!partition || !partition->state)
            continue;
        pretend_copies(run, cluster, move, partition);
        *partition = (struct partition){.id = partition->id, .replicas = move->target, .state = partition->state};
        partition->state->isr = move->target;
        if (!brokers_contain(move->target, partition->state->leader))
            partition->state->leader = brokers_first(move->target);
    }
    VEC_EACH (move, &cluster->election.moves) {
        struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        if (partition && partition->state)
            partition->state->leader = brokers_first(partition->replicas);
    }
    cluster->reassignment = cluster->election = (struct request){0};
}
