/* The pure executor against a model of Kafka, under seeded schedules of faults. A failure names its seed. */
#include "unit.h"
#include "world.h"

#include "executor/imagine.h"
#include "executor/lookout.h"
#include "model/fate.h"
#include "rollback/way_back.h"

#include <inttypes.h>

enum { SCHEDULES = 6000, TURNS_WITH_FAULTS = 80, MOST_TURNS = 5000, TURN_MS = 400, MOST_NEXT = 3 };

/* A setting of the operator's, which must be there again in the end. */
struct setting {
    const char *entity, *key, *value;
    bool may_be_gone;    /* another tool stripped it, or its topic was deleted */
    const char *earlier; /* comes back if an edit was stripped before we could see it */
};

struct trial {
    struct arena *arena;
    uint64_t seed;
    struct world world;
    struct run run;
    struct run_head first_head;
    struct run_body first_body;
    VEC(struct setting) settings;
    struct lookout lookout;
    int64_t now_ms, wrote_ms, changed_ms, last_zxid;
    size_t deaths_at_submit;
    const char *stop;
    bool topic_lost, left_conflicts;
    const char *broken; /* the first promise that did not hold */
};

struct tally {
    size_t reverts, halts, retries, refusals, endings[RUN_ROLLBACK + 1];
};

#define PROMISE(trial, holds) ((holds) || (trial)->broken ? (void)0 : (void)((trial)->broken = #holds))

static void restart_process(struct trial *t)
{
    t->lookout = lookout_new(t->arena, t->run.body, MOST_NEXT);
    t->wrote_ms = t->changed_ms = t->now_ms;
    t->stop = NULL;
}

static void begin(struct trial *t, enum run_kind kind, const struct run_body *body, bool halts)
{
    t->run.head = (struct run_head){
        .id = "1", .kind = kind, .pacing = t->first_head.pacing, .halt = halts ? HALT_NEEDED : HALT_NONE};
    t->run.body = arena_copy(t->arena, body, 1, sizeof *body);
    restart_process(t);
}

static void watch_setting(struct trial *t, const char *entity, const char *key, const char *value)
{
    if (value)
        world_set_config(&t->world, entity, key, value);
    VEC_PUSH(t->arena, &t->settings, (struct setting){entity, key, value, false, NULL});
}

static void set_up(struct trial *t, struct arena *arena, uint64_t seed)
{
    static const char *const lists[] = {NULL, "*", "3:1"}, *const retentions[] = {NULL, "-1", "1000"};
    *t = (struct trial){.arena = arena, .seed = seed};
    struct world *world = &t->world;
    world_init(world, arena, seed);
    for (broker_id id = 1; id <= WORLD_BROKERS; id++) {
        watch_setting(t, broker_entity(arena, id), KEY_LEADER_RATE, world_roll(world, 3) ? NULL : "777");
        watch_setting(t, broker_entity(arena, id), KEY_FOLLOWER_RATE, NULL);
    }
    struct plan *plan = &t->first_body.plan;
    VEC_EACH (topic, &world->cluster.topics) {
        watch_setting(t, topic_entity(arena, topic->name), KEY_LEADER_REPLICAS, lists[world_roll(world, 3)]);
        watch_setting(t, topic_entity(arena, topic->name), KEY_FOLLOWER_REPLICAS, NULL);
        watch_setting(t, topic_entity(arena, topic->name), KEY_RETENTION, retentions[world_roll(world, 3)]);
        VEC_EACH (partition, &topic->partitions)
            if (!text_equal(topic->name, "t2")) /* which belongs to another tool */
                VEC_PUSH(arena, plan,
                         (struct move){
                             .topic = topic->name, .partition = partition->id, .target = world_random_replicas(world)});
    }
    t->first_body.records = ARENA_NEW(arena, struct move_record, plan->count);
    for (size_t i = 0; i < plan->count; i++)
        t->first_body.records[i] = move_record_of(&world->cluster, &plan->items[i], NULL);
    struct pacing *pacing = &t->first_head.pacing;
    *pacing = (struct pacing){.throttle = 5000, .batch = 1 + (int32_t)world_roll(world, 6), .retention_ms = 60000};
    pacing->per_broker = 1 + (int32_t)world_roll(world, 4);
    VEC_PUSH(arena, &pacing->retention_topics, "t0");
    t->first_head.id = "1";
    begin(t, RUN_EXECUTE, &t->first_body, false);
}

