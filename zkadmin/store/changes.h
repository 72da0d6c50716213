/* Finds, in ZooKeeper's logs, what was deleted or changed among a Kafka cluster's topics, configs and ACLs. */
#pragma once
#include "model/change.h"
#include "zkfiles/data_dir.h"

/* A NULL `chroot` means the first cluster that is found. False after a gap or damage; `out` then has all that could
 * be read around it. */
bool changes_read(struct data_dir *dir, const char *chroot, struct changes *out, struct error *err);
