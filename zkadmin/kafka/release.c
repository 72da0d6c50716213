#include "kafka/release.h"

/* For each release, one version of a request that the one before it lacks. */
static const struct {
    int32_t release;
    enum api_key key;
    int16_t version;
} first_offered[] = {
    {309, API_FETCH, 17},
    {308, API_PRODUCE, 11},
    {307, API_PRODUCE, 10},
    {306, API_ADD_PARTITIONS_TO_TXN, 4},
    {305, API_FETCH, 15},
    {304, API_LEADER_AND_ISR, 7},
    {303, API_DESCRIBE_LOG_DIRS, 4},
    {302, API_DESCRIBE_LOG_DIRS, 3},
    {301, API_FETCH, 13},
    {300, API_LIST_OFFSETS, 7},
    {208, API_PRODUCE, 9},
    {207, API_FETCH, 12},
    {206, API_DESCRIBE_LOG_DIRS, 2},
    {205, API_SASL_AUTHENTICATE, 2},
    {204, API_PRODUCE, 8},
    {203, API_FETCH, 11},
    {202, API_LIST_OFFSETS, 5},
    {201, API_FETCH, 10},
    {200, API_FETCH, 8},
    {101, API_FETCH, 7},
    {100, API_DESCRIBE_LOG_DIRS, 0},
    {11, API_DESCRIBE_CONFIGS, 0},
};

enum { FIRST_WITH_API_VERSIONS = 10 };

int32_t release_of(const struct api_versions *versions)
{
    for (size_t i = 0; i < COUNT_OF(first_offered); i++)
        if (versions->newest[first_offered[i].key] >= first_offered[i].version)
            return first_offered[i].release;
    return FIRST_WITH_API_VERSIONS;
}
