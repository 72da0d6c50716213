#include "auth/files/client_properties.h"

#include "base/file.h"
#include "format/znodes/endpoints.h"

#include <strings.h>

#define HINT_MECHANISMS                                                                                                \
    "use a listener and a user with PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, GSSAPI or a client certificate"

static void refuse_class(struct loader *loader, const char *key)
{
    const char *class = loader_nonempty(loader, key);
    if (class)
        loader_fail(loader, loader_place(loader, key), HINT_MECHANISMS,
                    "%s is set, and zkadmin cannot run a Java class (%s)", key, safe_to_show(class));
}

static void add_pem(struct loader *loader, const char *key, struct text *pem)
{
    const char *value = loader_nonempty(loader, key);
    if (value)
        text_append(loader->arena, pem, value, strlen(value));
}

static void load_tls(struct loader *loader, struct client_config *out)
{
    refuse_class(loader, "ssl.engine.factory.class");
    const char *algorithm = loader_value(loader, "ssl.endpoint.identification.algorithm");
    out->any_host_name = algorithm && !*algorithm;

    struct key_store_source trusted = {.password_setting = "ssl.truststore.password"};
    add_pem(loader, "ssl.truststore.certificates", &trusted.content);
    loader_read_store(loader, "ssl.truststore.location", "ssl.truststore.certificates", trusted, &out->trusted);

    struct key_store_source own = {
        .password_setting = "ssl.keystore.password", .key_password_setting = "ssl.key.password", .with_key = true};
    add_pem(loader, "ssl.keystore.key", &own.content);
    add_pem(loader, "ssl.keystore.certificate.chain", &own.content);
    loader_read_store(loader, "ssl.keystore.location", "ssl.keystore.key", own, &out->own);
}

static struct jaas_entry load_jaas(struct loader *loader)
{
    struct jaas_entry entry = {0};
    const char *key = "sasl.jaas.config", *text = loader_nonempty(loader, key);
    const char *path =
        loader->java.jaas_file ? loader->java.jaas_file : jaas_file_of(loader->arena, loader->java.kafka_opts);
    if (text) {
        uint32_t line = properties_find(&loader->properties, key)->line;
        loader->failed = !jaas_parse_entry(loader->arena, loader->file, line, text, &entry, loader->err);
    } else if (!path) {
        loader_fail(
            loader, loader_place(loader, "security.protocol"),
            "set sasl.jaas.config, or name a JAAS file in KAFKA_OPTS with -Djava.security.auth.login.config=FILE",
            "SASL needs a login, and there is none");
    } else if (!loader->failed) {
        entry = loader_read_jaas(loader, loader->java.jaas_file ? "jaas-file" : "KAFKA_OPTS", path, "KafkaClient");
        if (!entry.module)
            loader_fail(loader, path, "add that section, or set sasl.jaas.config", "it has no section KafkaClient");
    }
    return entry;
}

static void take_password(struct loader *loader, const struct jaas_entry *entry, const char *place,
                          struct sasl_login *out)
{
    if (jaas_option_is_on(entry, "tokenauth"))
        loader_fail(loader, place, HINT_MECHANISMS, "zkadmin does not support delegation tokens (tokenauth)");
    loader_take_password(loader, entry, out);
}

static void take_kerberos(struct loader *loader, const struct jaas_entry *entry, const char *place,
                          struct sasl_login *out)
{
    const char *in_jaas = jaas_option(entry, "serviceName");
    out->service = loader_public_value(loader, "sasl.kerberos.service.name");
    if (out->service && in_jaas && !text_equal(out->service, in_jaas))
        loader_fail(loader, place, "remove one of them", "serviceName differs from sasl.kerberos.service.name");
    if (!out->service && !(out->service = in_jaas))
        loader_fail(loader, place,
                    "add sasl.kerberos.service.name=kafka, or whatever the brokers' principals begin with",
                    "GSSAPI needs the name of the brokers' service");
    /* Huawei's brokers share one principal. */
    out->service_host = loader_public_value(loader, "kerberos.domain.name");
    loader_take_tickets(loader, entry, out);
}

static void load_sasl(struct loader *loader, struct client_config *out)
{
    static const char *const mechanisms[] = {"GSSAPI", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"};
    const char *wanted = loader_nonempty(loader, "sasl.mechanism");
    for (size_t i = 0; i < COUNT_OF(mechanisms); i++)
        if (wanted ? strcasecmp(wanted, mechanisms[i]) == 0 : i == 0)
            out->sasl.mechanism = mechanisms[i];
    if (wanted && !out->sasl.mechanism)
        loader_fail(loader, loader_place(loader, "sasl.mechanism"), HINT_MECHANISMS,
                    "zkadmin does not support %s as sasl.mechanism", safe_to_show(wanted));
    refuse_class(loader, "sasl.login.class");
    refuse_class(loader, "sasl.login.callback.handler.class");
    refuse_class(loader, "sasl.client.callback.handler.class");
    struct jaas_entry entry = load_jaas(loader);
    if (loader->failed)
        return;

    const char *place = jaas_place(loader->arena, &entry);
    bool kerberos_module = text_equal(entry.module, JAAS_KERBEROS_MODULE);
    if (!kerberos_module && !text_equal(entry.module, JAAS_PLAIN_MODULE) &&
        !text_equal(entry.module, "org.apache.kafka.common.security.scram.ScramLoginModule"))
        loader_fail(loader, place, HINT_MECHANISMS, "zkadmin does not support %s as a login module",
                    safe_to_show(entry.module));
    else if (kerberos_module != (out->sasl.mechanism == mechanisms[0]))
        loader_fail(loader, place, "set sasl.mechanism to the one that this login is for",
                    "this login module does not fit sasl.mechanism, which is %s%s", out->sasl.mechanism,
                    wanted ? "" : " by default");
    else if (kerberos_module)
        take_kerberos(loader, &entry, place, &out->sasl);
    else
        take_password(loader, &entry, place, &out->sasl);
}

bool client_config_parse(struct arena *arena, const char *file, const struct text *content,
                         const struct java_settings *java, struct client_config *out, struct error *err)
{
    struct loader loader = {arena, file, *java, .err = err};
    *out = (struct client_config){0};
    if (!properties_parse(arena, file, content, &loader.properties, err))
        return false;
    const char *protocol = loader_value(&loader, "security.protocol");
    if (protocol && !protocol_from_name(protocol, &out->protocol))
        loader_fail(&loader, loader_place(&loader, "security.protocol"),
                    "use PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL", "%s is not a security.protocol",
                    *protocol ? safe_to_show(protocol) : "an empty value");
    if (protocol_has_sasl(out->protocol))
        load_sasl(&loader, out);
    if (protocol_has_tls(out->protocol))
        load_tls(&loader, out);
    return !loader.failed;
}

bool client_config_load(struct arena *arena, const char *path, const struct java_settings *java,
                        struct client_config *out, struct error *err)
{
    struct text content;
    return java->read_file(arena, path, CLIENT_PROPERTIES_LIMIT, &content, err) &&
           client_config_parse(arena, file_display_name(path), &content, java, out, err);
}
