/* JAAS, the syntax of Java's logins. Errors never quote the text. */
#pragma once
#include "auth/files/properties.h"

#define JAAS_KERBEROS_MODULE "com.sun.security.auth.module.Krb5LoginModule"
#define JAAS_PLAIN_MODULE "org.apache.kafka.common.security.plain.PlainLoginModule"

struct jaas_entry {
    const char *file;
    uint32_t line;
    const char *module; /* a class name; NULL if there is no such section */
    struct properties options;
};

/* The value of sasl.jaas.config, which begins at that line: `MODULE FLAG KEY="VALUE" ...;` */
bool jaas_parse_entry(struct arena *arena, const char *file, uint32_t line, const char *text, struct jaas_entry *out,
                      struct error *err);
/* The first entry of a section, such as KafkaClient, in a file of `SECTION { ENTRY ... };` */
bool jaas_parse_file(struct arena *arena, const char *file, const struct text *content, const char *section,
                     struct jaas_entry *out, struct error *err);
const char *jaas_option(const struct jaas_entry *entry, const char *key); /* NULL if it is not set */
bool jaas_option_is_on(const struct jaas_entry *entry, const char *key);
const char *jaas_place(struct arena *arena, const struct jaas_entry *entry);

/* The value of the last -DNAME=VALUE among a JVM's options, such as KAFKA_OPTS, or NULL. `options` may be NULL. */
const char *java_system_property(struct arena *arena, const char *options, const char *name);
