/* The operator: which job a schedule is about, and the command lines that it takes to see it through. */
#include "sim.h"
#include "sim_scan.h"

#include <inttypes.h>

enum { MOST_TRIES = 5, TRIES_BEFORE_GIVING_IN = 2, THROTTLE = 500 /* messages a second */, LONG_COPY = 5000 };
enum { WORTH_A_HAND_OVER = 1500 /* messages */ };
enum { SHORTEST_STORM_MS = 1000, LONGEST_STORM_MS = 14000, CATCH_UP_MS = 15000, LONGEST_CALM_MS = 600000 };

static bool one_in(struct trial *t, uint32_t cases)
{
    return world_roll(&t->world, cases) == 0;
}

static void add_words(struct trial *t, struct names *words, const char *line)
{
    char *rest = arena_strdup(t->arena, line);
    trial_trace(t, "$ %s", line);
    for (char *word; (word = strsep(&rest, " "));)
        if (*word)
            VEC_PUSH(t->arena, words, word);
}

static const char *pacing_options(struct trial *t, const struct order *order)
{
    int64_t rate = THROTTLE * t->world.message_bytes;
    const char *low = t->habits.throttles_by_range && order->verb == DO_EXECUTE
                          ? arena_printf(t->arena, "%" PRId64 "-", rate / 2)
                          : "";
    return arena_printf(t->arena, "--throttle %s%" PRId64 " --batch %d --per-broker %d", low, rate, t->habits.batch,
                        t->habits.per_broker);
}

static const char *command_of(struct trial *t, const struct order *order)
{
    const char *brokers = replicas_text(t->arena, replicas_in_order(order->brokers));
    switch (order->verb) {
    case DO_SNAPSHOT:
        return "snapshot -o -";
    case DO_SAFE_TO_STOP:
        return arena_printf(t->arena, "safe-to-stop %s", brokers);
    case DO_ROLL:
        return arena_printf(t->arena, "roll %s", brokers);
    case DO_ELECT:
        return arena_printf(t->arena, "elect --batch %d", t->habits.batch);
    case DO_ELECT_UNCLEAN:
        return "elect --unclean --topics t0";
    case DO_EXECUTE:
        return arena_printf(t->arena, "execute plan.json %s%s", pacing_options(t, order),
                            order->allows_data_loss ? " --retention 60s --topics t0" : "");
    case DO_DRAIN:
        return arena_printf(t->arena, "rebalance --drain %d --exclude t2 %s", t->drained, pacing_options(t, order));
    case DO_RESUME:
        return "resume";
    case DO_CANCEL:
        return t->world.message_bytes > 1000 * 1000
                   ? arena_printf(t->arena, "cancel --throttle %" PRId64, THROTTLE * t->world.message_bytes)
                   : "cancel";
    case DO_ROLL_BACK_RUN:
        return arena_printf(t->arena, "rollback --run %s %s", t->first_run, pacing_options(t, order));
    default:
        return arena_printf(t->arena, "rollback snapshot.json %s", pacing_options(t, order));
    }
}

static const char *command_line(struct trial *t, const struct order *order)
{
    static const char *const phases[] = {"", " --phase data", " --phase leaders"};
    enum verb verb = order->verb;
    bool elects = verb == DO_ELECT || verb == DO_ELECT_UNCLEAN;
    const struct {
        bool given;
        const char *words;
    } options[] = {
        {verb > DO_SAFE_TO_STOP, order->dry_run ? " --dry-run" : " --yes --state-dir ."},
        {order->allows_downtime, " --allow-downtime"},
        {order->allows_data_loss, " --allow-data-loss"},
        {(order->states_min_isr || t->habits.states_min_isr) && verb != DO_SNAPSHOT && !elects,
         t->world.static_min_isr == 1 ? " --min-isr 1" : " --min-isr 2"},
        {order->copies_within_racks, " --copy-within-racks"},
        {true, phases[order->phase]},
        {order->capacity != NOT_STATED, order->capacity == STATED ? disks_capacity_option(t) : " --capacity unlimited"},
        /* A run rightly waits for room for as long as it takes. */
        {t->room != ROOMY && verb >= DO_EXECUTE && !t->is_patient,
         t->room == TIGHT ? " --max-wait 15s" : " --max-wait 60s"},
        {order->max_wait_s > 0, arena_printf(t->arena, " --max-wait %ds", order->max_wait_s)},
        {t->habits.logs_in, " --command-config client.properties"},
        {t->habits.never_asks, " --ask-brokers no"},
        {!t->tracing || verb == DO_SNAPSHOT, " --quiet"},
        {verb == DO_ROLL, " -- restart"},
    };
    struct text line = {0};
    text_printf(t->arena, &line, "zkadmin %s --zookeeper 127.0.0.1:1", command_of(t, order));
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].given)
            text_printf(t->arena, &line, "%s", options[i].words);
    return text_string(&line);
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

