#include "cli/options/credentials.h"

#include "auth/files/zookeeper_properties.h"
#include "base/file.h"

#include <stddef.h>
#include <sys/stat.h>

#define AT(field) offsetof(struct options, field)

static const struct credential {
    const char *key;
    size_t offset;
    enum { PLAIN, SECRET, PATH } kind;
    const char *needs, *excludes;
} credentials[] = {
    {"digest", AT(connection.digest), SECRET, NULL, NULL},
    {"sasl-user", AT(connection.sasl.user), PLAIN, "sasl-password", NULL},
    {"sasl-password", AT(connection.sasl.password), SECRET, "sasl-user", NULL},
    {"jaas-file", AT(jaas_file), PATH, NULL, "sasl-user"},
    {"tls-ca", AT(connection.tls.files.ca), PATH, "tls-certificate", NULL},
    {"tls-certificate", AT(connection.tls.files.certificate), PATH, "tls-key", NULL},
    {"tls-key", AT(connection.tls.files.key), PATH, "tls-ca", NULL},
    {"tls-key-password", AT(connection.tls.files.key_password), SECRET, "tls-key", NULL},
    {"zk-tls-config-file", AT(zk_tls_config_file), PATH, NULL, "tls-ca"},
    {"tls-check-host", AT(tls_check_host), PLAIN, NULL, NULL},
};
static const struct credential *const credentials_end = credentials + COUNT_OF(credentials);

const struct credential *credential_named(const char *key)
{
    for (const struct credential *credential = credentials; credential < credentials_end; credential++)
        if (text_equal(credential->key, key))
            return credential;
    return NULL;
}

void add_credential_keys(struct arena *arena, struct names *keys)
{
    for (const struct credential *credential = credentials; credential < credentials_end; credential++)
        VEC_PUSH(arena, keys, credential->key);
}

bool credential_is_path(const struct credential *credential)
{
    return credential->kind == PATH;
}

static const char **field_of(struct context *ctx, const struct credential *credential)
{
    return (const char **)((char *)&ctx->options + credential->offset);
}

static bool is_yes(const char *value)
{
    return strcasecmp(value, "yes") == 0 || strcasecmp(value, "true") == 0;
}

static bool is_no(const char *value)
{
    return strcasecmp(value, "no") == 0 || strcasecmp(value, "false") == 0;
}

bool credential_take(struct context *ctx, const struct credential *credential, const char *value)
{
    if (!*value) {
        error_set(&ctx->err, ERR_INPUT, "%s: the value is empty", credential->key);
        return error_hint(&ctx->err, "give it a value, or remove the line");
    }
    if (text_equal(credential->key, "digest") && (value[0] == ':' || !strchr(value, ':'))) {
        error_set(&ctx->err, ERR_INPUT, "digest: the value is not USER:PASSWORD");
        return error_hint(&ctx->err, "give the user, a colon, and the password itself rather than its hash");
    }
    if (text_equal(credential->key, "tls-check-host") && !is_yes(value) && !is_no(value)) {
        error_set(&ctx->err, ERR_INPUT, "tls-check-host: the value is neither yes nor no");
        return error_hint(&ctx->err, "write yes to refuse a certificate for another host name, or no to accept it");
    }
    *field_of(ctx, credential) = value;
    return true;
}

bool credentials_check(struct context *ctx)
{
    const char *path = ctx->options.config;
    bool holds_secret = false;
    for (const struct credential *credential = credentials; credential < credentials_end; credential++) {
        if (!*field_of(ctx, credential))
            continue;
        holds_secret |= credential->kind == SECRET;
        if (credential->needs && !*field_of(ctx, credential_named(credential->needs))) {
            error_set(&ctx->err, ERR_INPUT, "%s: %s needs %s", file_display_name(path), credential->key,
                      credential->needs);
            return error_hint(&ctx->err, "add it, or remove the line; see docs/reference/security.md");
        }
        if (credential->excludes && *field_of(ctx, credential_named(credential->excludes))) {
            error_set(&ctx->err, ERR_INPUT, "%s: both %s and %s are set", file_display_name(path), credential->key,
                      credential->excludes);
            return error_hint(&ctx->err, "keep one of them; see docs/reference/security.md");
        }
    }
    struct stat status;
    if (holds_secret && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & S_IROTH)
        context_warn(ctx, "%s holds a password, and every user can read it: chmod o-r %s", path,
                     text_shell_word(ctx->arena, path));
    return true;
}

static void warn(void *task, const char *sentence)
{
    task_warn(task, "%s", sentence);
}

/* As Kafka's scripts do. They too go on when they cannot log in, since ZooKeeper may not ask for it. */
static bool load_from_kafka_opts(struct context *ctx, const struct java_settings *java)
{
    struct connection *connection = &ctx->options.connection;
    struct error err;
    connection->sasl_is_optional = true;
    if (!zookeeper_login_load(ctx->arena, java, connection, &err))
        context_warn(ctx, "going on without the login of KAFKA_OPTS: %s", err.message);
    if (zk_has_own_client)
        return zookeeper_tls_load(ctx->arena, NULL, java, connection, &ctx->err);
    struct connection unused = {0};
    if (!zookeeper_tls_load(ctx->arena, NULL, java, &unused, &err) || connection_has_tls(&unused))
        context_warn(ctx,
                     "going on without the TLS of KAFKA_OPTS, which this build lacks: see docs/reference/security.md");
    return true;
}

bool credentials_load(struct context *ctx)
{
    struct options *options = &ctx->options;
    struct connection *connection = &options->connection;
    struct java_settings java = ctx->task.asking.java;
    connection->warn = warn;
    connection->context = &ctx->task;
    if (connection->sasl.user)
        connection->sasl = zookeeper_password_login(connection->sasl.user, connection->sasl.password);
    if ((options->jaas_file && !zookeeper_login_load(ctx->arena, &java, connection, &ctx->err)) ||
        (options->zk_tls_config_file &&
         !zookeeper_tls_load(ctx->arena, options->zk_tls_config_file, &java, connection, &ctx->err)))
        return false;
    bool has_credentials = connection->digest || connection->sasl.mechanism || connection_has_tls(connection);
    if (ctx->is_drop_in && !has_credentials && !load_from_kafka_opts(ctx, &java))
        return false;
    if (options->tls_check_host)
        connection->tls.host_check = is_yes(options->tls_check_host) ? HOST_CHECK_REFUSES : HOST_CHECK_OFF;
    return true;
}
