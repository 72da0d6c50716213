#include "model/disks.h"
#include "model/file_systems.h"
#include "planner/disks/search.h"
#include "unit.h"

#include <math.h>

#define GB INT64_C(1000000000)

/* Equal disks with bands of 2%. */
static void set_bands(struct arena *arena, struct disk_problem *problem, int disks)
{
    int64_t total = 0;
    VEC_EACH (item, &problem->items)
        total += item->bytes;
    int64_t share = total / disks;
    problem->bins.count = 0;
    for (int disk = 0; disk < disks; disk++)
        VEC_PUSH(arena, &problem->bins,
                 (struct disk_bin){share - share / 50, share, share + share / 50, .room = ROOM_UNKNOWN});
}

/* "50 50|30 30|+20": the replicas of each disk, and then the new ones. */
static struct disk_problem problem_of(struct arena *arena, const char *text)
{
    struct disk_problem problem = {.budget = INT64_MAX};
    int disk = 0, disks = 1;
    for (char *at = (char *)text; *at;) {
        if (*at == '|' && at[1] == '+')
            disk = NO_DISK;
        else if (*at == '|')
            disk = disks++;
        if (strchr("|+ ", *at))
            at++;
        else
            VEC_PUSH(arena, &problem.items,
                     (struct disk_item){strtol(at, &at, 10) * GB, disk, .tag = problem.items.count});
    }
    set_bands(arena, &problem, disks);
    return problem;
}

/* Counts the result again from the items. */
static int64_t bytes_outside(const struct disk_problem *problem, int64_t cost, const char *name)
{
    int64_t outside = 0, moved = 0;
    VEC_EACH (bin, &problem->bins) {
        int64_t load = 0;
        VEC_EACH (item, &problem->items) {
            bool here = item->disk == bin - problem->bins.items;
            load += here ? item->bytes : 0;
            moved += here && item->home != NO_DISK && item->home != item->disk ? item->bytes : 0;
        }
        EXPECT_NUMBER(bin->load, load, name);
        outside += load > bin->high ? load - bin->high : load < bin->low ? bin->low - load : 0;
    }
    EXPECT_NUMBER(cost, moved, name);
    return outside;
}

