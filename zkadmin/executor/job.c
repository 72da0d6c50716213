#include "executor/job.h"

#include "auth/crypto.h"
#include "base/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <signal.h>
#include <sys/utsname.h>
#include <unistd.h>

struct holder holder_for_this_process(struct arena *arena)
{
    struct utsname machine;
    if (uname(&machine) != 0)
        abort();
    const struct passwd *user = getpwuid(geteuid());
    return (struct holder){
        .token = arena_printf(arena, "%016" PRIx64, crypto_random_number()),
        .user = user ? arena_strdup(arena, user->pw_name) : arena_printf(arena, "%u", geteuid()),
        .host = arena_strdup(arena, machine.nodename),
        .pid = getpid(),
        .since_ms = clock_wall_ms(),
    };
}

bool holder_has_died(const struct holder *holder, const struct holder *me)
{
    return text_equal(holder->host, me->host) && kill(holder->pid, 0) != 0 && errno == ESRCH;
}

void job_say(const struct job *job, const char *text)
{
    if (text)
        job->observer.event(job->observer.context, text);
}

struct source job_source(const struct job *job)
{
    return (struct source){.zk = job->zk, .facts = job->asker ? job->asker->facts : NULL};
}
