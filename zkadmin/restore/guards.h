/* What forbids a restore, whatever the options. */
#pragma once
#include "restore/order.h"

bool restore_guard(struct arena *arena, const struct restore_order *order, struct error *err);
bool restore_denied(const char *path, struct error *err); /* fills `err`; false */
/* Refuses if `ids`, the children of /brokers/ids, name any broker. */
bool restore_check_unregistered(struct arena *arena, const struct names *ids, struct error *err);
