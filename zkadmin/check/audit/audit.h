/* `check --audit`: what is no fault now, and will be one when a broker fails, a disk fills or someone gets in. */
#pragma once
#include "check/inspection.h"
#include "model/topic_settings.h"
#include "model/znode_access.h"

/* What these rules need beyond the usual checkup. */
struct audit {
    const struct topic_settings *settings; /* of each of the cluster's topics */
    struct names endless;                  /* of endless_topics, less those that a consumer group reads */
    const char *groups_gap;                /* why some that read them may be unseen; or NULL */
    const struct cluster_view *logs;       /* of `endless`, with their oldest messages; or NULL */
    struct znode_access access;
    struct broker_list spare;
};

/* The topics that never lose a message, though they are neither compacted nor tiered nor held. Sorted. */
struct names endless_topics(struct arena *arena, const struct checkup *checkup, const struct topic_settings *settings);
void add_audit_notes(const struct inspection *in, struct names *notes); /* on what could not be judged */

/* topic_risks.c */
void find_unreplicated_topics(struct inspection *in);
void find_factors_at_min_isr(struct inspection *in);
void find_min_isr_of_one(struct inspection *in);
void find_unclean_elections(struct inspection *in);
void find_endless_retention(struct inspection *in);

/* broker_risks.c */
void find_unreplicated_new_topics(struct inspection *in);
void find_short_offsets_retention(struct inspection *in);
void find_disabled_cleaners(struct inspection *in);
void find_abrupt_shutdowns(struct inspection *in);
void find_temporary_log_dirs(struct inspection *in);
const char *advice_for_properties(const struct inspection *in, struct broker_list brokers, const char *setting);
size_t usual_factor(const struct inspection *in); /* three, or as many as there are brokers to take a replica */

/* access_risks.c */
void find_open_znodes(struct inspection *in);