static void go_back(struct trial *t, enum run_kind kind, struct tally *tally)
{
    struct present present = {.cluster = &t->world.cluster, .run = &t->run};
    struct way_back way;
    struct error err;
    if (kind == RUN_ROLLBACK) {
        struct saved_state saved = saved_from_run(t->arena, &present, &t->first_head, &t->first_body, NULL);
        way = way_back_by_rollback(t->arena, &present, &saved);
    } else if (!way_back_by_cancel(t->arena, &present, NULL, &way, &err)) {
        return;
    }
    /* Stopping another tool's move takes its throttles off, which cannot be told from the operator's. */
    VEC_EACH (setting, &t->settings)
        VEC_EACH (edit, &way.body.edits)
            setting->may_be_gone |= text_equal(edit->entity, setting->entity) && text_equal(edit->key, setting->key);
    tally->refusals += way.conflicts.count > 0;
    t->left_conflicts = way.conflicts.count > 0;
    begin(t, kind, &way.body, way.halts);
}

static void forget_settings(struct trial *t, const char *only_entity)
{
    VEC_EACH (setting, &t->settings) {
        if (only_entity ? !text_equal(setting->entity, only_entity) : text_equal(setting->key, KEY_RETENTION))
            continue;
        if (!only_entity && config_get(cluster_config(&t->world.cluster, setting->entity), setting->key))
            world_set_config(&t->world, setting->entity, setting->key, NULL);
        setting->may_be_gone = true;
    }
}

static void edit_a_setting(struct trial *t)
{
    struct setting *setting = &t->settings.items[world_roll(&t->world, (uint32_t)t->settings.count)];
    const char *topic = entity_topic(setting->entity);
    if (topic && !cluster_topic(&t->world.cluster, topic))
        return;
    setting->earlier = setting->earlier ? setting->earlier : setting->value;
    setting->value = is_throttle_list_key(setting->key) ? "9:9" : "987654321";
    setting->may_be_gone = false;
    world_set_config(&t->world, setting->entity, setting->key, setting->value);
}

static void submit_for_another_tool(struct trial *t)
{
    struct request *request = &t->world.cluster.reassignment;
    if (request->exists || t->world.cluster.controller.id == NO_BROKER ||
        partition_is_marked(cluster_partition(&t->world.cluster, "t2", 0)))
        return;
    *request = (struct request){.exists = true};
    VEC_PUSH(t->arena, &request->moves, (struct move){.topic = "t2", .target = world_random_replicas(&t->world)});
    world_notice_request(&t->world);
}

static void strike(struct trial *t, struct tally *tally)
{
    struct world *world = &t->world;
    uint32_t fault = world_roll(world, 120);
    broker_id broker = (broker_id)(1 + world_roll(world, WORLD_BROKERS));
    if (fault < 3)
        world_kill(world, broker);
    else if (fault < 20)
        world_revive(world, broker);
    else if (fault < 23)
        world_make_lag(world);
    else if (fault < 25)
        world_fail_over(world);
    else if (fault == 25)
        world->requests_to_drop = broker;
    else if (fault == 26)
        forget_settings(t, NULL);
    else if (fault == 27)
        edit_a_setting(t);
    else if (fault < 30)
        submit_for_another_tool(t);
    else if (fault < 33)
        restart_process(t);
    else if (fault < 35)
        t->stop = "interrupted";
    else if (fault < 37 && t->seed % 3 != 0)
        go_back(t, fault == 35 ? RUN_CANCEL : RUN_ROLLBACK, tally);
    if (fault == 37 && broker <= 2) {
        world_delete_topic(world, "t1", broker == 1);
        forget_settings(t, "topics/t1");
        t->topic_lost = true;
    }
}

