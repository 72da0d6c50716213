/* The choice of a rate within a range: by rows, and against a seeded model of a capped link. */
#include "unit.h"

#include "steps/throttle_range.h"

enum { MB = 1000 * 1000, WINDOW = TICKS_PER_WINDOW };

static struct pacing range(int64_t low, int64_t now, int64_t high)
{
    return (struct pacing){.throttle = now, .throttle_low = low, .throttle_high = high};
}

/* A letter for each tick: '.' is calm, 's' and 'l' are a slow broker 1 and a lag on it, and 't' is a slow broker 2. */
static void observe(struct arena *arena, struct range_memory *memory, const struct pacing *pacing, char tick,
                    int64_t ticks)
{
    struct strain strain = {tick == 't' ? 2 : 1, tick == 'l' ? STRAIN_LAG : STRAIN_SLOW, 90, 2, "foo-0"};
    range_observe(arena, memory, pacing, &(struct strains){&strain, tick != '.', 1}, ticks);
}

TEST(a_range_follows_the_share_of_strained_time)
{
    static const struct {
        const char *name, *ticks;
        int64_t before, now, chosen; /* MB/s, in a range from 20 to 200; `before` is the rate before `now` */
        const char *reason;
    } rows[] = {
        {"too early to tell", ".........", 0, 20, 20, NULL},
        {"calm", "..........", 0, 20, 30, "raised the throttle to 30 MB/s: the cluster is calm"},
        {"nearly calm, for a short time", "s...s...s.", 0, 100, 100, NULL},
        {"nearly calm", "s...s...s.s...s...s.", 0, 100, 120, "raised the throttle to 120 MB/s: the cluster is calm"},
        {"up to the end", "..........", 0, 180, 200,
         "raised the throttle to 200 MB/s, its high end: the cluster is calm"},
        {"at the high end", "..........", 0, 200, 200, NULL},
        {"neither", "ss..s.s.s.ss..s.s.s.", 0, 100, 100, NULL},
        {"any lag forbids a rise", "....l.....", 0, 100, 100, NULL},
        {"brokers do not add up", "stststststststststst", 0, 100, 100, NULL},
        {"overloaded", "ssssssss", 0, 100, 50,
         "lowered the throttle to 50 MB/s: broker 1 answers slowly, in 90ms (at best 2ms)"},
        {"strained", "ll.ll.l.l.ll.ll.l.l", 0, 100, 70,
         "lowered the throttle to 70 MB/s: foo-0 lags behind its leader on broker 1"},
        {"down to the end", "llllllll", 0, 30, 20,
         "lowered the throttle to 20 MB/s: foo-0 lags behind its leader on broker 1"},
        {"at the low end", "llllllll", 0, 20, 20,
         "the throttle stays at its low end, 20 MB/s: foo-0 lags behind its leader on broker 1"},
        {"soon after a fall", ".............................", 100, 50, 50, NULL},
        {"long after a fall", "..............................", 100, 50, 75,
         "raised the throttle to 75 MB/s: the cluster is calm"},
        {"gently near the rate that failed", "..............................", 100, 70, 84,
         "raised the throttle to 84 MB/s: the cluster is calm"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct range_memory memory = {0};
        struct pacing pacing = range(20 * MB, rows[i].before * MB, 200 * MB);
        if (rows[i].before)
            observe(arena, &memory, &pacing, 's', 1);
        pacing.throttle = rows[i].now * MB;
        for (const char *tick = rows[i].ticks; *tick; tick++)
            observe(arena, &memory, &pacing, *tick, 1);
        struct rate_choice choice = range_choose(arena, &memory);
        EXPECT_NUMBER(choice.rate, rows[i].chosen * MB, rows[i].name);
        EXPECT(text_equal(choice.reason, rows[i].reason), "%s: %s", rows[i].name, choice.reason ? choice.reason : "");
    }
}

TEST(one_look_after_a_long_gap_decides_nothing)
{
    for (const char *tick = ".s"; *tick; tick++) {
        struct range_memory memory = {0};
        struct pacing pacing = range(20 * MB, 100 * MB, 200 * MB);
        observe(arena, &memory, &pacing, *tick, 1);
        observe(arena, &memory, &pacing, *tick, 1000000);
        EXPECT_NUMBER(range_choose(arena, &memory).rate, 100 * MB, tick);
    }
}

TEST(the_rate_reaches_both_ends_of_any_range_and_never_leaves_it)
{
    static const int64_t ends[][2] = {{1, 2}, {1, INT64_MAX}, {999, 1001}, {1234567, 1234568}, {1048576, 1073741824}};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        struct range_memory memory = {0};
        struct pacing pacing = range(ends[i][0], ends[i][0], ends[i][1]);
        for (const char *tick = ".s"; *tick; tick++) {
            for (int n = 0; n < 200 * WINDOW; n++) {
                observe(arena, &memory, &pacing, *tick, 1);
                pacing.throttle = range_choose(arena, &memory).rate;
                REQUIRE(pacing.throttle >= ends[i][0] && pacing.throttle <= ends[i][1]);
            }
            EXPECT_NUMBER(pacing.throttle, ends[i][*tick == '.'], tick);
        }
    }
}