static int operate(struct trial *t, struct order order)
{
    order.given_zxid = t->world.tree.zxid;
    struct process process = {.order = order,
                              .session = ++t->sessions,
                              .depth = t->process ? t->process->depth + 1 : 0,
                              .keeps_leaders = order.phase == DATA,
                              .began_ms = t->world.tree.now_ms,
                              .awake_zxid = order.given_zxid,
                              .output = ""};
    if (order.verb == DO_RESUME && !order.phase && t->run.order.phase == DATA && !t->run.copies_are_made &&
        goals_lack_copies(t)) {
        process.keeps_leaders = true;
        trial_count(t, "resume goes on with --phase data");
    }
    if (order.phase == LEADERS)
        trial_count(t, "a run has --phase leaders");
    if (order.capacity == STATED)
        trial_count(t, "a run has --capacity");
    struct names words = {0};
    add_words(t, &words, command_line(t, &order));
    int code = zkadmin_run(t, &process, &words);
    tree_end_session(&t->world.tree, process.session);
    if (t->run.order.phase != BOTH_PHASES && process.wrote && !process.killed && code == 0)
        t->run.order.phase = BOTH_PHASES;
    if (code == 1 && !process.killed && order.verb >= DO_CANCEL)
        count_refusals(t, &order);
    if (code != 0 && !process.killed && order.verb == DO_SAFE_TO_STOP)
        trial_count(t, "safe-to-stop says no");
    if (order.verb == DO_SNAPSHOT)
        t->snapshot_file = process.output;
    return process.killed ? -1 : code;
}

static struct order way_back(struct trial *t)
{
    struct order order = {.verb = DO_CANCEL, .allows_downtime = one_in(t, 3)};
    if (t->first_run && one_in(t, 2)) {
        order.verb = t->snapshot_file ? DO_ROLL_BACK_SNAPSHOT : DO_ROLL_BACK_RUN;
        order.allows_data_loss = one_in(t, 3);
        order.capacity = t->run.order.capacity;
    }
    return order;
}

void operator_go_back(struct trial *t)
{
    operate(t, way_back(t));
}

static broker_set some_brokers(struct trial *t)
{
    return world_random_replicas(&t->world, 1).set & (one_in(t, 2) ? ~0U : world_random_replicas(&t->world, 3).set);
}

static void ask_whether_safe(struct trial *t)
{
    broker_set brokers = some_brokers(t);
    if (brokers)
        operate(t, (struct order){DO_SAFE_TO_STOP, .allows_downtime = one_in(t, 6), .brokers = brokers,
                                  .max_wait_s = one_in(t, 3) ? 3 : 0});
}

static const char *plan_row(struct trial *t, struct world_partition *partition, bool names_disks)
{
    const struct goal_of_partition *goal = GOAL_OF(t, &t->planned, partition);
    const char *paths = "";
    for (int i = 0; i < goal->replicas.count; i++) {
        broker_set it = ONLY(goal->replicas.at[i]);
        paths = arena_printf(t->arena, "%s,\"%s\"", paths,
                             goal->on_disk[0] & it   ? disk_paths[0]
                             : goal->on_disk[1] & it ? disk_paths[1]
                                                     : "any");
    }
    return arena_printf(t->arena, "{\"topic\":\"%s\",\"partition\":%d,\"replicas\":[%s]%s}", partition->topic->name,
                        partition->id, replicas_text(t->arena, goal->replicas),
                        names_disks ? arena_printf(t->arena, ",\"log_dirs\":[%s]", paths + 1) : "");
}

