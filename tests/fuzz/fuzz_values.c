/* The same text goes to the parser of each kind of option value. */
#include "format/values/values.h"
#include "fuzz.h"

#include <string.h>

/* Passes `ok` on, and clears the error for the next parser. */
static bool taken(bool ok, struct error *err)
{
    PROMISE(ok || (err->kind == ERR_INPUT && err->message[0] && err->hint[0]));
    err->kind = ERR_NONE;
    return ok;
}

static bool try_quantities(const char *text, struct error *err)
{
    int32_t count = 1;
    int64_t bytes, rate, ms, timeout;
    struct window window;
    bool is_count = taken(parse_count(text, 1, 1000, &count, err), err);
    bool is_size = taken(parse_bytes(text, &bytes, err), err);
    bool is_rate = taken(parse_rate(text, &rate, err), err);
    bool is_duration = taken(parse_duration(text, &ms, err), err);
    bool is_timeout = taken(parse_seconds(text, &timeout, err), err);
    bool is_window = taken(parse_window(text, &window, err), err);
    PROMISE(!is_count || (is_size && is_timeout && bytes == count && timeout == count * INT64_C(1000)));
    PROMISE(!is_size || (bytes > 0 && (!is_rate || rate == bytes)));
    PROMISE(!is_rate || rate > 0 || strcasestr(text, "off"));
    PROMISE(!is_duration || (ms >= 0 && (!is_timeout || timeout == ms)));
    PROMISE(!is_window || (window.start >= 0 && window.start < 24 * 60 && window.end >= 0 && window.end < 24 * 60));
    return is_size || is_rate || is_duration || is_timeout || is_window;
}

static bool try_lists(struct arena *arena, const char *text, struct error *err)
{
    struct broker_list brokers, again, old, replacing;
    struct names topics = {0};
    bool is_list = taken(parse_broker_list(arena, text, &brokers, err), err);
    bool is_pairs = taken(parse_replacements(arena, text, &old, &replacing, err), err);
    PROMISE(!is_list ||
            (parse_broker_list(arena, brokers_text(arena, brokers), &again, err) && brokers_equal(brokers, again)));
    PROMISE(!is_pairs || (old.count > 0 && old.count == replacing.count && !is_list));
    return taken(parse_topic_list(arena, text, &topics, err), err) || is_list || is_pairs;
}

static bool try_connect(struct arena *arena, const char *text, struct error *err)
{
    struct connection connection = {0};
    if (!taken(parse_connect(arena, text, &connection, err), err))
        return false;
    const char *chroot = connection.chroot;
    PROMISE(strchr(connection.hosts, ':') && !strpbrk(connection.hosts, " \t\r\n"));
    PROMISE(!strchr(connection.hosts, '/'));
    PROMISE(!*chroot || (*chroot == '/' && chroot[strlen(chroot) - 1] != '/' && !strstr(chroot, "//")));
    return true;
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    struct error err = {0};
    bool is_value = try_quantities(input->items, &err);
    is_value |= try_lists(arena, input->items, &err);
    is_value |= try_connect(arena, input->items, &err);
    struct past_moment moment;
    const char *chroot;
    is_value |= taken(parse_moment(input->items, &moment, &err), &err);
    is_value |= taken(parse_chroot(arena, input->items, &chroot, &err), &err);
    return is_value;
}
