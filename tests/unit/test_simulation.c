/* Real commands against a model of Kafka, under seeded schedules of faults; see sim.h.
 * ZKADMIN_SCHEDULES=COUNT or COUNT@FIRST_SEED chooses the schedules. With a count of 1, that one is traced. */
#include "sim.h"
#include "unit.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>

enum { SCHEDULES = 500, MOST_SEEDS_SHOWN = 4, MOST_RESUMES = 4 };
enum { SHORTEST_STORM_MS = 1000, LONGEST_STORM_MS = 12000, CATCH_UP_MS = 15000, LONGEST_CALM_MS = 3600000 };

static struct count *count_named(struct tally *tally, const char *name)
{
    VEC_EACH (count, tally)
        if (count->name == name || text_equal(count->name, name))
            return count;
    VEC_PUSH(tally->arena, tally, (struct count){arena_strdup(tally->arena, name), 0});
    return &tally->items[tally->count - 1];
}

void trial_count(struct trial *t, const char *name)
{
    trial_trace(t, "(%s)", name);
    count_named(t->tally, name)->hits++;
}

void trial_trace(const struct trial *t, const char *format, ...)
{
    if (!t->tracing || t->broken)
        return;
    va_list arguments;
    va_start(arguments, format);
    dprintf(2, "%6" PRId64 " %s\n", t->world.tree.now_ms % 1000000, arena_vprintf(t->arena, format, arguments));
    va_end(arguments);
}

static void add_words(struct trial *t, struct names *words, const char *line)
{
    char *rest = arena_strdup(t->arena, line);
    trial_trace(t, "$ %s", line);
    for (char *word; (word = strsep(&rest, " "));)
        if (*word)
            VEC_PUSH(t->arena, words, word);
}

static const char *command_line(struct trial *t, const struct order *order)
{
    const char *downtime = order->allows_downtime ? " --allow-downtime" : "";
    const char *loss = order->allows_data_loss ? " --allow-data-loss" : "";
    const char *paced = arena_printf(t->arena, "--yes --state-dir . --throttle 500000 --batch %d --per-broker %d",
                                     t->batch, t->per_broker);
    switch (order->verb) {
    case DO_SNAPSHOT:
        return "snapshot -o -";
    case DO_EXECUTE:
        return arena_printf(t->arena, "execute plan.json %s%s%s", paced, loss,
                            *loss ? " --retention 60s --topics t0" : "");
    case DO_DRAIN:
        return arena_printf(t->arena, "rebalance --drain %d --exclude t2 %s", t->drained, paced);
    case DO_RESUME:
        return arena_printf(t->arena, "resume --yes --state-dir .%s%s", downtime, loss);
    case DO_CANCEL:
        return arena_printf(t->arena, "cancel --yes --state-dir .%s", downtime);
    case DO_ROLL_BACK_RUN:
        return arena_printf(t->arena, "rollback --run %s %s%s%s", t->first_run, paced, downtime, loss);
    default:
        return arena_printf(t->arena, "rollback snapshot.json %s%s%s", paced, downtime, loss);
    }
}

/* The guards that only show in what zkadmin leaves alone. */
static void count_refusals(struct trial *t, const struct order *order)
{
    struct world *world = &t->world;
    EACH_PARTITION (world, partition) {
        broker_set in_sync = world_in_sync(world, partition);
        int minimum = world_min_isr(world, partition->topic), staying = SIZE_OF(in_sync & ~partition->adding);
        if (partition->adding && staying == 0)
            trial_count(t, partition->failed & partition->isr ? "going back leaves a move whose last copy's disk failed"
                                                              : "going back leaves a move with no original in sync");
        else if (partition->adding && SIZE_OF(in_sync) >= minimum && staying < minimum && !order->allows_downtime)
            trial_count(t, "going back leaves a move for its minimum ISR");
    }
    if (world_has_unreadable_topic(world) && world->request->exists && world->controller != NOBODY)
        trial_count(t, "going back leaves the controller beside an unreadable topic");
    if (order->verb == DO_ROLL_BACK_SNAPSHOT && !order->allows_data_loss && text_equal(t->run.state, "done") &&
        !settings_are_as_saved(t, order->given_zxid))
        trial_count(t, "a rollback leaves a config");
}