/* A link of `capacity` bytes a tick, of which producers need a tenth of the first capacity. The copy takes all of
 * the link for as long as its quota allows: the sum over the last window if `bursty`, as in Kafka, else in each tick.
 * While it does, the broker is slow and the producers' messages queue. Looks are missed or wrong at random, and a new
 * rate takes a few ticks to arrive. */
struct link {
    uint64_t seed;
    bool bursty;
    int64_t capacity;
    struct pacing pacing;
    struct range_memory memory;
    int64_t sent[WINDOW], now, looked, rate_in_force, arrives, queued_ticks;
};

struct stretch {
    int64_t copied, mean_rate, changes, full_ticks, longest_queue;
};

enum { CAPACITY = 100 * MB, PRODUCED = CAPACITY / 10, LOW = CAPACITY / 12, HIGH = 4 * CAPACITY };

static bool fills_link(struct link *link, struct stretch *seen)
{
    int64_t *sent = &link->sent[link->now % WINDOW], allowed = link->rate_in_force * (link->bursty ? WINDOW : 1);
    int64_t room = link->capacity - PRODUCED;
    *sent = 0;
    for (int i = 0; link->bursty && i < WINDOW; i++)
        allowed -= link->sent[i];
    *sent = allowed < 0 ? 0 : allowed < room ? allowed : room;
    seen->copied += *sent;
    return link->bursty ? unit_random(&link->seed, (uint32_t)room) < *sent : *sent == room;
}

static struct stretch run_link(struct arena *arena, struct link *link, int64_t windows)
{
    struct stretch seen = {0};
    for (int64_t end = link->now + windows * WINDOW; link->now < end; link->now++) {
        if (link->now >= link->arrives)
            link->rate_in_force = link->pacing.throttle;
        bool full = fills_link(link, &seen);
        link->queued_ticks = full ? link->queued_ticks + 1 : 0;
        seen.longest_queue = link->queued_ticks > seen.longest_queue ? link->queued_ticks : seen.longest_queue;
        seen.full_ticks += full;
        seen.mean_rate += link->pacing.throttle / (windows * WINDOW);
        if (unit_random(&link->seed, 100) < 20)
            continue;
        bool slow = full != (unit_random(&link->seed, 100) < 3);
        observe(arena, &link->memory, &link->pacing, slow ? 's' : '.', link->now - link->looked);
        link->looked = link->now;
        int64_t rate = range_choose(arena, &link->memory).rate;
        if (rate != link->pacing.throttle) {
            link->pacing.throttle = rate;
            link->arrives = link->now + 1 + unit_random(&link->seed, 3);
            seen.changes++;
        }
    }
    return seen;
}

TEST(a_range_uses_a_capped_link_without_choking_it_and_follows_its_cap)
{
    for (uint64_t seed = 1; seed <= 200; seed++) {
        struct link link = {.seed = seed, .bursty = seed % 2, .capacity = CAPACITY, .pacing = range(LOW, LOW, HIGH)};
        const char *row = arena_printf(arena, "seed %d", (int)seed);
        struct stretch start = run_link(arena, &link, 12);
        EXPECT(start.copied > (int64_t)2 * LOW * 12 * WINDOW, "%s: a slow start", row);
        run_link(arena, &link, 60);
        struct stretch steady = run_link(arena, &link, 100);
        EXPECT(steady.copied > (int64_t)CAPACITY / 5 * 100 * WINDOW, "%s: the link is hardly used", row);
        EXPECT(steady.full_ticks < (link.bursty ? 55 : 15) * WINDOW, "%s: the link is often full", row);
        EXPECT(steady.longest_queue < 2 * WINDOW, "%s: producers wait long", row);
        EXPECT(steady.changes <= 25, "%s: the rate changes %d times", row, (int)steady.changes);

        link.capacity = CAPACITY / 2;
        EXPECT(run_link(arena, &link, 10).longest_queue < 4 * WINDOW, "%s: a slow fall", row);
        struct stretch halved = run_link(arena, &link, 40);
        EXPECT(halved.mean_rate < steady.mean_rate * 3 / 4, "%s: the rate does not follow down", row);

        link.capacity = CAPACITY;
        run_link(arena, &link, 30);
        struct stretch restored = run_link(arena, &link, 40);
        EXPECT(restored.mean_rate > halved.mean_rate * 4 / 3, "%s: the rate does not follow up", row);
    }
}

