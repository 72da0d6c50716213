/* What forbids a restore, whatever the options. */
#pragma once
#include "rollback/restore.h"

bool restore_guard(struct arena *arena, const struct restore_order *order, struct error *err);
bool restore_denied(const char *path, struct error *err); /* fills `err`; false */