static const char *operate(struct trial *t, struct order order)
{
    order.given_zxid = t->world.tree.zxid;
    struct process process = {
        .order = order, .session = ++t->sessions, .depth = t->process ? t->process->depth + 1 : 0, .output = ""};
    struct names words = {0};
    add_words(t, &words,
              arena_printf(t->arena, "zkadmin %s --zookeeper 127.0.0.1:1%s", command_line(t, &order),
                           t->tracing && order.verb != DO_SNAPSHOT ? "" : " --quiet"));
    int code = zkadmin_run(t, &process, &words);
    trial_trace(t, "exit %d of session %d", code, process.session);
    tree_end_session(&t->world.tree, process.session);
    goals_judge_exit(t, &process, code);
    if (code == 1 && !process.killed && order.verb >= DO_CANCEL)
        count_refusals(t, &order);
    return process.output;
}

void operator_go_back(struct trial *t)
{
    struct world *world = &t->world;
    struct order order = {.verb = DO_CANCEL};
    if (world_roll(world, 2)) {
        order.verb = t->snapshot_file ? DO_ROLL_BACK_SNAPSHOT : DO_ROLL_BACK_RUN;
        order.allows_data_loss = world_roll(world, 3) == 0;
    }
    order.allows_downtime = world_roll(world, 3) == 0;
    operate(t, order);
}

static void write_plan(struct trial *t)
{
    struct world *world = &t->world;
    const char *rows = "";
    EACH_PARTITION (world, partition) {
        int64_t zxid = partition->topic->created_zxid;
        *GOAL_OF(t, &t->saved, partition) = (struct goal_of_partition){partition->replicas, partition->leader, zxid};
        if (partition->topic >= &world->topics[FOREIGN_TOPIC])
            continue;
        struct replicas target = world_random_replicas(world, world_min_isr(world, partition->topic));
        *GOAL_OF(t, &t->planned, partition) = (struct goal_of_partition){target, target.at[0], zxid};
        rows = arena_printf(t->arena, "%s,{\"topic\":\"%s\",\"partition\":%d,\"replicas\":[%s]}", rows,
                            partition->topic->name, partition->id, replicas_text(t->arena, target));
    }
    t->plan_file = arena_printf(t->arena, "{\"version\":1,\"partitions\":[%s]}", rows + 1);
}

static void set_up(struct trial *t, uint64_t seed)
{
    struct world *world = &t->world;
    world_init(world, t->arena, seed);
    settings_choose(t);
    write_plan(t);
    t->batch = 1 + (int)world_roll(world, 6);
    t->per_broker = 1 + (int)world_roll(world, 4);
    t->drained = world_roll(world, 8) ? NOBODY : world->topics[STEADY_TOPIC].partitions[0].leader;
    t->goes_back = world_roll(world, 4) > 0;
    t->ambushes = t->goes_back ? (int)world_roll(world, 3) : 0;
    EACH_PARTITION (world, partition) /* some copies take long */
        if (t->ambushes > 0)
            partition->lagging = world_roll(world, 2U << WORLD_BROKERS) & ~partition->replicas.set;
    t->next_tick_ms = world->tree.now_ms;
    t->calm_ms = world->tree.now_ms + SHORTEST_STORM_MS + world_roll(world, LONGEST_STORM_MS - SHORTEST_STORM_MS);
    t->end_ms = t->calm_ms + LONGEST_CALM_MS;
    if (t->goes_back && world_roll(world, 3) == 0) {
        t->calm = true;
        t->snapshot_file = operate(t, (struct order){.verb = DO_SNAPSHOT});
        t->calm = false;
        settings_edit_one(t, true);
    }
}

