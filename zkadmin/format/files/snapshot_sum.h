/* A snapshot's checksum covers its values and not their spelling, so a file that was only reformatted stays good.
 * It is the CRC-32 of these lines, each ended by a newline:
 * 1. taken_ms; cluster_id, or an empty line; unsettled as 0 or 1.
 * 2. For moving, then left_out: the count, then each entry.
 * 3. For each znode its path, and then the word "denied" or else:
 *    - the five numbers of stat, ephemeral as 0 or 1, the count of ACL entries and the length of the data (-1 for
 *      null), joined by commas;
 *    - the data;
 *    - for each ACL entry, its scheme, id and permissions. */
#pragma once
#include "model/snapshot.h"

enum { CHECKSUM_SIZE = 9 };

void snapshot_checksum(const struct snapshot *snapshot, char hex[CHECKSUM_SIZE]);
