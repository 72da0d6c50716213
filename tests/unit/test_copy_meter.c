/* The meter and its verdicts, on a model of a throttled broker in which an hour takes no time. */
#include "unit.h"

#include "base/clock.h"
#include "progress/copy_trouble.h"
#include "report/runs/ticker.h"

#include <math.h>

#define MB 1e6
enum { MOST_PARTITIONS = 31, PER_BROKER = 10, LEADER = 1, TARGET = 2 };

/* Partition 0 is large and has the producer. All go from broker 1 to broker 2, ten at a time. */
struct scene {
    const char *name;
    int partitions;
    double large, small, throttle, network, produce;
    int burst_seconds, in_sync_followers;
    bool retention;
    int stops_at, disk_fails_at; /* seconds; 0 is never */
    enum trouble_kind expected;
    int within_seconds;
    int first_burst_seconds; /* only the first fetch is that far ahead of the throttle */
};

struct play {
    const struct scene *scene;
    double start[MOST_PARTITIONS], end[MOST_PARTITIONS], fetched[MOST_PARTITIONS]; /* positions, in bytes */
    bool done[MOST_PARTITIONS];
    int first; /* of the batch */
    double credit;
};

static bool runs(const struct play *play, int partition)
{
    return partition >= play->first && partition < play->first + PER_BROKER && !play->done[partition];
}

/* False once all is copied. */
static bool play_second(struct play *play, int second)
{
    const struct scene *scene = play->scene;
    play->end[0] += scene->produce;
    play->start[0] += scene->retention ? scene->produce : 0;
    play->fetched[0] = fmax(play->fetched[0], play->start[0]);
    int burst = second < scene->first_burst_seconds ? scene->first_burst_seconds : scene->burst_seconds;
    int period = burst ? burst : 1, running = 0;
    double rate = scene->throttle > 0 ? fmin(scene->throttle, scene->network) : scene->network;
    rate = fmax(rate - (play->done[0] ? 0 : scene->produce * scene->in_sync_followers), 0);
    if (second % period == 0 && !(scene->stops_at && second >= scene->stops_at))
        play->credit = rate * period;
    for (int turn = 0; turn < 100; turn++) {
        running = 0;
        for (int p = 0; p < scene->partitions; p++)
            running += runs(play, p);
        double share = running ? play->credit / running : 0;
        for (int p = 0; p < scene->partitions; p++) {
            double bytes = runs(play, p) ? fmin(share, play->end[p] - play->fetched[p]) : 0;
            play->fetched[p] += bytes;
            play->credit -= bytes;
            play->done[p] |= play->fetched[p] >= play->end[p] - 0.5;
        }
    }
    play->first += running ? 0 : PER_BROKER;
    return play->first < scene->partitions;
}

static struct cluster_view *view_of(struct arena *arena, const struct play *play, int second)
{
    struct cluster_view *view = ARENA_NEW(arena, struct cluster_view, 1);
    for (broker_id id = LEADER; id <= TARGET; id++) {
        int64_t ms = (second + 1) * SECOND_MS;
        bool failed = id == TARGET && play->scene->disk_fails_at && second >= play->scene->disk_fails_at;
        struct broker_view broker = {.id = id, .log_dirs_answer.status = ANSWER_OK, .sizes_ms = ms, .offsets_ms = ms};
        VEC_PUSH(arena, &broker.dirs, (struct log_dir){.path = "/data", .failed = failed});
        for (int p = 0; p < play->scene->partitions && !failed; p++) {
            double end = id == LEADER ? play->end[p] : play->fetched[p];
            /* The follower keeps what the leader has deleted. */
            double bytes = end - (id == LEADER ? play->start[p] : 0);
            if (id == LEADER || p < play->first + PER_BROKER)
                VEC_PUSH(arena, &broker.replicas,
                         (struct replica_view){"t", p, .leader = id == LEADER, .bytes = (int64_t)bytes,
                                               .start_offset = (int64_t)(play->start[p] / 100),
                                               .end_offset = (int64_t)(end / 100)});
        }
        broker_view_settle(&broker);
        VEC_PUSH(arena, &view->brokers, broker);
    }
    view_settle(arena, view);
    return view;
}

