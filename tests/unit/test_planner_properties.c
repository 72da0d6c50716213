/* The planner on seeded clusters: against brute force where they are tiny, and through the checker where not. */
#include "sketch.h"
#include "unit.h"

#include <string.h>

enum { MOST_ROWS = 5, SCORES = 4 };

static const char *random_racks(struct arena *arena, uint64_t *seed, uint32_t brokers)
{
    char *racks = arena_alloc(arena, brokers + 1, 1);
    uint32_t kinds = unit_random(seed, 4);
    for (uint32_t b = 0; b < brokers; b++)
        racks[b] = (char)(kinds ? 'a' + unit_random(seed, kinds + 1) : '-');
    return racks;
}

/* Crowded towards the low ids. */
static const char *random_topics(struct arena *arena, uint64_t *seed, uint32_t brokers, uint32_t rows, uint32_t factor)
{
    struct text text = {0};
    for (uint32_t row = 0, topics = 1; row < rows; row++) {
        bool new_topic = topics < 9 && unit_random(seed, 2 + rows / 4) == 0;
        topics += new_topic;
        text_printf(arena, &text, "%s", row == 0 ? "" : new_topic ? "|" : " ");
        size_t start = text.count, size = 1 + unit_random(seed, factor);
        while (text.count < start + size) {
            char digit = (char)('1' + unit_random(seed, 1 + unit_random(seed, brokers)));
            if (!strchr(text.items + start, digit))
                text_append(arena, &text, &digit, 1);
        }
    }
    return text.items;
}

struct brute {
    const struct goal *goal;
    int rows;
    struct broker_list before[MOST_ROWS];
    size_t topic[MOST_ROWS];
    VEC(struct broker_list) choices[MOST_ROWS];
    int64_t load[SKETCH_BROKERS], of_topic[MOST_ROWS][SKETCH_BROKERS];
    int64_t best[SCORES];
};

static void rank(const struct goal *goal, const struct outcome *o, int64_t scores[SCORES])
{
    const int64_t usual[] = {o->squares, o->copies, o->removed, o->topic_squares};
    const int64_t topics_first[] = {o->squares, o->topic_squares, o->copies, o->removed};
    memcpy(scores, goal->even_topics ? topics_first : usual, sizeof usual);
}

static void try_all(struct brute *b, int row, struct outcome so_far)
{
    if (b->goal->limits_copies && (size_t)so_far.copies > b->goal->max_copies)
        return;
    if (row == b->rows) {
        int64_t scores[SCORES];
        rank(b->goal, &so_far, scores);
        int first = 0;
        while (first < SCORES - 1 && scores[first] == b->best[first])
            first++;
        if (scores[first] < b->best[first])
            memcpy(b->best, scores, sizeof scores);
        return;
    }
    VEC_EACH (choice, &b->choices[row]) {
        struct outcome next = so_far;
        next.copies += (int64_t)brokers_count_missing(b->before[row], *choice);
        next.removed += !brokers_contain(*choice, b->before[row].items[0]);
        for (const broker_id *id = choice->items; id < choice->items + choice->count; id++) {
            next.squares += 2 * b->load[*id]++ + 1;
            next.topic_squares += 2 * b->of_topic[b->topic[row]][*id]++ + 1;
        }
        try_all(b, row + 1, next);
        for (const broker_id *id = choice->items; id < choice->items + choice->count; id++) {
            b->load[*id]--;
            b->of_topic[b->topic[row]][*id]--;
        }
    }
}

/* Every set of the right size that the goal allows, and of those the ones that are best spread over racks. */
static void list_choices(struct arena *arena, struct brute *b, const struct cluster *cluster, int row)
{
    struct broker_list before = b->before[row], staying = brokers_without(arena, before, b->goal->drain);
    size_t factor = b->goal->replication_factor ? (size_t)b->goal->replication_factor : before.count;
    int least = INT32_MAX;
    for (unsigned mask = 1; mask < 1U << cluster->brokers.count; mask++) {
        broker_id *ids = ARENA_NEW(arena, broker_id, SKETCH_BROKERS);
        struct broker_list set = {ids, 0};
        for (broker_id id = 1; mask >> (id - 1); id++)
            if (mask >> (id - 1) & 1)
                ids[set.count++] = id;
        bool stays = brokers_contain_all(set, staying) || brokers_contain_all(staying, set);
        if (set.count != factor || brokers_without(arena, set, b->goal->drain).count < factor ||
            brokers_count_missing(brokers_without(arena, set, before), b->goal->spare) < b->goal->spare.count ||
            (b->goal->drain.count > 0 && !stays) || sketch_crowding(cluster, set) > least)
            continue;
        if (sketch_crowding(cluster, set) < least)
            b->choices[row].count = 0;
        least = sketch_crowding(cluster, set);
        VEC_PUSH(arena, &b->choices[row], set);
    }
}

