/* What `check` learns from the brokers. One that does not answer is a finding, and must not hide an outage. */
#pragma once
#include "check/inputs.h"
#include "cli/context.h"

/* Before the topics are read, which then have the brokers' settings. Each does nothing if they are not to be asked. */
bool check_ask_before(struct context *ctx, struct checkup *checkup, const struct cluster_view **view);
/* After it: looks again at whatever may be only a moment's state, or reads the znodes of --kraft. */
bool check_ask_after(struct context *ctx, struct checkup *checkup);
