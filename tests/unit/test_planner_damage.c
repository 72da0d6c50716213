/* The planner on clusters with dead brokers, lagging replicas and partitions that nothing can help. */
#include "progress/goal_status.h"
#include "sketch.h"
#include "unit.h"

/* One word for each partition: its ISR with the leader first, or "-" if it has no leader. */
static void set_states(struct arena *arena, struct cluster *cluster, const char *isrs, bool marks_moves)
{
    VEC_EACH (topic, &cluster->topics) {
        topic->marks_moves = marks_moves;
        VEC_EACH (partition, &topic->partitions) {
            size_t length = strcspn(isrs, " |");
            struct broker_list isr =
                *isrs == '-' ? partition->replicas : sketch_brokers(arena, arena_strndup(arena, isrs, length));
            partition->state = ARENA_NEW(arena, struct partition_state, 1);
            *partition->state = (struct partition_state){.leader = *isrs == '-' ? NO_BROKER : isr.items[0], .isr = isr};
            isrs += length + (isrs[length] != '\0');
        }
    }
}

/* For each partition: its target, "." if it is not in the plan, or the letter of its obstacle, which is a capital if
 * that spoils the goal. */
static const char *outcome_text(struct arena *arena, const struct cluster *cluster, const struct planned *planned)
{
    static const char *const letters[OBSTACLES] = {
        [OBSTACLE_ILLEGAL_REPLICAS] = "iI", [OBSTACLE_UNREADABLE] = "uU",        [OBSTACLE_NO_LEADER] = "lL",
        [OBSTACLE_BROKER_DOWN] = "dD",      [OBSTACLE_DISK_FAILED] = "xX",       [OBSTACLE_TOO_FEW_BROKERS] = "fF",
        [OBSTACLE_MIN_ISR] = "mM",          [OBSTACLE_COPY_STOPS_WRITES] = "pP", [OBSTACLE_NO_SUCCESSOR] = "sS",
        [OBSTACLE_REORDER_WAITS] = "wW",    [OBSTACLE_CONSTRAINTS] = "cC"};
    struct text text = {0};
    VEC_EACH (topic, &cluster->topics) {
        VEC_EACH (partition, &topic->partitions) {
            const struct move *move = plan_find(&planned->plan, topic->name, partition->id);
            char mark = '.';
            VEC_EACH (left, &planned->left_out)
                if (left->partition == partition)
                    mark = letters[left->obstacle][left->spoils_goal];
            text_printf(arena, &text, "%s", text.count ? " " : "");
            for (size_t i = 0; move && i < move->target.count; i++)
                text_printf(arena, &text, "%d", move->target.items[i]);
            if (!move || mark != '.')
                text_printf(arena, &text, "%c", mark);
        }
    }
    return text_string(&text);
}

