/* The floor for any program that reads ZooKeeper: it is told the paths, keeps many requests in flight, and does nothing
 * with the answers. Usage: bare-read HOST:PORT/CHROOT [--multi] < PATHS, one a line. A path that ends in "/" is listed.
 * With --multi, a request holds a thousand of them. */
#include <arpa/inet.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zookeeper/zookeeper.h>

/* Requests go out in bursts, so that the two threads do not wake each other for every answer. */
enum { BURST = 250, BURSTS_IN_FLIGHT = 4, TIMEOUT_SECONDS = 30 };
enum { PATH_SIZE = 1024, MULTI_ZNODES = 1000, MULTIS_IN_FLIGHT = 16, GET_DATA = 4, GET_CHILDREN = 8 };

static sem_t connected, burst_answered;
static atomic_long answers, failures;

static void on_event(zhandle_t *zk, int type, int state, const char *path, void *context)
{
    (void)zk, (void)path, (void)context;
    if (type == ZOO_SESSION_EVENT && state == ZOO_CONNECTED_STATE)
        sem_post(&connected);
}

static void count_answer(int code)
{
    failures += code != ZOK;
    if (++answers % BURST == 0)
        sem_post(&burst_answered);
}

static void on_data(int code, const char *data, int length, const struct Stat *stat, const void *context)
{
    (void)data, (void)length, (void)stat, (void)context;
    count_answer(code);
}

static void on_children(int code, const struct String_vector *children, const void *context)
{
    (void)children, (void)context;
    count_answer(code);
}

static void fail(const char *why)
{
    fprintf(stderr, "bare-read: %s\n", why);
    exit(1);
}

static void await(sem_t *event)
{
    if (sem_timedwait(event, &(struct timespec){.tv_sec = time(NULL) + TIMEOUT_SECONDS}) != 0)
        fail("ZooKeeper does not answer");
}

static void ask(zhandle_t *zk, char *path)
{
    size_t length = strcspn(path, "\n");
    int lists = length > 1 && path[length - 1] == '/';
    path[length - lists] = '\0';
    if ((lists ? zoo_aget_children(zk, path, 0, on_children, NULL) : zoo_aget(zk, path, 0, on_data, NULL)) != ZOK)
        fail("a request was refused");
}

static long ask_singly(zhandle_t *zk)
{
    long asked = 0;
    for (char path[PATH_SIZE]; fgets(path, sizeof path, stdin); asked++) {
        if (asked % BURST == 0 && asked >= (long)BURST * BURSTS_IN_FLIGHT)
            await(&burst_answered);
        ask(zk, path);
    }
    return asked;
}

#ifdef ZOO_MULTI_READ_OP
static void on_multi(int code, const char *data, int length, const struct Stat *stat, const void *context)
{
    (void)stat, (void)context;
    failures += code != ZOK || length < 1 || data[0] != 0; /* the type of a failed result is -1 */
    answers++;
    sem_post(&burst_answered);
}

static char *put_number(char *at, long number)
{
    return mempcpy(at, &(uint32_t){htonl((uint32_t)number)}, sizeof(uint32_t));
}

static char *put_header(char *at, int type)
{
    at = put_number(at, type);
    *at++ = (char)(type < 0);
    return put_number(at, -1);
}

static long ask_together(zhandle_t *zk, const char *chroot)
{
    static char request[MULTI_ZNODES * 3 * PATH_SIZE];
    long asked = 0;
    for (; !feof(stdin); asked++) {
        char *at = request, path[PATH_SIZE];
        for (int i = 0; i < MULTI_ZNODES && fgets(path, sizeof path, stdin); i++) {
            size_t length = strcspn(path, "\n"), lists = length > 1 && path[length - 1] == '/';
            at = put_number(put_header(at, lists ? GET_CHILDREN : GET_DATA), (long)(strlen(chroot) + length - lists));
            at = mempcpy(stpcpy(at, chroot), path, length - lists);
            *at++ = 0; /* no watch */
        }
        if (asked >= MULTIS_IN_FLIGHT)
            await(&burst_answered);
        if (zoo_amulti_read(zk, request, (int)(put_header(at, -1) - request), on_multi, NULL) != ZOK)
            fail("a request was refused");
    }
    return asked;
}
#else
#define ask_together(zk, chroot) (fail("--multi needs the client library of `make secure`"), 0)
#endif

int main(int argc, char **argv)
{
    int multi = argc == 3 && strcmp(argv[2], "--multi") == 0;
    if (argc != 2 + multi || !strchr(argv[1], '/') || strlen(argv[1]) >= PATH_SIZE)
        fail("usage: bare-read HOST:PORT/CHROOT [--multi] < PATHS");
    sem_init(&connected, 0, 0);
    sem_init(&burst_answered, 0, 0);
    zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
    zhandle_t *zk = zookeeper_init(argv[1], on_event, TIMEOUT_SECONDS * 1000, NULL, NULL, 0);
    if (!zk)
        fail("bad address");
    zoo_set_servers_resolution_delay(zk, -1);
    await(&connected);

    long asked = multi ? ask_together(zk, strchr(argv[1], '/')) : ask_singly(zk);
    struct Stat root;
    zoo_exists(zk, "/", 0, &root); /* answers come in order, so all others have arrived after this one */
    while (answers < asked)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    zookeeper_close(zk);
    if (failures > 0)
        fail("some znodes could not be read");
    return 0;
}
