#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 1024 }; /* the usual limit, and ZooKeeper's socket takes the lowest free number */

static char *const *ended_by_null(struct arena *arena, const struct names *words)
{
    char **list = ARENA_NEW(arena, char *, words->count + 1);
    for (size_t i = 0; i < words->count; i++)
        list[i] = arena_strdup(arena, words->items[i]);
    return list;
}

static char **environment_at_start;

void process_set_own_variable(const char *name, const char *value)
{
    static struct arena *arena;
    if (!arena) {
        size_t count = 0;
        while (environ[count])
            count++;
        arena = arena_new();
        environment_at_start = arena_copy(arena, environ, count + 1, sizeof *environ);
    }
    setenv(name, value, 1);
}

static struct names environment_with(struct arena *arena, const struct names *variables)
{
    struct names all = {0};
    VEC_EACH (variable, variables)
        VEC_PUSH(arena, &all, *variable);
    for (char **inherited = environment_at_start ? environment_at_start : environ; *inherited; inherited++) {
        bool replaced = false;
        VEC_EACH (variable, variables)
            replaced |= strncmp(*variable, *inherited, strcspn(*variable, "=") + 1) == 0;
        if (!replaced)
            VEC_PUSH(arena, &all, *inherited);
    }
    return all;
}

int32_t process_start(struct arena *arena, const struct names *words, const struct names *variables, struct error *err)
{
    /* ZooKeeper's library leaves its socket open across exec, and a broker that the command starts would keep it. */
    for (int descriptor = STDERR_FILENO + 1; descriptor < MOST_DESCRIPTORS; descriptor++)
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    signal(SIGCHLD, SIG_DFL); /* if our parent ignored it, the exit code would be lost */

    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);
    sigset_t ignored_by_us;
    sigemptyset(&ignored_by_us);
    sigaddset(&ignored_by_us, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    pid_t pid;
    struct names environment = environment_with(arena, variables);
    int code = posix_spawnp(&pid, words->items[0], &streams, &attributes, ended_by_null(arena, words),
                            ended_by_null(arena, &environment));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    if (code == 0)
        return pid;
    error_fill(err, ERR_INPUT, "cannot run \"%s\": %s", words->items[0], strerror(code));
    error_fill_hint(err, "name a program, or an executable script that begins with #!; for a line of shell, write "
                         "-- sh -c 'LINE'");
    return 0;
}

bool process_has_ended(struct arena *arena, int32_t pid, const char **failure)
{
    int status;
    pid_t found = waitpid(pid, &status, WNOHANG);
    if (found == 0)
        return false;
    if (found < 0)
        *failure = arena_printf(arena, "was lost: %s", strerror(errno));
    else if (WIFSIGNALED(status))
        *failure = arena_printf(arena, "was ended by signal %d", WTERMSIG(status));
    else
        *failure = WEXITSTATUS(status) ? arena_printf(arena, "exited with code %d", WEXITSTATUS(status)) : NULL;
    return true;
}
