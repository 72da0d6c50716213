/* Which Kafka release a broker runs, by the requests that it offers. */
#pragma once
#include "kafka/answers.h"

/* 100 * major + minor: the lowest release that offers these versions. */
int32_t release_of(const struct api_versions *versions);
