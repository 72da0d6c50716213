/* The parts of a cluster that --only chooses among. */
#pragma once

enum only_part {
    ONLY_PLACEMENT = 1,
    ONLY_CONFIGS = 2, /* of topics and brokers */
    ONLY_TOPICS = 4,
    ONLY_ACLS = 8,
    ONLY_QUOTAS = 16,
    ONLY_USERS = 32, /* SCRAM credentials and delegation tokens */
};
