#include "kafka/pool.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/thread.h"
#include "kafka/tls.h"
#include "security/crypto.h"
#include "security/sasl.h"

#include <openssl/ssl.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 15000,     /* of a thread, so that a slow login still serves the next question */
    LATE_GRACE_MS = 100,     /* for a broker that was late, and for threads to end */
    SLOW_FAILURE_MS = 400,   /* as of a name look-up or a route that times out, which each question would pay again */
    INTERRUPT_CHECK_MS = 50, /* a signal does not end a wait on a condition */
    FIRST_PAUSE_MS = 2000,   /* after a refusal: failed logins fill the broker's log, and can lock an account */
    LONGEST_PAUSE_MS = 60000,
};

struct worker {
    struct kafka *kafka;
    struct worker *next;
    pthread_cond_t wake;
    struct task *waiting;
    bool busy, late, retired;
    /* Only its thread uses the rest, but for the endpoint, which never changes. */
    struct arena *arena, *refusal_arena;
    struct session session;
    struct answer refusal;
    int64_t pause_ms, pause_until_ms;
};

struct kafka {
    struct arena *arena;
    struct session_settings settings;
    int stop;
    pthread_mutex_t lock; /* guards what follows, and all that is shared in workers, rounds and tasks */
    pthread_cond_t progress;
    struct worker *workers;
    size_t users; /* the caller and the threads */
};

struct answer answer_copy(struct arena *arena, struct answer answer)
{
    return (struct answer){answer.status, arena_strdup(arena, answer.cause), answer.hint};
}

/* Unlocks. */
static void leave_pool(struct kafka *kafka)
{
    bool last = --kafka->users == 0;
    pthread_cond_signal(&kafka->progress);
    pthread_mutex_unlock(&kafka->lock);
    if (!last)
        return;
    SSL_CTX_free(kafka->settings.tls);
    close(kafka->stop);
    arena_free(kafka->arena);
}

static void leave_round_locked(struct round *round)
{
    if (--round->users)
        return;
    for (size_t i = 0; i < round->count; i++)
        arena_free(round->tasks[i].arena);
    arena_free(round->arena);
}

static bool attempt(struct session *session, struct task *task)
{
    struct channel *channel = &session->link.channel;
    channel->failure = (struct answer){.status = ANSWER_OK};
    channel->lost = false;
    if (session_prepare(session) && task->round->work(session, task)) {
        channel->failure = (struct answer){.status = ANSWER_OK};
        return true;
    }
    channel_close(channel);
    return false;
}

static struct answer carry_out(struct worker *worker, struct task *task, int64_t now_ms)
{
    if (now_ms < worker->pause_until_ms)
        return answer_copy(task->arena, worker->refusal);
    struct channel *channel = &worker->session.link.channel;
    channel->arena = task->arena;
    channel->deadline_ms = now_ms + task->round->timeout_ms + PATIENCE_MS;
    /* A broker closes a connection that is idle, or whose login has expired. */
    bool was_open = channel->socket >= 0;
    if (!attempt(&worker->session, task) && was_open && channel->lost)
        attempt(&worker->session, task);
    if (channel->failure.status != ANSWER_DENIED && channel->failure.status != ANSWER_OTHER_CLUSTER) {
        worker->pause_ms = FIRST_PAUSE_MS;
        return channel->failure;
    }
    arena_reset(worker->refusal_arena);
    worker->refusal = answer_copy(worker->refusal_arena, channel->failure);
    worker->pause_until_ms = clock_steady_ms() + worker->pause_ms;
    worker->pause_ms = worker->pause_ms < LONGEST_PAUSE_MS / 2 ? 2 * worker->pause_ms : LONGEST_PAUSE_MS;
    return channel->failure;
}

