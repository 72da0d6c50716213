#include "base/file.h"

#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *file_display_name(const char *path)
{
    return text_equal(path, "-") ? "standard input" : path;
}

static bool cannot_read(const char *path, struct error *err)
{
    error_set(err, ERR_INPUT, "%s: cannot read it: %s", file_display_name(path), strerror(errno));
    return error_hint(err, "check the file's name and permissions");
}

static bool read_stream(struct arena *arena, FILE *stream, const char *path, size_t limit, struct text *content,
                        struct error *err)
{
    struct stat status;
    size_t size = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    *content = (struct text){.capacity = size <= limit ? size + 1 : 1};
    content->items = arena_alloc(arena, content->capacity, 1);
    char chunk[65536];
    while (size <= limit && content->count <= limit && !feof(stream) && !ferror(stream))
        text_append(arena, content, chunk, fread(chunk, 1, sizeof chunk, stream));
    if (ferror(stream))
        return cannot_read(path, err);
    if (size <= limit && content->count <= limit)
        return true;
    error_set(err, ERR_INPUT, "%s: larger than the limit of %s", file_display_name(path),
              bytes_text(arena, (int64_t)limit));
    return error_hint(err, "check that this is the right file, or split it");
}

bool file_read(struct arena *arena, const char *path, size_t limit, struct text *content, struct error *err)
{
    if (text_equal(path, "-"))
        return read_stream(arena, stdin, path, limit, content, err);
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return cannot_read(path, err);
    bool ok = read_stream(arena, stream, path, limit, content, err);
    fclose(stream);
    return ok;
}

static bool cannot_write(const char *path, struct error *err)
{
    error_set(err, ERR_REFUSED, "%s: cannot write it: %s", text_equal(path, "-") ? "standard output" : path,
              strerror(errno));
    return error_hint(err, "check the directory's permissions and free space, or choose another place");
}

static void new_file_discard(struct new_file *file)
{
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    file->stream = NULL;
    file->temporary = NULL;
}

/* As behind /dev/stderr: replacing it would lose what the log held, and what is written there later. */
static bool is_open_in_this_process(const struct stat *file)
{
    struct stat stream;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &stream) == 0 && stream.st_dev == file->st_dev && stream.st_ino == file->st_ino)
            return true;
    return false;
}

/* Where the last link points, which need not exist. The caller's stat has ruled out a loop. */
static const char *follow_links(struct arena *arena, const char *path)
{
    char target[PATH_MAX];
    for (ssize_t length; (length = readlink(path, target, sizeof target)) > 0;) {
        const char *slash = target[0] == '/' ? NULL : strrchr(path, '/');
        path = arena_printf(arena, "%.*s%.*s", slash ? (int)(slash + 1 - path) : 0, path, (int)length, target);
    }
    return path;
}

static FILE *open_beside(struct arena *arena, struct new_file *file, mode_t mode, const struct stat *old)
{
    file->target = follow_links(arena, file->path);
    char *temporary = arena_printf(arena, "%s.tmp-XXXXXX", file->target);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    file->temporary = temporary;
    if (old) {
        bool same_group =
            fchown(descriptor, old->st_uid, old->st_gid) == 0 || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
        mode = old->st_mode & (mode & S_IROTH ? 0666 : mode);
        mode &= same_group ? mode : ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    }
    FILE *stream = fchmod(descriptor, mode) == 0 ? fdopen(descriptor, "w") : NULL;
    if (!stream)
        close(descriptor);
    return stream;
}

/* For a file that the shell has opened, by its umask. Only its owner can change the mode. */
static bool keep_private(FILE *stream, const char *path, mode_t mode, struct error *err)
{
    struct stat now;
    if (mode & S_IROTH || fstat(fileno(stream), &now) != 0 || !S_ISREG(now.st_mode) ||
        fchmod(fileno(stream), now.st_mode & mode) == 0 || !(now.st_mode & S_IROTH))
        return true;
    error_set(err, ERR_REFUSED, "%s: every user can read that file, and its mode cannot be changed: %s",
              stream == stdout ? "standard output" : path, strerror(errno));
    return error_hint(err, "this can hold passwords, so write it to a file of your own");
}

bool new_file_open(struct arena *arena, struct new_file *file, const char *path, mode_t mode, struct error *err)
{
    *file = (struct new_file){.path = path};
    struct stat old;
    if (text_equal(path, "-") || text_equal(path, "/dev/stdout"))
        file->stream = stdout;
    else if (stat(path, &old) != 0)
        file->stream = errno == ENOENT ? open_beside(arena, file, mode, NULL) : NULL;
    else if (!S_ISREG(old.st_mode) || is_open_in_this_process(&old))
        file->stream = fopen(path, "ae");
    else
        file->stream = open_beside(arena, file, mode, &old);
    if (!file->stream)
        cannot_write(path, err);
    else if (file->temporary || keep_private(file->stream, path, mode, err))
        return true;
    new_file_discard(file);
    return false;
}

/* Makes the rename last through a power cut. The file is whole either way, so a failure is not an error. */
static void sync_directory_of(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int directory = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory >= 0) {
        fsync(directory);
        close(directory);
    }
}

bool new_file_commit(struct new_file *file, struct error *err)
{
    bool ok = fflush(file->stream) == 0 && !ferror(file->stream);
    if (ok && file->temporary)
        ok = fsync(fileno(file->stream)) == 0 && rename(file->temporary, file->target) == 0;
    if (!ok) {
        cannot_write(file->path, err);
    } else if (file->temporary) {
        sync_directory_of(file->target);
        file->temporary = NULL;
    }
    new_file_discard(file);
    return ok;
}

bool make_directories(struct arena *arena, const char *path, mode_t mode, struct error *err)
{
    size_t length = strlen(path);
    for (size_t end = 1; end <= length; end++)
        if ((end == length || path[end] == '/') && mkdir(arena_strndup(arena, path, end), mode) != 0 && errno != EEXIST)
            return cannot_write(path, err);
    return true;
}
