/* What each kind of znode shall hold after a restore. */
#pragma once
#include "restore/order.h"

enum decision {
    DECISION_KEEP,    /* what is there, or its absence, is right */
    DECISION_WRITE,   /* it is missing, or a counter goes up, or a stale broker goes out */
    DECISION_CONFLICT /* writing would lose something else */
};

/* `wanted` comes as it was saved, and is left as it shall be written. `now` may be missing. */
struct judged {
    struct znode wanted, now;
};

enum decision judge_verbatim(const struct judged *znode);
enum decision judge_config(struct arena *arena, const struct restore_order *order, struct judged *znode);
/* `replicas` are those that the partition will have. */
enum decision judge_state(struct arena *arena, const struct restore_order *order, struct broker_list replicas,
                          struct judged *znode);
/* For a state that the disks gave, which no znode knows better. */
enum decision judge_found_state(struct arena *arena, struct broker_list replicas, struct judged *znode);
enum decision judge_controller_epoch(struct arena *arena, const struct restore_order *order, struct judged *znode);
enum decision judge_producer_block(struct arena *arena, struct judged *znode);

void znode_set_text(struct znode *node, const char *text);
bool same_config(struct arena *arena, const struct znode *a, const struct znode *b);
/* The very znode that was saved, as it was then or later, so it knows better than the snapshot. */
bool znode_survived(const struct znode *saved, const struct znode *now);
/* Above which /controller_epoch must be. */
int32_t highest_controller_epoch(const struct cluster *cluster);