static struct brute *brute_force(struct arena *arena, const struct cluster *cluster, const struct goal *goal)
{
    struct brute *b = ARENA_NEW(arena, struct brute, 1);
    *b = (struct brute){.goal = goal, .best = {INT64_MAX}};
    VEC_EACH (topic, &cluster->topics) {
        VEC_EACH (partition, &topic->partitions) {
            b->before[b->rows] = partition->replicas;
            b->topic[b->rows] = (size_t)(topic - cluster->topics.items);
            list_choices(arena, b, cluster, b->rows++);
        }
    }
    try_all(b, 0, (struct outcome){0});
    return b;
}

enum { SQUARE_WORTH = 10000, TOPIC_SQUARE_WORTH = 100 }; /* against one change of leader */

/* The least score over every choice of leaders from the new replicas. */
static int64_t best_leaders(const struct brute *b, const struct cluster *after)
{
    int64_t best = INT64_MAX;
    for (unsigned choice = 0, rest = 0; rest == 0; choice++) {
        int64_t leaders[SKETCH_BROKERS] = {0}, score = 0;
        const struct broker_list *before = b->before;
        rest = choice;
        VEC_EACH (topic, &after->topics) {
            int64_t of_topic[SKETCH_BROKERS] = {0};
            VEC_EACH (partition, &topic->partitions) {
                broker_id leader = partition->replicas.items[rest % partition->replicas.count];
                rest /= (unsigned)partition->replicas.count;
                score += SQUARE_WORTH * (2 * leaders[leader]++ + 1) + (leader != brokers_first(*before++));
                score += b->goal->even_topics ? TOPIC_SQUARE_WORTH * (2 * of_topic[leader]++ + 1) : 0;
            }
        }
        best = score < best ? score : best;
    }
    return best;
}

static void compare_with_brute_force(struct arena *arena, uint64_t seed, struct goal goal)
{
    uint32_t brokers = 4 + unit_random(&seed, 2);
    const char *racks = random_racks(arena, &seed, brokers);
    const char *topics = random_topics(arena, &seed, brokers, 2 + unit_random(&seed, MOST_ROWS - 1), 3);
    const char *name =
        arena_printf(arena, "%s, %s, rf %d, at most %zu", racks, topics, goal.replication_factor, goal.max_copies);
    struct cluster *cluster = sketch_cluster(arena, racks, topics);
    const struct brute *b = brute_force(arena, cluster, &goal);
    struct outcome outcome;
    struct error err;
    if (b->best[0] == INT64_MAX)
        return; /* the budget does not mend all racks */
    /* A slice leaves some leaders to the later ones. */
    bool is_slice = goal.limits_copies &&
                    sketch_plan(arena, name, sketch_cluster(arena, racks, topics), &(struct goal){0}, &outcome, &err) &&
                    (size_t)outcome.copies > goal.max_copies;
    REQUIRE(sketch_plan(arena, name, cluster, &goal, &outcome, &err));
    int64_t scores[SCORES];
    rank(&goal, &outcome, scores);
    for (int i = 0; i < (goal.limits_copies ? 2 : SCORES); i++)
        EXPECT_NUMBER(scores[i], b->best[i], arena_printf(arena, "%s: objective %d", name, i));
    int64_t leaders = SQUARE_WORTH * outcome.leader_squares + outcome.leader_changes +
                      (goal.even_topics ? TOPIC_SQUARE_WORTH * outcome.topic_leader_squares : 0);
    if (goal.drain.count + goal.spare.count == 0 && !(is_slice && outcome.copies > 0))
        EXPECT_NUMBER(leaders, best_leaders(b, cluster), name);
}

