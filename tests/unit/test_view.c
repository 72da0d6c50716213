#include "unit.h"

#include "base/file.h"
#include "kafka/answers.h"
#include "kafka/requests.h"
#include "logs/produce_rates.h"

static struct wire_reader reader_of(struct arena *arena, const struct text *seed, size_t length)
{
    const unsigned char *bytes = (const unsigned char *)seed->items;
    return (struct wire_reader){arena, bytes + 2, bytes + length, bytes[1], .flexible = bytes[1] == 4};
}

TEST(log_dirs_are_sorted_and_added_up_and_no_cut_answer_is_taken)
{
    for (int version = 0; version <= 4; version += 4) {
        struct error err;
        struct text seed;
        REQUIRE(
            file_read(arena, arena_printf(arena, "tests/fuzz/seeds/answers/log-dirs-%d", version), 1000, &seed, &err));
        struct broker_view broker = {0};
        struct wire_reader reader = reader_of(arena, &seed, seed.count);
        int16_t error;
        REQUIRE(decode_log_dirs(&reader, &broker, &error) && !error && broker.dirs.count == 3);
        broker_view_settle(&broker);
        EXPECT_TEXT(broker.dirs.items[view_replica(&broker, "t", 1)->dir].path, "/b");
        EXPECT_TEXT(broker.dirs.items[view_future_replica(&broker, "t", 1)->dir].path, "/a");
        EXPECT_TEXT(view_failed_dir(&broker)->path, "/c");
        EXPECT_NUMBER(broker.dirs.items[0].replica_bytes, 4 * 5, "bytes");
        EXPECT_NUMBER(broker.dirs.items[0].usable_bytes, version ? 10 : SIZE_UNKNOWN, "usable bytes");
        for (size_t length = 2; length < seed.count; length++) {
            reader = reader_of(arena, &seed, length);
            EXPECT(!decode_log_dirs(&reader, &(struct broker_view){0}, &error), "v%d cut at %zu", version, length);
        }
    }
}

TEST(metadata_never_creates_a_topic)
{
    const char *name = "t";
    const struct names topics = {&name, 1, 1};
    struct wire_writer old = request_metadata(arena, 3, &topics), new = request_metadata(arena, 12, &topics);
    EXPECT(old.bytes.count == 4 && !memcmp(old.bytes.items, "\xff\xff\xff\xff", 4), "an old broker is asked for all");
    EXPECT(new.bytes.count == 8 && !memcmp(new.bytes.items, "\0\0\0\1\0\1t\0", 8), "a new one is told not to");
}

struct sample {
    broker_id leader;
    int64_t bytes, start, end;
};

/* Brokers 1 and 2 hold t-0; the follower's copy is larger. */
static struct cluster_view *view_at(struct arena *arena, int64_t ms, struct sample sample, const char *policy)
{
    struct cluster_view *view = ARENA_NEW(arena, struct cluster_view, 1);
    for (broker_id id = 2; id; id--) {
        struct broker_view broker = {.id = id, .sizes_ms = ms, .offsets_ms = ms};
        struct config config = {.entity = "topics/t"};
        config_set(arena, &config, KEY_CLEANUP_POLICY, policy);
        VEC_PUSH(arena, &broker.topic_configs, config);
        VEC_PUSH(arena, &broker.dirs, (struct log_dir){.path = "/a"});
        bool leads = id == sample.leader;
        VEC_PUSH(arena, &broker.replicas,
                 (struct replica_view){"t", .leader = leads, .bytes = sample.bytes + (leads ? 0 : 77777),
                                       .start_offset = sample.start, .end_offset = sample.end});
        broker_view_settle(&broker);
        VEC_PUSH(arena, &view->brokers, broker);
    }
    view_settle(arena, view);
    return view;
}

TEST(produce_rates_hold_whatever_is_deleted)
{
    /* Two seconds apart. Wherever there is traffic, the last interval brings 20 messages of 100 bytes. */
    static const struct {
        const char *name, *policy;
        struct sample samples[3];
        int64_t rate; /* -1 for unknown */
        enum rate_basis basis;
    } rows[] = {
        {"idle", NULL, {{1, 500, 0, 5}, {1, 500, 0, 5}, {1, 500, 0, 5}}, 0, RATE_FROM_GROWTH},
        {"larger messages", NULL, {{1, 0, 0, 0}, {1, 900, 0, 90}, {1, 2900, 0, 110}}, 1000, RATE_FROM_GROWTH},
        {"retention", NULL, {{1, 9000, 0, 90}, {1, 9000, 9, 99}, {1, 4000, 79, 119}}, 1000, RATE_FROM_OFFSETS},
        {"all deleted", NULL, {{1, 9000, 0, 90}, {1, 9000, 9, 99}, {1, 0, 119, 119}}, 1000, RATE_FROM_OFFSETS},
        {"DeleteRecords", NULL, {{1, 0, 0, 0}, {1, 9000, 0, 90}, {1, 11000, 109, 110}}, 1000, RATE_FROM_OFFSETS},
        {"new leader", NULL, {{1, 0, 0, 0}, {1, 9000, 0, 90}, {2, 11000, 0, 110}}, 1000, RATE_FROM_OFFSETS},
        {"cleaned", "compact,delete", {{1, 0, 0, 0}, {1, 9000, 0, 90}, {1, 9100, 0, 110}}, 950, RATE_COMPACTED},
        {"shrank in the middle", NULL, {{1, 0, 0, 0}, {1, 9000, 0, 90}, {1, 300, 0, 110}}, 1000, RATE_COMPACTED},
        {"truncated", NULL, {{1, 0, 0, 0}, {1, 9000, 0, 90}, {1, 300, 0, 3}}, -1, 0},
        {"no leader", NULL, {{1, 0, 0, 0}, {1, 9000, 0, 90}, {NO_BROKER, 9000, 0, 90}}, -1, 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct cluster_view *views[3];
        for (int64_t k = 0; k < 3; k++)
            views[k] = view_at(arena, 2000 * k, rows[i].samples[k], rows[i].policy);
        struct produce_rates first = produce_rates_between(arena, views[0], views[1], NULL);
        struct produce_rates second = produce_rates_between(arena, views[1], views[2], &first);
        const struct produce_rate *rate = produce_rate_of(&second, "t", 0);
        EXPECT_NUMBER(rate ? rate->bytes_per_second : -1, rows[i].rate, rows[i].name);
        EXPECT_NUMBER(rate ? rate->basis : 0, rows[i].basis, rows[i].name);
    }
}

TEST(a_partition_has_its_leaders_size_else_the_largest)
{
    struct cluster_view *led = view_at(arena, 0, (struct sample){2, 500, 1, 5}, NULL);
    EXPECT(led->partitions.count == 1 && view_partition(led, "t", 0)->leader == 2, "one row, with its leader");
    struct sizes sizes = view_sizes(arena, led);
    EXPECT_NUMBER(sizes_find(&sizes, "t", 0), 500, "the leader's");
    struct cluster_view *unled = view_at(arena, 0, (struct sample){NO_BROKER, 500, 1, 5}, NULL);
    unled->brokers.items[1].replicas.items[0].bytes = 99999;
    view_settle(arena, unled);
    EXPECT_NUMBER(view_partition(unled, "t", 0)->bytes, 99999, "the largest");
    EXPECT(!view_partition(led, "t", 1) && !view_replica(view_broker(led, 3), "t", 0), "what is not there");
}