TEST(planner_works_around_damage)
{
    static const struct {
        const char *name, *racks, *topics, *isrs, *expected, *drain, *demote;
        int32_t factor, min_isr;
        bool old, leaders_only;
    } rows[] = {
        {"the only copy is gone", "--x", "13 3", "1 -", "12 L", .drain = "3"},
        {"a disk has failed", "---", "13 3 2", "13 - -", "12 L .", .drain = "3"},
        {"too few for one", "---", "123 13", "123 13", "F 12", .drain = "3"},
        {"a broker twice", "---", "33 13 11", "3 13 1", "I 12 .", .drain = "3"},
        {"another broker is down", "--x-", "12 23 13", "12 2 1", "14 D .", .drain = "2"},
        {"the successor is in sync", "----", "1324", "124", "23", .drain = "14", .factor = 2},
        {"balance beside no leader", "--", "1 1", "- 1", "l 2", .factor = 0},
        {"no balance for want of leaders", "--", "1 1 1", "- - -", "L L L", .factor = 0},
        {"illegal replicas spoil any balance", "--", "11 2", "1 2", "I .", .factor = 0},
        {"demoting beside a dead broker", "-x-", "123 12 213", "13 1 13", "321 S 321", .demote = "1"},
        {"the same before 2.4", "-x-", "123 13 321", "13 13 13", "W 31 321", .demote = "1", .old = true},
        {"a dead first replica is not its business", "-x-", "231", "31", ".", .demote = "1"},
        {"demoting a dead broker", "x--", "12", "2", "21", .demote = "1"},
        {"a lagging replica does not lead", "---", "132 2 2", "12 2 2", "231 . .", .demote = "1"},
        {"it leads without being first", "---", "213 213", "123 213", "213 .", .demote = "1"},
        {"leaders among those in sync", "--", "12 12 12 12", "1 1 1 12", ". . . 21", .leaders_only = true},
        {"no reorder that would wait", "---", "123 123", "12 12", ". .", .leaders_only = true, .old = true},
        {"a lagging replica is dropped", "---", "132 21 21 12", "12 21 21 12", "12 . . .", .factor = 2},
        {"also if it is first", "---", "312", "1", "1", .factor = 1},
        {"and a dead one", "-x-", "123", "13", "13", .factor = 2},
        {"a dead one cannot stay", "-x--", "12 1", "1 1", "D 341", .factor = 3},
        {"below the minimum for one", "--", "12 2", "12 2", "M .", .factor = 1, .min_isr = 2},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct cluster *cluster = sketch_cluster(arena, rows[i].racks, rows[i].topics);
        set_states(arena, cluster, rows[i].isrs, !rows[i].old);
        struct goal goal = {.drain = sketch_brokers(arena, rows[i].drain),
                            .demote = sketch_brokers(arena, rows[i].demote),
                            .replication_factor = rows[i].factor,
                            .guards.min_isr = rows[i].min_isr,
                            .leaders_only = rows[i].leaders_only};
        struct error err = {0};
        const struct planned *planned = plan_moves(arena, cluster, &goal, &err);
        const char *result = planned ? outcome_text(arena, cluster, planned) : err.message;
        EXPECT(text_equal(result, rows[i].expected), "%s: got \"%s\"", rows[i].name, result);
    }
}

/* Broker 1 has a failed disk, which held its replicas that are not in sync. */
static const struct cluster_view *view_of_failed_disk(struct arena *arena, const struct cluster *cluster)
{
    struct broker_view broker = {.id = 1};
    VEC_PUSH(arena, &broker.dirs, (struct log_dir){.path = "/a"});
    VEC_PUSH(arena, &broker.dirs, (struct log_dir){.path = "/b", .failed = true});
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (replica_is_in_sync(cluster, partition, 1))
            VEC_PUSH(arena, &broker.replicas, (struct replica_view){.topic = topic->name, .partition = partition->id});
    struct cluster_view *view = ARENA_NEW(arena, struct cluster_view, 1);
    VEC_PUSH(arena, &view->brokers, broker);
    return view;
}

