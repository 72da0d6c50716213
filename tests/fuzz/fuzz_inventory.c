/* An inventory that was read must survive being written. */
#include "format/files/inventory_file.h"
#include "fuzz.h"

#include <string.h>

/* No search finds a checksum, so the right one is taken from the refusal. */
static bool mend_checksum(const struct text *input, const struct error *err)
{
    enum { LENGTH = 8 };
    static const char key[] = "\"checksum\": \"", phrase[] = "gives the checksum ";
    char *recorded = strstr(input->items, key);
    const char *right = strstr(err->message, phrase);
    if (!recorded || !right || strlen(recorded += strlen(key)) < LENGTH)
        return false;
    right += strlen(phrase);
    memcpy(recorded, right, strnlen(right, LENGTH));
    return true;
}

static struct text written(struct arena *arena, const struct inventory *inventory)
{
    struct capture capture;
    write_inventory(capture_start(&capture), inventory);
    return capture_end(arena, &capture);
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    struct error err = {0};
    struct inventories read = {0}, again = {0};
    bool ok = parse_inventories(arena, FUZZ_FILE, input, &read, &err);
    if (!ok && mend_checksum(input, &err)) {
        read.count = 0;
        ok = parse_inventories(arena, FUZZ_FILE, input, &read, &err);
    }
    if (!ok)
        return fuzz_file_taken(false, &err);
    PROMISE(read.count > 0);
    struct text first = written(arena, read.items);
    PROMISE(parse_inventories(arena, FUZZ_FILE, &first, &again, &err) && again.count == 1);
    PROMISE(text_equal(written(arena, again.items).items, first.items));
    return true;
}