/* Now and then a plan has too few replicas, which zkadmin has to notice. */
static void write_plan(struct trial *t)
{
    struct world *world = &t->world;
    bool names_disks = world->disk_count > 1 && brokers_can_be_asked(t) && one_in(t, t->room == SHRINKS ? 2 : 3);
    bool keeps_brokers = names_disks && one_in(t, 2), careless = one_in(t, 8);
    const char *rows = "";
    if (names_disks)
        trial_count(t, "a plan names disks");
    EACH_PARTITION (world, partition) {
        int64_t zxid = partition->topic->created_zxid;
        *GOAL_OF(t, &t->saved, partition) =
            (struct goal_of_partition){partition->replicas, partition->leader, .topic_zxid = zxid};
        if (partition->topic >= &world->topics[FOREIGN_TOPIC])
            continue;
        int minimum = world_min_isr(world, partition->topic);
        struct replicas target =
            keeps_brokers ? partition->replicas : world_random_replicas(world, careless ? 1 : minimum);
        if (partition->replicas.count < minimum && one_in(t, 2))
            target = replicas_in_order(ONLY(target.at[0]));
        struct goal_of_partition *goal = GOAL_OF(t, &t->planned, partition);
        *goal = (struct goal_of_partition){target, target.at[0], .topic_zxid = zxid};
        for (int i = 0; names_disks && i < target.count; i++)
            if (!one_in(t, 3))
                goal->on_disk[world_roll(world, WORLD_DISKS)] |= ONLY(target.at[i]);
        rows = arena_printf(t->arena, "%s,%s", rows, plan_row(t, partition, names_disks));
    }
    t->plan_file = arena_printf(t->arena, "{\"version\":1,\"partitions\":[%s]}", rows + 1);
}

static void set_storm(struct trial *t, uint32_t longest_ms, uint32_t ticks_per_two_faults)
{
    t->calm = false;
    t->ticks_per_two_faults = ticks_per_two_faults;
    t->calm_ms = t->world.tree.now_ms + SHORTEST_STORM_MS + world_roll(&t->world, longest_ms - SHORTEST_STORM_MS);
    t->end_ms = t->calm_ms + LONGEST_CALM_MS;
}

static void choose_room(struct trial *t)
{
    bool may_know = brokers_can_be_asked(t) || one_in(t, 4);
    t->room = !may_know                                                 ? ROOMY
              : one_in(t, 6)                                            ? TIGHT
              : one_in(t, t->world.release < TELLS_DISK_SIZES ? 20 : 6) ? SHRINKS
                                                                        : ROOMY;
    disks_set_up(t);
}

/* The broker that leads most has long logs to send, so that it pays to hand its leaderships over. */
static void choose_drained(struct trial *t)
{
    struct world *world = &t->world;
    int led[WORLD_BROKERS + 1] = {0};
    t->drained = world->topics[STEADY_TOPIC].partitions[0].leader;
    EACH_PARTITION (world, partition)
        if (partition->topic < &world->topics[FOREIGN_TOPIC] && partition->leader != NOBODY &&
            ++led[partition->leader] > led[t->drained])
            t->drained = partition->leader;
    EACH_PARTITION (world, partition)
        if (t->room == ROOMY && partition->topic < &world->topics[FOREIGN_TOPIC] && partition->leader == t->drained)
            disks_grow_log(partition, WORTH_A_HAND_OVER);
}

static struct order first_order(struct trial *t)
{
    t->drained = NOBODY;
    if (one_in(t, 4))
        choose_drained(t);
    struct order order = {t->drained == NOBODY ? DO_EXECUTE : DO_DRAIN, .allows_downtime = one_in(t, 8)};
    order.copies_within_racks = order.verb == DO_DRAIN && one_in(t, 8);
    order.allows_data_loss = order.verb == DO_EXECUTE && one_in(t, 2);
    order.phase = one_in(t, 5) ? DATA : one_in(t, 30) ? LEADERS : BOTH_PHASES;
    if (t->room != ROOMY && brokers_can_be_asked(t) && t->world.release < TELLS_DISK_SIZES && !one_in(t, 4))
        order.capacity = STATED;
    return order;
}

