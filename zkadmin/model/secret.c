#include "model/secret.h"

#include <string.h>
#include <strings.h>

/* Kafka encrypts its own passwords, as "encryptedPassword:...". A plug-in's are stored as they were typed. */
static const char *const signs[] = {"password", "passwd", "passphrase", "secret", "jaas", "credential", "private key"};
/* Too common to count in the middle of a key, as in sasl.oauthbearer.token.endpoint.url. */
static const char *const key_endings[] = {
    "api.key",    "api_key",        "apikey",       "access.key",        "accesskey",   "account.key",  "auth.key",
    "client.key", "encryption.key", "keystore.key", "license.key",       "private.key", "signing.key",  "token",
    ".pass",      ".pwd",           "certificates", "certificate.chain", "user.info",   "authorization"};

static bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && strcasecmp(text + length - tail, ending) == 0;
}

/* https://user:password@host */
static bool is_url_with_login(const char *value)
{
    const char *scheme_end = strstr(value, "://");
    return scheme_end && strchr(scheme_end, '@');
}

static bool config_is_secret(const char *key, const char *value)
{
    if (!value)
        return false;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strcasestr(key, signs[i]) || strcasestr(value, signs[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(key_endings); i++)
        if (ends_with(key, key_endings[i]))
            return true;
    return is_url_with_login(value);
}

const char *config_shown_value(const char *key, const char *value)
{
    return config_is_secret(key, value) ? "(hidden)" : value;
}

/* A store counts too: its file opens only with its password, which may be in server.properties, out of our sight. */
static bool changes_secret(const struct config_edit *edit)
{
    return config_is_secret(edit->key, edit->before) || config_is_secret(edit->key, edit->after) ||
           strstr(edit->key, "keystore.") || strstr(edit->key, "truststore.");
}

/* These make up a broker's listeners together, and a broker does not start if one of them does not fit the rest. */
static bool sets_up_listeners(const char *key)
{
    static const char *const parts[] = {"ssl.", "sasl.", "listeners", "listener.security.protocol.map",
                                        "principal.builder.class"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(key, parts[i]))
            return true;
    return false;
}

/* The keys of a plug-in begin alike: my.reporter.user belongs to my.reporter.password. */
static size_t plugin_prefix_length(const char *key)
{
    const char *first = strchr(key, '.'), *second = first ? strchr(first + 1, '.') : NULL;
    return first ? (size_t)((second ? second : first) - key) + 1 : strlen(key);
}

static bool depends_on(const char *key, const char *secret_key)
{
    bool of_listener = text_starts_with(secret_key, "listener.name.") || text_starts_with(secret_key, "ssl.") ||
                       text_starts_with(secret_key, "sasl.");
    if (of_listener)
        return sets_up_listeners(key);
    return strncmp(key, secret_key, plugin_prefix_length(secret_key)) == 0 || text_equal(key, "metric.reporters");
}

bool edit_stays_with_secret(const struct config_edits *edits, const struct config_edit *edit)
{
    const struct config_edit *other = edit;
    while (other > edits->items && text_equal(other[-1].entity, edit->entity))
        other--;
    for (; other < edits->items + edits->count && text_equal(other->entity, edit->entity); other++)
        if (changes_secret(other) && (other == edit || depends_on(edit->key, other->key)))
            return true;
    return false;
}
