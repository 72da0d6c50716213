/* Counts, sizes, rates and times. The arithmetic is in integers, so 0.1s is exactly 100 ms. */
#include "format/values/values.h"

#include "base/clock.h"
#include "format/values/scan.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define BYTES_HINT "write it like 500G or 1.5TB (decimal), or 512GiB (binary)"
#define RATE_HINT "write bytes per second, like 50M or 50MB/s (decimal) or 50MiB (binary), or off"
#define DURATION_HINT "write it like 500ms, 30s, 5m, 1h30m or 2d"
/* A hundred years, so that a duration can be added to any time. */
#define DURATION_LIMIT (36500 * DAY_MS)
/* 100 PB, so that sizes can be added up. */
#define BYTES_LIMIT INT64_C(100000000000000000)

/* digits / divisor */
struct decimal {
    int64_t digits, divisor;
};

bool parse_int64(const char *text, int64_t least, int64_t most, int64_t *number, struct error *err)
{
    const char *at = skip_blanks(text);
    bool negative = *at == '-';
    at += negative;
    int64_t size = 0;
    bool readable = take_digits(&at, &size) && !*skip_blanks(at);
    int64_t value = readable && negative ? -size : size;
    if (!readable || value < least || value > most) {
        error_fill(err, ERR_INPUT, "'%s' is not a whole number from %" PRId64 " to %" PRId64, text, least, most);
        return error_hint(err, "write it in plain digits");
    }
    *number = value;
    return true;
}

bool parse_count(const char *text, int32_t least, int32_t most, int32_t *count, struct error *err)
{
    int64_t number;
    if (!parse_int64(text, least, most, &number, err))
        return false;
    *count = (int32_t)number;
    return true;
}

static bool take_decimal(const char **at, struct decimal *number)
{
    *number = (struct decimal){.divisor = 1};
    if (**at != '.' && !take_digits(at, &number->digits))
        return false;
    if (**at != '.')
        return true;
    for ((*at)++; isdigit((unsigned char)**at); (*at)++)
        if (__builtin_mul_overflow(number->divisor, 10, &number->divisor) ||
            __builtin_mul_overflow(number->digits, 10, &number->digits) ||
            __builtin_add_overflow(number->digits, **at - '0', &number->digits))
            return false;
    return number->divisor > 1;
}

/* Adds number * unit to the total, or gives the reason why not. A fraction of a binary unit, such as the 1.8TiB
 * that df shows, is hardly ever a whole number of bytes, so there the part of one byte is dropped. */
static const char *add_scaled(struct decimal number, int64_t unit, int64_t limit, int64_t *total)
{
    bool binary = unit % 1024 == 0 && unit % 5 != 0;
    for (int64_t factor = 2; factor <= 5; factor += 3)
        for (; number.divisor % factor == 0 && unit % factor == 0; unit /= factor)
            number.divisor /= factor;
    int64_t product;
    if (__builtin_mul_overflow(number.digits, unit, &product) || product / number.divisor > limit - *total)
        return "is too large";
    if (product % number.divisor != 0 && (!binary || product < number.divisor))
        return "would have to be rounded";
    *total += product / number.divisor;
    return NULL;
}

static int64_t take_byte_unit(const char **at)
{
    static const char prefixes[] = "kmgtp";
    const char *prefix = **at ? strchr(prefixes, tolower((unsigned char)**at)) : NULL;
    int64_t unit = 1;
    if (prefix) {
        bool binary = tolower((unsigned char)(*at)[1]) == 'i';
        for (const char *step = prefixes; step <= prefix; step++)
            unit *= binary ? 1024 : 1000;
        *at += 1 + binary;
    }
    *at += tolower((unsigned char)**at) == 'b';
    return unit;
}

/* 50Mb, 50Mbps, 50mbit. In 50mb and 50mb/s the case says nothing, and bytes are meant. */
static bool means_bits(const char *text)
{
    const char *b = strchr(text, 'b');
    return strcasestr(text, "bit") || (b && (strpbrk(text, "KMGTP") || b[1] == 'p'));
}

static const char *read_bytes(const char *text, bool per_second, int64_t *bytes)
{
    const char *at = skip_blanks(text);
    struct decimal number;
    if (!take_decimal(&at, &number))
        return "does not begin with a number that can be read";
    if (*at == ',')
        return "has a comma, which could mark thousands or a fraction";
    if (per_second && means_bits(at))
        return "seems to count bits, not bytes";
    at = skip_blanks(at);
    int64_t unit = take_byte_unit(&at);
    if (per_second && strncasecmp(at, "/sec", 4) == 0)
        at += 4;
    else if (per_second && (strncasecmp(at, "/s", 2) == 0 || (unit > 1 && strncmp(at, "ps", 2) == 0)))
        at += 2;
    if (*skip_blanks(at))
        return "has an unknown unit";
    if (unit == 1 && number.divisor > 1)
        return "has a fraction of a byte";
    *bytes = 0;
    return number.digits == 0 ? "must be above zero" : add_scaled(number, unit, BYTES_LIMIT, bytes);
}