static void check_copies(struct trial *t, const struct step *step)
{
    const struct cluster *cluster = &t->world.cluster;
    const struct pacing *pacing = &step->head.pacing;
    int into[WORLD_BROKERS + 1] = {0}, out_of[WORLD_BROKERS + 1] = {0}, led[WORLD_BROKERS + 1] = {0};
    VEC_EACH (move, &step->request) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        broker_id leader = partition->state->leader;
        PROMISE(t, brokers_first(move->target) == leader);
        PROMISE(t, config_get(cluster_config(cluster, broker_entity(t->arena, leader)), KEY_LEADER_RATE));
        PROMISE(t, config_get(cluster_topic_config(cluster, move->topic), KEY_FOLLOWER_REPLICAS));
        led[leader]++;
        struct broker_list added = brokers_without(t->arena, move->target, partition->replicas);
        VEC_EACH (id, &added) {
            PROMISE(t, ++into[*id] <= pacing->per_broker);
            PROMISE(t, ++out_of[leader] <= pacing->per_broker || led[leader] == 1);
        }
    }
}

static void check_submission(struct trial *t, const struct step *step)
{
    enum batch_kind kind = step->head.batch.kind;
    PROMISE(t, !t->world.cluster.reassignment.exists && step->request.count > 0);
    PROMISE(t, kind == BATCH_REVERT || kind == BATCH_NONE || step->request.count <= (size_t)step->head.pacing.batch);
    if (kind == BATCH_DATA)
        check_copies(t, step);
    VEC_EACH (move, &step->request) {
        const struct partition *partition = cluster_partition(&t->world.cluster, move->topic, move->partition);
        PROMISE(t, brokers_are_legal_replicas(move->target));
        PROMISE(t, kind == BATCH_DATA || kind == BATCH_NONE || brokers_contain_all(partition->replicas, move->target));
        PROMISE(t, kind == BATCH_NONE || plan_find(&t->run.body->plan, move->topic, move->partition));
    }
    t->deaths_at_submit = t->world.deaths;
}

/* The way back is on record: without our overrides, each setting is the operator's. */
static void check_settings(struct trial *t)
{
    VEC_EACH (setting, &t->settings) {
        const struct config *config = cluster_config(&t->world.cluster, setting->entity);
        const char *lasting = run_lasting_value(&t->run, setting->entity, config, setting->key);
        PROMISE(t, text_equal(lasting, setting->value) ||
                       (setting->may_be_gone && (!lasting || text_equal(lasting, setting->earlier))));
        bool shortened = text_equal(config_get(config, setting->key), "60000");
        PROMISE(t, !shortened || (text_equal(setting->entity, "topics/t0") && !text_equal(setting->value, "1000")));
        PROMISE(t, !shortened || t->run.head.state == RUN_RUNNING);
    }
}

static void let_kafka_work(struct trial *t, bool request_is_new)
{
    const struct batch *batch = &t->run.head.batch;
    broker_id leaders[WORLD_TOPICS * WORLD_PARTITIONS] = {0};
    for (size_t i = 0; i < batch->count; i++) {
        const struct partition *partition = run_partition(&t->run, &t->world.cluster, batch->items[i].move);
        leaders[i] = partition ? partition->state->leader : NO_BROKER;
    }
    if (request_is_new)
        world_notice_request(&t->world);
    world_tick(&t->world);
    bool copying_undisturbed = batch->kind == BATCH_DATA && batch->submitted && t->world.deaths == t->deaths_at_submit;
    for (size_t i = 0; copying_undisturbed && i < batch->count; i++) {
        const struct partition *partition = run_partition(&t->run, &t->world.cluster, batch->items[i].move);
        bool shared = text_equal(t->run.body->plan.items[batch->items[i].move].topic, "t2");
        PROMISE(t, !partition || shared || partition->state->leader == leaders[i]);
    }
    PROMISE(t, t->world.last_copies_lost == 0);
}

