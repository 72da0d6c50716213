/* Takes the place of the operator's restart command, and judges whatever stops a broker or chooses a leader. */
#include "sim_divert.h"
#include "sim_scan.h"

#include "base/process.h"
#include "format/znodes/roll_record.h"

#include <errno.h>
#include <signal.h>

DIVERT(process_start);
DIVERT(process_has_ended);
DIVERT(kill);
DIVERT(roll_command_digest);

enum { FIRST_PID = 1 << 23 }; /* above any that Linux gives */

static const char *const fate_names[] = {
    [RESTARTS] = "a command restarts its broker",
    [RETURNS_AT_ONCE] = "a command returns before its broker stops",
    [KILLS] = "a command kills its broker, which stays registered",
    [FAILS_AT_ONCE] = "a command fails before it stops its broker",
    [FAILS_MIDWAY] = "a command fails after it stopped its broker",
    [DOES_NOTHING] = "a command restarts nothing",
    [BREAKS_LISTENER] = "a restart brings a wrong advertised port",
};

void restarts_list(struct arena *arena, struct names *names)
{
    for (size_t i = 0; i < COUNT_OF(fate_names); i++)
        VEC_PUSH(arena, names, fate_names[i]);
}

static bool changed_after(const struct world_partition *partition, int64_t zxid)
{
    return partition->disturbed_zxid > zxid || partition->topic->config->changed_zxid > zxid;
}

static broker_set joined_after(const struct world_partition *partition, int64_t zxid)
{
    broker_set joined = 0;
    EACH_BROKER (id)
        joined |= partition->logs[id].joined_zxid > zxid ? ONLY(id) : 0;
    return joined;
}

/* --allow-downtime accepts only what waiting cannot cure, and what no znode shows. */
void restarts_judge_stop(struct trial *t, broker_set stopped, const char *promise)
{
    struct world *world = &t->world;
    EACH_PARTITION (world, partition) {
        broker_set in_sync = world_in_sync(world, partition);
        /* It may have begun to take writes, through a replica that caught up, only after the last look. */
        in_sync &= ~joined_after(partition, t->process->awake_zxid);
        if (!(in_sync & stopped) || partition->topic->deleting || changed_after(partition, t->process->awake_zxid))
            continue;
        int minimum = world_min_isr(world, partition->topic), count = partition->replicas.count;
        int left = SIZE_OF(brokers_seemingly_in_sync(t, partition) & ~stopped);
        bool stops_writes = world_takes_writes(world, minimum, count, SIZE_OF(in_sync)) &&
                            !world_takes_writes(world, minimum, count, left);
        if (left > 0 && !stops_writes)
            continue;
        broker_set staying = (partition->replicas.set & ~partition->removing) & ~stopped;
        bool readable = partition->topic->has_states && *partition->topic->node->data && *partition->state->data &&
                        !partition->topic->config->denied && partition->topic->repaired_zxid <= t->process->awake_zxid;
        bool curable =
            readable && partition->target.count == 0 && world_takes_writes(world, minimum, count, SIZE_OF(staying));
        trial_trace(t, "%s-%d would have %d in sync, with a minimum of %d", partition->topic->name, partition->id, left,
                    minimum);
        trial_count(t, "--allow-downtime lets a broker stop");
        PROMISE(t, t->process->order.allows_downtime && !(curable && left == 0), promise);
    }
}

static enum fate choose_fate(struct trial *t)
{
    static const enum fate fates[] = {RESTARTS, RESTARTS,      RETURNS_AT_ONCE, KILLS,        RESTARTS,
                                      RESTARTS, FAILS_AT_ONCE, FAILS_MIDWAY,    DOES_NOTHING, BREAKS_LISTENER};
    enum { SOUND_FATES = 4 };
    return fates[world_roll(&t->world, t->calm ? SOUND_FATES : COUNT_OF(fates))];
}

int32_t simulated_process_start(struct arena *arena, const struct names *words, const struct names *variables,
                                struct error *err)
{
    if (!trial)
        return real_process_start(arena, words, variables, err);
    struct trial *t = trial;
    struct world *world = &t->world;
    if (is_gone())
        return error_set(err, ERR_REFUSED, "killed");
    int id = 0;
    VEC_EACH (variable, variables)
        if (text_starts_with(*variable, "ZKADMIN_BROKER_ID="))
            id = (int)strtol(strchr(*variable, '=') + 1, NULL, 10);
    PROMISE(t, t->rolled & ONLY(id) && !t->process->order.dry_run,
            "a roll restarts only the brokers that it was given");
    broker_set stopping = ONLY(id);
    EACH_BROKER (other) /* one that has registered anew meanwhile, for whatever reason, looks restarted */
        if (t->commands[other].acts_ms && world->brokers[other].node->created_zxid < t->commands[other].begun_zxid)
            stopping |= ONLY(other);
    restarts_judge_stop(t, stopping, "a roll stops no broker that a partition needs");
    PROMISE(t, !(brokers_evidently_silent(t) & world->astray & ~ONLY(id)),
            "a roll goes no further than a broker that no longer answers");