static void *serve(void *argument)
{
    struct worker *worker = argument;
    struct kafka *kafka = worker->kafka;
    pthread_mutex_lock(&kafka->lock);
    while (!worker->retired) {
        struct task *task = worker->waiting;
        if (!task) {
            pthread_cond_wait(&worker->wake, &kafka->lock);
            continue;
        }
        worker->waiting = NULL;
        worker->busy = true;
        task->round->users++;
        pthread_mutex_unlock(&kafka->lock);
        int64_t began_ms = clock_steady_ms();
        struct answer answer = carry_out(worker, task, began_ms);
        pthread_mutex_lock(&kafka->lock);
        worker->busy = false;
        int64_t took_ms = clock_steady_ms() - began_ms;
        worker->late = (worker->late && took_ms >= task->round->timeout_ms) ||
                       (answer.status != ANSWER_OK && took_ms >= SLOW_FAILURE_MS);
        task->reported = answer;
        task->done = true;
        leave_round_locked(task->round);
        pthread_cond_signal(&kafka->progress);
    }
    pthread_mutex_unlock(&kafka->lock);
    channel_close(&worker->session.link.channel);
    OPENSSL_thread_stop();
    pthread_cond_destroy(&worker->wake);
    arena_free(worker->arena);
    pthread_mutex_lock(&kafka->lock);
    leave_pool(kafka);
    return NULL;
}

static struct worker *start_worker(struct kafka *kafka, const struct endpoint *endpoint)
{
    struct arena *arena = arena_new();
    struct worker *worker = ARENA_NEW(arena, struct worker, 1);
    *worker = (struct worker){
        .kafka = kafka,
        .next = kafka->workers,
        .wake = PTHREAD_COND_INITIALIZER,
        .arena = arena,
        .refusal_arena = arena_child(arena),
        .session = {.link.channel = {.socket = -1, .stop = kafka->stop}, .settings = &kafka->settings},
        .pause_ms = FIRST_PAUSE_MS,
    };
    worker->session.endpoint = *endpoint;
    worker->session.endpoint.host = arena_strdup(arena, endpoint->host);
    if (!thread_start(serve, worker)) {
        arena_free(arena);
        return NULL;
    }
    kafka->users++;
    return kafka->workers = worker;
}

static void retire(struct worker **place)
{
    struct worker *worker = *place;
    *place = worker->next;
    worker->retired = true;
    pthread_cond_signal(&worker->wake);
}

static struct worker *worker_for(struct kafka *kafka, const struct endpoint *wanted)
{
    struct worker **place = &kafka->workers;
    while (*place && (*place)->session.endpoint.id != wanted->id)
        place = &(*place)->next;
    if (*place) {
        const struct endpoint *known = &(*place)->session.endpoint;
        if (text_equal(known->host, wanted->host) && known->port == wanted->port && known->protocol == wanted->protocol)
            return *place;
        retire(place);
    }
    return start_worker(kafka, wanted);
}

struct round *round_new(const struct endpoints *brokers)
{
    struct arena *arena = arena_new();
    struct round *round = ARENA_NEW(arena, struct round, 1);
    round->arena = arena;
    round->tasks = ARENA_NEW(arena, struct task, brokers->count);
    round->count = brokers->count;
    round->users = 1;
    for (size_t i = 0; i < brokers->count; i++)
        round->tasks[i] = (struct task){.round = round, .broker = brokers->items[i].id, .arena = arena_new()};
    return round;
}

static void hand_out(struct kafka *kafka, struct task *task, const struct endpoint *endpoint, bool wait_for_all)
{
    if (!endpoint->host) {
        task->outcome = (struct answer){ANSWER_NO_LISTENER, arena_strdup(task->arena, endpoint->why_none),
                                        "give --command-config a file with the security.protocol of one of the "
                                        "listeners, and choose among those with --listener"};
    } else if (!(task->worker = worker_for(kafka, endpoint))) {
        task->outcome = (struct answer){ANSWER_UNREACHABLE, "cannot start a thread", "raise the limit `ulimit -u`"};
    } else {
        task->in_background = task->worker->late && !wait_for_all;
        task->worker->waiting = task;
        pthread_cond_signal(&task->worker->wake);
    }
}

