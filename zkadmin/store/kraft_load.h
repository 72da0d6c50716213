/* Reads what a migration to KRaft would read, beyond the cluster itself. */
#pragma once
#include "model/kraft.h"
#include "store/source.h"

/* A znode that is denied or malformed is listed, and is no error. */
struct kraft_znodes *kraft_znodes_load(struct arena *arena, const struct source *source, const struct cluster *cluster,
                                       struct error *err);