    enum fate fate = choose_fate(t);
    int64_t acts_ms = world->tree.now_ms + TICK_MS + world_roll(world, fate == RETURNS_AT_ONCE ? 3000 : 500);
    t->commands[id] = (struct restart_command){
        .fate = fate,
        .begun_zxid = world->tree.zxid,
        .acts_ms = fate == FAILS_AT_ONCE || fate == DOES_NOTHING ? 0 : acts_ms,
        .ends_ms = fate == RETURNS_AT_ONCE ? world->tree.now_ms : acts_ms + TICK_MS,
    };
    trial_trace(t, "  runs the command for broker %d", id);
    trial_count(t, fate_names[fate]);
    return FIRST_PID + id;
}

bool simulated_process_has_ended(struct arena *arena, int32_t pid, const char **failure)
{
    if (!trial)
        return real_process_has_ended(arena, pid, failure);
    struct restart_command *command = &trial->commands[pid - FIRST_PID];
    *failure = command->fate == FAILS_AT_ONCE || command->fate == FAILS_MIDWAY ? "exited with code 100" : NULL;
    if (trial->world.tree.now_ms < command->ends_ms)
        return false;
    if (*failure && !is_gone() && !trial->process->interrupted)
        command->failure_told_zxid = trial->world.tree.zxid;
    return true;
}

int simulated_kill(pid_t pid, int signal)
{
    if (!trial || pid < FIRST_PID)
        return real_kill(pid, signal);
    errno = ESRCH;
    return trial->world.tree.now_ms < trial->commands[pid - FIRST_PID].ends_ms ? 0 : -1;
}

/* The real one is slow on purpose, and would take two thirds of the simulation's time. */
const char *simulated_roll_command_digest(struct arena *arena, const struct names *command, const char *salt)
{
    return trial ? command->items[0] : real_roll_command_digest(arena, command, salt);
}

void restarts_tick(struct trial *t)
{
    enum { BY_HAND_MS = 3000 };
    struct world *world = &t->world;
    EACH_BROKER (id) {
        struct restart_command *command = &t->commands[id];
        if (!command->acts_ms || command->acts_ms > world->tree.now_ms)
            continue;
        command->acts_ms = 0;
        trial_trace(t, "broker %d stops", id);
        (command->fate == KILLS ? world_crash_broker : world_stop_broker)(world, id);
        world->brokers[id].starts_ms =
            world->tree.now_ms + (command->fate == FAILS_MIDWAY ? BY_HAND_MS : TICK_MS + world_roll(world, 1000));
        world->astray &= ~ONLY(id);
        world->astray |= command->fate == BREAKS_LISTENER && !t->calm ? ONLY(id) : 0;
    }
}

/* A command that failed has to run again, if zkadmin learnt of that and could record it. */
void restarts_judge_roll(struct trial *t, const struct process *process, int code)
{
    EACH_BROKER (id) {
        struct restart_command *command = &t->commands[id];
        if (command->failure_told_zxid > process->order.given_zxid && command->failure_told_zxid <= t->last_fault_zxid)
            command->failure_told_zxid = 0;
        if (command->failure_told_zxid && t->loses_answer_zxid >= command->failure_told_zxid)
            command->failure_told_zxid = 0;
        if (code != 0 || process->killed || process->order.dry_run || !(t->rolled & ONLY(id)))
            continue;
        PROMISE(t, command->begun_zxid && t->world.brokers[id].node->created_zxid > t->roll_began_zxid,
                "exit 0 of a roll means that each broker was restarted");
        PROMISE(t, !command->failure_told_zxid, "a roll runs a failed command again");
    }
}

void restarts_judge_election(struct trial *t, struct world_partition *partition)
{
    broker_set preferred = ONLY(partition->replicas.at[0]) & world_listed_in_sync(&t->world, partition);
    PROMISE(t,
            !(preferred & ~brokers_seemingly_in_sync(t, partition)) || preferred == ONLY(partition->leader) ||
                changed_after(partition, t->process->awake_zxid),
            "no election hands a partition to a silent broker");
}

/* Only one broker is left in the ISR, so the next controller elects it. */
void restarts_judge_unclean(struct trial *t, struct world_partition *partition)
{
    struct world *world = &t->world;
    const struct process *process = t->process;
    struct replicas isr = replicas_from_json(scan_member(partition->state->data, "isr"));
    trial_count(t, "an unclean election");
    PROMISE(t, process->order.allows_data_loss, "an unclean election needs --allow-data-loss");
    PROMISE(t, isr.count == 1 && isr.set & partition->replicas.set, "an unclean election chooses one replica");
    PROMISE(t, !(world_listed_in_sync(world, partition) & ~world->crashed),
            "no unclean election passes over a running replica that is in sync");
    PROMISE(t, !(isr.set & brokers_evidently_silent(t)), "no election hands a partition to a silent broker");
    EACH_BROKER (id) {
        bool runs = world_online(world, partition) & ~world->crashed & ONLY(id) &&
                    world->brokers[id].node->created_zxid <= process->awake_zxid;
        if (runs && partition->logs[id].end < partition->logs[isr.at[0]].end)
            trial_count(t, "an unclean election passes over a shorter log");
        PROMISE(t, !runs || t->habits.never_asks || partition->logs[id].end <= partition->logs[isr.at[0]].end,
                "an unclean election chooses the longest log of a running broker");
    }
    partition->isr = isr.set;
    partition->leader = NOBODY;
}
