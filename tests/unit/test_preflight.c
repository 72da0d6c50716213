#include "unit.h"

#include "check/preflight/preflight.h"
#include "check/racks.h"

#include <string.h>

/* "12" is brokers 1 and 2. */
static struct broker_list digits(struct arena *arena, const char *text)
{
    broker_id *ids = ARENA_NEW(arena, broker_id, strlen(text));
    for (size_t i = 0; text[i]; i++)
        ids[i] = text[i] - '0';
    return (struct broker_list){ids, strlen(text)};
}

struct scene {
    struct arena *arena;
    struct cluster cluster;
    struct partition *partition; /* t-0, on brokers 1 and 3 */
    struct plan plan;
    struct run run;
    struct preflight preflight;
};

static struct move move_of(struct scene *scene, const char *topic, int32_t partition, const char *target)
{
    return (struct move){.topic = topic, .partition = partition, .target = digits(scene->arena, target)};
}

static struct scene *new_scene(struct arena *arena, const char *target)
{
    struct scene *scene = ARENA_NEW(arena, struct scene, 1);
    scene->arena = arena;
    scene->cluster.controller.id = 1;
    for (broker_id id = 1; id <= 4; id++)
        VEC_PUSH(arena, &scene->cluster.brokers, (struct broker){.id = id, .rack = id <= 2 ? "a" : "b"});
    struct partition_state *state = ARENA_NEW(arena, struct partition_state, 1);
    *state = (struct partition_state){.leader = 1, .isr = digits(arena, "13")};
    struct topic topic = {.name = "t"};
    VEC_PUSH(arena, &topic.partitions, (struct partition){.replicas = state->isr, .state = state});
    VEC_PUSH(arena, &scene->cluster.topics, topic);
    scene->partition = topic.partitions.items;
    VEC_PUSH(arena, &scene->plan, move_of(scene, "t", 0, target));
    scene->preflight = (struct preflight){
        .scope = IN_EXECUTE | IN_BATCHES, .cluster = &scene->cluster, .plan = &scene->plan, .run = &scene->run};
    return scene;
}

static void repeat_partition(struct scene *scene)
{
    VEC_PUSH(scene->arena, &scene->plan, move_of(scene, "t", 0, "24"));
}

static void name_strangers(struct scene *scene)
{
    VEC_PUSH(scene->arena, &scene->plan, move_of(scene, "t", 1, "24"));
    VEC_PUSH(scene->arena, &scene->plan, move_of(scene, "u", 0, "24"));
}

static void kill_follower(struct scene *scene)
{
    scene->partition->replicas = scene->partition->state->isr = digits(scene->arena, "19");
}

static void require_two(struct scene *scene)
{
    scene->preflight.guards.min_isr = 2;
}

static void require_three(struct scene *scene)
{
    scene->preflight.guards.min_isr = 3;
}

static void require_three_of_new_kafka(struct scene *scene)
{
    require_three(scene);
    scene->cluster.controller.since_3_4 = true;
}

static void leaders_only(struct scene *scene)
{
    scene->preflight.guards.phases = PHASE_LEADERS;
}

static const struct capacities hundred_bytes = {.others = 100};

static void small_disks(struct scene *scene)
{
    struct sizes *sizes = ARENA_NEW(scene->arena, struct sizes, 1);
    VEC_PUSH(scene->arena, sizes, (struct partition_size){"t", 0, .bytes = 101});
    scene->preflight.sizes = sizes;
    scene->preflight.guards.capacities = hundred_bytes;
}

static void no_sizes(struct scene *scene)
{
    scene->preflight.sizes = ARENA_NEW(scene->arena, struct sizes, 1);
    scene->preflight.guards.capacities = hundred_bytes;
}

/* A run takes t-0 to [2,4], and its data phase is in flight. */
static void open_run(struct scene *scene)
{
    struct run_body *body = ARENA_NEW(scene->arena, struct run_body, 1);
    VEC_PUSH(scene->arena, &body->plan, move_of(scene, "t", 0, "24"));
    body->records = ARENA_NEW(scene->arena, struct move_record, 1);
    body->records->original = scene->partition->replicas;
    scene->run = (struct run){.head = {.id = "r1", .state = RUN_PAUSED}, .body = body};
    scene->preflight.continues_run = plan_equal(&body->plan, &scene->plan);
    scene->partition->replicas = digits(scene->arena, "1243");
    scene->cluster.reassignment.exists = true;
    VEC_PUSH(scene->arena, &scene->cluster.reassignment.moves, move_of(scene, "t", 0, "124"));
}

static void held_run(struct scene *scene)
{
    open_run(scene);
    scene->run.lock = (struct holder){.token = "x", .user = "ana", .host = "box"};
}

static void take_over(struct scene *scene)
{
    held_run(scene);
    scene->preflight.scope = IN_TAKEOVER;
}

