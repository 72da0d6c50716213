/* --command-config: the properties of Kafka's own clients. Those that do not concern security are ignored. */
#pragma once
#include "auth/files/java_loader.h"
#include "model/client_config.h"

/* Reads the file, and the stores and JAAS file that it needs. */
bool client_config_load(struct arena *arena, const char *path, const struct java_settings *java,
                        struct client_config *out, struct error *err);
bool client_config_parse(struct arena *arena, const char *file, const struct text *content,
                         const struct java_settings *java, struct client_config *out, struct error *err);
