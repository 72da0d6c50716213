#include "unit.h"

#include "base/text.h"
#include "base/wrap.h"
#include "report/table.h"

#include <stdlib.h>

TEST(prose_is_broken_at_blanks)
{
    static const struct {
        const char *line;
        size_t columns;
        const char *expected;
    } cases[] = {
        {"one two three four", 0, "one two three four"},
        {"one two three four", 18, "one two three four"},
        {"one two three four", 17, "one two three\n  four"},
        {"error: one two three four", 18, "error: one two\n       three four"},
        {"  -q    one two three four", 20, "  -q    one two\n        three four"},
        {"it copies 1.5 TB today", 14, "it copies\n  1.5 TB today"},
        {"brokers 1,2,3,4,5,6,7,8,9,10 fail", 15, "brokers 1,2,3,\n  4,5,6,7,8,9,\n  10 fail"},
        {"on brokers 1,2,3 fail", 14, "on brokers\n  1,2,3 fail"},
        {"see /a/path/that/is/too/long now", 12, "see\n  /a/path/that/is/too/long\n  now"},
        /* Each of these characters takes two columns, and an accent none. */
        {"日本語 日本語 日本語", 14, "日本語 日本語\n  日本語"},
        {"cafe\xcc\x81 cafe\xcc\x81", 9, "cafe\xcc\x81 cafe\xcc\x81"},
        {"then run `zkadmin resume`, and wait", 20, "then run\n  `zkadmin resume`,\n  and wait"},
        {"run `zkadmin plan --drain 1,2,3` now", 12, "run\n  `zkadmin plan --drain 1,2,3`\n  now"},
        {"run `x --group 'a` b'\\''c` d' y` now", 12, "run\n  `x --group 'a` b'\\''c` d' y`\n  now"},
        {"group `a's: `x y z w v` now", 12, "group\n  `a's: `x y z w v`\n  now"},
        {"hint: `zkadmin check` says", 18, "hint:\n   `zkadmin check`\n      says"},
        {"a lone ` is only a word", 12, "a lone ` is\n  only a\n  word"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_TEXT(wrap_line(arena, cases[i].line, cases[i].columns), cases[i].expected);
}

TEST(in_a_pipe_one_long_name_does_not_widen_the_other_rows)
{
    const char *name = arena_printf(arena, "%090d", 0);
    struct table table = {.arena = arena, .layout = "lr"};
    TABLE_CELLS(&table, "topic", "size", name, "1 TB", "orders", "25 GB");
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    table_print(stream, &table);
    fclose(stream);
    EXPECT_TEXT(text, arena_printf(arena, "topic    size\n%s  1 TB\norders  25 GB\n", name));
    free(text);
}
