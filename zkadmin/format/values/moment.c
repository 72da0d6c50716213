#include "format/values/values.h"

#include "base/clock.h"
#include "format/values/scan.h"

#include <ctype.h>
#include <time.h>

#define DIGITS "0123456789"
#define MOMENT_HINT "give a zxid such as 0x30000a1f2, or a time with its zone, such as 2027-01-02T08:15:00Z"

static bool read_zxid(const char *text, int64_t *zxid)
{
    bool hexadecimal = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
    const char *digits = hexadecimal ? text + 2 : text;
    uint64_t number = strtoull(digits, NULL, hexadecimal ? 16 : 10);
    *zxid = (int64_t)number;
    return *digits && !digits[strspn(digits, hexadecimal ? DIGITS "abcdefABCDEF" : DIGITS)] && number < INT64_MAX;
}

static const char *read_fraction(const char *at, int64_t *ms)
{
    if (*at != '.' || !isdigit((unsigned char)at[1]))
        return at;
    at++;
    for (int64_t unit = SECOND_MS / 10; isdigit((unsigned char)*at); at++, unit /= 10)
        *ms += (*at - '0') * unit;
    return at;
}

/* The zone is required: the files may come from a machine in another one. */
static bool read_time(const char *text, int64_t *ms)
{
    struct tm parts = {0}, zone = {0};
    const char *at = strptime(text, "%Y-%m-%d", &parts);
    at = at && (*at == 'T' || *at == ' ') ? strptime(at + 1, "%H:%M", &parts) : NULL;
    *ms = 0;
    if (at && *at == ':' && (at = strptime(at, ":%S", &parts)))
        at = read_fraction(at, ms);
    at = at ? strptime(at, "%z", &zone) : NULL;
    int day = parts.tm_mday;
    *ms += ((int64_t)timegm(&parts) - zone.tm_gmtoff) * SECOND_MS;
    return at && !*at && parts.tm_mday == day; /* timegm turns February 30 into March */
}

bool parse_moment(const char *text, struct past_moment *moment, struct error *err)
{
    moment->kind = strchr(text, '-') ? MOMENT_TIME : MOMENT_ZXID;
    if ((moment->kind == MOMENT_TIME ? read_time : read_zxid)(text, &moment->value))
        return true;
    return refuse_value(text, "is neither a zxid nor a time", MOMENT_HINT, err);
}