/* The open run has given t-0 the third replica that it needs to take writes. */
static void take_back_third_replica(struct scene *scene)
{
    take_over(scene);
    require_three(scene);
    scene->cluster.reassignment = (struct request){0};
    scene->partition->replicas = scene->partition->state->isr = digits(scene->arena, "132");
}

static void busy_and_forbidden(struct scene *scene)
{
    held_run(scene);
    VEC_PUSH(scene->arena, &scene->preflight.unwritable, "/admin");
}

static const struct {
    const char *target;
    void (*change)(struct scene *scene);
    const char *ids;
    enum error_kind verdict;
} cases[] = {
    {"24", NULL, "", ERR_NONE},
    {"", NULL, "empty-replicas", ERR_INPUT},
    {"99", NULL, "repeated-broker, dead-target", ERR_INPUT},
    {"24", repeat_partition, "repeated-partition", ERR_INPUT},
    {"24", name_strangers, "unknown-topic, unknown-partition", ERR_REFUSED},
    {"14", kill_follower, "already-out-of-sync", ERR_NONE},
    {"12", NULL, "rack-spread-worsens", ERR_NONE},
    {"123", NULL, "replication-factor-changes", ERR_NONE},
    {"1", require_two, "target-below-min-isr, replication-factor-changes", ERR_REFUSED},
    {"24", require_three, "", ERR_NONE}, /* it is no worse than it was */
    {"24", require_three_of_new_kafka, "copy-stops-writes", ERR_NONE},
    {"31", require_three_of_new_kafka, "", ERR_NONE},
    {"13", take_back_third_replica, "", ERR_NONE}, /* the way back holds that one partition, and does the rest */
    {"19", kill_follower, "", ERR_NONE},           /* at most an election, which waits for no follower */
    {"91", kill_follower, "dead-target, already-out-of-sync", ERR_REFUSED},
    {"31", leaders_only, "", ERR_NONE},
    {"41", leaders_only, "leader-phase-copies", ERR_REFUSED},
    {"14", small_disks, "over-capacity", ERR_REFUSED},
    {"31", small_disks, "", ERR_NONE}, /* full already, and gaining nothing */
    {"14", no_sizes, "size-unknown", ERR_NONE},
    {"24", open_run, "", ERR_NONE},
    {"23", open_run, "move-in-flight, run-open", ERR_BUSY},
    {"24", held_run, "lock-held", ERR_BUSY},
    {"13", take_over, "", ERR_NONE},
    {"24", busy_and_forbidden, "no-write-access, lock-held", ERR_UNREACHABLE},
};

TEST(preflight_finds_each_fault_and_no_other)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct scene *scene = new_scene(arena, cases[i].target);
        if (cases[i].change)
            cases[i].change(scene);
        struct findings findings = preflight_findings(arena, &scene->preflight);
        struct names ids = {0};
        VEC_EACH (finding, &findings)
            VEC_PUSH(arena, &ids, finding->id);
        EXPECT_TEXT(names_text(arena, &ids, ids.count), cases[i].ids);
        const struct finding *gravest = gravest_refusal(&findings);
        EXPECT_NUMBER(gravest ? gravest->refusal : ERR_NONE, cases[i].verdict, cases[i].ids);
    }
}

TEST(faults_of_a_file_name_their_lines_and_count_the_rest)
{
    struct plan plan = {.file = "p.json"};
    for (uint32_t line = 1; line <= 8; line++)
        VEC_PUSH(arena, &plan, (struct move){.topic = "t", .partition = (int32_t)line, .line = line});
    struct findings findings = plan_file_findings(arena, &plan);
    REQUIRE(findings.count == 5);
    EXPECT_TEXT(findings.items[4].message,
                "p.json:5: t-5: the replica list is empty, which would delete every copy (and 3 more like it)");
}

TEST(the_best_spread_over_racks_is_that_of_brute_force)
{
    enum { BROKERS = 7 };
    uint64_t seed = 1;
    for (int round = 0; round < 50; round++) {
        struct cluster cluster = {0};
        for (broker_id id = 0; id < BROKERS; id++)
            VEC_PUSH(arena, &cluster.brokers, (struct broker){.id = id, .rack = &"abc"[unit_random(&seed, 3)]});
        struct racks racks = racks_of(arena, &cluster);
        size_t fewest[BROKERS + 1];
        memset(fewest, 0xff, sizeof fewest);
        for (unsigned chosen = 0; chosen < 1u << BROKERS; chosen++) {
            size_t count = 0, pairs = 0, in_rack[3] = {0};
            for (broker_id id = 0; id < BROKERS; id++) {
                count += chosen >> id & 1;
                pairs += chosen >> id & 1 ? in_rack[*cluster.brokers.items[id].rack - 'a']++ : 0;
            }
            fewest[count] = pairs < fewest[count] ? pairs : fewest[count];
        }
        for (size_t count = 0; count <= BROKERS; count++)
            EXPECT_NUMBER(racks.fewest_pairs[count], fewest[count], "pairs in one rack");
    }
}
