/* Asking followers for the leader epoch of their newest message. */
#pragma once
#include "kafka/kafka.h"
#include "model/log_tip.h"

/* Each tip names a replica, and is filled if its broker tells, as Kafka does from 2.2. It waits for all brokers.
 * Gives why one of them did not answer, or else ANSWER_OK. */
struct answer kafka_find_log_tips(struct arena *arena, struct kafka *kafka, const struct endpoints *brokers,
                                  struct log_tips *tips, int64_t timeout_ms);
