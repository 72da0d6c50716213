/* Time, always in milliseconds. */
#pragma once
#include "base/error.h"

#include <stdint.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

int64_t clock_wall_ms(void);   /* since 1970: for records */
int64_t clock_steady_ms(void); /* never jumps: for deadlines */
void clock_sleep(int64_t ms);  /* a signal ends it early */
/* Minutes after midnight in `time_zone`, a value for TZ, which it sets; NULL keeps the present zone. */
int32_t clock_minute_of_day(const char *time_zone);
/* The C library takes a zone that it cannot find for UTC, and says nothing. */
bool clock_require_time_zone(struct arena *arena, const char *time_zone, struct error *err);

const char *clock_text(struct arena *arena, int64_t wall_ms);         /* 2031-05-04T03:02:01Z */
const char *clock_compact_text(struct arena *arena, int64_t wall_ms); /* 20310504T030201Z, for names */
