/* Reads the ACLs of Kafka's znodes. */
#pragma once
#include "model/znode_access.h"
#include "store/source.h"

/* A dozen reads where all is open; where all is locked, two more for each topic. */
bool znode_access_load(struct arena *arena, const struct source *source, struct znode_access *access,
                       struct error *err);
