/* /zkadmin/roll. Each version has a sample in tests/samples. Releases without `roll` never read this znode. */
#pragma once
#include "base/error.h"
#include "model/roll.h"
#include "model/znode.h"

enum { ROLL_RECORD_VERSION = 2 };

/* The record may be open to all, so the digest is salted and slow to compute. */
const char *roll_command_digest(struct arena *arena, const struct names *command, const char *salt);
const char *encode_roll(struct arena *arena, const struct roll *roll);
bool decode_roll(struct arena *arena, const struct znode *node, struct roll *roll, struct error *err);
