#include "ops/run/snapshots.h"

#include "base/file.h"
#include "store/capture.h"

enum { SNAPSHOTS_KEPT = 40 };

static const char *default_state_dir(struct arena *arena)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state && state[0] == '/')
        return arena_printf(arena, "%s/zkadmin", state);
    return home && *home ? arena_printf(arena, "%s/.local/state/zkadmin", home) : NULL;
}

const char *state_dir_of(const struct task *task)
{
    return task->order.state_dir ? task->order.state_dir : default_state_dir(task->arena);
}

static const char *make_state_dir(const struct task *task, struct error *err)
{
    const char *path = state_dir_of(task);
    if (!path)
        error_set(err, ERR_INPUT, "there is no place for the automatic snapshots, since HOME is not set");
    else if (make_directories(task->arena, path, 0700, err))
        return path;
    error_hint(err, "give a directory that you can write to with --state-dir DIR");
    return NULL;
}

const char *save_run_snapshot(struct task *task, const char *moment, const char *run_id, struct error *err)
{
    struct arena *scratch = arena_new();
    struct error cause = {0};
    const char *directory = make_state_dir(task, &cause), *path = NULL;
    const struct snapshot *snapshot =
        directory ? snapshot_capture(scratch, task->source->zk, CAPTURE_USUAL, &cause) : NULL;
    if (snapshot)
        path = arena_strdup(task->arena,
                            snapshot_save_in(scratch, snapshot, directory,
                                             arena_printf(scratch, "%s-%s", moment, run_id), SNAPSHOTS_KEPT, &cause));
    arena_free(scratch);
    if (path)
        task_say(task, "snapshot %s the run: %s", moment, path);
    else if (err)
        *err = cause;
    else
        task_warn(task, "no snapshot %s the run was saved: %s", moment, cause.message);
    return path;
}
