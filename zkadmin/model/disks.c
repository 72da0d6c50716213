#include "model/disks.h"

#include "model/broker_facts.h"

enum { ALIKE_PERCENT = 2 };

const struct broker_view *view_disks(const struct cluster_view *view, broker_id id)
{
    const struct broker_view *broker = view_broker(view, id);
    return broker && broker->log_dirs_answer.status == ANSWER_OK && broker->dirs.count > 0 ? broker : NULL;
}

const char *untold_dirs_text(struct arena *arena, const struct cluster_view *view, broker_id id)
{
    const struct broker_view *broker = view_broker(view, id);
    if (!view)
        return "the brokers are not asked";
    if (!broker)
        return arena_printf(arena, "broker %d is down", id);
    const char *cause = broker->log_dirs_answer.cause;
    return arena_printf(arena, "broker %d does not tell its log directories (%s)", id, cause ? cause : "it lists none");
}

const struct log_dir *dir_find(const struct broker_view *broker, const char *path)
{
    return VEC_SEARCH(&broker->dirs, &path, compare_by_name);
}

const char *replica_path(const struct broker_view *broker, const struct replica_view *replica)
{
    return replica && replica->dir >= 0 ? broker->dirs.items[replica->dir].path : NULL;
}

struct disk_moves view_disk_moves(struct arena *arena, const struct cluster_view *view)
{
    struct disk_moves moves = {0};
    if (!view)
        return moves;
    VEC_EACH (broker, &view->brokers) {
        VEC_EACH (copy, &broker->replicas) {
            const struct replica_view *replica =
                copy->future ? view_replica(broker, copy->topic, copy->partition) : NULL;
            if (replica)
                VEC_PUSH(arena, &moves,
                         (struct disk_move){copy->topic, copy->partition, broker->id, replica_path(broker, replica),
                                            replica_path(broker, copy), .bytes = replica->bytes});
        }
    }
    VEC_SORT(&moves, disk_move_compare);
    return moves;
}

bool dirs_share_file_system(const struct log_dir *a, const struct log_dir *b)
{
    return a->shared_as > 0 && a->shared_as == b->shared_as;
}

static struct names dirs_sharing(struct arena *arena, const struct broker_view *broker, size_t number)
{
    struct names paths = {0};
    VEC_EACH (dir, &broker->dirs)
        if (dir->shared_as == number)
            VEC_PUSH(arena, &paths, dir->path);
    return paths;
}

const char *shared_file_systems_text(struct arena *arena, const struct cluster_view *view, struct broker_list only)
{
    struct names first = {0}, ids = {0};
    for (size_t b = 0; view && b < view->brokers.count; b++) {
        const struct broker_view *broker = &view->brokers.items[b];
        size_t number = 0;
        VEC_EACH (dir, &broker->dirs)
            number = number ? number : dir->shared_as;
        if (number == 0 || (only.count > 0 && !brokers_contain(only, broker->id)))
            continue;
        first = ids.count ? first : dirs_sharing(arena, broker, number);
        VEC_PUSH(arena, &ids, arena_printf(arena, "%d", broker->id));
    }
    if (ids.count == 0)
        return NULL;
    struct names others = {ids.items + 1, .count = ids.count - 1};
    return arena_printf(arena,
                        "%s of broker %s show the same size and free space, so they count as one file system%s%s",
                        names_text(arena, &first, 4), ids.items[0], others.count ? "; likewise on " : "",
                        others.count ? names_text(arena, &others, 5) : "");
}

bool broker_moves_between_disks(const struct broker_view *broker)
{
    return !view_failed_dir(broker) && (broker->release == 0 || broker->release >= RELEASE(1, 1));
}

int64_t fill_limit(int64_t total)
{
    return total - total / 100 * (100 - MOST_FILL_PERCENT);
}

int64_t room_below_limit(int64_t used, int64_t total)
{
    int64_t room = fill_limit(total) - (used > 0 ? used : 0);
    return room < 0 ? 0 : room < ROOM_UNKNOWN ? room : ROOM_UNKNOWN;
}

