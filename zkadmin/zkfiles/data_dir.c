#include "zkfiles/data_dir.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#define VERSION_FOLDER "version-2"
#define HINT_FOLDERS "give the dataDir of zoo.cfg, and its dataLogDir if it has one, each with --data-dir"

/* What follows the zxid in a name such as log.1a; NULL for any other name. */
static const char *read_name(const char *name, const char *prefix, int64_t *zxid)
{
    if (!text_starts_with(name, prefix))
        return NULL;
    const char *digits = name + strlen(prefix);
    size_t length = strspn(digits, "0123456789abcdef");
    uint64_t number = strtoull(digits, NULL, 16);
    *zxid = (int64_t)number;
    return length > 0 && number < INT64_MAX ? digits + length : NULL;
}

static struct zk_file_list *list_for(struct data_dir *dir, const char *name, int64_t *zxid)
{
    if (text_equal(read_name(name, "log.", zxid), ""))
        return &dir->logs;
    const char *ending = read_name(name, "snapshot.", zxid);
    return text_equal(ending, "") || text_equal(ending, ".gz") || text_equal(ending, ".snappy") ? &dir->snapshots
                                                                                                : NULL;
}

static bool add_folder(struct data_dir *dir, const char *folder, struct error *err)
{
    DIR *listing = opendir(folder);
    if (!listing) {
        error_set(err, ERR_INPUT, "%s: cannot read it: %s", folder, strerror(errno));
        return error_hint(err, "%s",
                          errno == EACCES ? "run this as a user who may read ZooKeeper's files" : HINT_FOLDERS);
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct zk_file file;
        struct zk_file_list *list = list_for(dir, entry->d_name, &file.zxid);
        if (!list)
            continue;
        file.path = arena_printf(dir->arena, "%s/%s", folder, entry->d_name);
        struct stat status;
        if (stat(file.path, &status) == 0 && !S_ISREG(status.st_mode))
            data_dir_warn(dir, "%s: not a regular file, so it is passed over", file.path);
        else
            VEC_PUSH(dir->arena, list, file);
    }
    closedir(listing);
    return true;
}

static bool add_given(struct data_dir *dir, const char *given, struct error *err)
{
    size_t length = strlen(given), before = dir->snapshots.count + dir->logs.count;
    while (length > 1 && given[length - 1] == '/')
        length--;
    const char *folder = arena_strndup(dir->arena, given, length);
    const char *inner = arena_printf(dir->arena, "%s/" VERSION_FOLDER, folder);
    struct stat status;
    if (!add_folder(dir, stat(inner, &status) == 0 ? inner : folder, err))
        return false;
    if (dir->snapshots.count + dir->logs.count > before)
        return true;
    error_set(err, ERR_INPUT, "%s: no snapshot.ZXID or log.ZXID of ZooKeeper is there, or in its " VERSION_FOLDER,
              folder);
    return error_hint(err, HINT_FOLDERS);
}

static int compare_files(const void *a, const void *b)
{
    const struct zk_file *first = a, *second = b;
    int order = COMPARE(first->zxid, second->zxid);
    return order ? order : strcmp(strrchr(first->path, '/'), strrchr(second->path, '/'));
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Nothing in a file says whose it is, so two of one name are the only sign that servers were mixed up. */
static bool put_in_order(struct zk_file_list *list, struct error *err)
{
    VEC_SORT(list, compare_files);
    for (size_t i = 1; i < list->count; i++) {
        const struct zk_file *first = &list->items[i - 1], *second = &list->items[i];
        if (compare_files(first, second) == 0 && !is_same_file(first->path, second->path)) {
            error_set(err, ERR_INPUT, "%s and %s are two files of one name", first->path, second->path);
            return error_hint(err, "give the folders of one server only, and move an old copy out of the way");
        }
    }
    VEC_UNIQUE(list, compare_files);
    return true;
}

struct data_dir *data_dir_open(struct arena *arena, const struct names *folders, struct error *err)
{
    struct data_dir *dir = ARENA_NEW(arena, struct data_dir, 1);
    dir->arena = arena;
    VEC_EACH (folder, folders)
        if (!add_given(dir, *folder, err))
            return NULL;
    return put_in_order(&dir->snapshots, err) && put_in_order(&dir->logs, err) ? dir : NULL;
}

void data_dir_warn(struct data_dir *dir, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *warning = arena_vprintf(dir->arena, format, arguments);
    va_end(arguments);
    VEC_EACH (earlier, &dir->warnings)
        if (text_equal(*earlier, warning))
            return;
    VEC_PUSH(dir->arena, &dir->warnings, warning);
}

bool data_dir_load(struct arena *arena, const struct zk_file *snapshot, struct tree_file *out, struct error *err)
{
    struct text content;
    return file_read(arena, snapshot->path, TREE_FILE_LIMIT, &content, err) &&
           tree_file_parse(arena, snapshot->path, snapshot->zxid, content, out, err);
}
