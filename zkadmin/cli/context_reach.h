/* What a command says when no broker answers its probe. */
#pragma once
#include "cli/context.h"

/* After a probe. If none is in reach, that is an error with `--ask-brokers yes`, and else it is said once. */
bool context_note_reach(struct context *ctx);
