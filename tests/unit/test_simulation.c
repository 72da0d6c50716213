/* Real commands against a model of Kafka, under seeded schedules of faults; see sim.h.
 * ZKADMIN_SCHEDULES=COUNT or COUNT@FIRST_SEED chooses the schedules. With a count of 1, that one is traced. */
#include "sim.h"
#include "unit.h"

#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { SCHEDULES = 2000, MOST_SEEDS_SHOWN = 4 };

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
        "exit 0 of --phase data means that the copies are made",
        "exit 0 of safe-to-stop means that no partition needs those brokers",
        "exit 0 of a roll means that each broker was restarted",
        "exit 0 of elect means that the preferred replicas lead",
        "exit 0 of an unclean election means that the partitions have leaders",
        "the brokers want a login, and get none",
        "the brokers want a login, and get it",
        "no broker is ever in reach",
        "the minimum ISR is in server.properties",
        "the release caps the minimum ISR",
        "a question times out",
        "a probe finds a registered broker silent",
        "--allow-downtime lets a broker stop",
        "safe-to-stop says no",
        "an unclean election passes over a shorter log",
        "resume goes on with --phase data",
        "a run has --phase leaders",
        "a run has --capacity",
        "a plan names disks",
        "a replica moves between disks",
        "a disk fills",
        "producers surge during a copy",
        "other files take the room of a copy",
        "a move between disks is stopped",
        "a copy that was left keeps its throttle",
        "the same plan is given again",
        "a run cancels itself",
        "a cancel that waits sees a disk fill, and begins again",
        "a leadership is handed over before its copy",
        "a copy is sent by the replica that took over",
        "a copy goes without its hand-over",
        "a retry begins with fresh originals",
        "a dry run refuses",
        "a dry run accepts",
    };
    struct names names = {0};
    restarts_list(arena, &names);
    faults_list(arena, &names);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        VEC_PUSH(arena, &names, paths[i]);
    VEC_EACH (name, &names)
        EXPECT(count_named(tally, *name)->hits > 0, "no schedule got here: %s", *name);
}

static char last_words[64];

static void name_the_seed(int number)
{
    (void)number;
    (void)!write(STDERR_FILENO, last_words, strlen(last_words));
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

    signal(SIGABRT, name_the_seed);
    struct tally tally = {.arena = arena}, failures = {.arena = arena};
    struct arena *scratch = arena_child(arena);
    for (uint64_t seed = first; seed < first + schedules; seed++, arena_reset(scratch)) {
        struct trial trial = {.arena = scratch, .tally = &tally, .tracing = schedules == 1};
        snprintf(last_words, sizeof last_words, "aborted in ZKADMIN_SCHEDULES=1@%" PRIu64 "\n", seed);
        operator_run_schedule(&trial, seed);
        if (!trial.broken || count_named(&failures, trial.broken)->hits++ < MOST_SEEDS_SHOWN)
            EXPECT(!trial.broken, "ZKADMIN_SCHEDULES=1@%" PRIu64 ": %s", seed, trial.broken ? trial.broken : "");
    }
    signal(SIGABRT, SIG_DFL);
    if (schedules >= SCHEDULES)
        expect_all_paths_taken(arena, &tally);
    VEC_EACH (count, &tally)
        if (choice && schedules > 1)
            printf("%9zu  %s\n", count->hits, count->name);
    VEC_EACH (count, &failures)
        printf("%9zu  BROKEN: %s\n", count->hits, count->name);
}
