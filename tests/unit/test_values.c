#include "format/values/values.h"
#include "unit.h"

#include <string.h>

static struct error err;

/* What a value reads as, or the words of its refusal. */
struct row {
    const char *text, *value, *refusal;
};

static void check_rows(struct arena *arena, const char *(*read)(struct arena *, const char *), const struct row *rows,
                       size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        err = (struct error){0};
        const char *value = read(arena, row->text);
        bool refused_well = row->refusal && err.kind == ERR_INPUT && strstr(err.message, row->refusal) && err.hint[0];
        EXPECT(value ? text_equal(value, row->value) : refused_well, "'%s': %s", row->text,
               value ? value : err.message);
    }
}

#define CHECK_ROWS(read, ...)                                                                                          \
    static const struct row rows[] = {__VA_ARGS__};                                                                    \
    check_rows(arena, read, rows, COUNT_OF(rows))
#define READS(text, value)                                                                                             \
    {                                                                                                                  \
        text, value, NULL                                                                                              \
    }
#define REFUSED(text, words)                                                                                           \
    {                                                                                                                  \
        text, NULL, words                                                                                              \
    }

static const char *read_number(struct arena *arena, bool (*parse)(const char *, int64_t *, struct error *),
                               const char *text)
{
    int64_t number;
    return parse(text, &number, &err) ? arena_printf(arena, "%lld", (long long)number) : NULL;
}

static const char *read_count(struct arena *arena, const char *text)
{
    int32_t count;
    return parse_count(text, 1, INT32_MAX, &count, &err) ? arena_printf(arena, "%d", count) : NULL;
}

TEST(counts_are_decimal_and_in_range)
{
    CHECK_ROWS(read_count, READS(" 12 ", "12"), READS("010", "10"), READS("2147483647", "2147483647"),
               REFUSED("", "whole number"), REFUSED("0", "from 1"), REFUSED("-3", "from 1"), REFUSED("0x10", "whole"),
               REFUSED("2.5", "'2.5'"), REFUSED("1,000", "whole"), REFUSED("4294967301", "to 2147483647"),
               REFUSED("-9223372036854775808", "whole"), REFUSED("18446744073709551617", "whole"));
}

static const char *read_rate(struct arena *arena, const char *text)
{
    return read_number(arena, parse_rate, text);
}

TEST(rates_are_bytes_per_second)
{
    CHECK_ROWS(read_rate, READS("50000", "50000"), READS("50M", "50000000"), READS("50m", "50000000"),
               READS("50MB/s", "50000000"), READS("50 mb/sec", "50000000"), READS("50MBps", "50000000"),
               READS("50MiB", "52428800"), READS("50Mi/s", "52428800"), READS("1.5G", "1500000000"),
               READS(".5KiB", "512"), READS("800 B/s", "800"), READS(" OFF ", "0"), REFUSED("0", "above zero"),
               REFUSED("-5M", "number"), REFUSED("50Mbps", "bits"), REFUSED("50mbps", "bits"),
               REFUSED("50Mb/s", "bits"), REFUSED("1 gbit", "bits"), REFUSED("1,5M", "comma"),
               REFUSED("50.000", "fraction"), REFUSED("1.0001K", "rounded"), REFUSED("50MB/min", "unit"),
               REFUSED("5e7", "unit"), REFUSED("99999999T", "too large"), REFUSED("offline", "number"));
}

static const char *read_bytes(struct arena *arena, const char *text)
{
    return read_number(arena, parse_bytes, text);
}

TEST(sizes_are_decimal_or_binary)
{
    CHECK_ROWS(read_bytes, READS("500G", "500000000000"), READS("1.5 TB", "1500000000000"),
               READS("2TiB", "2199023255552"), READS("1.8TiB", "1979120929996"), READS("500Gb", "500000000000"),
               REFUSED("0G", "above zero"), REFUSED("5G/s", "unit"), REFUSED("80%", "unit"), REFUSED("", "number"));
}

static const char *read_duration(struct arena *arena, const char *text)
{
    return read_number(arena, parse_duration, text);
}

TEST(durations_name_their_unit)
{
    CHECK_ROWS(read_duration, READS("0", "0"), READS("0s", "0"), READS("250ms", "250"), READS("90s", "90000"),
               READS("0.5s", "500"), READS("1.5h", "5400000"), READS("1h30m", "5400000"), READS("3m 20s", "200000"),
               READS("2 Days", "172800000"), READS("5min", "300000"), REFUSED("30", "needs a unit"),
               REFUSED("1h30", "needs a unit"), REFUSED("1M", "unknown unit"), REFUSED("1w", "unknown unit"),
               REFUSED("5m5m", "larger units"), REFUSED("0.5ms", "rounded"), REFUSED("-1s", "not a duration"),
               REFUSED("", "not a duration"), REFUSED("999999999999d", "too large"));
}

static const char *read_seconds(struct arena *arena, const char *text)
{
    return read_number(arena, parse_seconds, text);
}

