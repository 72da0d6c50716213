#include "store/capture.h"

#include "base/clock.h"
#include "base/file.h"
#include "format/files/snapshot_file.h"
#include "model/run.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#define DIGIT "[0-9]"
#define THREE_DIGITS DIGIT DIGIT DIGIT
#define TIME_PATTERN DIGIT DIGIT THREE_DIGITS THREE_DIGITS "T" THREE_DIGITS THREE_DIGITS "." THREE_DIGITS "Z"

enum { LONGEST_NAME_PART = 80, HEAD_SIZE = 64 };

bool snapshot_save(struct arena *arena, const struct snapshot *snapshot, const char *path, struct error *err)
{
    struct new_file file;
    if (!new_file_open(arena, &file, path, 0600, err))
        return false;
    write_snapshot(file.stream, snapshot);
    return new_file_commit(&file, err);
}

/* Safe in a file's name and in a pattern. */
static const char *name_part(struct arena *arena, const char *text)
{
    char *part = arena_strndup(arena, text, strnlen(text, LONGEST_NAME_PART));
    for (char *c = part; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '-')
            *c = '_';
    return part;
}

/* With milliseconds, so that names differ and sort by age. */
static const char *time_part(struct arena *arena, int64_t wall_ms)
{
    const char *seconds = clock_compact_text(arena, wall_ms);
    return arena_printf(arena, "%.*s.%03dZ", (int)strlen(seconds) - 1, seconds, (int)(wall_ms % SECOND_MS));
}

static bool begins_as_snapshot(const char *path)
{
    char head[HEAD_SIZE] = {0};
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return false;
    size_t length = fread(head, 1, sizeof head - 1, stream);
    fclose(stream);
    return is_snapshot_text(&(struct text){.items = head, .count = length});
}

/* Oldest first. A file is ours only if both its name and its content say so. */
static struct names find_saved(struct arena *arena, const char *directory, const char *pattern)
{
    struct names paths = {0};
    DIR *listing = opendir(directory);
    if (!listing)
        return paths;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (fnmatch(pattern, entry->d_name, 0) != 0 || (entry->d_type != DT_REG && entry->d_type != DT_UNKNOWN))
            continue;
        const char *path = arena_printf(arena, "%s/%s", directory, entry->d_name);
        if (begins_as_snapshot(path))
            VEC_PUSH(arena, &paths, path);
    }
    closedir(listing);
    names_sort_unique(&paths);
    return paths;
}

bool delete_snapshots(const struct names *paths, const char *just_saved, struct error *err)
{
    VEC_EACH (path, paths) {
        if (unlink(*path) != 0 && errno != ENOENT) {
            error_set(err, ERR_REFUSED, "%s: cannot delete this old snapshot: %s", *path, strerror(errno));
            return error_hint(err, "the new one is saved as %s; check who owns the old one", just_saved);
        }
    }
    return true;
}

/* Each cluster id rotates apart: the cluster that a broker founds on a wiped ZooKeeper must not push out the real one.
 */
static const char *cluster_part(struct arena *arena, const char *cluster_id)
{
    return name_part(arena, cluster_id ? cluster_id : "no-id");
}

/* The one just saved is left out, even if a clock that was set back makes it look the oldest. */
static struct names find_others(struct arena *arena, const struct snapshot *saved, const char *path, const char *ending)
{
    const char *directory = arena_strndup(arena, path, (size_t)(strrchr(path, '/') - path));
    struct names others = find_saved(
        arena, directory,
        arena_printf(arena, "zkadmin-%s-" TIME_PATTERN "%s.json", cluster_part(arena, saved->cluster_id), ending));
    VEC_KEEP_IF(other, &others, !text_equal(*other, path));
    return others;
}

struct names snapshots_beside(struct arena *arena, const struct snapshot *saved, const char *path)
{
    return find_others(arena, saved, path, "");
}

static const char *path_at(struct arena *arena, const char *directory, const struct snapshot *snapshot, int64_t wall_ms)
{
    return arena_printf(arena, "%s/zkadmin-%s-%s", directory, cluster_part(arena, snapshot->cluster_id),
                        time_part(arena, wall_ms));
}

const char *snapshot_save_in(struct arena *arena, const struct snapshot *snapshot, const char *directory,
                             const char *label, size_t keep, struct error *err)
{
    size_t length = strlen(directory);
    if (length > 1 && directory[length - 1] == '/')
        directory = arena_strndup(arena, directory, length - 1);
    const char *path = arena_printf(arena, "%s%s%s.json", path_at(arena, directory, snapshot, snapshot->taken_ms),
                                    label ? "-" : "", label ? name_part(arena, label) : "");
    if (!make_directories(arena, directory, 0700, err) || !snapshot_save(arena, snapshot, path, err))
        return NULL;
    if (!label)
        return path;
    /* Of a run that is kept for its age, the snapshot from before is what matters. */
    const char *young = path_at(arena, directory, snapshot, snapshot->taken_ms - RUNS_KEPT_FOR_MS);
    struct names others = find_others(arena, snapshot, path, "-*"), doomed = {0};
    for (size_t newer = 1, spared = 0; newer <= others.count; newer++) {
        const char *other = others.items[others.count - newer];
        bool is_young =
            strcmp(other, young) > 0 && strstr(other + strlen(young), "-before-") && ++spared < MOST_RUNS_KEPT;
        if (newer >= keep && !is_young)
            VEC_PUSH(arena, &doomed, other);
    }
    return delete_snapshots(&doomed, path, err) ? path : NULL;
}

const char *snapshot_labelled_in(struct arena *arena, const char *directory, const char *label)
{
    struct names saved = find_saved(arena, directory,
                                    arena_printf(arena, "zkadmin-*-" TIME_PATTERN "-%s.json", name_part(arena, label)));
    return saved.count > 0 ? saved.items[0] : NULL;
}

const char *snapshot_newer_in(struct arena *arena, const char *directory, const struct snapshot *than)
{
    const char *cluster = cluster_part(arena, than->cluster_id);
    struct names saved =
        find_saved(arena, directory, arena_printf(arena, "zkadmin-%s-" TIME_PATTERN "*.json", cluster));
    const char *start = path_at(arena, directory, than, than->taken_ms);
    const char *newest = saved.count ? saved.items[saved.count - 1] : NULL;
    return newest && strncmp(newest, start, strlen(start)) > 0 ? newest : NULL;
}
