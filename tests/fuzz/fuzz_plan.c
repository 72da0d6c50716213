/* Plans in both roles, topics files and election files. A plan that was read must survive being written. */
#include "format/files/plan_file.h"
#include "format/znodes/znodes.h"
#include "fuzz.h"

#include <string.h>

static bool read_in_role(struct arena *arena, const struct text *input, enum plan_role role, enum plan_style style)
{
    struct error err = {0};
    struct plan plan, again;
    if (!fuzz_file_taken(plan_parse(arena, FUZZ_FILE, input, role, &plan, &err), &err))
        return false;
    struct capture capture;
    plan_write(capture_start(&capture), &plan, style);
    struct text written = capture_end(arena, &capture);
    PROMISE(plan_parse(arena, FUZZ_FILE, &written, role, &again, &err) && plan_equal(&plan, &again));

    const char *request = encode_reassignment(arena, &plan);
    struct znode node = fuzz_znode(request, strlen(request));
    PROMISE(decode_reassignment(arena, &node, &again, &err) && plan_equal(&plan, &again));
    return true;
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    struct error topics_error = {0}, election_error = {0};
    struct names topics;
    struct plan election;
    bool taken = read_in_role(arena, input, PLAN_TO_CARRY_OUT, PLAN_IN_LINES);
    taken |= read_in_role(arena, input, PLAN_WAY_BACK, PLAN_AS_KAFKA_PRINTS);
    taken |= fuzz_file_taken(topics_file_parse(arena, FUZZ_FILE, input, &topics, &topics_error), &topics_error);
    taken |= fuzz_file_taken(election_file_parse(arena, FUZZ_FILE, input, &election, &election_error), &election_error);
    return taken;
}
