/* What `describe --by topic` shows, and the topics' own settings. */
#pragma once
#include "format/json/write.h"
#include "overview/topic_list.h"

void report_topic_list(FILE *stream, struct arena *arena, const struct topic_list *list);
void report_topic_list_json(FILE *stream, struct arena *arena, const struct topic_list *list);

/* With its unit, since 604800000 says little to a tired reader. A secret is hidden. */
const char *setting_value_text(struct arena *arena, const struct config_entry *entry);
/* Of each of the cluster's topics, with secrets hidden. These need the configs. */
void report_own_settings(FILE *stream, struct arena *arena, const struct cluster *cluster);
void put_own_settings(struct json_writer *out, struct arena *arena, const struct cluster *cluster);
