/* From --data-dir, --at and --chroot to a Kafka cluster in ZooKeeper's own files. */
#pragma once
#include "cli/context.h"
#include "store/capture.h"
#include "zkfiles/data_dir.h"

/* Tells the operator of the moment that it shows, and of all that was passed over. */
const struct snapshot *capture_from_data_dir(struct context *ctx, enum capture_scope scope);

void warn_of_data_dir(const struct context *ctx, const struct data_dir *dir);
/* --chroot, or else the only one of those `found`. */
const char *choose_chroot(struct context *ctx, const struct names *found);
const char *chroot_text(const char *chroot); /* "/" for the root */
/* "zkadmin COMMAND", with the user's --data-dir and --chroot. */
const char *suggest_on_data_dir(const struct context *ctx, const char *command);
