#include "inventory/inventory.h"

#include "base/clock.h"
#include "format/values/values.h"
#include "inventory/checkpoints.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATH_HINT "give the broker's server.properties, or each directory of its log.dirs"

/* A broker lists its replicas, and writes the list some milliseconds later. */
enum { CHECKPOINT_DELAY_MS = 1000 };

struct host {
    struct scan scan;
    const char *broker_source, *cluster_source; /* the files that named them first */
    bool since_0_11;
    struct error *err;
};

static bool name_broker(struct host *host, broker_id broker, const char *file)
{
    struct inventory *inventory = host->scan.inventory;
    if (broker == NO_BROKER || broker == inventory->broker)
        return true;
    if (inventory->broker != NO_BROKER) {
        error_set(host->err, ERR_INPUT, "%s is of broker %d, but %s is of broker %d", file, broker, host->broker_source,
                  inventory->broker);
        return error_hint(host->err, "an inventory is of one broker: run it once for each");
    }
    inventory->broker = broker;
    host->broker_source = file;
    return true;
}

static bool name_cluster(struct host *host, const char *id, const char *file)
{
    struct inventory *inventory = host->scan.inventory;
    if (!id || text_equal(id, inventory->cluster_id))
        return true;
    if (inventory->cluster_id) {
        error_set(host->err, ERR_INPUT, "%s is of cluster %s, but %s is of cluster %s", file, id, host->cluster_source,
                  inventory->cluster_id);
        return error_hint(host->err, "the broker cannot start like that either; check that these are its own disks");
    }
    inventory->cluster_id = id;
    host->cluster_source = file;
    return true;
}

static void add_dir(struct host *host, const char *path)
{
    char real[PATH_MAX];
    struct inventory *inventory = host->scan.inventory;
    path = arena_strdup(host->scan.arena, realpath(path, real) ? real : path);
    VEC_EACH (dir, &inventory->dirs)
        if (text_equal(dir->path, path))
            return;
    VEC_PUSH(host->scan.arena, &inventory->dirs, (struct inventory_dir){.path = path});
}

static bool add_path(struct host *host, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        error_set(host->err, ERR_INPUT, "%s: cannot read it: %s", path, strerror(errno));
        return error_hint(host->err, PATH_HINT);
    }
    if (S_ISDIR(status.st_mode)) {
        add_dir(host, path);
        return true;
    }
    struct text content;
    struct server_properties server;
    int64_t unused;
    if (!scan_small_file(&host->scan, path, &content, &unused, host->err))
        return error_hint(host->err, PATH_HINT);
    if (!parse_server_properties(host->scan.arena, path, &content, &server, host->err))
        return false;
    host->scan.inventory->from_properties = true;
    host->scan.inventory->settings = server.settings;
    VEC_EACH (dir, &server.log_dirs)
        add_dir(host, *dir);
    return name_broker(host, server.broker, path);
}

static const char *path_in(struct host *host, const struct inventory_dir *dir, const char *name)
{
    return arena_printf(host->scan.arena, "%s/%s", dir->path, name);
}

/* A broker holds a lock on this file for as long as its process lives, also when it is frozen. */
static void note_lock(struct host *host, const struct inventory_dir *dir)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    int descriptor = open(path_in(host, dir, ".lock"), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return;
    host->scan.inventory->running |= fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
}

/* A name that ends in -delete, -future or -stray has no number there, and no broker will serve that log. */
static bool parse_log_name(struct arena *arena, const char *name, struct replica_log *log)
{
    const char *hyphen = strrchr(name, '-');
    struct error ignored;
    if (!hyphen || hyphen[1 + strspn(hyphen + 1, "0123456789")] ||
        !parse_count(hyphen + 1, 0, INT32_MAX, &log->partition, &ignored))
        return false;
    log->topic = arena_strndup(arena, name, (size_t)(hyphen - name));
    return is_topic_name(log->topic) && !text_equal(log->topic, "__cluster_metadata");
}

static void read_logs(struct host *host, struct inventory_dir *dir)
{
    struct scan *scan = &host->scan;
    DIR *listing = opendir(dir->path);
    for (const struct dirent *entry; listing && (errno = 0, entry = readdir(listing));) {
        struct replica_log log = {0};
        if (entry->d_type == DT_REG || !parse_log_name(scan->arena, entry->d_name, &log))
            continue;
        arena_reset(scan->scratch);
        scan_replica(scan, arena_printf(scan->scratch, "%s/%s", dir->path, entry->d_name), &log);
        VEC_PUSH(scan->arena, &dir->logs, log);
    }
    if (errno != 0)
        dir->unreadable = arena_printf(scan->arena, "cannot read it: %s", strerror(errno));
    if (listing)
        closedir(listing);
    VEC_SORT(&dir->logs, move_compare);
}

