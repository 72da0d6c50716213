/* A snapshot's checksum covers its values and not their spelling, so a file that was only reformatted stays good. */
#pragma once
#include "model/snapshot.h"

enum { CHECKSUM_SIZE = 9 };

void snapshot_checksum(const struct snapshot *snapshot, char hex[CHECKSUM_SIZE]);
