/* Reading and writing the record of a rolling restart. */
#pragma once
#include "model/roll.h"
#include "model/txn.h"
#include "store/source.h"
#include "zk/zk.h"

/* With no record, `exists` is false. After an error that is only about the content, `exists` and `version` hold. */
bool roll_load(struct arena *arena, const struct source *source, struct roll *roll, struct error *err);
/* At `roll->version`. A roll whose brokers are all done is deleted. */
void txn_put_roll(struct arena *arena, struct txn *txn, const struct roll *roll);
/* Adds a roll that is done, or that another replaces, to the history, and prunes that. */
bool txn_archive_roll(struct arena *arena, struct zk *zk, struct txn *txn, const struct roll *roll, struct error *err);
/* Newest first. Records that cannot be understood are left out. */
bool roll_load_history(struct arena *arena, const struct source *source, struct rolls *rolls, struct error *err);