/* Partition foo-0 is led by broker 1 and followed by broker 2. */
static struct cluster_view *view_of(struct arena *arena, int64_t latency_ms, int64_t leader_end, int64_t follower_end)
{
    struct cluster_view *view = ARENA_NEW(arena, struct cluster_view, 1);
    for (broker_id id = 1; id <= 2; id++) {
        struct broker_view broker = {
            .id = id, .answer.status = latency_ms < 0 ? ANSWER_TIMED_OUT : ANSWER_OK, .latency_ms = latency_ms};
        VEC_PUSH(arena, &broker.replicas,
                 (struct replica_view){"foo", 0, .dir = -1, .leader = id == 1, .bytes = SIZE_UNKNOWN,
                                       .end_offset = id == 1 ? leader_end : follower_end});
        broker_view_settle(&broker);
        VEC_PUSH(arena, &view->brokers, broker);
    }
    view_settle(arena, view);
    return view;
}

TEST(a_broker_is_slow_compared_with_its_own_best)
{
    static const struct {
        int64_t minute, latency_ms;
        bool strained;
    } looks[] = {{0, 600, true}, {0, 80, false}, {0, 180, false}, {0, 190, true},  {0, 1, false},  {0, 27, false},
                 {0, 28, true},  {0, -1, true},  {11, 80, true},  {22, 80, false}, {22, 500, true}};
    struct usual_latencies usual = {0};
    for (size_t i = 0; i < COUNT_OF(looks); i++) {
        struct strains strains = {0};
        find_slow_brokers(arena, &strains, arena, &usual, view_of(arena, looks[i].latency_ms, 0, 0),
                          looks[i].minute * 60000);
        EXPECT_NUMBER(strains.count, 2 * looks[i].strained, arena_printf(arena, "look %zu", i));
    }
}

TEST(a_follower_lags_if_it_lacks_what_the_leader_had_at_the_last_look)
{
    static const struct {
        const char *name;
        int64_t ends[3][2]; /* the leader's and the follower's, at three looks */
        bool moving, lags;
    } rows[] = {
        {"idle", {{5, 5}, {5, 5}, {5, 5}}, false, false},
        {"busy, and always a little behind", {{100, 90}, {200, 190}, {300, 290}}, false, false},
        {"falls behind", {{100, 90}, {200, 190}, {300, 195}}, false, true},
        {"we are moving it", {{100, 90}, {200, 190}, {300, 195}}, true, false},
        {"was behind from the start", {{100, 10}, {200, 20}, {300, 30}}, false, false},
        {"caught up again", {{100, 100}, {200, 50}, {300, 250}}, false, false},
        {"its topic was created again", {{100, 100}, {200, 200}, {3, 3}}, false, false},
        {"does not tell", {{100, 100}, {200, 200}, {300, OFFSET_UNKNOWN}}, false, false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct followers followers = {0};
        struct strains strains = {0};
        struct plan moving = {0};
        if (rows[i].moving)
            plan_add(arena, &moving, "foo", 0);
        for (size_t look = 0; look < 3; look++) {
            const struct cluster_view *view = view_of(arena, 1, rows[i].ends[look][0], rows[i].ends[look][1]);
            followers = choose_followers(arena, view, &followers);
            strains.count = 0;
            find_lagging_followers(arena, &strains, &followers, view, &moving);
        }
        if (EXPECT_NUMBER(strains.count, rows[i].lags, rows[i].name) && rows[i].lags)
            EXPECT_TEXT(strain_text(arena, strains.items), "foo-0 lags behind its leader on broker 2");
    }
}

TEST(the_quota_window_is_the_longest_that_a_broker_tells)
{
    static const struct {
        const char *samples, *seconds;
        int64_t ms;
    } rows[] = {{NULL, NULL, 11000}, {"2", "1", 2000},   {"1", "1", 2000},
                {"11", "2", 22000},  {"-3", "1", 11000}, {"9223372036854775807", "9223372036854775807", 60000}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct cluster_view *view = view_of(arena, 1, 0, 0);
        config_set(arena, &view->brokers.items[1].config, quota_window_keys[0], rows[i].samples);
        config_set(arena, &view->brokers.items[1].config, quota_window_keys[1], rows[i].seconds);
        EXPECT_NUMBER(quota_window_ms(view), rows[i].ms, arena_printf(arena, "row %zu", i));
    }
}
