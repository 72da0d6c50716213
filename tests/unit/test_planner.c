/* Each option of the planner on a cluster that is small enough to work out by hand. */
#include "sketch.h"
#include "unit.h"

#include <string.h>

struct example {
    const char *name, *racks, *topics;
    const char *expected; /* the topics afterwards, or words of the refusal */
    const char *brokers, *drain, *demote, *spare, *replace /* old and new in turn */, *only;
    struct goal goal;
};

static struct goal goal_of(struct arena *arena, const struct example *example)
{
    struct goal goal = example->goal;
    goal.brokers = sketch_brokers(arena, example->brokers);
    goal.drain = sketch_brokers(arena, example->drain);
    goal.demote = sketch_brokers(arena, example->demote);
    goal.spare = sketch_brokers(arena, example->spare);
    for (const char *pair = example->replace; pair && *pair; pair += 2)
        VEC_PUSH(arena, &goal.replacements, (struct replacement){pair[0] - '0', pair[1] - '0'});
    if (example->only) {
        struct names *topics = ARENA_NEW(arena, struct names, 1);
        VEC_PUSH(arena, topics, example->only);
        goal.topics = topics;
    }
    return goal;
}

static const char *result_of(struct arena *arena, const char *name, struct cluster *cluster, const struct goal *goal)
{
    struct outcome outcome;
    struct error err = {0};
    return sketch_plan(arena, name, cluster, goal, &outcome, &err) ? sketch_text(arena, cluster)
                                                                   : arena_strdup(arena, err.message);
}

#define EXAMPLE(title, broker_racks, before, after, ...)                                                               \
    {                                                                                                                  \
        .name = title, .racks = broker_racks, .topics = before, .expected = after, __VA_ARGS__                         \
    }

TEST(planner_gives_the_only_best_plan)
{
    static const struct example examples[] = {
        EXAMPLE("no topics", "--", "", "", ),
        EXAMPLE("even already", "---", "12 23 31", "12 23 31", ),
        EXAMPLE("a follower moves, not a leader", "----", "12 23", "14 23", ),
        EXAMPLE("a rack violation is mended", "aab", "12", "13", ),
        EXAMPLE("racks can be ignored", "aab", "12", "12", .goal = {.ignore_racks = true}),
        EXAMPLE("and so can a missing one", "a-b", "12", "12", .goal = {.ignore_racks = true}),
        EXAMPLE("a broker without a rack that is drained", "a-b", "12", "13", .drain = "2"),
        EXAMPLE("a broker that is down and holds nothing", "--x", "12 21", "12 21", ),
        EXAMPLE("--brokers plans a dead one away", "-x-", "12", "13", .brokers = "13"),
        EXAMPLE("--drain leaves other skew alone", "----", "12 12 13", "12 12 14", .drain = "3"),
        EXAMPLE("--drain heeds racks", "abab", "12 41 41", "14 41 41", .drain = "2"),
        EXAMPLE("two dead replicas", "-xx--", "123", "145", .replace = "2435"),
        EXAMPLE("--replace keeps places", "x---", "123 213 231 23", "423 243 234 23", .replace = "14"),
        EXAMPLE("a replacement that holds it already", "x--", "21", "23", .replace = "12"),
        EXAMPLE("two brokers into one", "xx---", "312", "345", .replace = "1424"),
        EXAMPLE("--demote moves only its leaders", "---", "123 23 21", "321 23 21", .demote = "1"),
        EXAMPLE("--demote and --drain", "---", "12", "31", .drain = "2", .demote = "1"),
        EXAMPLE("a sole replica cannot be demoted", "--", "1 12", "1 21", .demote = "1"),
        EXAMPLE("--leaders-only", "----", "12 13 23", "12 31 23", .goal = {.leaders_only = true}),
        EXAMPLE("leaders need no racks", "a-", "12 1", "21 1", .goal = {.leaders_only = true}),
        EXAMPLE("leaders among some brokers", "---", "123", "312", .brokers = "3", .goal = {.leaders_only = true}),
        EXAMPLE("--rf up", "aab", "1", "13", .goal = {.replication_factor = 2}),
        EXAMPLE("--rf down keeps the leader and the racks", "aab", "123", "13", .goal = {.replication_factor = 2}),
        EXAMPLE("--rf down with --drain copies nothing", "aaab", "123", "12", .drain = "3",
                .goal = {.replication_factor = 2}),
        EXAMPLE("a tie goes to the broker that other topics spare", "----", "1|2 2 4", "3|2 2 4", .drain = "1",
                .only = "t0"),
        EXAMPLE("a broker is down, but not for the chosen topics", "--x", "12|3", "12|3", .only = "t0"),
        EXAMPLE("uneven topics are worth no copy", "--", "1 1|2 2", "1 1|2 2", ),
        EXAMPLE("a spare stays empty", "---", "12 21", "12 21", .spare = "3"),
        EXAMPLE("a spare keeps what it has, and gets no leader", "---", "13 13 13 21", "13 13 13 21", .spare = "3",
                .goal = {.leaders_only = true}),
        EXAMPLE("a drain passes a spare by", "abcc", "13|24", "12|24", .drain = "3", .spare = "4"),
        EXAMPLE("no copies allowed", "aab", "12 1", "21 1", .goal = {.limits_copies = true}),
        EXAMPLE("racks come first in a budget", "aabb", "12 3 3 3", "14 3 3 3",
                .goal = {.limits_copies = true, .max_copies = 1}),
    };
    for (const struct example *example = examples; example < examples + COUNT_OF(examples); example++) {
        struct goal goal = goal_of(arena, example);
        const char *result =
            result_of(arena, example->name, sketch_cluster(arena, example->racks, example->topics), &goal);
        EXPECT(text_equal(result, example->expected), "%s: got \"%s\"", example->name, result);
    }
}

