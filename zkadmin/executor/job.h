/* One process that works on a run. */
#pragma once
#include "model/cluster.h"
#include "model/run.h"
#include "model/status.h"
#include "store/asker.h"
#include "store/source.h"

struct job {
    struct zk *zk;
    struct holder me;
    int64_t deadline_ms; /* on the steady clock */
    struct observer observer;
    const struct asker *asker;         /* NULL if the brokers are not asked */
    const char *command_line, *reason; /* for the record of a run that it begins; either may be NULL */
};

struct holder holder_for_this_process(struct arena *arena);
/* A process on this machine that no longer exists: its lock need not be waited for. The fence makes a wrong guess safe.
 */
bool holder_has_died(const struct holder *holder, const struct holder *me);

struct source job_source(const struct job *job); /* ZooKeeper, with what the brokers have told */
void job_say(const struct job *job, const char *text);
