/* CUnit with tests that register themselves. Each gets a fresh arena. */
#pragma once
#include "base/arena.h"

#include <CUnit/CUnit.h>
#include <stdbool.h>
#include <stdint.h>

void unit_register(const char *file, const char *name, CU_TestFunc run);
extern struct arena *unit_arena;

#define TEST(name)                                                                                                     \
    static void name##_body(struct arena *arena);                                                                      \
    static void name##_run(void)                                                                                       \
    {                                                                                                                  \
        arena_reset(unit_arena);                                                                                       \
        name##_body(unit_arena);                                                                                       \
    }                                                                                                                  \
    __attribute__((constructor)) static void name##_add(void)                                                          \
    {                                                                                                                  \
        unit_register(__FILE__, #name, name##_run);                                                                    \
    }                                                                                                                  \
    static void name##_body(__attribute__((unused)) struct arena *arena)

/* Each names the row that failed, and says whether it held. */
bool unit_expect(bool holds, const char *file, unsigned line, const char *format, ...) PRINTF_LIKE(4, 5);
bool unit_expect_number(int64_t actual, int64_t expected, const char *row, const char *file, unsigned line);
bool unit_expect_text(const char *actual, const char *expected, const char *file, unsigned line);
#define EXPECT(holds, ...) unit_expect((holds), __FILE__, __LINE__, __VA_ARGS__)
#define EXPECT_NUMBER(actual, expected, row)                                                                           \
    unit_expect_number((int64_t)(actual), (int64_t)(expected), (row), __FILE__, __LINE__)
#define EXPECT_TEXT(actual, expected) unit_expect_text((actual), (expected), __FILE__, __LINE__)
/* Leaves the test if it does not hold. */
#define REQUIRE(holds)                                                                                                 \
    do {                                                                                                               \
        if (!(holds)) {                                                                                                \
            EXPECT(false, "%s", #holds);                                                                               \
            return;                                                                                                    \
        }                                                                                                              \
    } while (0)

/* A seeded number below `bound`, the same on every machine. */
uint32_t unit_random(uint64_t *seed, uint32_t bound);