static struct copies copies_of(struct arena *arena, const struct play *play)
{
    struct copies copies = {0};
    for (int p = 0; p < play->scene->partitions; p++)
        VEC_PUSH(arena, &copies,
                 (struct copy){"t", p, TARGET, LEADER,
                               play->done[p]   ? COPY_DONE
                               : runs(play, p) ? COPY_RUNNING
                                               : COPY_WAITING,
                               play->scene->in_sync_followers, .bytes = SIZE_UNKNOWN});
    return copies;
}

static struct cluster cluster_of(struct arena *arena, double throttle)
{
    struct cluster cluster = {0};
    for (broker_id id = LEADER; id <= TARGET; id++) {
        struct config config = {.entity = broker_entity(arena, id), .exists = true};
        if (throttle > 0)
            config_set(arena, &config, id == LEADER ? KEY_LEADER_RATE : KEY_FOLLOWER_RATE,
                       arena_printf(arena, "%.0f", throttle));
        VEC_PUSH(arena, &cluster.brokers, (struct broker){.id = id});
        VEC_PUSH(arena, &cluster.configs, config);
    }
    return cluster;
}

enum { LONGEST_PLAY = 600 };

struct played {
    int seconds;
    int64_t left_ms[LONGEST_PLAY];
    struct copy_trouble trouble; /* the first, which ends the play */
};

static struct played play_scene(struct arena *arena, const struct scene *scene)
{
    struct play play = {.scene = scene};
    for (int p = 0; p < scene->partitions; p++)
        play.end[p] = p ? scene->small : scene->large;
    struct cluster cluster = cluster_of(arena, scene->throttle);
    struct pacing pacing = {.batch = DEFAULT_BATCH, .per_broker = PER_BROKER};
    struct copy_meter meter = copy_meter_new(arena);
    struct played played = {0};
    const struct cluster_view *before = NULL;
    do {
        const struct cluster_view *view = view_of(arena, &play, played.seconds);
        struct produce_rates rates =
            before ? produce_rates_between(arena, before, view, NULL) : (struct produce_rates){0};
        int64_t now_ms = (played.seconds + 1) * SECOND_MS;
        copy_meter_read(&meter, &(struct meter_reading){copies_of(arena, &play), &cluster, view, &rates, NULL, &pacing,
                                                        now_ms, .now_ms = now_ms});
        played.left_ms[played.seconds] = copy_meter_left_ms(&meter, now_ms);
        played.trouble = copy_trouble_of(arena, &meter, view, 8 * SECOND_MS, NULL);
        before = view;
    } while (!played.trouble.text && play_second(&play, played.seconds++) && played.seconds < LONGEST_PLAY);
    return played;
}

TEST(the_time_left_holds_and_a_healthy_copy_raises_nothing)
{
    static const struct scene scenes[] = {
        {"even", 31, 90 * MB, 1 * MB, 1 * MB, .network = 99 * MB},
        {"in bursts", 31, 150 * MB, 1 * MB, 1 * MB, 99 * MB, .burst_seconds = 11},
        {"even after one burst", 1, 90 * MB, 0, 1 * MB, 99 * MB, .first_burst_seconds = 10},
        {"slower than its throttle", 31, 90 * MB, 1 * MB, 50 * MB, .network = 1 * MB},
        {"slower than its throttle, in bursts", 31, 150 * MB, 4 * MB, 50 * MB, 1 * MB, .burst_seconds = 5},
        {"with no throttle", 31, 90 * MB, 1 * MB, 0, .network = 1 * MB},
        {"under a producer", 31, 40 * MB, 1 * MB, 1 * MB, 99 * MB, .produce = 0.6 * MB},
        {"under a producer, in bursts", 1, 60 * MB, 0, 1 * MB, 99 * MB, 0.3 * MB, .burst_seconds = 11},
        {"beside followers", 1, 40 * MB, 0, 1 * MB, 99 * MB, 0.2 * MB, .in_sync_followers = 2},
        {"under retention", 1, 60 * MB, 0, 1 * MB, 99 * MB, 0.5 * MB, .retention = true},
    };
    for (const struct scene *scene = scenes; scene < scenes + COUNT_OF(scenes); scene++) {
        struct played played = play_scene(arena, scene);
        EXPECT(!played.trouble.text && played.seconds < LONGEST_PLAY, "%s: %s", scene->name,
               played.trouble.text ? played.trouble.text : "no end");
        for (int second = played.seconds / 4; second < played.seconds; second++) {
            double truth = played.seconds - second, estimate = (double)played.left_ms[second] / SECOND_MS;
            bool holds =
                estimate < 0 ? truth < (scene->burst_seconds ? 30 : 13) : fabs(estimate - truth) <= 0.3 * truth;
            if (!EXPECT(holds, "%s: %.0f s left, and it says %.1f", scene->name, truth, estimate))
                break;
        }
    }
}

