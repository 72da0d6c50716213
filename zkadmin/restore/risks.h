/* What the operator must know before brokers start on the restored znodes. */
#pragma once
#include "restore/restoration.h"

struct restore_risks {
    struct broker_list start_last; /* with no inventory: stale, or down or behind when the snapshot was taken */
    struct names warnings;
};

struct restore_risks restore_risks(struct arena *arena, const struct restore_order *order,
                                   const struct restoration *restoration);