static void run_schedule(struct trial *t)
{
    struct world *world = &t->world;
    operate(t, t->drained == NOBODY ? (struct order){.verb = DO_EXECUTE, .allows_data_loss = world_roll(world, 2)}
                                    : (struct order){.verb = DO_DRAIN});
    for (int resumes = 0; t->run.id && !t->broken && resumes < MOST_RESUMES; resumes += t->calm) {
        bool done = text_equal(t->run.state, "done");
        bool goes_back = t->goes_back && !t->calm && world_roll(world, 3) == 0;
        if (done && !goes_back)
            break;
        faults_pass_time(t, resumes >= MOST_RESUMES / 2 ? CATCH_UP_MS : world_roll(world, 2000), false);
        /* What was left for want of a flag stays until the operator gives in. */
        bool gives_in = resumes >= MOST_RESUMES / 2 || world_roll(world, 10) == 0;
        if (goes_back)
            operator_go_back(t);
        else
            operate(t, (struct order){.verb = DO_RESUME, .allows_downtime = gives_in, .allows_data_loss = gives_in});
    }
    goals_judge_end(t);
}

/* The schedules must reach the dangerous paths, or they prove nothing. */
static void expect_all_paths_taken(struct arena *arena, struct tally *tally)
{
    static const char *const paths[] = {
        "a topic is deleted whose move a rollback left in flight",
        "a move is turned back",
        "a leader epoch is raised",
        "a move is handed back",
        "a batch is tried again",
        "a request drops replicas at once",
        "the controller is deposed",
        "the fence refuses a write",
        "a changed config refuses a write",
        "a changed state refuses a write",
        "a changed topic refuses a write",
        "going back leaves a move whose last copy's disk failed",
        "going back leaves a move with no original in sync",
        "going back leaves a move for its minimum ISR",
        "going back leaves the controller beside an unreadable topic",
        "a rollback leaves a config",
        "--allow-downtime takes a partition below its minimum ISR",
        "--allow-data-loss lets a rollback delete messages",
        "--retention deletes messages",
        "exit 0 of a plan means that it is carried out",
        "exit 0 of --drain means that the broker is empty",
        "exit 0 of a cancel means that no move is in flight",
        "exit 0 of a rollback means that the run is undone",
        "exit 0 of a rollback means that the cluster is as in the snapshot",
    };
    struct names names = {0};
    faults_list(arena, &names);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        VEC_PUSH(arena, &names, paths[i]);
    VEC_EACH (name, &names)
        EXPECT(count_named(tally, *name)->hits > 0, "no schedule got here: %s", *name);
}

TEST(zkadmin_keeps_its_promises_under_any_schedule_of_faults)
{
    const char *choice = getenv("ZKADMIN_SCHEDULES");
    char *rest = "";
    uint64_t schedules = choice ? strtoull(choice, &rest, 10) : SCHEDULES;
    uint64_t first = *rest == '@' ? strtoull(rest + 1, &rest, 10) : 1;
    REQUIRE(schedules > 0 && !*rest);
    /* Else a third of the time goes into giving each turn's arenas back to the kernel. */
    mallopt(M_MMAP_THRESHOLD, 1 << 24);
    mallopt(M_TRIM_THRESHOLD, 1 << 26);

    struct tally tally = {.arena = arena}, failures = {.arena = arena};
    struct arena *scratch = arena_child(arena);
    for (uint64_t seed = first; seed < first + schedules; seed++, arena_reset(scratch)) {
        struct trial trial = {.arena = scratch, .tally = &tally, .tracing = schedules == 1};
        set_up(&trial, seed);
        run_schedule(&trial);
        if (!trial.broken || count_named(&failures, trial.broken)->hits++ < MOST_SEEDS_SHOWN)
            EXPECT(!trial.broken, "ZKADMIN_SCHEDULES=1@%" PRIu64 ": %s", seed, trial.broken ? trial.broken : "");
    }
    if (schedules >= SCHEDULES)
        expect_all_paths_taken(arena, &tally);
    VEC_EACH (count, &tally)
        if (choice && schedules > 1)
            printf("%9zu  %s\n", count->hits, count->name);
    VEC_EACH (count, &failures)
        printf("%9zu  BROKEN: %s\n", count->hits, count->name);
}