/* A move between disks can stop retention on its broker. The run then fails until that broker is restarted. */
static void restart_brokers_as_told(struct trial *t)
{
    SCAN_EACH(log, scan_member(tree_data(&t->world.tree, "/zkadmin/run"), "uncleaned_logs"))
    {
        int id = (int)scan_number(scan_member(log, "broker"), 0);
        if (t->world.brokers[id].node->created_zxid != scan_number(scan_member(log, "registered_zxid"), 0))
            continue;
        trial_count(t, "the operator is told to restart a broker");
        world_start_broker(&t->world, id);
        faults_pass_time(t, CATCH_UP_MS, false);
    }
}

/* What was left for want of a flag or of room stays until the operator gives in. */
static struct order next_resume(struct trial *t, int tries)
{
    bool gives_in = tries >= (t->room == ROOMY ? TRIES_BEFORE_GIVING_IN : 1) || one_in(t, 10);
    struct order order = {DO_RESUME, gives_in, gives_in, .states_min_isr = gives_in};
    if (gives_in && t->calm) {
        disks_make_room(t);
        restart_brokers_as_told(t);
        order.capacity = UNLIMITED;
    }
    if (t->run.order.verb == DO_EXECUTE && t->run.order.phase == BOTH_PHASES && !gives_in && one_in(t, 5)) {
        trial_count(t, "the same plan is given again");
        order.verb = DO_EXECUTE;
    }
    order.copies_within_racks = t->run.order.verb == DO_DRAIN && one_in(t, 10);
    if (t->run.copies_are_made && !gives_in && one_in(t, 6))
        order.phase = LEADERS;
    return order;
}

static bool is_copying(struct world *world)
{
    EACH_PARTITION (world, partition)
        if (partition->replicas.set & ~partition->isr || partition->target.count > 0)
            return true;
    return world->controller == NOBODY || world->request_unread;
}

static void see_run_through(struct trial *t)
{
    struct world *world = &t->world;
    for (int tries = 0; t->run.id && !t->broken && tries < MOST_TRIES; tries += t->calm) {
        bool done = text_equal(t->run.state, "done"), goes_back = t->goes_back && !t->calm && one_in(t, 3);
        if (done && !goes_back)
            break;
        faults_pass_time(t, tries >= TRIES_BEFORE_GIVING_IN ? CATCH_UP_MS : world_roll(world, 2000), false);
        if (!t->calm && one_in(t, 8))
            ask_whether_safe(t);
        operate(t, goes_back ? way_back(t) : next_resume(t, tries));
    }
    /* A copy that was left to end keeps its throttle until the next command. */
    if (!t->broken && tree_node(&world->tree, "/zkadmin/configs")->child_count > 0) {
        trial_count(t, "a copy that was left keeps its throttle");
        disks_make_room(t);
        while (!t->broken && (!t->calm || is_copying(world)))
            faults_pass_time(t, TICK_MS, false);
        operate(t, (struct order){.verb = DO_RESUME});
    }
}

static void move_partitions(struct trial *t)
{
    struct world *world = &t->world;
    choose_room(t);
    t->habits.throttles_by_range = t->room == ROOMY && brokers_can_be_asked(t) && one_in(t, 25);
    if (t->room == ROOMY && (t->habits.throttles_by_range || one_in(t, 25)))
        disks_grow_log(world->topics[STEADY_TOPIC].partitions, LONG_COPY);
    write_plan(t);
    t->goes_back = !one_in(t, 4);
    t->ambushes = t->goes_back && t->room == ROOMY ? (int)world_roll(world, 3) : 0;
    EACH_PARTITION (world, partition) /* some copies take long */
        if (t->ambushes > 0)
            partition->lagging = world_roll(world, 2U << WORLD_BROKERS) & ~partition->replicas.set;
    if (t->goes_back && one_in(t, 3)) {
        operate(t, (struct order){.verb = DO_SNAPSHOT});
        settings_edit_one(t, true);
    }
    set_storm(t, t->room == ROOMY ? LONGEST_STORM_MS : LONGEST_STORM_MS / 3, 5);
    operate(t, first_order(t));
    see_run_through(t);
}