int64_t dir_room(const struct log_dir *dir)
{
    if (dir->total_bytes <= 0 || dir->usable_bytes < 0)
        return dir->failed ? 0 : ROOM_UNKNOWN;
    return room_below_limit(dir->total_bytes - dir->usable_bytes, dir->total_bytes);
}

const char *dir_obstacle(struct arena *arena, const struct broker_view *broker, const char *path, bool exists)
{
    const struct log_dir *dir = dir_find(broker, path), *failed = view_failed_dir(broker);
    if (!dir) {
        struct names paths = {0};
        VEC_EACH (each, &broker->dirs)
            VEC_PUSH(arena, &paths, each->path);
        return arena_printf(arena, "broker %d has no log directory %s, only %s", broker->id, path,
                            names_text(arena, &paths, 4));
    }
    if (dir->failed)
        return arena_printf(arena, "the log directory %s of broker %d has failed", path, broker->id);
    if (exists && failed)
        return arena_printf(arena, "broker %d moves nothing between its disks, because %s has failed", broker->id,
                            failed->path);
    return NULL;
}

/* Where the free space is unknown or is the same space, the disks count as equal, so the one that holds less has more
 * room. Among disks that are much alike the one with fewer replicas wins, or all empty partitions would go to one. */
static bool has_more_room(const struct log_dir *a, const struct log_dir *b)
{
    bool by_free_space = dir_room(a) < ROOM_UNKNOWN && dir_room(b) < ROOM_UNKNOWN && !dirs_share_file_system(a, b);
    int64_t lead = by_free_space ? a->usable_bytes - b->usable_bytes : b->replica_bytes - a->replica_bytes;
    int64_t alike = (a->replica_bytes < b->replica_bytes ? a->replica_bytes : b->replica_bytes) / 100 * ALIKE_PERCENT;
    if (by_free_space && alike > dir_room(a) / 100 * ALIKE_PERCENT)
        alike = dir_room(a) / 100 * ALIKE_PERCENT;
    return llabs(lead) > alike || a->replica_count == b->replica_count ? lead > 0 : a->replica_count < b->replica_count;
}

struct log_dir *dir_for_new_replica(const struct broker_view *broker, const char *preferred, int64_t bytes)
{
    struct log_dir *best = NULL;
    VEC_EACH (dir, &broker->dirs) {
        if (dir->failed || dir->closed)
            continue;
        if (text_equal(dir->path, preferred) && dir_room(dir) > 0 && dir_room(dir) >= bytes)
            return dir;
        bool fits = dir_room(dir) >= bytes, best_fits = best && dir_room(best) >= bytes;
        if (!best || (fits != best_fits ? fits : has_more_room(dir, best)))
            best = dir;
    }
    return best;
}

struct cluster_view view_with_own_dirs(struct arena *arena, const struct cluster_view *view)
{
    struct cluster_view copy = *view;
    copy.brokers.items = arena_copy(arena, view->brokers.items, view->brokers.count, sizeof *view->brokers.items);
    VEC_EACH (broker, &copy.brokers)
        broker->dirs.items = arena_copy(arena, broker->dirs.items, broker->dirs.count, sizeof *broker->dirs.items);
    return copy;
}

static void take_space(struct log_dir *dir, int64_t bytes)
{
    int64_t used = dir->total_bytes - dir->usable_bytes;
    if (dir->total_bytes > 0 && dir->usable_bytes >= 0)
        dir->usable_bytes = bytes > dir->usable_bytes ? 0
                            : -bytes > used           ? dir->total_bytes
                                                      : dir->usable_bytes - bytes;
}

void dir_add_bytes(const struct broker_view *broker, struct log_dir *dir, int64_t bytes)
{
    VEC_EACH (other, &broker->dirs)
        if (other != dir && dirs_share_file_system(dir, other))
            take_space(other, bytes);
    take_space(dir, bytes);
    if (bytes < ROOM_UNKNOWN - dir->replica_bytes)
        dir->replica_bytes = -bytes < dir->replica_bytes ? dir->replica_bytes + bytes : 0;
}

void dir_book(const struct broker_view *broker, struct log_dir *dir, int64_t bytes)
{
    dir_add_bytes(broker, dir, bytes > 0 ? bytes : 0);
    dir->replica_count++;
}
