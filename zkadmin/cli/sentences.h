/* Warnings of the form "SUBJECT: what about it". */
#pragma once
#include "cli/context.h"

/* Says each thing once, with its subjects and their count. */
void warn_grouped(const struct context *ctx, const struct names *sentences);