TEST(planner_names_the_cause_of_a_refusal)
{
    static const struct example examples[] = {
        EXAMPLE("no broker", "xx", "12", "no live broker", ),
        EXAMPLE("all drained", "--", "12", "no live broker", .drain = "12"),
        EXAMPLE("merely down", "-x-", "12 23", "broker 2 is down, with 2 replicas", ),
        EXAMPLE("down, and too few left", "-x-", "123", "broker 2 is down", ),
        EXAMPLE("down, for leaders", "-xx", "32", "brokers 2,3 are down", .goal = {.leaders_only = true}),
        EXAMPLE("dead target", "-x", "1", "--brokers names broker 2", .brokers = "12"),
        EXAMPLE("dead replacement", "-x-", "1", "--replace names broker 2", .replace = "12"),
        EXAMPLE("unknown demotion", "--", "12", "--demote names broker 7", .demote = "7"),
        EXAMPLE("replaced twice", "---", "1", "replaced already", .replace = "1213"),
        EXAMPLE("replaced by a drained one", "---", "1", "itself drained", .replace = "12", .drain = "2"),
        EXAMPLE("replaced by an outsider", "---", "1", "not among --brokers", .replace = "12", .brokers = "3"),
        EXAMPLE("too few brokers", "--", "12", "factor 3 needs 3 brokers", .goal = {.replication_factor = 3}),
        EXAMPLE("too few after a drain", "---", "123", "t0-0: replication factor 3", .drain = "3"),
        EXAMPLE("some racks", "a--b", "12", "brokers 2,3 have no rack", ),
        EXAMPLE("below the minimum ISR", "---", "123", "min.insync.replicas of 2",
                .goal = {.replication_factor = 1, .guards.min_isr = 2}),
        EXAMPLE("budget below a drain", "---", "1 1", "at least 2 copies", .drain = "1",
                .goal = {.limits_copies = true, .max_copies = 1}),
        EXAMPLE("budget below a replacement", "---", "1 1", "at least 2 copies", .replace = "12",
                .goal = {.limits_copies = true, .max_copies = 1}),
        EXAMPLE("replaced by a spare", "---", "1", "among --spare", .replace = "12", .spare = "2"),
        EXAMPLE("only spares are left", "--", "1", "no live broker", .drain = "1", .spare = "2"),
        EXAMPLE("too few beside a spare", "---", "12", "only 1 (2)", .drain = "1", .spare = "3"),
        EXAMPLE("topics without copies", "--", "12", "copies nothing", .demote = "1", .goal = {.even_topics = true}),
    };
    for (const struct example *example = examples; example < examples + COUNT_OF(examples); example++) {
        struct goal goal = goal_of(arena, example);
        struct error err = {0};
        bool refused = !plan_moves(arena, sketch_cluster(arena, example->racks, example->topics), &goal, &err);
        EXPECT(refused && strstr(err.message, example->expected) && err.hint[0], "%s: got \"%s\"", example->name,
               err.message);
    }
}

