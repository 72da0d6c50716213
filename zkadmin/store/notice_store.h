/* Counts Kafka's notices, and clears away those for the controller. */
#pragma once
#include "model/notice_folders.h"
#include "zk/zk.h"

/* It lists no folder that holds many. */
bool notice_folders_load(struct arena *arena, struct zk *zk, struct notice_folders *folders, struct error *err);
/* Deletes all that the folder holds. One that another deletes first makes it begin again. */
bool notice_folder_clear(struct zk *zk, const struct notice_folder *folder, struct error *err);
