/* The files with which the brokers and Kafka's tools reach a secured ZooKeeper. After an error nothing is filled. */
#pragma once
#include "auth/files/java_loader.h"
#include "model/connection.h"

/* The JAAS file's section for ZooKeeper. The file of KAFKA_OPTS may lack it, or be missing: then there is no login. */
bool zookeeper_login_load(struct arena *arena, const struct java_settings *java, struct connection *out,
                          struct error *err);
/* `path` is what Kafka's tools take as --zk-tls-config-file, or a broker's server.properties. What it does not set
 * comes from KAFKA_OPTS. If it is NULL, there is TLS only if KAFKA_OPTS asks for it. */
bool zookeeper_tls_load(struct arena *arena, const char *path, const struct java_settings *java, struct connection *out,
                        struct error *err);
