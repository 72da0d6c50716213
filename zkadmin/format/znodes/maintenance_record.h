/* /zkadmin/maintenance. Each version has a sample in tests/samples. Earlier releases never read this znode. */
#pragma once
#include "base/error.h"
#include "model/maintenance.h"
#include "model/znode.h"

enum { MAINTENANCE_RECORD_VERSION = 1 };

const char *encode_maintenance(struct arena *arena, const struct maintenance *maintenance);
bool decode_maintenance(struct arena *arena, const struct znode *node, struct maintenance *maintenance,
                        struct error *err);
