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

static void pretend_config(struct arena *arena, const struct config_write *write, struct cluster *cluster)
{
    struct config *old = cluster_config(cluster, write->config.entity);
    struct config config = write->config;
    config.exists = true;
    config.version = old ? old->version + 1 : 0;
    if (old && write->config_action == WRITE_DELETE) {
        VEC_REMOVE(&cluster->configs, old);
    } else if (old) {
        *old = config;
    } else {
        VEC_PUSH(arena, &cluster->configs, config);
        sort_last_in(cluster->configs.items, cluster->configs.count, sizeof config, &config);
    }
}

static void pretend_record(struct arena *arena, const struct config_write *write, struct run *run)
{
    struct override *old = (struct override *)run_override(run, write->record.entity);
    if (old && write->record_action == WRITE_DELETE) {
        VEC_REMOVE(&run->overrides, old);
    } else if (old) {
        *old = write->record;
    } else {
        VEC_PUSH(arena, &run->overrides, write->record);
        sort_last_in(run->overrides.items, run->overrides.count, sizeof write->record, &write->record);
    }
}

void pretend_step(struct arena *arena, const struct step *step, struct run *run, struct cluster *cluster)
{
    run->head = step->head;
    VEC_EACH (write, &step->configs) {
        if (write->config_action != WRITE_NOTHING)
            pretend_config(arena, write, cluster);
        if (write->record_action != WRITE_NOTHING)
            pretend_record(arena, write, run);
    }
    if (step->kind == STEP_REASSIGN)
        cluster->reassignment = (struct request){.exists = true, .moves = step->request};
    if (step->kind == STEP_ELECT)
        cluster->election = (struct request){.exists = true, .moves = step->request};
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