TEST(a_timeout_counts_seconds)
{
    CHECK_ROWS(read_seconds, READS("10", "10000"), READS("2.5", "2500"), READS("500ms", "500"),
               REFUSED("0", "above zero"), REFUSED("nan", "not a duration"));
}

static const char *read_window(struct arena *arena, const char *text)
{
    struct window window;
    return parse_window(text, &window, &err) ? arena_printf(arena, "%d-%d", window.start, window.end) : NULL;
}

TEST(windows_may_pass_midnight)
{
    CHECK_ROWS(read_window, READS("22:00-06:30", "1320-390"), READS("8:05 - 24:00", "485-0"),
               REFUSED("22-06", "window"), REFUSED("22:00", "window"), REFUSED("22:0-23:00", "window"),
               REFUSED("24:01-01:00", "window"), REFUSED("01:60-02:00", "window"), REFUSED("10:00pm-6:00am", "window"),
               REFUSED("03:00-03:00", "ends when it begins"));
}

static const char *read_brokers(struct arena *arena, const char *text)
{
    struct broker_list brokers;
    return parse_broker_list(arena, text, &brokers, &err) ? brokers_text(arena, brokers) : NULL;
}

TEST(broker_lists_keep_their_order)
{
    CHECK_ROWS(read_brokers, READS("9,0,5-7", "9,0,5,6,7"), READS("5, 6", "5,6"), READS(" 5\n6, ", "5,6"),
               READS("1 - 3", "1,2,3"), READS("[5, 6]", "5,6"), READS("2147483646-2147483647", "2147483646,2147483647"),
               REFUSED(" ,", "no broker"), REFUSED("1-3,2", "broker 2 twice"), REFUSED("8-5", "backwards"),
               REFUSED("5.6", "'5.6'"), REFUSED("-1", "not a list"), REFUSED("5-", "not a list"),
               REFUSED("[5", "not a list"), REFUSED("4294967301", "not a list"), REFUSED("kafka1:9092", "not a list"),
               REFUSED("0-2147483647", "limit of 10000"));
}

static const char *read_pairs(struct arena *arena, const char *text)
{
    struct broker_list old, replacing;
    if (!parse_replacements(arena, text, &old, &replacing, &err))
        return NULL;
    return arena_printf(arena, "%s>%s", brokers_text(arena, old), brokers_text(arena, replacing));
}

TEST(replacements_are_pairs)
{
    CHECK_ROWS(read_pairs, READS("3:7", "3>7"), READS("3 : 7, 4:8", "3,4>7,8"), REFUSED("3", "pair"),
               REFUSED("3:3", "pair"), REFUSED("3:7:9", "pair"), REFUSED("3:7,7:8", "broker 7 twice"),
               REFUSED("", "no broker"));
}

static const char *read_topics(struct arena *arena, const char *text)
{
    struct names topics = {0};
    return parse_topic_list(arena, text, &topics, &err) ? names_text(arena, &topics, SIZE_MAX) : NULL;
}

TEST(topic_lists_hold_names_and_no_patterns)
{
    CHECK_ROWS(read_topics, READS("b, a-2.x_y\nb,", "a-2.x_y, b"), REFUSED("", "no topic"),
               REFUSED("a,foo.*", "'foo.*' is not"), REFUSED("..", "not a topic name"),
               REFUSED("a/b", "not a topic name"));
}

static const char *read_connect(struct arena *arena, const char *text)
{
    struct connection connection = {0};
    return parse_connect(arena, text, &connection, &err)
               ? arena_printf(arena, "%s %s", connection.hosts, connection.chroot)
               : NULL;
}

TEST(connect_strings_become_what_the_client_library_takes)
{
    CHECK_ROWS(read_connect, READS("zk1", "zk1:2181 "), READS("zk1:2182/", "zk1:2182 "),
               READS(" zk1:1 , zk2,/kafka/ \n", "zk1:1,zk2:2181 /kafka"), READS("zk//a//b.c", "zk:2181 /a/b.c"),
               READS("[::1]:2182,[fe80::1%eth0]/k", "::1:2182,fe80::1%eth0:2181 /k"), REFUSED("", "no host"),
               REFUSED("/kafka", "no host"), REFUSED("zk:88718", "port"), REFUSED("zk:", "port"),
               REFUSED("zk:0", "port"), REFUSED(":2181", "host"), REFUSED("zk,2181", "number where a host"),
               REFUSED("::1:2181", "brackets"), REFUSED("[::1", "host"), REFUSED("[zk]:1", "host"),
               REFUSED("a:1/k,b:1/k", "after the chroot"), REFUSED("zk/a b", "blank"), REFUSED("zk/a/..", ".."),
               REFUSED("zk://a:1", "URL"), REFUSED("ops:secret@zk", "password"));
    EXPECT(!strstr(err.message, "secret"), "%s", err.message);
}