bool parse_bytes(const char *text, int64_t *bytes, struct error *err)
{
    const char *cause = read_bytes(text, false, bytes);
    return !cause || refuse_value(text, cause, BYTES_HINT, err);
}

bool parse_rate(const char *text, int64_t *bytes_per_second, struct error *err)
{
    const char *word = skip_blanks(text);
    if (strncasecmp(word, "off", 3) == 0 && !*skip_blanks(word + 3)) {
        *bytes_per_second = THROTTLE_OFF;
        return true;
    }
    const char *cause = read_bytes(text, true, bytes_per_second);
    return !cause || refuse_value(text, cause, RATE_HINT, err);
}

bool parse_throttle(struct arena *arena, const char *text, struct pacing *pacing, struct error *err)
{
    const char *start = skip_blanks(text), *dash = *start ? strchr(start + 1, '-') : NULL;
    pacing->throttle_low = pacing->throttle_high = 0;
    if (!dash)
        return parse_rate(text, &pacing->throttle, err);
    if (!parse_rate(arena_strndup(arena, text, (size_t)(dash - text)), &pacing->throttle_low, err) ||
        !parse_rate(dash + 1, &pacing->throttle_high, err))
        return false;
    pacing->throttle = pacing->throttle_low;
    return (pacing->throttle_low != THROTTLE_OFF && pacing->throttle_low < pacing->throttle_high) ||
           refuse_value(text, "is not a range from a lower rate to a higher one", "give a range such as 20M-200M", err);
}

/* 0 if it is unknown. */
static int64_t take_time_unit(const char **at)
{
    static const struct {
        const char *names[5];
        int64_t ms;
    } units[] = {
        {{"ms"}, 1},
        {{"s", "sec", "secs", "second", "seconds"}, SECOND_MS},
        {{"m", "min", "mins", "minute", "minutes"}, MINUTE_MS},
        {{"h", "hr", "hrs", "hour", "hours"}, HOUR_MS},
        {{"d", "day", "days"}, DAY_MS},
    };
    const char *word = *at;
    while (isalpha((unsigned char)**at))
        (*at)++;
    size_t length = (size_t)(*at - word);
    if (length == 1 && *word == 'M')
        return 0; /* months, to some */
    for (size_t i = 0; i < COUNT_OF(units); i++)
        for (size_t n = 0; n < COUNT_OF(units[i].names) && units[i].names[n]; n++)
            if (strlen(units[i].names[n]) == length && strncasecmp(word, units[i].names[n], length) == 0)
                return units[i].ms;
    return 0;
}

/* `plain_unit` is that of a number that stands alone, or 0 if it must name one. */
static const char *read_duration(const char *text, int64_t plain_unit, int64_t *ms)
{
    const char *at = skip_blanks(text), *cause = NULL;
    int64_t larger_unit = INT64_MAX;
    *ms = 0;
    do {
        struct decimal number;
        if (!take_decimal(&at, &number))
            return "is not a duration";
        at = skip_blanks(at);
        if (!*at && (larger_unit != INT64_MAX || (number.digits && !plain_unit)))
            return "needs a unit";
        if (!*at)
            return add_scaled(number, plain_unit ? plain_unit : 1, DURATION_LIMIT, ms);
        int64_t unit = take_time_unit(&at);
        if (unit == 0 || unit >= larger_unit)
            return unit ? "must go from larger units to smaller ones" : "has an unknown unit";
        cause = add_scaled(number, unit, DURATION_LIMIT, ms);
        larger_unit = unit;
        at = skip_blanks(at);
    } while (*at && !cause);
    return cause;
}

bool parse_duration(const char *text, int64_t *ms, struct error *err)
{
    const char *cause = read_duration(text, 0, ms);
    return !cause || refuse_value(text, cause, DURATION_HINT, err);
}

bool parse_seconds(const char *text, int64_t *ms, struct error *err)
{
    const char *cause = read_duration(text, SECOND_MS, ms);
    if (!cause && *ms == 0)
        cause = "must be above zero";
    return !cause || refuse_value(text, cause, "write seconds, like 10 or 2.5", err);
}

static bool take_time_of_day(const char **at, int32_t *minute_of_day)
{
    int64_t hour, minute;
    *at = skip_blanks(*at);
    if (!take_digits(at, &hour) || **at != ':')
        return false;
    const char *minutes = ++*at;
    if (!take_digits(at, &minute) || *at - minutes != 2 || minute > 59 || hour > (minute ? 23 : 24))
        return false;
    *minute_of_day = (int32_t)(hour % 24 * 60 + minute);
    *at = skip_blanks(*at);
    return true;
}

bool parse_window(const char *text, struct window *window, struct error *err)
{
    const char *at = text;
    *window = (struct window){0};
    if (text_equal(text, "off"))
        return true;
    if (!take_time_of_day(&at, &window->start) || *at++ != '-' || !take_time_of_day(&at, &window->end) || *at)
        return refuse_value(text, "is not a time window", "write it like 22:00-06:00, on the 24-hour clock", err);
    return window->start != window->end ||
           refuse_value(text, "ends when it begins", "to run at any time, give off", err);
}
