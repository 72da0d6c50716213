/* /zkadmin/roll. Each version has a sample in tests/samples. Releases without `roll` never read this znode. */
#pragma once
#include "base/error.h"
#include "model/roll.h"
#include "model/znode.h"

enum { ROLL_RECORD_VERSION = 1 };

const char *encode_roll(struct arena *arena, const struct roll *roll);
bool decode_roll(struct arena *arena, const struct znode *node, struct roll *roll, struct error *err);