static void take_turn(struct trial *t, struct tally *tally)
{
    t->now_ms += TURN_MS;
    if (t->world.zxid != t->last_zxid)
        t->changed_ms = t->now_ms;
    t->last_zxid = t->world.zxid;
    struct situation situation = {&t->run,
                                  &t->world.cluster,
                                  lookout_sight(t->arena, &t->lookout, &t->run.head),
                                  .stop = t->stop,
                                  .quiet_ms = t->now_ms - t->changed_ms,
                                  .since_write_ms = t->now_ms - t->wrote_ms};
    struct step step = next_step(t->arena, &situation);
    lookout_learn(&t->lookout, &situation, &step);
    if (step.kind == STEP_REASSIGN || step.kind == STEP_ELECT)
        check_submission(t, &step);
    if (step.kind != STEP_WAIT && step.kind != STEP_LOOK) {
        imagine_step(t->arena, &step, &t->run, &t->world.cluster);
        t->wrote_ms = t->now_ms;
    }
    tally->halts += step.kind == STEP_HALT;
    tally->reverts += step.kind == STEP_REASSIGN && step.head.batch.kind == BATCH_REVERT;
    tally->retries += step.kind == STEP_REASSIGN && step.head.batch.attempts > 1;
    check_settings(t);
    let_kafka_work(t, step.kind == STEP_REASSIGN);
}

static void check_the_end(struct trial *t)
{
    PROMISE(t, t->run.overrides.count == 0);
    bool rolled_back = t->run.head.kind == RUN_ROLLBACK && !t->left_conflicts;
    const struct run_body *body = rolled_back ? &t->first_body : t->run.body;
    for (size_t i = 0; i < body->plan.count; i++) {
        const struct move *move = &body->plan.items[i];
        const struct partition *partition = cluster_partition(&t->world.cluster, move->topic, move->partition);
        if (t->topic_lost && text_equal(move->topic, "t1"))
            continue;
        broker_id leader = rolled_back ? body->records[i].original_leader : body->records[i].leader;
        PROMISE(t, brokers_equal(partition->replicas, rolled_back ? body->records[i].original : move->target));
        PROMISE(t, leader == NO_BROKER || partition->state->leader == leader || t->world.deaths > 0);
    }
}

static void run_schedule(struct trial *t, struct tally *tally)
{
    int turn = 0;
    for (; turn < MOST_TURNS && !t->broken && t->run.head.state != RUN_DONE; turn++) {
        if (turn < TURNS_WITH_FAULTS)
            strike(t, tally);
        for (broker_id id = 1; turn == TURNS_WITH_FAULTS && id <= WORLD_BROKERS; id++)
            world_revive(&t->world, id);
        if (t->run.head.state != RUN_RUNNING) {
            t->run.head = reopened_head(&t->run, &t->world.cluster);
            restart_process(t);
        }
        take_turn(t, tally);
    }
    PROMISE(t, turn < MOST_TURNS);
    check_the_end(t);
    tally->endings[t->run.head.kind]++;
}

TEST(the_executor_keeps_its_promises_under_any_schedule_of_faults)
{
    struct tally tally = {0};
    struct arena *scratch = arena_child(arena);
    for (uint64_t seed = 1, failures = 0; seed <= SCHEDULES && failures < 10; seed++, arena_reset(scratch)) {
        struct trial trial;
        set_up(&trial, scratch, seed);
        run_schedule(&trial, &tally);
        failures += !EXPECT(!trial.broken, "seed %" PRIu64 " at %" PRId64 " ms: %s", seed, trial.now_ms,
                            trial.broken ? trial.broken : "");
    }
    /* The schedules must reach the dangerous paths, or they prove nothing. */
    size_t counts[] = {tally.reverts,
                       tally.halts,
                       tally.retries,
                       tally.refusals,
                       tally.endings[RUN_EXECUTE],
                       tally.endings[RUN_CANCEL],
                       tally.endings[RUN_ROLLBACK]};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        EXPECT(counts[i] >= 100, "path %zu was taken only %zu times", i, counts[i]);
}
