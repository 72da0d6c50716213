#include "unit.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

TEST(vectors_keep_their_items_as_they_grow_side_by_side)
{
    VEC(size_t) evens = {0}, odds = {0};
    for (size_t i = 0; i < 50000; i++) {
        VEC_PUSH(arena, &evens, 2 * i);
        VEC_PUSH(arena, &odds, 2 * i + 1);
    }
    size_t wrong = 0;
    for (size_t i = 0; i < 50000; i++)
        wrong += evens.items[i] != 2 * i || odds.items[i] != 2 * i + 1;
    EXPECT_NUMBER(wrong, 0, "items changed");
}

TEST(foreign_text_stays_text)
{
    EXPECT_TEXT(text_printable(arena, "plain caf\xc3\xa9"), "plain caf\xc3\xa9");
    EXPECT_TEXT(text_printable(arena, "a\x1b[2J\n"), "a\\x1b[2J\\x0a");
    EXPECT_TEXT(text_printable(arena, "\xc2\x9b\xff\xc3"), "\\xc2\\x9b\\xff\\xc3");
    EXPECT_TEXT(text_shell_word(arena, "zk:2181/kafka"), "zk:2181/kafka");
    EXPECT_TEXT(text_shell_word(arena, "it's $(x)"), "'it'\\''s $(x)'");
    EXPECT_TEXT(text_shell_word(arena, ""), "''");
}

TEST(quantities_read_well)
{
    EXPECT_TEXT(bytes_text(arena, 999), "999 B");
    EXPECT_TEXT(bytes_text(arena, 999999), "1 MB");
    EXPECT_TEXT(rate_text(arena, 52428800), "52.4 MB/s");
    EXPECT_TEXT(range_text(arena, bytes_text(arena, 8120001), bytes_text(arena, 8120002)), "8.12 MB");
    EXPECT_TEXT(range_text(arena, bytes_text(arena, 0), bytes_text(arena, 8120002)), "0 B to 8.12 MB");
    EXPECT_TEXT(duration_text(arena, 250), "250ms");
    EXPECT_TEXT(duration_text(arena, 200 * SECOND_MS), "3m 20s");
    EXPECT_TEXT(duration_text(arena, 2 * DAY_MS), "2d");
    EXPECT_TEXT(clock_text(arena, DAY_MS + SECOND_MS), "1970-01-02T00:00:01Z");
}
