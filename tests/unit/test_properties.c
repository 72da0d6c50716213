#include "unit.h"

#include "auth/files/jaas.h"

#include <stdio.h>
#include <unistd.h>

static struct text text_of(const char *text)
{
    return (struct text){.items = (char *)text, .count = strlen(text)};
}

static const char *hex(struct arena *arena, const char *text)
{
    struct text digits = {0};
    for (; *text; text++)
        text_printf(arena, &digits, "%02x", (unsigned char)*text);
    return text_string(&digits);
}

/* In the form of ReadProperties.java. */
static const char *our_reading(struct arena *arena, const char *file)
{
    struct error err;
    struct properties properties;
    struct text content = text_of(file), line = {0};
    if (!properties_parse(arena, "f", &content, &properties, &err))
        return "refused\n";
    struct names pairs = {0};
    VEC_EACH (property, &properties)
        VEC_PUSH(arena, &pairs,
                 arena_printf(arena, "%s=%s", hex(arena, property->key),
                              hex(arena, properties_find(&properties, property->key)->value)));
    names_sort_unique(&pairs);
    VEC_EACH (pair, &pairs)
        text_printf(arena, &line, "%s%s", line.count ? " " : "", *pair);
    return arena_printf(arena, "%s\n", text_string(&line));
}

TEST(properties_read_as_java_reads_them)
{
    enum { FILES = 5000 };
    static const char *const pieces[] = {
        "key",      "b",    "n",    "t",    "u",
        "=",        "=",    ":",    " ",    " ",
        "\t",       "\f",   "\n",   "\n",   "\r",
        "\r\n",     "\\",   "\\\\", "\\\n", "\\\r\n",
        "\\u00e9",  "\xe9", "#",    "!",    "\\ud83d\\uDE00",
        "\xc3\xa9", "\"",
    };
    char path[] = "/tmp/zkadmin-properties-XXXXXX";
    FILE *list = fdopen(mkstemp(path), "w");
    REQUIRE(list);
    const char **files = ARENA_NEW(arena, const char *, FILES);
    uint64_t seed = 1;
    for (size_t i = 0; i < FILES; i++) {
        struct text file = {0};
        for (uint32_t left = unit_random(&seed, 25); left; left--)
            text_printf(arena, &file, "%s", pieces[unit_random(&seed, COUNT_OF(pieces))]);
        fprintf(list, "%s\n", hex(arena, files[i] = text_string(&file)));
    }
    fclose(list);
    FILE *java =
        popen(arena_printf(arena, "java -XX:TieredStopAtLevel=1 tests/unit/ReadProperties.java %s", path), "r");
    REQUIRE(java);
    size_t compared = 0;
    for (char line[1024]; compared < FILES && fgets(line, sizeof line, java); compared++) {
        const char *ours = our_reading(arena, files[compared]);
        EXPECT(text_equal(ours, line), "%s: we read %s, Java %s", text_printable(arena, files[compared]), ours, line);
    }
    EXPECT_NUMBER(pclose(java), 0, "Java's exit status");
    EXPECT_NUMBER(compared, FILES, "files compared");
    unlink(path);
}

TEST(properties_know_their_lines)
{
    struct error err;
    struct properties properties;
    struct text content = text_of("\xef\xbb\xbf"
                                  "a=1\r\n# b\r\nc=2\\\r\n  3\rd:4");
    REQUIRE(properties_parse(arena, "f", &content, &properties, &err));
    EXPECT_NUMBER(properties_find(&properties, "a")->line, 1, "after a byte-order mark");
    EXPECT_NUMBER(properties_find(&properties, "c")->line, 3, "a continued line");
    EXPECT_NUMBER(properties_find(&properties, "d")->line, 5, "the one after it");
    content = text_of("a=1\npassword=C:\\users");
    EXPECT(!properties_parse(arena, "f", &content, &properties, &err), "a malformed escape");
    EXPECT_TEXT(err.message, "f: line 2: \\u needs four hexadecimal digits, not all zero");
    content = (struct text){.items = "a\0=\0", .count = 4};
    EXPECT(!properties_parse(arena, "f", &content, &properties, &err) && strstr(err.hint, "UTF-16"), "UTF-16");
}

TEST(jaas_values)
{
    static const struct {
        const char *options, *value;
    } rows[] = {
        {"k=word-1.x", "word-1.x"},
        {"k = \"a b;c=//d\"", "a b;c=//d"},
        {"k='say \"it\"'", "say \"it\""},
        {"k=\"a\\\"b\\\\c\\t\\101\\q\"", "a\"b\\c\tAq"},
        {"k=\"\"", ""},
        {"k=old /* k=no */ k=new // k=no\n", "new"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err = {0};
        struct jaas_entry entry;
        const char *text = arena_printf(arena, "a.B Required %s;", rows[i].options);
        if (EXPECT(jaas_parse_entry(arena, "f", 1, text, &entry, &err), "%s: %s", text, err.message))
            EXPECT_TEXT(jaas_option(&entry, "k"), rows[i].value);
    }
}

TEST(jaas_sections)
{
    struct error err;
    struct jaas_entry entry;
    struct text file =
        text_of("Client { a.A required k=1; };\r\n/* x\n */ KafkaClient {\n a.B optional; a.C required; };");
    REQUIRE(jaas_parse_file(arena, "f", &file, "KafkaClient", &entry, &err));
    EXPECT_TEXT(entry.module, "a.B");
    EXPECT_NUMBER(entry.line, 4, "line");
    EXPECT(jaas_parse_file(arena, "f", &file, "Server", &entry, &err) && !entry.module, "a missing section");
    file = text_of("Client {\n a.A required\n k=\"s3cret;\n};");
    EXPECT(!jaas_parse_file(arena, "f", &file, "Client", &entry, &err), "an open quote");
    EXPECT_TEXT(err.message, "f: line 3: the JAAS config needs a closing quote");
    EXPECT_TEXT(java_system_property(arena, " -Da=1 -Dab=2\t-Da=3 -Xmx1g", "a"), "3");
    EXPECT_TEXT(java_system_property(arena, NULL, "a"), NULL);
}