TEST(planner_takes_a_moving_partition_as_arrived)
{
    struct cluster *marked = sketch_cluster(arena, "----", "3412 12"),
                   *asked = sketch_cluster(arena, "----", "3412 12");
    cluster_partition(marked, "t0", 0)->adding = sketch_brokers(arena, "34");
    cluster_partition(marked, "t0", 0)->removing = sketch_brokers(arena, "12");
    VEC_PUSH(arena, &asked->reassignment.moves, (struct move){.topic = "t0", .target = sketch_brokers(arena, "34")});
    struct error err;
    for (int i = 0; i < 2; i++) {
        struct planned *planned = plan_moves(arena, i ? marked : asked, &(struct goal){0}, &err);
        EXPECT(planned && planned->plan.count == 0, "plans a move for way %d of showing one", i);
    }
}

TEST(planner_leaves_out_a_topic_that_is_being_deleted)
{
    struct cluster *cluster = sketch_cluster(arena, "--x", "1 1 1 3|1 2");
    cluster_topic(cluster, "t0")->deleting = true;
    struct error err;
    struct planned *planned = plan_moves(arena, cluster, &(struct goal){0}, &err);
    EXPECT(planned && planned->plan.count == 0, "plans for it");
}

TEST(planner_keeps_a_replica_that_is_in_sync)
{
    static const struct {
        const char *isr, *expected;
    } rows[] = {{"123", "1"}, {"3", "3"}, {"32", "2"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct cluster *cluster = sketch_cluster(arena, "---", "123");
        struct broker_list isr = sketch_brokers(arena, rows[i].isr);
        cluster_partition(cluster, "t0", 0)->state = &(struct partition_state){.leader = isr.items[0], .isr = isr};
        EXPECT_TEXT(result_of(arena, rows[i].isr, cluster, &(struct goal){.replication_factor = 1}), rows[i].expected);
    }
}

TEST(planner_reports_what_it_could_not_do)
{
    static const struct {
        const char *racks, *topics, *demote, *undemoted;
        bool racks_force_skew;
    } rows[] = {
        {"abb", "12 13 12 13", NULL, "", true},
        {"abb", "12 13", NULL, "", false},
        {"---", "1 12 1", "1", "t0-0, t0-2", false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err;
        struct goal goal = {.demote = sketch_brokers(arena, rows[i].demote)};
        struct planned *planned = plan_moves(arena, sketch_cluster(arena, rows[i].racks, rows[i].topics), &goal, &err);
        REQUIRE(planned);
        EXPECT_NUMBER(planned->racks_force_skew, rows[i].racks_force_skew, rows[i].topics);
        EXPECT_TEXT(plan_text(arena, &planned->undemoted), rows[i].undemoted);
    }
}

TEST(planner_varies_second_replicas)
{
    struct cluster *cluster = sketch_cluster(arena, "----", "123 123 123 123 123 123");
    struct outcome outcome;
    struct error err;
    struct goal goal = {.replication_factor = 4};
    REQUIRE(sketch_plan(arena, "seconds", cluster, &goal, &outcome, &err));
    int pairs[SKETCH_BROKERS][SKETCH_BROKERS] = {0};
    VEC_EACH (move, &outcome.planned->plan)
        EXPECT(++pairs[move->target.items[0]][move->target.items[1]] == 1, "%s", sketch_text(arena, cluster));
}