TEST(planner_works_around_a_failed_disk)
{
    static const struct {
        const char *name, *racks, *topics, *isrs, *expected, *drain, *brokers;
        bool repair;
    } rows[] = {
        {"only the lost replica moves", "---", "21 12 21", "2 12 21", "23 . .", .repair = true},
        {"and those of a dead broker", "--x-", "21 23 24", "2 2 24", "24 24 .", .repair = true},
        {"a replica that lags is not lost", "---", "23 13", "2 1", ". .", .repair = true},
        {"the sound half of a repair stays", "--x-", "13", "1", "14", .repair = true, .brokers = "4"},
        {"--brokers only takes the new replicas", "----", "21 23", "2 23", "24 .", .repair = true, .brokers = "4"},
        {"a repair heeds racks", "abba", "21", "2", "24", .repair = true},
        {"the only copy is lost", "---", "1 21", "- 2", "L 23", .repair = true},
        {"nowhere to go", "---", "231 21", "23 2", "F 23", .repair = true},
        {"a drain passes it by", "---", "2 3 3 1", "2 3 3 1", "3 . . .", .drain = "2"},
        {"a move would wait for the lost replica", "----", "21 23", "2 23", "X 34", .drain = "2"},
        {"it can be drained itself", "---", "21 12", "2 12", "23 32", .drain = "1"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct cluster *cluster = sketch_cluster(arena, rows[i].racks, rows[i].topics);
        set_states(arena, cluster, rows[i].isrs, true);
        struct goal goal = {.drain = sketch_brokers(arena, rows[i].drain),
                            .brokers = sketch_brokers(arena, rows[i].brokers),
                            .repair = rows[i].repair,
                            .view = view_of_failed_disk(arena, cluster)};
        struct error err = {0};
        const struct planned *planned = plan_moves(arena, cluster, &goal, &err);
        const char *result = planned ? outcome_text(arena, cluster, planned) : err.message;
        EXPECT(text_equal(result, rows[i].expected), "%s: got \"%s\"", rows[i].name, result);
    }
}

static struct cluster *damaged_cluster(struct arena *arena, uint64_t *seed)
{
    char racks[] = "aabbcc";
    if (unit_random(seed, 2))
        racks[unit_random(seed, 6)] = 'x';
    struct text topics = {0}, isrs = {0};
    for (uint32_t left = 1 + unit_random(seed, 30); left > 0; left--) {
        uint32_t first = unit_random(seed, 6), step = unit_random(seed, 20) ? 1 + unit_random(seed, 2) : 0;
        size_t start = isrs.count;
        for (uint32_t count = 1 + unit_random(seed, 3); count > 0; count--, first = (first + step) % 6) {
            text_printf(arena, &topics, "%u", first + 1);
            if (racks[first] != 'x' && unit_random(seed, 5))
                text_printf(arena, &isrs, "%u", first + 1);
        }
        if (isrs.count > start + 1 && unit_random(seed, 4) == 0) { /* the last leads */
            char last = isrs.items[isrs.count - 1];
            isrs.items[isrs.count - 1] = isrs.items[start];
            isrs.items[start] = last;
        }
        text_printf(arena, &isrs, "%s ", isrs.count == start ? "-" : "");
        text_printf(arena, &topics, "%s", left == 1 ? "" : unit_random(seed, 6) ? " " : "|");
    }
    struct cluster *cluster = sketch_cluster(arena, racks, topics.items);
    set_states(arena, cluster, text_string(&isrs), unit_random(seed, 2));
    cluster_sort(cluster);
    return cluster;
}

static void check_move(const char *name, const struct cluster *cluster, const struct move *move)
{
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    struct broker_list before = partition->replicas, after = move->target;
    size_t in_sync = partition_count_in_sync(cluster, partition, before);
    EXPECT(brokers_are_legal_replicas(after) && in_sync > 0, "%s: moves what cannot move", name);
    if (brokers_same_set(before, after)) {
        EXPECT(brokers_contain(partition->state->isr, after.items[0]), "%s: a lagging replica is to lead", name);
        EXPECT(brokers_equal(before, after) || in_sync == before.count ||
                   cluster_topic(cluster, move->topic)->marks_moves,
               "%s: the reorder would wait", name);
    } else {
        EXPECT(cluster_first_dead(cluster, after) == NO_BROKER, "%s: the move would wait for a dead broker", name);
    }
}

TEST(planner_reaches_the_goal_or_says_that_it_does_not)
{
    size_t reached = 0, missed = 0;
    for (uint64_t number = 0; number < 3000; number++, arena_reset(arena)) {
        uint64_t seed = number;
        struct cluster *cluster = damaged_cluster(arena, &seed);
        struct goal goal = {.drain = sketch_brokers(arena, unit_random(&seed, 3) ? "" : "1"),
                            .demote = sketch_brokers(arena, unit_random(&seed, 3) ? "" : "2"),
                            .replication_factor = unit_random(&seed, 3) ? 0 : 1 + (int32_t)unit_random(&seed, 3),
                            .sizes = unit_random(&seed, 12) ? NULL : &(struct sizes){0},
                            .weighs_other_topics = unit_random(&seed, 2)};
        goal.balance = goal.sizes ? BALANCE_LOAD : BALANCE_COUNTS;
        struct error err;
        const struct planned *planned = plan_moves(arena, cluster, &goal, &err);
        if (!planned)
            continue;
        const char *name = arena_printf(arena, "seed %d", (int)number);
        VEC_EACH (move, &planned->plan) {
            check_move(name, cluster, move);
            struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
            partition->replicas = move->target;
            partition->state->leader = move->target.items[0];
        }
        struct run_goal wanted = {
            .emptied = goal.drain, .demoted = goal.demote, .replication_factor = goal.replication_factor};
        struct goal_status status = goal_status_of(arena, cluster, &wanted, NULL, NULL);
        bool spoiled = false;
        VEC_EACH (left, &planned->left_out)
            spoiled |= left->spoils_goal;
        EXPECT(spoiled || goal_holds(&status), "%s: misses the goal and does not say so", name);
        ++*(spoiled ? &missed : &reached);
    }
    EXPECT(reached > 300 && missed > 300, "%zu reached, %zu missed", reached, missed);
}