static void roll_brokers(struct trial *t)
{
    struct order order = {DO_ROLL, .allows_downtime = !one_in(t, 3),
                          .brokers = one_in(t, 10) ? t->world.registered : world_random_replicas(&t->world, 1).set};
    t->rolled = order.brokers;
    t->roll_began_zxid = t->world.tree.zxid;
    set_storm(t, 2 * LONGEST_STORM_MS, 10);
    faults_pass_time(t, world_roll(&t->world, 3000), false);
    int code = operate(t, order);
    for (int tries = 0; code != 0 && !t->broken && tries < MOST_TRIES; tries += t->calm) {
        order.allows_downtime = order.states_min_isr = true;
        faults_pass_time(t, tries >= TRIES_BEFORE_GIVING_IN ? CATCH_UP_MS : 1000 + world_roll(&t->world, 2000), false);
        code = operate(t, order);
    }
    PROMISE(t, code == 0, "on a healthy cluster, a roll finishes");
}

static void elect_and_ask(struct trial *t)
{
    set_storm(t, LONGEST_STORM_MS, 3);
    while (!t->calm && !t->broken) {
        faults_pass_time(t, 500 + world_roll(&t->world, 2000), false);
        if (one_in(t, 3))
            operate(t, (struct order){.verb = DO_ELECT});
        else
            ask_whether_safe(t);
    }
}

/* The followers fall behind one after the other, and then the leader is lost. */
static void revive_partition(struct trial *t)
{
    struct world *world = &t->world;
    struct world_partition *partition = world->topics[STEADY_TOPIC].partitions;
    partition->produced_per_tick = 1;
    while (SIZE_OF(partition->isr) > 1) {
        partition->lagging |= ONLY(1 + (int)world_roll(world, WORLD_BROKERS));
        world_disturb(world, partition);
        faults_pass_time(t, TICK_MS, false);
    }
    if (world->disk_count > 1 && one_in(t, 3))
        world_fail_disk(world, partition->leader, partition->logs[partition->leader].disk);
    else
        world_stop_broker(world, partition->leader);
    int survivor = partition->replicas.at[world_roll(world, (uint32_t)partition->replicas.count)];
    if (one_in(t, 3))
        world->brokers[survivor].latency_ms = 2500;
    else if (one_in(t, 3) && world_working(world) & ONLY(survivor))
        world_freeze_broker(world, survivor);
    set_storm(t, 2 * LONGEST_STORM_MS, 10);
    for (int tries = 0; tries < TRIES_BEFORE_GIVING_IN && partition->leader == NOBODY; tries++) {
        operate(t, (struct order){DO_ELECT_UNCLEAN, .allows_data_loss = !one_in(t, 5)});
        faults_pass_time(t, world_roll(world, 3000), false);
    }
}

/* Nothing but a restart cures it, so the operator gives the move up. */
static void give_up_stuck_move(struct trial *t)
{
    struct world *world = &t->world;
    struct world_partition *partition = world->topics[STEADY_TOPIC].partitions;
    if (world->disk_count == 1 || !brokers_can_be_asked(t))
        return;
    int broker = partition->leader;
    struct goal_of_partition *goal = GOAL_OF(t, &t->planned, partition);
    struct log *log = &partition->logs[broker];
    *goal = (struct goal_of_partition){partition->replicas, partition->replicas.at[0],
                                       .topic_zxid = partition->topic->created_zxid};
    goal->on_disk[1 - log->disk] = ONLY(broker);
    t->plan_file = arena_printf(t->arena, "{\"version\":1,\"partitions\":[%s]}", plan_row(t, partition, true));
    log->future_is_stuck = true;
    operate(t, (struct order){DO_EXECUTE, .max_wait_s = 3});
    operate(t, way_back(t));
    world_start_broker(world, broker);
    faults_pass_time(t, CATCH_UP_MS, false);
    operate(t, next_resume(t, MOST_TRIES));
}

/* The new controller goes on with the large copy, whose room then shrinks. */
static void cancel_behind_another_tool(struct trial *t)
{
    struct world *world = &t->world;
    if (!brokers_can_be_asked(t))
        return;
    t->room = SHRINKS;
    disks_set_up(t);
    write_plan(t);
    t->is_patient = true;
    enum capacity capacity = world->release < TELLS_DISK_SIZES ? STATED : NOT_STATED;
    operate(t, (struct order){DO_EXECUTE, .capacity = capacity, .max_wait_s = 1});
    t->intrudes = true;
    operate(t, (struct order){DO_CANCEL, .max_wait_s = 60});
    t->intrudes = t->is_patient = false;
    world->topics[FOREIGN_TOPIC].partitions->lagging = 0;
    disks_make_room(t);
    see_run_through(t);
}

