#include "base/clock.h"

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

static struct tm utc(int64_t wall_ms)
{
    struct tm parts = {0};
    gmtime_r(&(time_t){wall_ms / SECOND_MS}, &parts);
    return parts;
}

const char *clock_text(struct arena *arena, int64_t wall_ms)
{
    char text[64];
    struct tm parts = utc(wall_ms);
    return arena_strndup(arena, text, strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts));
}

const char *clock_compact_text(struct arena *arena, int64_t wall_ms)
{
    char text[64];
    struct tm parts = utc(wall_ms);
    return arena_strndup(arena, text, strftime(text, sizeof text, "%Y%m%dT%H%M%SZ", &parts));
}
