/* What the security settings of Kafka's clients and of ZooKeeper's have in common: properties that name stores, and
 * JAAS logins. Errors are ERR_INPUT, name the file and the line, and hold no secret. */
#pragma once
#include "auth/files/jaas.h"
#include "auth/files/key_store.h"

enum { CLIENT_PROPERTIES_LIMIT = 1000 * 1000 }; /* also of a JAAS file */

struct java_settings {
    const char *kafka_opts; /* $KAFKA_OPTS, or NULL */
    const char *jaas_file;  /* that of our config file, which outranks the one in kafka_opts; or NULL */
    /* file_read, except in tests */
    bool (*read_file)(struct arena *arena, const char *path, size_t limit, struct text *content, struct error *err);
};

/* The first error is kept, and after it every property seems unset. */
struct loader {
    struct arena *arena;
    const char *file;
    struct java_settings java;
    struct properties properties; /* those of line 0 come from KAFKA_OPTS */
    struct error *err;
    bool failed;
};

const char *loader_place(const struct loader *loader, const char *key);
void loader_fail(struct loader *loader, const char *place, const char *hint, const char *format, ...) PRINTF_LIKE(4, 5);
const char *safe_to_show(const char *name);

/* Trimmed, as Kafka's clients do, even for passwords. NULL if it is not set. */
const char *loader_value(struct loader *loader, const char *key);
const char *loader_nonempty(struct loader *loader, const char *key);
const char *loader_public_value(struct loader *loader, const char *key); /* one that errors will quote */

/* From the file that `location_key` names, or from the PEM text that `source` holds already. */
void loader_read_store(struct loader *loader, const char *location_key, const char *pem_key,
                       struct key_store_source source, struct key_store *out);

const char *jaas_file_of(struct arena *arena, const char *kafka_opts); /* or NULL */
struct jaas_entry loader_read_jaas(struct loader *loader, const char *place, const char *path, const char *section);
void loader_take_password(struct loader *loader, const struct jaas_entry *entry, struct sasl_login *out);
void loader_take_tickets(struct loader *loader, const struct jaas_entry *entry, struct sasl_login *out);