static bool rehearse_and_do(struct trial *t, struct order order)
{
    order.dry_run = true;
    bool accepted = operate(t, order) == 0;
    trial_count(t, accepted ? "a dry run accepts" : "a dry run refuses");
    order.dry_run = false;
    PROMISE(t, !accepted || operate(t, order) == 0, "what a dry run accepts finishes on a calm cluster");
    return accepted;
}

/* No fault strikes, and retention keeps each log at its size. */
static void rehearse(struct trial *t)
{
    struct world *world = &t->world;
    EACH_PARTITION (world, partition)
        disks_grow_log(partition, partition->retained);
    if (one_in(t, 5))
        world->brokers[1 + world_roll(world, WORLD_BROKERS)].latency_ms = 500;
    if (one_in(t, 6)) {
        t->rolled = world_random_replicas(world, 1).set;
        rehearse_and_do(t, one_in(t, 3)
                               ? (struct order){.verb = DO_ELECT}
                               : (struct order){DO_ROLL, .allows_downtime = one_in(t, 2), .brokers = t->rolled});
        return;
    }
    t->room = brokers_can_be_asked(t) && one_in(t, 2) ? TIGHT : ROOMY;
    disks_set_up(t);
    write_plan(t);
    struct order order = first_order(t);
    t->is_patient = true;
    if (order.capacity == NOT_STATED && world->release < TELLS_DISK_SIZES)
        disks_make_room(t);
    EACH_PARTITION (world, partition) /* which may have raised a retention */
        disks_grow_log(partition, partition->retained);
    if (!rehearse_and_do(t, order) || !t->run.id)
        return;
    if (!text_equal(t->run.state, "done") && !rehearse_and_do(t, (struct order){.verb = DO_RESUME}))
        operate(t, next_resume(t, MOST_TRIES));
    else if (one_in(t, 3))
        rehearse_and_do(t, (struct order){DO_ROLL_BACK_RUN, .capacity = order.capacity});
}

static void choose_habits(struct trial *t)
{
    struct world *world = &t->world;
    struct habits *habits = &t->habits;
    habits->batch = 1 + (int)world_roll(world, 6);
    habits->per_broker = 1 + (int)world_roll(world, 4);
    habits->logs_in = world->access == WANTS_LOGIN && one_in(t, 2);
    habits->never_asks = one_in(t, 12);
    habits->states_min_isr = !brokers_can_be_asked(t) && one_in(t, 2);
    if (world->access == WANTS_LOGIN)
        trial_count(t, habits->logs_in ? "the brokers want a login, and get it"
                                       : "the brokers want a login, and get none");
    if (world->access == OUT_OF_REACH)
        trial_count(t, "no broker is ever in reach");
    if (world->static_min_isr > 1)
        trial_count(t, "the minimum ISR is in server.properties");
    if (world_takes_writes(world, 2, 1, 1))
        trial_count(t, "the release caps the minimum ISR");
    trial_trace(t, "Kafka %d.%d, min.insync.replicas=%d, %d disks each", world->release / 100, world->release % 100,
                world->static_min_isr, world->disk_count);
}

void operator_run_schedule(struct trial *t, uint64_t seed)
{
    static const struct {
        void (*carry_out)(struct trial *t);
        uint32_t percent;
    } jobs[] = {{move_partitions, 61},
                {roll_brokers, 12},
                {rehearse, 12},
                {elect_and_ask, 6},
                {revive_partition, 6},
                {give_up_stuck_move, 1},
                {cancel_behind_another_tool, 2}};
    world_init(&t->world, t->arena, seed);
    settings_choose(t);
    choose_habits(t);
    t->calm = true;
    t->next_tick_ms = t->calm_ms = t->world.tree.now_ms;
    t->end_ms = t->calm_ms + LONGEST_CALM_MS;
    size_t job = 0;
    for (uint32_t roll = world_roll(&t->world, 100); roll >= jobs[job].percent; job++)
        roll -= jobs[job].percent;
    jobs[job].carry_out(t);
    goals_judge_end(t);
}
