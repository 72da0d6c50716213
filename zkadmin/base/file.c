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

bool new_file_open(struct arena *arena, struct new_file *file, const char *path, mode_t mode, struct error *err)
{
    *file = (struct new_file){.path = path};
    struct stat status;
    if (text_equal(path, "-")) {
        file->stream = stdout;
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        file->stream = fopen(path, "we");
    } else {
        char *temporary = arena_printf(arena, "%s.tmp-XXXXXX", path);
        int descriptor = mkostemp(temporary, O_CLOEXEC);
        if (descriptor < 0)
            return cannot_write(path, err);
        file->temporary = temporary;
        if (fchmod(descriptor, mode) == 0)
            file->stream = fdopen(descriptor, "w");
        if (!file->stream)
            close(descriptor);
    }
    if (file->stream)
        return true;
    cannot_write(path, err);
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
        ok = fsync(fileno(file->stream)) == 0 && rename(file->temporary, file->path) == 0;
    if (!ok) {
        cannot_write(file->path, err);
    } else if (file->temporary) {
        sync_directory_of(file->path);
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