/* `*written_ms` is NOT_RECORDED if there is none to go by. */
static struct checkpoint read_checkpoint(struct host *host, const char *file, int64_t *written_ms)
{
    struct checkpoint checkpoint = {0};
    struct text content;
    struct error err;
    if (!scan_small_file(&host->scan, file, &content, written_ms, &err) ||
        !parse_offset_checkpoint(host->scan.scratch, file, &content, &checkpoint, &err))
        scan_warn(&host->scan, "%s; the file is left out", err.message);
    if (checkpoint.count == 0)
        *written_ms = NOT_RECORDED;
    return checkpoint;
}

/* A broker checkpoints the high watermarks of the replicas that the controller gave it, and of no stray. */
static void read_checkpoints(struct host *host, struct inventory_dir *dir)
{
    int64_t listed_ms, unused;
    struct checkpoint watermarks =
                          read_checkpoint(host, path_in(host, dir, "replication-offset-checkpoint"), &listed_ms),
                      cleaned = read_checkpoint(host, path_in(host, dir, "cleaner-offset-checkpoint"), &unused);
    VEC_EACH (log, &dir->logs) {
        const struct checkpoint_entry *watermark = VEC_SEARCH(&watermarks, log, move_compare);
        log->high_watermark = watermark ? watermark->offset : NOT_RECORDED;
        log->unassigned =
            !watermark && log->written_ms != NOT_RECORDED && listed_ms > log->written_ms + CHECKPOINT_DELAY_MS;
        log->compacted = VEC_SEARCH(&cleaned, log, move_compare) != NULL;
        host->since_0_11 |= log->highest_epoch != NOT_RECORDED;
    }
    host->since_0_11 |= access(path_in(host, dir, "log-start-offset-checkpoint"), F_OK) == 0;
}

/* Operators delete meta.properties when a broker refuses a new cluster id, so logs count without it. */
static bool read_identity(struct host *host, struct inventory_dir *dir)
{
    const char *file = path_in(host, dir, "meta.properties");
    struct meta_properties meta;
    struct text content;
    int64_t written_ms;
    if (!scan_small_file(&host->scan, file, &content, &written_ms, host->err))
        return error_hint(host->err, "run this as the broker's user, or as root");
    if (written_ms != NOT_RECORDED)
        return parse_meta_properties(host->scan.arena, file, &content, &meta, host->err) &&
               name_broker(host, meta.broker, file) && name_cluster(host, meta.cluster_id, file);
    if (dir->logs.count == 0)
        dir->unreadable = "it has no meta.properties and no logs, like a disk that is new or not mounted";
    return true;
}

static bool read_dir(struct host *host, struct inventory_dir *dir)
{
    note_lock(host, dir);
    read_logs(host, dir);
    if (dir->unreadable)
        return true;
    read_checkpoints(host, dir);
    note_lock(host, dir);
    return read_identity(host, dir);
}

static bool require_broker(const struct inventory *inventory, struct error *err)
{
    if (inventory->broker != NO_BROKER)
        return true;
    VEC_EACH (dir, &inventory->dirs) {
        if (dir->unreadable) {
            error_set(err, ERR_INPUT, "%s: %s", dir->path, dir->unreadable);
            return error_hint(err, PATH_HINT ", and run this as the broker's user or as root");
        }
    }
    error_set(err, ERR_INPUT, "these log directories have no meta.properties, so it is not known which broker this is");
    return error_hint(err, "give a server.properties that has this broker's broker.id and log.dirs");
}

struct inventory *inventory_take(struct arena *arena, const struct names *paths, struct reading_cost *cost,
                                 struct error *err)
{
    char *name = ARENA_NEW(arena, char, HOST_NAME_MAX + 1);
    gethostname(name, HOST_NAME_MAX);
    struct inventory *inventory = ARENA_NEW(arena, struct inventory, 1);
    *inventory = (struct inventory){
        .host = name, .taken_ms = clock_wall_ms(), .broker = NO_BROKER, .highest_producer_id = NOT_RECORDED};
    struct host host = {.scan = {.arena = arena, .scratch = arena_child(arena), .inventory = inventory}, .err = err};
    VEC_EACH (path, paths)
        if (!add_path(&host, *path))
            return NULL;
    VEC_EACH (dir, &inventory->dirs)
        if (!read_dir(&host, dir))
            return NULL;
    VEC_EACH (dir, &inventory->dirs)
        VEC_EACH (log, &dir->logs)
            log->broker = inventory->broker;
    /* Kafka 0.11 turned this default off. */
    if (inventory->from_properties && host.since_0_11 && !config_get(&inventory->settings, KEY_UNCLEAN_ELECTION))
        config_set(arena, &inventory->settings, KEY_UNCLEAN_ELECTION, "false");
    *cost = host.scan.cost;
    return require_broker(inventory, err) ? inventory : NULL;
}
