#include "base/clock.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / 1000000;
}

int64_t clock_wall_ms(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t clock_steady_ms(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

void clock_sleep(int64_t ms)
{
    if (ms > 0)
        nanosleep(&(struct timespec){.tv_sec = ms / SECOND_MS, .tv_nsec = ms % SECOND_MS * 1000000}, NULL);
}

int32_t clock_minute_of_day(const char *time_zone)
{
    const char *present = getenv("TZ");
    if (time_zone && (!present || strcmp(present, time_zone) != 0))
        setenv("TZ", time_zone, 1);
    tzset();
    struct tm parts = {0};
    localtime_r(&(time_t){time(NULL)}, &parts);
    return parts.tm_hour * 60 + parts.tm_min;
}

bool clock_require_time_zone(struct arena *arena, const char *time_zone, struct error *err)
{
    const char *name = time_zone + (*time_zone == ':'), *folder = getenv("TZDIR");
    folder = folder && *folder ? folder : "/usr/share/zoneinfo";
    char magic[5] = "";
    FILE *file = fopen(*name == '/' ? name : arena_printf(arena, "%s/%s", folder, name), "rbe");
    bool known = file && fgets(magic, sizeof magic, file) && strcmp(magic, "TZif") == 0;
    if (file)
        fclose(file);
    regex_t needs_no_file; /* UTC, or a rule such as CET-1CEST,M3.5.0,M10.5.0/3 */
    if (!known &&
        regcomp(&needs_no_file, "^((Etc/)?(UTC|GMT)$|([A-Za-z]{3,}|<[^>]{3,}>)[-+]?[0-9])", REG_EXTENDED) == 0) {
        known = regexec(&needs_no_file, name, 0, NULL, 0) == 0;
        regfree(&needs_no_file);
    }
    if (known)
        return true;
    error_set(err, ERR_INPUT, "the time zone \"%s\" of the window is unknown on this machine", time_zone);
    return error_hint(err, "correct TZ (the names are in %s) or install tzdata; or give --window again with TZ=UTC",
                      folder);
}

static const char *utc_text(struct arena *arena, int64_t wall_ms, bool compact)
{
    char text[64];
    struct tm parts = {0};
    gmtime_r(&(time_t){wall_ms / SECOND_MS}, &parts);
    return arena_strndup(arena, text,
                         strftime(text, sizeof text, compact ? "%Y%m%dT%H%M%SZ" : "%Y-%m-%dT%H:%M:%SZ", &parts));
}

const char *clock_text(struct arena *arena, int64_t wall_ms)
{
    return utc_text(arena, wall_ms, false);
}

const char *clock_compact_text(struct arena *arena, int64_t wall_ms)
{
    return utc_text(arena, wall_ms, true);
}
