#include "format/client_properties.h"

#include "base/file.h"
#include "format/endpoints.h"
#include "format/jaas.h"
#include "format/key_store.h"

#include <strings.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-$"
#define HINT_MECHANISMS                                                                                                \
    "use a listener and a user with PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, GSSAPI or a client certificate"

/* The first error is kept, and after it every property seems unset. */
struct loader {
    struct arena *arena;
    const char *file, *kafka_opts;
    file_reader *read_file;
    struct properties properties;
    struct error *err;
    bool failed;
};

static const char *place_of(const struct loader *loader, const char *key)
{
    const struct property *property = properties_find(&loader->properties, key);
    return property ? arena_printf(loader->arena, "%s: line %u", loader->file, property->line) : loader->file;
}

static void fail(struct loader *loader, const char *place, const char *hint, const char *format, ...) PRINTF_LIKE(4, 5);
static void fail(struct loader *loader, const char *place, const char *hint, const char *format, ...)
{
    if (loader->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    error_fill(loader->err, ERR_INPUT, "%s: %s", place, arena_vprintf(loader->arena, format, arguments));
    va_end(arguments);
    error_fill_hint(loader->err, "%s", hint);
    loader->failed = true;
}

/* A stray backslash or a lost line end makes the next line, which may be a password, part of a value. */
static const char *safe_to_show(const char *name)
{
    return name[strspn(name, NAME_CHARACTERS)] ? "this value" : name;
}

/* Trimmed, as Kafka's clients do, even for passwords. NULL if it is not set. */
static const char *value_of(struct loader *loader, const char *key)
{
    const struct property *property = loader->failed ? NULL : properties_find(&loader->properties, key);
    if (!property)
        return NULL;
    const char *start = property->value, *end = start + strlen(start);
    while (start < end && (unsigned char)*start <= ' ')
        start++;
    while (start < end && (unsigned char)end[-1] <= ' ')
        end--;
    if (strstr(start, "${") && properties_find(&loader->properties, "config.providers"))
        fail(loader, place_of(loader, key), "write the value itself into a file that only you can read",
             "%s uses config.providers, which zkadmin does not support", key);
    return loader->failed ? NULL : arena_strndup(loader->arena, start, (size_t)(end - start));
}

static const char *nonempty(struct loader *loader, const char *key)
{
    const char *value = value_of(loader, key);
    return value && *value ? value : NULL;
}

/* For a value that errors will quote. */
static const char *public_value(struct loader *loader, const char *key)
{
    const char *value = nonempty(loader, key), *word = value ? strcasestr(value, "password") : NULL;
    if (word && strpbrk(word, "=: \t"))
        fail(loader, place_of(loader, key), "put each property on its own line, with no backslash at its end",
             "the value of %s runs on into another property", key);
    return loader->failed ? NULL : value;
}

static void refuse_class(struct loader *loader, const char *key)
{
    const char *class = nonempty(loader, key);
    if (class)
        fail(loader, place_of(loader, key), HINT_MECHANISMS, "%s is set, and zkadmin cannot run a Java class (%s)", key,
             safe_to_show(class));
}

static bool read_named_file(struct loader *loader, const char *place, const char *path, size_t limit,
                            struct text *content)
{
    /* To Java, "-" is a file like any other. */
    if (!loader->read_file(loader->arena, text_equal(path, "-") ? "./-" : path, limit, content, loader->err)) {
        error_fill_place(loader->err, "%s", place);
        loader->failed = true;
    }
    return !loader->failed;
}

/* From the file that `location_key` names, or from the PEM text that `source` holds already. */
static void load_store(struct loader *loader, const char *location_key, const char *pem_key,
                       struct key_store_source source, struct key_store *out)
{
    const char *path = public_value(loader, location_key), *place = place_of(loader, location_key);
    if (path && source.content.count)
        fail(loader, place, "remove one of them", "both %s and %s are set", location_key, pem_key);
    if (loader->failed || (!path && !source.content.count) ||
        (path && !read_named_file(loader, place, path, KEY_STORE_LIMIT, &source.content)))
        return;
    source.name =
        arena_printf(loader->arena, "%s: %s", path ? place : place_of(loader, pem_key), path ? path : pem_key);
    loader->failed = !key_store_parse(loader->arena, &source, out, loader->err);
}

static void add_pem(struct loader *loader, const char *key, struct text *pem)
{
    const char *value = nonempty(loader, key);
    if (value)
        text_append(loader->arena, pem, value, strlen(value));
}

static void load_tls(struct loader *loader, struct client_config *out)
{
    refuse_class(loader, "ssl.engine.factory.class");
    const char *algorithm = value_of(loader, "ssl.endpoint.identification.algorithm");
    out->any_host_name = algorithm && !*algorithm;

    struct key_store_source trusted = {.password = value_of(loader, "ssl.truststore.password")};
    add_pem(loader, "ssl.truststore.certificates", &trusted.content);
    load_store(loader, "ssl.truststore.location", "ssl.truststore.certificates", trusted, &out->trusted);

    struct key_store_source own = {.password = value_of(loader, "ssl.keystore.password"), .with_key = true};
    own.key_password = value_of(loader, "ssl.key.password");
    add_pem(loader, "ssl.keystore.key", &own.content);
    add_pem(loader, "ssl.keystore.certificate.chain", &own.content);
    load_store(loader, "ssl.keystore.location", "ssl.keystore.key", own, &out->own);
}

static const char *without_file_scheme(const char *path)
{
    return path && text_starts_with(path, "file:") ? path + strlen("file:") : path;
}

static struct jaas_entry load_jaas(struct loader *loader)
{
    struct jaas_entry entry = {0};
    struct text content;
    const char *key = "sasl.jaas.config", *text = nonempty(loader, key);
    const char *path = java_system_property(loader->arena, loader->kafka_opts, "java.security.auth.login.config");
    if (text) {
        uint32_t line = properties_find(&loader->properties, key)->line;
        loader->failed = !jaas_parse_entry(loader->arena, loader->file, line, text, &entry, loader->err);
    } else if (!path) {
        fail(loader, place_of(loader, "security.protocol"),
             "set sasl.jaas.config, or name a JAAS file in KAFKA_OPTS with -Djava.security.auth.login.config=FILE",
             "SASL needs a login, and there is none");
    } else if (!loader->failed) {
        path += *path == '='; /* "==" tells Java to read no other file */
        path = without_file_scheme(path);
        if (read_named_file(loader, "KAFKA_OPTS", path, CLIENT_PROPERTIES_LIMIT, &content))
            loader->failed = !jaas_parse_file(loader->arena, path, &content, "KafkaClient", &entry, loader->err);
        if (!entry.module)
            fail(loader, path, "add that section, or set sasl.jaas.config", "it has no section KafkaClient");
    }
    return entry;
}

static bool is_on(const struct jaas_entry *entry, const char *key)
{
    const char *value = jaas_option(entry, key);
    return value && strcasecmp(value, "true") == 0;
}

static void take_password(struct loader *loader, const struct jaas_entry *entry, const char *place,
                          struct sasl_login *out)
{
    out->user = jaas_option(entry, "username");
    out->password = jaas_option(entry, "password");
    if (is_on(entry, "tokenauth"))
        fail(loader, place, HINT_MECHANISMS, "zkadmin does not support delegation tokens (tokenauth)");
    if (!out->user || !*out->user || !out->password || !*out->password)
        fail(loader, place, "add username=\"...\" password=\"...\" to the entry",
             "%s needs a username and a password in the JAAS config", out->mechanism);
}

static void take_kerberos(struct loader *loader, const struct jaas_entry *entry, const char *place,
                          struct sasl_login *out)
{
    const char *in_jaas = jaas_option(entry, "serviceName");
    out->service = public_value(loader, "sasl.kerberos.service.name");
    if (out->service && in_jaas && !text_equal(out->service, in_jaas))
        fail(loader, place, "remove one of them", "serviceName differs from sasl.kerberos.service.name");
    if (!out->service && !(out->service = in_jaas))
        fail(loader, place, "add sasl.kerberos.service.name=kafka, or whatever the brokers' principals begin with",
             "GSSAPI needs the name of the brokers' service");
    out->principal = jaas_option(entry, "principal");
    if (is_on(entry, "useKeyTab"))
        out->key_tab = without_file_scheme(jaas_option(entry, "keyTab"));
    if (is_on(entry, "useTicketCache"))
        out->ticket_cache = jaas_option(entry, "ticketCache");
    else if (!out->key_tab)
        fail(loader, place, "add useKeyTab=true keyTab=\"FILE\" principal=\"NAME\", or useTicketCache=true",
             "GSSAPI needs a key tab or a ticket cache");
}

static void load_sasl(struct loader *loader, struct client_config *out)
{
    static const char *const mechanisms[] = {"GSSAPI", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"};
    const char *wanted = nonempty(loader, "sasl.mechanism");
    for (size_t i = 0; i < COUNT_OF(mechanisms); i++)
        if (wanted ? strcasecmp(wanted, mechanisms[i]) == 0 : i == 0)
            out->sasl.mechanism = mechanisms[i];
    if (wanted && !out->sasl.mechanism)
        fail(loader, place_of(loader, "sasl.mechanism"), HINT_MECHANISMS,
             "zkadmin does not support %s as sasl.mechanism", safe_to_show(wanted));
    refuse_class(loader, "sasl.login.class");
    refuse_class(loader, "sasl.login.callback.handler.class");
    refuse_class(loader, "sasl.client.callback.handler.class");
    struct jaas_entry entry = load_jaas(loader);
    if (loader->failed)
        return;

    const char *place = arena_printf(loader->arena, "%s: line %u", entry.file, entry.line);
    bool kerberos_module = text_equal(entry.module, "com.sun.security.auth.module.Krb5LoginModule");
    if (!kerberos_module && !text_equal(entry.module, "org.apache.kafka.common.security.plain.PlainLoginModule") &&
        !text_equal(entry.module, "org.apache.kafka.common.security.scram.ScramLoginModule"))
        fail(loader, place, HINT_MECHANISMS, "zkadmin does not support %s as a login module",
             safe_to_show(entry.module));
    else if (kerberos_module != (out->sasl.mechanism == mechanisms[0]))
        fail(loader, place, "set sasl.mechanism to the one that this login is for",
             "this login module does not fit sasl.mechanism, which is %s%s", out->sasl.mechanism,
             wanted ? "" : " by default");
    else if (kerberos_module)
        take_kerberos(loader, &entry, place, &out->sasl);
    else
        take_password(loader, &entry, place, &out->sasl);
    out->krb5_conf = java_system_property(loader->arena, loader->kafka_opts, "java.security.krb5.conf");
}

bool client_config_parse(struct arena *arena, const char *file, const struct text *content, const char *kafka_opts,
                         file_reader *read_file, struct client_config *out, struct error *err)
{
    struct loader loader = {arena, file, kafka_opts, read_file, .err = err};
    *out = (struct client_config){0};
    if (!properties_parse(arena, file, content, &loader.properties, err))
        return false;
    const char *protocol = value_of(&loader, "security.protocol");
    if (protocol && !protocol_from_name(protocol, &out->protocol))
        fail(&loader, place_of(&loader, "security.protocol"), "use PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL",
             "%s is not a security.protocol", *protocol ? safe_to_show(protocol) : "an empty value");
    if (protocol_has_sasl(out->protocol))
        load_sasl(&loader, out);
    if (protocol_has_tls(out->protocol))
        load_tls(&loader, out);
    return !loader.failed;
}

bool client_config_load(struct arena *arena, const char *path, const char *kafka_opts, struct client_config *out,
                        struct error *err)
{
    struct text content;
    return file_read(arena, path, CLIENT_PROPERTIES_LIMIT, &content, err) &&
           client_config_parse(arena, file_display_name(path), &content, kafka_opts, file_read, out, err);
}
