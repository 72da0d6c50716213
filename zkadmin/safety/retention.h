/* The judge of --retention: whether a topic may get the shorter retention. The preview and each batch ask here. */
#pragma once
#include "safety/verdict.h"

/* Safe only if that deletes just what the operator has accepted, and keeps nothing longer. No flag allows the rest.
 * `own` is the topic's retention.ms without our override, or NULL. Needs the configs of the topic and the brokers. */
struct verdict judge_retention(struct arena *arena, const struct cluster *cluster, const struct topic *topic,
                               const char *own, int64_t retention_ms);
