/* Runs every registered test, or those whose file or name contains the argument. */
#include "unit.h"

#include "base/text.h"

#include <CUnit/Basic.h>
#include <inttypes.h>
#include <string.h>

struct test {
    const char *file, *name;
    CU_TestFunc run;
};

static struct test tests[1024];
static size_t test_count;
struct arena *unit_arena;

void unit_register(const char *file, const char *name, CU_TestFunc run)
{
    if (test_count == COUNT_OF(tests))
        abort();
    tests[test_count++] = (struct test){file, name, run};
}

bool unit_expect(bool holds, const char *file, unsigned line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    CU_assertImplementation(holds, line, holds ? "" : arena_vprintf(unit_arena, format, arguments), file, "", CU_FALSE);
    va_end(arguments);
    return holds;
}

bool unit_expect_number(int64_t actual, int64_t expected, const char *row, const char *file, unsigned line)
{
    return unit_expect(actual == expected, file, line, "%s: got %" PRId64 ", expected %" PRId64, row, actual, expected);
}

bool unit_expect_text(const char *actual, const char *expected, const char *file, unsigned line)
{
    return unit_expect(text_equal(actual, expected), file, line, "got \"%s\", expected \"%s\"",
                       actual ? actual : "(null)", expected ? expected : "(null)");
}

uint32_t unit_random(uint64_t *seed, uint32_t bound)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((*seed >> 32) * bound >> 32);
}

int main(int argc, char **argv)
{
    const char *wanted = argc > 1 ? argv[1] : "";
    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    unit_arena = arena_new();
    for (const struct test *test = tests; test < tests + test_count; test++) {
        if (!strstr(test->file, wanted) && !strstr(test->name, wanted))
            continue;
        CU_pSuite suite = CU_get_suite(test->file);
        CU_add_test(suite ? suite : CU_add_suite(test->file, NULL, NULL), test->name, test->run);
    }
    CU_basic_set_mode(CU_BRM_NORMAL);
    CU_basic_run_tests();
    bool passed = CU_get_number_of_tests_run() > 0 && CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    arena_free(unit_arena);
    return passed ? 0 : 1;
}