TEST(planner_equals_brute_force)
{
    for (uint64_t seed = 0; seed < 1200; seed++, arena_reset(arena))
        compare_with_brute_force(arena, seed,
                                 (struct goal){.even_topics = seed % 2,
                                               .replication_factor = seed % 3 ? 0 : (int32_t)(seed / 3 % 3) + 1,
                                               .drain = sketch_brokers(arena, seed % 5 ? "" : "1")});
}

TEST(planner_equals_brute_force_beside_a_spare_broker)
{
    for (uint64_t seed = 0; seed < 600; seed++, arena_reset(arena))
        compare_with_brute_force(arena, seed,
                                 (struct goal){.even_topics = seed % 2,
                                               .replication_factor = seed % 3 ? 0 : (int32_t)(seed / 3 % 3) + 1,
                                               .spare = sketch_brokers(arena, seed % 5 < 2 ? "2" : "3")});
}

TEST(planner_spends_a_budget_as_well_as_brute_force)
{
    for (uint64_t seed = 0; seed < 1200; seed++, arena_reset(arena))
        compare_with_brute_force(arena, seed, (struct goal){.limits_copies = true, .max_copies = seed % 6});
}

TEST(planner_spends_a_budget_no_worse_with_copies_within_racks)
{
    for (uint64_t seed = 0; seed < 600; seed++, arena_reset(arena))
        compare_with_brute_force(
            arena, seed,
            (struct goal){.limits_copies = true, .max_copies = seed % 6, .guards.copy_within_racks = true});
}

enum { LOAD_ONE_IN = 40 }; /* few, as a search by load is long where bands conflict */

static const struct sizes *random_sizes(struct arena *arena, uint64_t *seed, const struct cluster *cluster)
{
    struct sizes *sizes = ARENA_NEW(arena, struct sizes, 1);
    uint32_t most_bits = 1 + unit_random(seed, 62);
    VEC_EACH (topic, &cluster->topics)
        VEC_EACH (partition, &topic->partitions)
            if (unit_random(seed, 10) > 0)
                VEC_PUSH(arena, sizes,
                         (struct partition_size){topic->name, partition->id,
                                                 .bytes = (INT64_C(1) << most_bits) / (1 + unit_random(seed, 50)),
                                                 .bytes_in = 1 << unit_random(seed, 12)});
    sizes->has_bytes_in = unit_random(seed, 2);
    sizes_settle(sizes);
    return sizes;
}

static struct goal random_goal(struct arena *arena, uint64_t *seed, const struct cluster *cluster)
{
    struct goal goal = {.ignore_racks = unit_random(seed, 8) == 0, .leaders_only = unit_random(seed, 8) == 0};
    goal.demote = sketch_brokers(arena, unit_random(seed, 4) ? "" : "24");
    goal.sizes = unit_random(seed, LOAD_ONE_IN) ? NULL : random_sizes(arena, seed, cluster);
    goal.balance = goal.sizes ? BALANCE_LOAD : BALANCE_COUNTS;
    if (goal.leaders_only)
        return goal;
    goal.drain = sketch_brokers(arena, unit_random(seed, 4) ? "" : "1");
    if (unit_random(seed, 4) == 0)
        VEC_PUSH(arena, &goal.replacements, (struct replacement){3, 5});
    goal.replication_factor = unit_random(seed, 3) ? 0 : 1 + (int32_t)unit_random(seed, 4);
    goal.even_topics = goal.demote.count == 0 && unit_random(seed, 2);
    goal.limits_copies = unit_random(seed, 4) == 0;
    goal.max_copies = unit_random(seed, 60);
    return goal;
}

TEST(planner_is_legal_and_final_for_any_mix_of_options)
{
    for (uint64_t number = 0; number < 1600; number++, arena_reset(arena)) {
        uint64_t seed = number;
        uint32_t brokers = 6 + unit_random(&seed, 4);
        const char *racks = random_racks(arena, &seed, brokers);
        struct cluster *cluster =
            sketch_cluster(arena, racks, random_topics(arena, &seed, brokers, 1 + unit_random(&seed, 80), 4));
        struct goal goal = random_goal(arena, &seed, cluster);
        goal.guards.copy_within_racks = number >= 1200;
        const char *name = arena_printf(arena, "seed %d", (int)number);
        struct outcome outcome;
        struct error err;
        if (!sketch_plan(arena, name, cluster, &goal, &outcome, &err))
            EXPECT(goal.limits_copies && strstr(err.message, "--max-copies"), "%s: %s", name, err.message);
    }
}
