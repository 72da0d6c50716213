#include "kafka/pool.h"

#include "auth/crypto.h"
#include "auth/sasl.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/thread.h"
#include "kafka/tls.h"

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
    MOST_TIMEOUTS = 6, /* for a broker that keeps answering: a dozen answers, each after half a timeout */
};

struct worker {
    struct kafka *kafka;
    struct worker *next;
    pthread_cond_t wake;
    struct broker_task *waiting;
    bool only_probes, busy, late, retired;
    bool misled; /* at the last question, its address led to the wrong broker */
    /* Only its thread uses the rest, but for the endpoint, which never changes, and what is atomic. */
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

static bool attempt(struct session *session, struct broker_task *task)
{
    struct channel *channel = &session->link.channel;
    channel->failure = (struct answer){.status = ANSWER_OK};
    channel->lost = false;
    const struct round *round = task->round;
    if (round->probe ? session_probe(session, round->timeout_ms, task->misled)
                     : session_prepare(session, round->timeout_ms) && round->work(session, task)) {
        channel->failure = (struct answer){.status = ANSWER_OK};
        return true;
    }
    channel_close(channel);
    return false;
}

static struct answer carry_out(struct worker *worker, struct broker_task *task, int64_t now_ms)
{
    struct channel *channel = &worker->session.link.channel;
    channel->arena = task->arena;
    channel->patience_ms = task->round->timeout_ms + (task->round->probe ? 0 : PATIENCE_MS);
    if (task->round->probe) {
        /* Our certificates are for one listener, and another would log them as a failed login. */
        worker->session.only_greets_tls |= task->round->apart;
        attempt(&worker->session, task);
        return channel->failure;
    }
    if (now_ms < worker->pause_until_ms)
        return answer_copy(task->arena, worker->refusal);
    /* A login can expire between two requests. */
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
        struct broker_task *task = worker->waiting;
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
        if (!task->round->probe) {
            worker->late = (worker->late && took_ms >= task->round->timeout_ms) ||
                           (answer.status != ANSWER_OK && took_ms >= SLOW_FAILURE_MS);
            worker->misled = answer.status == ANSWER_OTHER_CLUSTER;
        }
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

static struct worker *start_worker(struct kafka *kafka, const struct endpoint *endpoint, bool only_probes)
{
    struct arena *arena = arena_new();
    struct worker *worker = ARENA_NEW(arena, struct worker, 1);
    *worker = (struct worker){
        .kafka = kafka,
        .wake = PTHREAD_COND_INITIALIZER,
        .only_probes = only_probes,
        .arena = arena,
        .refusal_arena = arena_child(arena),
        .session = {.link.channel = {.socket = -1, .stop = kafka->stop}, .settings = &kafka->settings},
        .pause_ms = FIRST_PAUSE_MS,
    };
    worker->session.endpoint =
        (struct endpoint){endpoint->id,
                          arena_strdup(arena, endpoint->host),
                          endpoint->port,
                          endpoint->protocol,
                          .name = arena_strdup(arena, endpoint->name),
                          .next = {arena_strdup(arena, endpoint->next.host), endpoint->next.port}};
    if (!thread_start(serve, worker)) {
        arena_free(arena);
        return NULL;
    }
    kafka->users++;
    return worker;
}

static void retire(struct worker *worker)
{
    worker->retired = true;
    pthread_cond_signal(&worker->wake);
}

static void remove_worker(struct worker **place)
{
    struct worker *worker = *place;
    *place = worker->next;
    retire(worker);
}

static bool is_same_endpoint(const struct endpoint *a, const struct endpoint *b)
{
    return text_equal(a->host, b->host) && a->port == b->port && a->protocol == b->protocol &&
           a->next.port == b->next.port && (!a->next.host || text_equal(a->next.host, b->next.host));
}

static struct worker *worker_for(struct kafka *kafka, const struct endpoint *wanted, bool only_probes)
{
    struct worker **place = &kafka->workers;
    while (*place && ((*place)->session.endpoint.id != wanted->id || (*place)->only_probes != only_probes))
        place = &(*place)->next;
    if (*place) {
        if (is_same_endpoint(&(*place)->session.endpoint, wanted))
            return *place;
        remove_worker(place);
    }
    struct worker *worker = start_worker(kafka, wanted, only_probes);
    if (worker) {
        worker->next = kafka->workers;
        kafka->workers = worker;
    }
    return worker;
}

static bool is_throttled(const struct worker *worker, int64_t at_ms)
{
    return worker->session.link.signs.throttled_until_ms > at_ms;
}

/* A probe must not wait behind an earlier question, nor behind a quota. */
static struct worker *choose_worker(struct kafka *kafka, struct broker_task *task, const struct endpoint *endpoint)
{
    if (task->round->apart)
        return start_worker(kafka, endpoint, true);
    struct worker *usual = worker_for(kafka, endpoint, false);
    if (!usual || !task->round->probe)
        return usual;
    task->misled = usual->misled;
    return usual->busy || is_throttled(usual, task->round->began_ms) ? worker_for(kafka, endpoint, true) : usual;
}

struct round *round_new(const struct endpoints *brokers)
{
    struct arena *arena = arena_new();
    struct round *round = ARENA_NEW(arena, struct round, 1);
    round->arena = arena;
    round->tasks = ARENA_NEW(arena, struct broker_task, brokers->count);
    round->count = brokers->count;
    round->users = 1;
    for (size_t i = 0; i < brokers->count; i++)
        round->tasks[i] = (struct broker_task){.round = round, .broker = brokers->items[i].id, .arena = arena_new()};
    return round;
}

static void hand_out(struct kafka *kafka, struct broker_task *task, const struct endpoint *endpoint)
{
    if (!endpoint->host || (endpoint->why_none && !task->round->probe)) {
        task->outcome = (struct answer){ANSWER_NO_LISTENER, arena_strdup(task->arena, endpoint->why_none),
                                        "give --command-config a file with the security.protocol of one of the "
                                        "listeners, and choose among those with --listener"};
    } else if (!(task->worker = choose_worker(kafka, task, endpoint))) {
        task->outcome = (struct answer){ANSWER_UNREACHABLE, "cannot start a thread", "raise the limit `ulimit -u`"};
    } else {
        task->in_background = task->worker->late && !task->round->wait_for_all;
        task->answers_before = task->worker->session.link.signs.answers;
        task->worker->waiting = task;
        pthread_cond_signal(&task->worker->wake);
    }
}

static int64_t deadline_of(const struct broker_task *task)
{
    const struct round *round = task->round;
    int64_t answered_ms = task->worker->session.link.signs.answered_ms;
    int64_t from_ms = round->wait_for_all && answered_ms > round->began_ms ? answered_ms : round->began_ms;
    int64_t last_ms = round->began_ms + (MOST_TIMEOUTS - 1) * round->timeout_ms;
    return (from_ms < last_ms ? from_ms : last_ms) + round->timeout_ms;
}

/* Until when someone is worth waiting for; 0 if nobody is. */
static int64_t end_of_wait(const struct round *round, int64_t now_ms)
{
    int64_t end_ms = 0;
    bool in_grace = now_ms < round->began_ms + LATE_GRACE_MS;
    for (const struct broker_task *task = round->tasks; task < round->tasks + round->count; task++) {
        const struct worker *worker = task->worker;
        if (!worker || task->done)
            continue;
        bool stuck_on_earlier_task = worker->busy && worker->waiting == task;
        if ((!task->in_background || !worker->late || (in_grace && !stuck_on_earlier_task)) &&
            deadline_of(task) > end_ms)
            end_ms = deadline_of(task);
    }
    return end_ms;
}

static struct answer give_up(struct broker_task *task)
{
    task->worker->waiting = NULL;
    if (interrupt_requested())
        return (struct answer){ANSWER_UNREACHABLE, "interrupted", "run the command again"};
    task->worker->late |= !task->round->probe;
    if (task->throttled)
        return (struct answer){ANSWER_TIMED_OUT, "no answer in time, because a request quota holds it back",
                               "raise request_percentage for this user, or for the client id zkadmin"};
    return (struct answer){ANSWER_TIMED_OUT, "no answer in time",
                           channel_silence_hint(&task->worker->session.link.channel)};
}

static void collect(struct broker_task *task)
{
    const struct session *session = &task->worker->session;
    task->heard = session->link.signs.answers > task->answers_before;
    task->release = session->link.signs.release;
    task->throttled = is_throttled(task->worker, task->round->began_ms);
    task->on_next_listener = session->on_next_listener;
    task->outcome = task->done ? task->reported : give_up(task);
    if (task->round->apart)
        retire(task->worker);
}

void pool_run(struct kafka *kafka, struct round *round, const struct endpoints *brokers, int64_t timeout_ms,
              bool wait_for_all)
{
    round->began_ms = clock_steady_ms();
    round->timeout_ms = timeout_ms;
    round->wait_for_all = wait_for_all;
    pthread_mutex_lock(&kafka->lock);
    for (size_t i = 0; i < round->count; i++)
        hand_out(kafka, &round->tasks[i], &brokers->items[i]);
    for (int64_t now_ms = round->began_ms, end_ms;
         now_ms < (end_ms = end_of_wait(round, now_ms)) && !interrupt_requested(); now_ms = clock_steady_ms())
        steady_condition_wait(&kafka->progress, &kafka->lock,
                              end_ms - now_ms < INTERRUPT_CHECK_MS ? end_ms : now_ms + INTERRUPT_CHECK_MS);
    round->abandoned = true;
    for (struct broker_task *task = round->tasks; task < round->tasks + round->count; task++)
        if (task->worker)
            collect(task);
    pthread_mutex_unlock(&kafka->lock);
}

bool task_is_in_the_way(const struct broker_task *task)
{
    struct worker *worker = task->worker;
    pthread_mutex_lock(&worker->kafka->lock);
    bool in_the_way = worker->waiting && worker->waiting->round->wait_for_all;
    pthread_mutex_unlock(&worker->kafka->lock);
    return in_the_way;
}

void round_leave(struct kafka *kafka, struct round *round)
{
    pthread_mutex_lock(&kafka->lock);
    /* A stuck thread keeps the round alive, but need not keep the others' answers. */
    for (struct broker_task *task = round->tasks; task < round->tasks + round->count; task++)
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
        .settings = {arena_strdup(arena, cluster_id), config->protocol, login_copy(arena, config->sasl), .tls = tls},
        .stop = eventfd(0, EFD_CLOEXEC),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .users = 1,
    };
    kafka->settings.gate = ARENA_NEW(arena, struct login_gate, 1);
    login_gate_init(kafka->settings.gate, arena);
    steady_condition_init(&kafka->progress);
    return kafka;
}

void kafka_close(struct kafka *kafka)
{
    if (!kafka)
        return;
    pthread_mutex_lock(&kafka->lock);
    while (kafka->workers)
        remove_worker(&kafka->workers);
    eventfd_write(kafka->stop, 1);
    for (int64_t until_ms = clock_steady_ms() + LATE_GRACE_MS; kafka->users > 1 && clock_steady_ms() < until_ms;)
        steady_condition_wait(&kafka->progress, &kafka->lock, until_ms);
    leave_pool(kafka);
}
