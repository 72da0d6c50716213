/* The folders in which Kafka's parts leave notices for each other. Whoever reads one must list it in one packet. */
#pragma once
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

#define PATH_ISR_NOTICES "/isr_change_notification"
#define PATH_LOG_DIR_NOTICES "/log_dir_event_notification"

/* ZooKeeper's client takes 1 MB from 3.6, and a name takes up to 35 bytes. Before that, and in Kafka 3, it is 4 MB. */
enum { TOO_MANY_NOTICES = 30000, MANY_NOTICES = TOO_MANY_NOTICES / 3 };
enum { FEW_NOTICES_TO_LIST = 1000 }; /* cheaply; and more than a working controller ever lets wait */

struct notice_folder {
    const char *path;
    bool for_controller; /* which deletes each as it reads it; else for all brokers, which keep it for 15 minutes */
    size_t count;
    int64_t oldest_ms; /* of a few for the controller; 0 if it was not read */
};

struct notice_folders {
    VEC_FIELDS(struct notice_folder);
};
