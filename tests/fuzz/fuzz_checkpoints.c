/* The text files of a log directory, and server.properties. Each refusal names the file. */
#include "fuzz.h"
#include "inventory/checkpoints.h"

static bool taken(bool ok, const struct error *err)
{
    PROMISE(ok || (err->kind == ERR_INPUT && text_starts_with(err->message, FUZZ_FILE ": ")));
    return ok;
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    struct error err = {0};
    struct checkpoint offsets;
    struct meta_properties meta;
    struct server_properties server;
    int64_t epoch;
    const char *id;
    int count = taken(parse_offset_checkpoint(arena, FUZZ_FILE, input, &offsets, &err), &err);
    count += taken(parse_epoch_checkpoint(arena, FUZZ_FILE, input, &epoch, &err), &err);
    PROMISE(epoch >= NOT_RECORDED && epoch <= INT32_MAX);
    count += taken(parse_partition_metadata(arena, FUZZ_FILE, input, &id, &err), &err);
    PROMISE(!id || is_topic_id(id));
    bool has_broker = taken(parse_meta_properties(arena, FUZZ_FILE, input, &meta, &err), &err);
    PROMISE(!has_broker || meta.broker >= 0);
    bool has_dirs = taken(parse_server_properties(arena, FUZZ_FILE, input, &server, &err), &err);
    PROMISE(!has_dirs || server.log_dirs.count > 0);
    return count > 0 || has_broker || has_dirs;
}