static bool is_worth_waiting(const struct round *round, bool in_grace)
{
    for (const struct task *task = round->tasks; task < round->tasks + round->count; task++) {
        const struct worker *worker = task->worker;
        if (!worker || task->done)
            continue;
        bool stuck_on_earlier_task = worker->busy && worker->waiting == task;
        if (!task->in_background || !worker->late || (in_grace && !stuck_on_earlier_task))
            return true;
    }
    return false;
}

static struct answer collect(struct task *task)
{
    if (task->done)
        return task->reported;
    task->worker->waiting = NULL;
    if (interrupt_requested())
        return (struct answer){ANSWER_UNREACHABLE, "interrupted", "run the command again"};
    task->worker->late = true;
    return (struct answer){ANSWER_TIMED_OUT, "no answer in time",
                           "check that the broker is not overloaded, and that this machine can reach its address"};
}

void pool_run(struct kafka *kafka, struct round *round, const struct endpoints *brokers, int64_t timeout_ms,
              bool wait_for_all)
{
    int64_t began_ms = clock_steady_ms(), deadline_ms = began_ms + timeout_ms;
    round->timeout_ms = timeout_ms;
    pthread_mutex_lock(&kafka->lock);
    for (size_t i = 0; i < round->count; i++)
        hand_out(kafka, &round->tasks[i], &brokers->items[i], wait_for_all);
    for (int64_t now_ms = began_ms;
         now_ms < deadline_ms && !interrupt_requested() && is_worth_waiting(round, now_ms < began_ms + LATE_GRACE_MS);
         now_ms = clock_steady_ms())
        steady_condition_wait(&kafka->progress, &kafka->lock,
                              deadline_ms - now_ms < INTERRUPT_CHECK_MS ? deadline_ms : now_ms + INTERRUPT_CHECK_MS);
    round->abandoned = true;
    for (struct task *task = round->tasks; task < round->tasks + round->count; task++)
        if (task->worker)
            task->outcome = collect(task);
    pthread_mutex_unlock(&kafka->lock);
}

void round_leave(struct kafka *kafka, struct round *round)
{
    pthread_mutex_lock(&kafka->lock);
    /* A stuck thread keeps the round alive, but need not keep the others' answers. */
    for (struct task *task = round->tasks; task < round->tasks + round->count; task++)
        if (task->done)
            arena_reset(task->arena);
    leave_round_locked(round);
    pthread_mutex_unlock(&kafka->lock);
}

struct kafka *kafka_open(const struct client_config *config, const char *cluster_id, struct error *err)
{
    static const struct client_config plaintext;
    config = config ? config : &plaintext;
    crypto_set_up();
    SSL_CTX *tls = NULL;
    if ((protocol_has_sasl(config->protocol) && !login_set_up(&config->sasl, err)) ||
        (protocol_has_tls(config->protocol) && !(tls = tls_context_for_brokers(config, err))))
        return NULL;
    struct arena *arena = arena_new();
    struct kafka *kafka = ARENA_NEW(arena, struct kafka, 1);
    *kafka = (struct kafka){
        .arena = arena,
        .settings = {arena_strdup(arena, cluster_id), config->protocol, login_copy(arena, config->sasl), tls},
        .stop = eventfd(0, EFD_CLOEXEC),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .users = 1,
    };
    steady_condition_init(&kafka->progress);
    return kafka;
}

void kafka_close(struct kafka *kafka)
{
    if (!kafka)
        return;
    pthread_mutex_lock(&kafka->lock);
    while (kafka->workers)
        retire(&kafka->workers);
    eventfd_write(kafka->stop, 1);
    for (int64_t until_ms = clock_steady_ms() + LATE_GRACE_MS; kafka->users > 1 && clock_steady_ms() < until_ms;)
        steady_condition_wait(&kafka->progress, &kafka->lock, until_ms);
    leave_pool(kafka);
}