TEST(disks_are_evened_with_the_fewest_bytes)
{
    static const struct {
        const char *disks;
        int64_t moved;
        bool even;
    } cases[] = {
        {"51|49", 0, true},
        {"10 10 10 10|", 20, true},
        {"50 50|30 30", 80, true},
        {"40 30 20 10|60|+40", 0, true},
        {"8 10 42|40", 10, true},
        {"30 30 30||", 60, true},
        {"100 5 5|10", 10, false},
        {"100|", 0, false},
        {"||+30 30 20 20 20", 0, true},
        /* Too many to try all: one large replica goes, and many small ones come back. */
        {"60 60|2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2", 98, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct disk_problem problem = problem_of(arena, cases[i].disks);
        int64_t cost = disk_search(arena, &problem);
        EXPECT_NUMBER(cost, cases[i].moved * GB, cases[i].disks);
        EXPECT_NUMBER(bytes_outside(&problem, cost, cases[i].disks) == 0, cases[i].even, cases[i].disks);
    }
}

TEST(disks_keep_to_their_room_and_to_the_budget)
{
    struct disk_problem problem = problem_of(arena, "10 10 10 10 10 10|");
    problem.bins.items[1].room = 15 * GB;
    EXPECT_NUMBER(disk_search(arena, &problem), 10 * GB, "room");

    problem = problem_of(arena, "10 10 10 10 10 10|");
    problem.bins.items[1].room = problem.bins.items[1].freed = 15 * GB;
    EXPECT_NUMBER(disk_search(arena, &problem), 30 * GB, "replicas that leave make room for moves");

    problem = problem_of(arena, "20||+20");
    problem.bins.items[1].room = problem.bins.items[1].freed = 15 * GB;
    disk_search(arena, &problem);
    EXPECT_NUMBER(problem.items.items[1].disk, 0, "but not for new replicas");

    problem = problem_of(arena, "10 10 10 10 10 10|");
    problem.budget = 25 * GB;
    EXPECT_NUMBER(disk_search(arena, &problem), 20 * GB, "budget");
}

static struct disk_problem random_problem(struct arena *arena, uint64_t *seed, int disks, size_t count)
{
    struct disk_problem problem = {.budget = INT64_MAX};
    for (size_t i = 0; i < count; i++) {
        double normal = -6;
        for (int term = 0; term < 12; term++)
            normal += unit_random(seed, 1000) / 1000.0;
        int first = (int)unit_random(seed, (uint32_t)disks), second = (int)unit_random(seed, (uint32_t)disks);
        VEC_PUSH(arena, &problem.items,
                 (struct disk_item){(int64_t)(1e9 * exp(normal)), first < second ? first : second, .tag = i});
    }
    set_bands(arena, &problem, disks);
    return problem;
}

TEST(disks_with_many_replicas_come_near_the_bound_and_then_stay)
{
    uint64_t seed = 1;
    double worst = 1;
    for (int round = 0; round < 60; round++) {
        int disks = 2 + round % 5;
        const char *name = arena_printf(arena, "round %d", round);
        struct disk_problem problem = random_problem(arena, &seed, disks, (size_t)disks * 60);
        int64_t excess = 0, deficit = 0;
        VEC_EACH (bin, &problem.bins) {
            int64_t load = 0;
            VEC_EACH (item, &problem.items)
                load += item->home == bin - problem.bins.items ? item->bytes : 0;
            excess += load > bin->high ? load - bin->high : 0;
            deficit += load < bin->low ? bin->low - load : 0;
        }
        int64_t cost = disk_search(arena, &problem), bound = excess > deficit ? excess : deficit;
        EXPECT_NUMBER(bytes_outside(&problem, cost, name), 0, name);
        worst = fmax(worst, (double)cost / (double)bound);

        VEC_EACH (item, &problem.items)
            item->home = item->disk;
        set_bands(arena, &problem, disks);
        EXPECT_NUMBER(disk_search(arena, &problem), 0, name);
    }
    EXPECT(worst <= 1.01, "%.4f times the bound", worst);
}

TEST(disks_that_cannot_meet_their_bands_stay_as_they_are_left)
{
    uint64_t seed = 2;
    int uneven = 0;
    for (int round = 0; round < 200; round++) {
        int disks = 3 + round % 3;
        const char *name = arena_printf(arena, "round %d", round);
        struct disk_problem problem = random_problem(arena, &seed, disks, 14);
        if (bytes_outside(&problem, disk_search(arena, &problem), name) == 0)
            continue;
        uneven++;
        VEC_EACH (item, &problem.items)
            item->home = item->disk;
        set_bands(arena, &problem, disks);
        EXPECT_NUMBER(disk_search(arena, &problem), 0, name);
    }
    EXPECT(uneven >= 50, "only %d are uneven", uneven);
}

/* The fewest bytes that even two disks, by trying every set of replicas to move; -1 if none does. */
static int64_t fewest_for_two(const struct disk_problem *problem)
{
    const struct disk_bin *bin = problem->bins.items;
    int64_t first = 0, total = 0, cost = 0, fewest = -1;
    VEC_EACH (item, &problem->items) {
        first += item->home == 0 ? item->bytes : 0;
        total += item->bytes;
    }
    for (uint32_t step = 1, moved = 0;; step++) {
        if (first >= bin->low && first <= bin->high && total - first >= bin->low && total - first <= bin->high &&
            (fewest < 0 || cost < fewest))
            fewest = cost;
        size_t index = (size_t)__builtin_ctz(step);
        if (index == problem->items.count)
            return fewest;
        moved ^= 1U << index;
        int64_t bytes = problem->items.items[index].bytes * (moved >> index & 1 ? 1 : -1);
        cost += bytes;
        first += problem->items.items[index].home == 0 ? -bytes : bytes;
    }
}

TEST(disks_with_few_replicas_come_near_the_optimum)
{
    uint64_t seed = 2;
    double found = 0, best = 0, worst = 1;
    for (int round = 0; round < 200; round++) {
        const char *name = arena_printf(arena, "round %d", round);
        struct disk_problem problem = random_problem(arena, &seed, 2, 6 + (size_t)round % 12);
        int64_t fewest = fewest_for_two(&problem), cost = disk_search(arena, &problem);
        EXPECT_NUMBER(bytes_outside(&problem, cost, name) == 0, fewest >= 0, name);
        if (fewest >= 0 && problem.items.count <= 14)
            EXPECT(cost <= fewest + fewest / 100, "%s is small enough to try all", name);
        found += fewest > 0 ? (double)cost : 0;
        best += fewest > 0 ? (double)fewest : 0;
        worst = fewest > 0 ? fmax(worst, (double)cost / (double)fewest) : worst;
    }
    EXPECT(found <= 1.01 * best && worst <= 1.25, "%.4f times the optimum, and %.4f at worst", found / best, worst);
}

static struct log_dir dir_of(const char *path, int64_t total, int64_t usable, int64_t held, size_t count)
{
    return (struct log_dir){path, false, total, usable, held, .replica_count = count};
}

TEST(disks_are_told_from_directories_on_one_file_system)
{
    static const struct {
        const char *name;
        int64_t total, usable[2], held[2];
        bool shared;
    } cases[] = {
        {"equal figures", 1000 * GB, {700 * GB, 700 * GB}, {100 * GB, 200 * GB}, true},
        {"a write in between", 1000 * GB, {700 * GB, 700 * GB - 8192}, {100 * GB, 200 * GB}, true},
        {"empty, beside other files", 1000 * GB, {700 * GB, 700 * GB - 8192}, {0, 0}, true},
        {"new disks of one model", 1000 * GB, {950 * GB, 950 * GB}, {0, 0}, false},
        {"evenly filled disks", 1000 * GB, {650 * GB, 650 * GB}, {300 * GB, 300 * GB}, false},
        {"equally free by chance", 1000 * GB, {700 * GB, 700 * GB}, {300 * GB, 100 * GB}, false},
        {"compressed", 1000 * GB, {900 * GB, 900 * GB}, {300 * GB, 100 * GB}, true},
        {"unevenly filled disks", 1000 * GB, {850 * GB, 650 * GB}, {100 * GB, 300 * GB}, false},
        {"before Kafka 3.3", SIZE_UNKNOWN, {SIZE_UNKNOWN, SIZE_UNKNOWN}, {GB, 2 * GB}, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct log_dir dirs[] = {dir_of("/a", cases[i].total, cases[i].usable[0], cases[i].held[0], 1),
                                 dir_of("/b", cases[i].total, cases[i].usable[1], cases[i].held[1], 1)};
        view_find_file_systems(&(struct cluster_view){.brokers = {&(struct broker_view){.dirs = {dirs, 2, 2}}, 1, 1}});
        EXPECT_NUMBER(dirs_share_file_system(&dirs[0], &dirs[1]), cases[i].shared, cases[i].name);
        EXPECT_NUMBER(dirs_share_file_system(&dirs[1], &dirs[0]), cases[i].shared, cases[i].name);
    }
}

TEST(disks_that_look_alike_are_told_apart_by_their_sum_or_by_other_brokers)
{
    struct log_dir dirs[3][3];
    struct broker_view brokers[3];
    for (int b = 0; b < 3; b++) {
        dirs[b][0] = dir_of("/a", 1000 * GB, 750 * GB, 100 * GB, 1);
        dirs[b][1] = dir_of("/b", 1000 * GB, (750 - 10 * b) * GB, 100 * GB, 1);
        dirs[b][2] = dir_of("/c", 1000 * GB, 750 * GB, 100 * GB, 1);
        brokers[b] = (struct broker_view){.id = b, .dirs = {dirs[b], 2, 3}};
    }
    for (size_t count = 1; count <= 3; count++) {
        view_find_file_systems(&(struct cluster_view){.brokers = {brokers, count, 3}});
        EXPECT_NUMBER(dirs_share_file_system(&dirs[0][0], &dirs[0][1]), count < 3, "until most show two disks");
    }
    brokers[0].dirs.count = 3;
    view_find_file_systems(&(struct cluster_view){.brokers = {brokers, 1, 3}});
    EXPECT_NUMBER(dirs[0][0].shared_as + dirs[0][1].shared_as + dirs[0][2].shared_as, 0, "300 GB in 250 that are used");
}

TEST(disks_share_empty_replicas_by_number)
{
    struct log_dir dirs[] = {dir_of("/a", 1000 * GB, 700 * GB, 300 * GB, 10),
                             dir_of("/b", 1000 * GB, 701 * GB, 299 * GB, 10)};
    struct broker_view broker = {.dirs = {dirs, 2, 2}};
    for (int i = 0; i < 10; i++)
        dir_book(&broker, dir_for_new_replica(&broker, NULL, 0), 0);
    EXPECT_NUMBER(dirs[0].replica_count, 15, "the first");
    EXPECT_TEXT(dir_for_new_replica(&broker, "/a", 600 * GB)->path, "/a");
    EXPECT_TEXT(dir_for_new_replica(&broker, "/a", 660 * GB)->path, "/b");
    dirs[0].failed = dirs[1].failed = true;
    EXPECT(!dir_for_new_replica(&broker, "/a", 0), "no disk works");
}