TEST(each_trouble_is_named_in_time_and_the_throttle_that_is_named_does)
{
    static const struct scene scenes[] = {
        {"throttled", 1, 50 * MB, 0, 1 * MB, 99 * MB, 1.5 * MB, .expected = TROUBLE_LOSING_GROUND, 12},
        {"barely, in bursts", 1, 50 * MB, 0, 1 * MB, 99 * MB, 1.05 * MB, 11, .expected = TROUBLE_LOSING_GROUND, 12},
        {"by its followers", 1, 50 * MB, 0, 1 * MB, 99 * MB, 0.5 * MB, 0, 2, .expected = TROUBLE_LOSING_GROUND, 12},
        {"under retention", 1, 50 * MB, 0, 1 * MB, 99 * MB, 1.5 * MB, .retention = true,
         .expected = TROUBLE_LOSING_GROUND, 12},
        {"by the network", 1, 50 * MB, 0, 50 * MB, 1 * MB, 1.5 * MB, .expected = TROUBLE_LOSING_GROUND, 25},
        {"stopped", 5, 50 * MB, 5 * MB, 1 * MB, 99 * MB, .stops_at = 10, .expected = TROUBLE_STOPPED, 36},
        {"stopped under a producer", 1, 90 * MB, 0, 1 * MB, 99 * MB, 0.3 * MB, .stops_at = 30,
         .expected = TROUBLE_STOPPED, 56},
        {"a disk", 1, 50 * MB, 0, 1 * MB, 99 * MB, .disk_fails_at = 10, .expected = TROUBLE_FAILED_DISK, 16},
    };
    for (const struct scene *scene = scenes; scene < scenes + COUNT_OF(scenes); scene++) {
        struct played played = play_scene(arena, scene);
        EXPECT_NUMBER(played.trouble.kind, scene->expected, scene->name);
        EXPECT(played.seconds <= scene->within_seconds, "%s: after %d s", scene->name, played.seconds);
        if (scene->expected != TROUBLE_LOSING_GROUND)
            continue;
        bool by_throttle = scene->throttle < scene->network;
        EXPECT_NUMBER(played.trouble.throttle, by_throttle ? scene->throttle : 0, scene->name);
        struct scene raised = *scene;
        raised.throttle = (double)played.trouble.enough_throttle;
        played = play_scene(arena, &raised);
        EXPECT(!by_throttle || (!played.trouble.text && played.seconds < 120), "%s: the rate does not do", scene->name);
    }
}

TEST(the_progress_line_fits_and_keeps_the_time_left)
{
    struct status status = {
        .activity = "copying", .total = 31, .in_flight = 31, .bytes_total = 40200000, .left_ms = 79500};
    EXPECT_TEXT(progress_line(arena, &status, 79), "copying [>.........] 0/31, 0 B of 40.2 MB, about 1m 20s left");
    status.bytes_done = 12500000;
    status.bytes_per_second = 1020000;
    EXPECT_TEXT(progress_line(arena, &status, 79),
                "copying [###>......] 0/31, 12.5 MB of 40.2 MB, 1.02 MB/s, about 1m 20s left");
    status.done = 10000;
    status.total = 100000;
    for (size_t columns = 1; columns < 130; columns++) {
        const char *line = progress_line(arena, &status, columns);
        EXPECT(strlen(line) <= columns && (columns < 17 || strstr(line, "about 1m 20s left")), "%zu: %s", columns,
               line);
        EXPECT(columns < 79 || strstr(line, "12.5 MB of 40.2 MB, 1.02 MB/s"), "%zu: %s", columns, line);
    }
}
