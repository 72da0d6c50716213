/* --command-config: the properties of Kafka's own clients. Those that do not concern security are ignored. */
#pragma once
#include "format/properties.h"
#include "model/client_config.h"

enum { CLIENT_PROPERTIES_LIMIT = 1000 * 1000 }; /* also of a JAAS file */

/* Reads the file, and the stores and JAAS file that it needs. `kafka_opts` is $KAFKA_OPTS, or NULL.
 * Errors are ERR_INPUT, name the file and the line, and hold no secret. */
bool client_config_load(struct arena *arena, const char *path, const char *kafka_opts, struct client_config *out,
                        struct error *err);

/* How other files are read: file_read, except in tests. */
typedef bool file_reader(struct arena *arena, const char *path, size_t limit, struct text *content, struct error *err);
bool client_config_parse(struct arena *arena, const char *file, const struct text *content, const char *kafka_opts,
                         file_reader *read_file, struct client_config *out, struct error *err);
