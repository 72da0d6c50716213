/* A small client of Kafka's protocol. It asks all brokers at once, and keeps its connections between questions.
 * Call it from one thread. No call waits for a silent broker longer than its timeout, or for more than a moment after
 * Ctrl-C. */
#pragma once
#include "model/client_config.h"
#include "model/view.h"

struct kafka;

/* Connects to nothing yet, and copies what it needs. `config` is NULL for plaintext. `cluster_id` is that of
 * /cluster/id, or NULL if there is none. NULL, with an ERR_INPUT, if OpenSSL or Cyrus SASL cannot use the config. */
struct kafka *kafka_open(const struct client_config *config, const char *cluster_id, struct error *err);
void kafka_close(struct kafka *kafka); /* may be NULL */

struct question {
    unsigned parts;     /* of enum view_part. With none, only who answers and how fast */
    int64_t timeout_ms; /* for everything: name look-up, connection, TLS, login and answers */
    /* A broker that missed a deadline, or was slow to fail, is tried in the background, and is not waited for until it
     * is quick again. This waits for it anyway, and counts the timeout anew from each of its answers, up to six
     * timeouts in all: a first question with a login takes a dozen round trips. */
    bool wait_for_all;
    /* Only finds out who is `alive` now, with a new round trip and no SASL login, on any kind of listener. It has no
     * parts, and waits for all. */
    bool probe;
    /* In any order. NULL asks for all; an empty list gives only the directories. */
    const struct plan *partitions;
    /* For configs and metadata. NULL means the topics of `partitions`. With neither, each broker tells the
     * configs of the topics that it holds, and offline replicas are those of all topics. */
    const struct names *topics;
    int64_t since_ms, recent_ms, ahead_ms; /* where to find the marks of VIEW_HISTORY; 0 leaves out the last two */
    const char *const *topic_keys, *const *broker_keys; /* each list ends with NULL; a NULL list asks for all keys */
};

/* Never fails and never gives NULL: the view says who did not answer, and why. It borrows nothing.
 * `brokers` may be any of the brokers, each once. One whose address has changed gets a new connection. */
struct cluster_view *kafka_ask(struct arena *arena, struct kafka *kafka, const struct endpoints *brokers,
                               const struct question *question);

/* A probe of each endpoint on a new connection, so they may be several listeners of one broker. Gives a view of each,
 * in their order. */
struct broker_view *kafka_probe_listeners(struct arena *arena, struct kafka *kafka, const struct endpoints *listeners,
                                          int64_t timeout_ms);

enum dir_move_result {
    DIR_MOVE_UNKNOWN,     /* no answer: the broker may have taken it */
    DIR_MOVE_ACCEPTED,    /* the replica is in that directory, or on its way */
    DIR_MOVE_NOTED,       /* there is no such replica yet; it will be created there unless the broker restarts first */
    DIR_MOVE_NO_SUCH_DIR, /* the path must be spelled as in the view */
    DIR_MOVE_DIR_FAILED,
    DIR_MOVE_REFUSED,
};

struct dir_move {
    const char *topic;
    int32_t partition;
    broker_id broker;
    const char *path;
    enum dir_move_result result; /* these two are filled */
    struct answer answer;        /* ANSWER_OK if it is accepted or noted, else the cause */
};

/* AlterReplicaLogDirs, with one move at most for each replica. Sending a move again does no harm. It waits for all
 * brokers, and begins no request after it has returned. True if each move was accepted or noted. */
bool kafka_move_to_dirs(struct arena *arena, struct kafka *kafka, const struct endpoints *brokers,
                        struct dir_move *moves, size_t count, int64_t timeout_ms);
