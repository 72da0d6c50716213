#include "auth/files/java_loader.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-$"

const char *loader_place(const struct loader *loader, const char *key)
{
    const struct property *property = properties_find(&loader->properties, key);
    if (property && property->line == 0)
        return "KAFKA_OPTS";
    return property ? arena_printf(loader->arena, "%s: line %u", loader->file, property->line) : loader->file;
}

void loader_fail(struct loader *loader, const char *place, const char *hint, const char *format, ...)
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
const char *safe_to_show(const char *name)
{
    return name[strspn(name, NAME_CHARACTERS)] ? "this value" : name;
}

const char *loader_value(struct loader *loader, const char *key)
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
        loader_fail(loader, loader_place(loader, key), "write the value itself into a file that only you can read",
                    "%s uses config.providers, which zkadmin does not support", key);
    return loader->failed ? NULL : arena_strndup(loader->arena, start, (size_t)(end - start));
}

const char *loader_nonempty(struct loader *loader, const char *key)
{
    const char *value = loader_value(loader, key);
    return value && *value ? value : NULL;
}

const char *loader_public_value(struct loader *loader, const char *key)
{
    const char *value = loader_nonempty(loader, key), *word = value ? strcasestr(value, "password") : NULL;
    if (word && strpbrk(word, "=: \t"))
        loader_fail(loader, loader_place(loader, key),
                    "put each property on its own line, with no backslash at its end",
                    "the value of %s runs on into another property", key);
    return loader->failed ? NULL : value;
}

static bool read_named_file(struct loader *loader, const char *place, const char *path, size_t limit,
                            struct text *content)
{
    /* To Java, "-" is a file like any other. */
    if (!loader->java.read_file(loader->arena, text_equal(path, "-") ? "./-" : path, limit, content, loader->err)) {
        error_fill_place(loader->err, "%s", place);
        loader->failed = true;
    }
    return !loader->failed;
}

void loader_read_store(struct loader *loader, const char *location_key, const char *pem_key,
                       struct key_store_source source, struct key_store *out)
{
    const char *path = loader_public_value(loader, location_key), *place = loader_place(loader, location_key);
    if (path && source.content.count)
        loader_fail(loader, place, "remove one of them", "both %s and %s are set", location_key, pem_key);
    if (loader->failed || (!path && !source.content.count) ||
        (path && !read_named_file(loader, place, path, KEY_STORE_LIMIT, &source.content)))
        return;
    source.password = loader_value(loader, source.password_setting);
    source.key_password = source.with_key ? loader_value(loader, source.key_password_setting) : NULL;
    source.name =
        arena_printf(loader->arena, "%s: %s", path ? place : loader_place(loader, pem_key), path ? path : pem_key);
    loader->failed = loader->failed || !key_store_parse(loader->arena, &source, out, loader->err);
}

static const char *without_file_scheme(const char *path)
{
    return path && text_starts_with(path, "file:") ? path + strlen("file:") : path;
}

const char *jaas_file_of(struct arena *arena, const char *kafka_opts)
{
    const char *path = java_system_property(arena, kafka_opts, "java.security.auth.login.config");
    return path ? without_file_scheme(path + (*path == '=')) : NULL; /* "==" tells Java to read no other file */
}

struct jaas_entry loader_read_jaas(struct loader *loader, const char *place, const char *path, const char *section)
{
    struct jaas_entry entry = {0};
    struct text content;
    if (read_named_file(loader, place, path, CLIENT_PROPERTIES_LIMIT, &content))
        loader->failed = !jaas_parse_file(loader->arena, path, &content, section, &entry, loader->err);
    return entry;
}

void loader_take_password(struct loader *loader, const struct jaas_entry *entry, struct sasl_login *out)
{
    out->user = jaas_option(entry, "username");
    out->password = jaas_option(entry, "password");
    if (!out->user || !*out->user || !out->password || !*out->password)
        loader_fail(loader, jaas_place(loader->arena, entry), "add username=\"...\" password=\"...\" to the entry",
                    "%s needs a username and a password in the JAAS config", out->mechanism);
}

void loader_take_tickets(struct loader *loader, const struct jaas_entry *entry, struct sasl_login *out)
{
    out->principal = jaas_option(entry, "principal");
    out->krb5_conf = java_system_property(loader->arena, loader->java.kafka_opts, "java.security.krb5.conf");
    if (jaas_option_is_on(entry, "useKeyTab"))
        out->key_tab = without_file_scheme(jaas_option(entry, "keyTab"));
    if (jaas_option_is_on(entry, "useTicketCache"))
        out->ticket_cache = jaas_option(entry, "ticketCache");
    else if (!out->key_tab)
        loader_fail(loader, jaas_place(loader->arena, entry),
                    "add useKeyTab=true keyTab=\"FILE\" principal=\"NAME\", or useTicketCache=true",
                    "GSSAPI needs a key tab or a ticket cache");
}
