/* Runs whole commands, from the command line on, so the loading, the decisions and the transactions are all real.
 * This file takes the place of zk/ in the test program, and mk/simulation.mk has the linker divert the rest. */
#include "sim_divert.h"

#include "auth/crypto.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "cli/options/command_line.h"
#include "store/capture.h"
#include "zk/zk.h"

DIVERT(clock_wall_ms);
DIVERT(clock_steady_ms);
DIVERT(clock_sleep);
DIVERT(clock_minute_of_day);
DIVERT(interrupt_catch);
DIVERT(interrupt_requested);
DIVERT(crypto_random_number);
DIVERT(file_read);
DIVERT(snapshot_save_in);

#define LOGIN                                                                                                          \
    "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config="                                        \
    "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"u\" password=\"p\";\n"

struct trial *trial;

static ssize_t take_output(void *cookie, const char *bytes, size_t length)
{
    struct process *process = cookie;
    if (process->order.verb == DO_SNAPSHOT)
        process->output = arena_printf(trial->arena, "%s%.*s", process->output, (int)length, bytes);
    else if (!process->killed)
        trial_trace(trial, "  says: %.*s", (int)length - (bytes[length - 1] == '\n'), bytes);
    return (ssize_t)length;
}

int zkadmin_run(struct trial *t, struct process *process, const struct names *words)
{
    struct process *outer = t->process;
    FILE *out = stdout, *errors = stderr;
    trial = t;
    t->process = process;
    stdout = stderr = fopencookie(process, "w", (cookie_io_functions_t){.write = take_output});
    if (t->tracing)
        setlinebuf(stdout);

    struct context ctx = {.arena = arena_new()};
    const struct command *command = NULL;
    bool parsed = command_line_parse(&ctx, (int)words->count, words->items, &command);
    int code = parsed ? command->run(&ctx) : context_failure(&ctx);
    if (ctx.err.kind != ERR_NONE) {
        trial_trace(t, "  error: %s (%s)", ctx.err.message, ctx.err.hint);
        code = code ? code : context_failure(&ctx);
    }
    context_close(&ctx);
    trial_trace(t, "exit %d of session %d", code, process->session);
    goals_judge_exit(t, code);

    fclose(stdout);
    stdout = out;
    stderr = errors;
    t->process = outer;
    trial = outer ? t : NULL;
    return code;
}

static bool is_reachable(struct error *err)
{
    if (is_gone())
        return error_set(err, ERR_REFUSED, "killed");
    if (trial->world.tree.now_ms >= trial->outage_ends_ms)
        return true;
    error_fill(err, ERR_UNREACHABLE, "ZooKeeper does not answer");
    err->may_pass = true;
    return false;
}

const bool zk_has_sasl = false, zk_has_tls = false, zk_has_own_client = false;
const char zk_client_version[] = "";

struct zk *zk_connect(const struct connection *connection, struct error *err)
{
    (void)connection, (void)err;
    return (struct zk *)trial;
}

void zk_close(struct zk *zk)
{
    (void)zk;
}

void zk_change_root(struct zk *zk, const char *chroot)
{
    (void)zk, (void)chroot;
}

int64_t zk_session_timeout_ms(const struct zk *zk)
{
    (void)zk;
    return 6 * SECOND_MS;
}

bool zk_read(struct zk *zk, struct arena *arena, const struct read *read, struct error *err)
{
    (void)zk;
    for (size_t i = 0; i < read->count; i++) {
        faults_interleave(trial, WHILE_READING);
        if (!is_reachable(err))
            return false;
        struct znode *node = &read->nodes[i];
        tree_answer(&trial->world.tree, arena, node, read->parts);
        for (int topic = 0; topic < WORLD_TOPICS; topic++)
            if (node->created_zxid == trial->world.topics[topic].created_zxid)
                trial->process->topics_read[topic] = node->created_zxid;
        if (read->on_answer)
            read->on_answer(read->context, i);
    }
    return true;
}

enum commit zk_commit(struct zk *zk, const struct txn *txn, struct error *err)
{
    (void)zk;
    enum moment moment = BEFORE_WRITING;
    VEC_EACH (op, txn)
        if (text_starts_with(op->path, "/admin/"))
            moment = BEFORE_A_REQUEST;
    faults_interleave(trial, moment);
    if (!is_reachable(err))
        return COMMIT_FAILED;
    bool loses_answer = trial->loses_answer;
    trial->loses_answer = false;
    trial->loses_answer_zxid = loses_answer ? trial->world.tree.zxid : trial->loses_answer_zxid;
    bool arrives = !loses_answer || world_roll(&trial->world, 2);
    const struct op *obstacle = arrives ? promises_commit(trial, txn) : NULL;
    if (loses_answer) {
        error_fill(err, ERR_UNREACHABLE, "the connection was lost");
        return COMMIT_UNKNOWN;
    }
    if (!obstacle)
        return COMMIT_APPLIED;
    bool denied = tree_node(&trial->world.tree, obstacle->path)->denied;
    error_fill(err, denied ? ERR_UNREACHABLE : ERR_BUSY, "%s: %s", obstacle->path, denied ? "denied" : "changed");
    err->denied = denied;
    return denied ? COMMIT_FAILED : COMMIT_CONFLICT;
}

bool zk_prepare_reads(struct zk *zk, size_t count, struct error *err)
{
    (void)zk, (void)count, (void)err;
    return true;
}

bool zk_take_changes(struct zk *zk, struct arena *arena, struct names *paths)
{
    (void)zk, (void)arena, (void)paths;
    return false;
}

bool zk_wait(struct zk *zk, int64_t ms)
{
    (void)zk;
    if (!is_gone())
        faults_pass_time(trial, ms, true);
    trial->process->awake_zxid = trial->world.tree.zxid;
    bool fired = trial->world.tree.watch_fired;
    trial->world.tree.watch_fired = false;
    return fired;
}

int64_t simulated_clock_wall_ms(void)
{
    return trial ? trial->world.tree.now_ms : real_clock_wall_ms();
}

int64_t simulated_clock_steady_ms(void)
{
    return trial ? trial->world.tree.now_ms : real_clock_steady_ms();
}

void simulated_clock_sleep(int64_t ms)
{
    if (!trial) {
        real_clock_sleep(ms);
        return;
    }
    faults_pass_time(trial, ms, false);
    trial->process->awake_zxid = trial->world.tree.zxid;
}

int32_t simulated_clock_minute_of_day(const char *time_zone)
{
    return trial ? 0 : real_clock_minute_of_day(time_zone);
}

void simulated_interrupt_catch(void)
{
    if (!trial)
        real_interrupt_catch();
}

bool simulated_interrupt_requested(void)
{
    return trial ? trial->process->interrupted || is_gone() : real_interrupt_requested();
}

uint64_t simulated_crypto_random_number(void)
{
    return trial ? ++trial->random_numbers * UINT64_C(0x0001000100010001) : real_crypto_random_number();
}

bool simulated_file_read(struct arena *arena, const char *path, size_t limit, struct text *content, struct error *err)
{
    if (!trial)
        return real_file_read(arena, path, limit, content, err);
    *content = (struct text){0};
    text_printf(arena, content, "%s",
                text_equal(path, "plan.json")       ? trial->plan_file
                : text_equal(path, "snapshot.json") ? trial->snapshot_file
                                                    : LOGIN);
    return true;
}

const char *simulated_snapshot_save_in(struct arena *arena, const struct snapshot *snapshot, const char *directory,
                                       const char *label, size_t keep, struct error *err)
{
    return trial ? "automatic.json" : real_snapshot_save_in(arena, snapshot, directory, label, keep, err);
}
