/* The answers about consumer groups, decoded into the reader's arena. Each gives false if the reader has a fault. */
#pragma once
#include "kafka/wire.h"
#include "model/groups.h"

/* ListGroups. Groups that are not consumers', such as Kafka Connect's workers, are left out. */
bool decode_group_names(struct wire_reader *reader, struct names *names, int16_t *error);
/* DescribeGroups: the members of each group that had no error, and their partitions. Nothing is sorted. */
bool decode_group_members(struct wire_reader *reader, struct consumer_groups *groups);
/* OffsetFetch. Appends to the group's partitions. */
bool decode_group_offsets(struct wire_reader *reader, struct consumer_group *group, int16_t *error);
