#include "auth/files/zookeeper_properties.h"

#include <strings.h>

#define JAAS_DIGEST_MODULE "org.apache.zookeeper.server.auth.DigestLoginModule"

static const char *system_property(const struct loader *loader, const char *name, const char *otherwise)
{
    const char *value = java_system_property(loader->arena, loader->java.kafka_opts, name);
    return value && *value ? value : otherwise;
}

static bool is_word(const char *value, const char *word)
{
    return value && strcasecmp(value, word) == 0;
}

static void take_service(struct loader *loader, struct sasl_login *out)
{
    const char *principal = system_property(loader, "zookeeper.server.principal", NULL);
    const char *slash = principal ? strchr(principal, '/') : NULL;
    if (!principal) {
        out->service = system_property(loader, "zookeeper.sasl.client.username", "zookeeper");
    } else if (slash) {
        out->service = arena_strndup(loader->arena, principal, (size_t)(slash - principal));
        out->service_host = arena_strndup(loader->arena, slash + 1, strcspn(slash + 1, "@"));
    } else {
        loader_fail(loader, "KAFKA_OPTS", "write it like zookeeper/zk.example@EXAMPLE",
                    "zookeeper.server.principal names no host");
    }
}

bool zookeeper_login_load(struct arena *arena, const struct java_settings *java, struct connection *out,
                          struct error *err)
{
    struct loader loader = {arena, .java = *java, .err = err};
    const char *path = java->jaas_file ? java->jaas_file : jaas_file_of(arena, java->kafka_opts);
    if (!java->jaas_file && (!path || !is_word(system_property(&loader, "zookeeper.sasl.client", "true"), "true")))
        return true;
    const char *section = system_property(&loader, "zookeeper.sasl.clientconfig", "Client");
    struct jaas_entry entry = loader_read_jaas(&loader, java->jaas_file ? "jaas-file" : "KAFKA_OPTS", path, section);
    struct sasl_login login = {0};
    if (loader.failed)
        return false;
    if (text_equal(entry.module, JAAS_KERBEROS_MODULE)) {
        login.mechanism = "GSSAPI";
        loader_take_tickets(&loader, &entry, &login);
        take_service(&loader, &login);
    } else if (text_equal(entry.module, JAAS_DIGEST_MODULE) || text_equal(entry.module, JAAS_PLAIN_MODULE)) {
        login = zookeeper_password_login(NULL, NULL);
        loader_take_password(&loader, &entry, &login);
    } else if (entry.module) {
        loader_fail(&loader, jaas_place(arena, &entry), "use Krb5LoginModule or DigestLoginModule",
                    "zkadmin does not support %s as a login module for ZooKeeper", safe_to_show(entry.module));
    } else if (java->jaas_file) {
        loader_fail(&loader, path, "name the JAAS file with which the brokers log in to ZooKeeper",
                    "it has no section %s", section);
    }
    if (!loader.failed)
        out->sasl = login;
    return !loader.failed;
}

/* The key under which the loader has a setting. Kafka and ZooKeeper each have a name for it, and both are in use. */
static const char *key_of(struct loader *loader, const char *kafkas, const char *zookeepers)
{
    if (properties_find(&loader->properties, kafkas))
        return kafkas;
    const char *value = java_system_property(loader->arena, loader->java.kafka_opts, zookeepers);
    if (value && !properties_find(&loader->properties, zookeepers))
        VEC_PUSH(loader->arena, &loader->properties, (struct property){.key = zookeepers, .value = value});
    return properties_find(&loader->properties, zookeepers) ? zookeepers : kafkas;
}

static void refuse_revocation(struct loader *loader, const char *key)
{
    if (is_word(loader_value(loader, key), "true"))
        loader_fail(loader, loader_place(loader, key), "give zkadmin a copy of these settings without it",
                    "%s is on, and zkadmin cannot check whether a certificate was revoked", key);
}

/* Java takes each value but one for "do not check". That is not a choice to make by a slip of the keys. */
static enum host_check host_check_of(struct loader *loader)
{
    const char *kafkas = "zookeeper.ssl.endpoint.identification.algorithm";
    const char *key = key_of(loader, kafkas, "zookeeper.ssl.hostnameVerification"), *value = loader_value(loader, key);
    const char *on = key == kafkas ? "HTTPS" : "true", *off = key == kafkas ? "" : "false";
    if (value && !is_word(value, on) && !is_word(value, off))
        loader_fail(loader, loader_place(loader, key),
                    key == kafkas ? "write HTTPS to check host names, or leave it empty" : "write true or false",
                    "%s is not a value for %s", safe_to_show(value), key);
    return is_word(value, off) ? HOST_CHECK_OFF : HOST_CHECK_REFUSES;
}

bool zookeeper_tls_load(struct arena *arena, const char *path, const struct java_settings *java, struct connection *out,
                        struct error *err)
{
    struct loader loader = {arena, path ? path : "KAFKA_OPTS", *java, .err = err};
    struct text content;
    if (path && (!java->read_file(arena, path, CLIENT_PROPERTIES_LIMIT, &content, err) ||
                 !properties_parse(arena, path, &content, &loader.properties, err)))
        return false;
    const char *enable = key_of(&loader, "zookeeper.ssl.client.enable", "zookeeper.client.secure");
    if (!is_word(loader_value(&loader, enable), "true")) {
        if (path)
            loader_fail(&loader, loader_place(&loader, enable), "set it to true, or remove zk-tls-config-file",
                        "%s is not true, so this file does not ask for TLS", enable);
        return !loader.failed;
    }
    refuse_revocation(&loader, key_of(&loader, "zookeeper.ssl.crl.enable", "zookeeper.ssl.crl"));
    refuse_revocation(&loader, key_of(&loader, "zookeeper.ssl.ocsp.enable", "zookeeper.ssl.ocsp"));

    struct connection with_tls = *out;
    with_tls.tls.stores_named_in = loader.file;
    with_tls.tls.host_check = host_check_of(&loader);
    const char *location = key_of(&loader, "zookeeper.ssl.truststore.location", "zookeeper.ssl.trustStore.location");
    const char *password = key_of(&loader, "zookeeper.ssl.truststore.password", "zookeeper.ssl.trustStore.password");
    loader_read_store(&loader, location, NULL, (struct key_store_source){.password_setting = password},
                      &with_tls.tls.trusted);
    /* ZooKeeper has one password for the store and for its key. */
    location = key_of(&loader, "zookeeper.ssl.keystore.location", "zookeeper.ssl.keyStore.location");
    password = key_of(&loader, "zookeeper.ssl.keystore.password", "zookeeper.ssl.keyStore.password");
    struct key_store_source own = {.password_setting = password, .key_password_setting = password, .with_key = true};
    loader_read_store(&loader, location, NULL, own, &with_tls.tls.own);
    if (!loader.failed)
        *out = with_tls;
    return !loader.failed;
}
