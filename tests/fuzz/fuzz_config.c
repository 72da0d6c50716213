/* Any settings that were read can be written down in quotes, and then read the same. */
#include "format/files/config_file.h"
#include "fuzz.h"

bool fuzz_one(struct arena *arena, const struct text *input)
{
    struct error err = {0};
    struct settings settings, again;
    if (!fuzz_file_taken(config_file_parse(arena, FUZZ_FILE, input, &settings, &err), &err))
        return false;
    struct text written = {0};
    VEC_EACH (setting, &settings)
        text_printf(arena, &written, "%s = \"%s\"\n", setting->key, setting->value);
    PROMISE(config_file_parse(arena, FUZZ_FILE, &written, &again, &err) && again.count == settings.count);
    for (size_t i = 0; i < settings.count; i++)
        PROMISE(text_equal(again.items[i].key, settings.items[i].key) &&
                text_equal(again.items[i].value, settings.items[i].value));
    return true;
}
