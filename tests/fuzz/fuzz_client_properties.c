/* The input is a properties file and a JAAS file, and stands in for each file that it names. */
#include "auth/files/client_properties.h"
#include "auth/files/jaas.h"
#include "auth/files/zookeeper_properties.h"
#include "base/utf8.h"
#include "format/znodes/endpoints.h"
#include "fuzz.h"

static const struct text *every_file;

static bool read_input(struct arena *arena, const char *path, size_t limit, struct text *content, struct error *err)
{
    (void)arena, (void)path, (void)limit, (void)err;
    *content = *every_file;
    return true;
}

static const struct java_settings java = {"-Djava.security.auth.login.config=" FUZZ_FILE, NULL, read_input};

static bool load_for_zookeeper(struct arena *arena)
{
    struct error err = {0}, tls_err = {0};
    struct connection connection = {0};
    if (fuzz_file_taken(zookeeper_login_load(arena, &java, &connection, &err), &err) && connection.sasl.mechanism)
        PROMISE(connection.sasl.service && (login_is_kerberos(&connection.sasl) || connection.sasl.password));
    bool has_tls = fuzz_file_taken(zookeeper_tls_load(arena, FUZZ_FILE, &java, &connection, &tls_err), &tls_err);
    PROMISE(has_tls == connection_has_tls(&connection));
    return has_tls || connection.sasl.mechanism;
}

static bool load(struct arena *arena, const struct text *content)
{
    struct error err = {0};
    struct client_config config;
    if (!fuzz_file_taken(client_config_parse(arena, FUZZ_FILE, content, &java, &config, &err), &err))
        return false;
    const struct sasl_login *login = &config.sasl;
    if (protocol_has_sasl(config.protocol))
        PROMISE(text_equal(login->mechanism, "GSSAPI") ? login->service != NULL : login->user && login->password);
    return true;
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    struct error err = {0};
    struct properties properties;
    every_file = input;
    if (fuzz_file_taken(properties_parse(arena, FUZZ_FILE, input, &properties, &err), &err))
        VEC_EACH (property, &properties)
            PROMISE(utf8_is_valid(property->value, strlen(property->value)) &&
                    properties_find(&properties, property->key) >= property);
    java_system_property(arena, input->items, "a");
    struct znode registration = fuzz_znode(input->items, input->count);
    struct endpoint endpoint = choose_endpoint(arena, 1, &registration, NULL, PROTOCOL_SSL);
    PROMISE(endpoint.host ? *endpoint.host && endpoint.port > 0 : endpoint.why_none != NULL);

    struct text with_jaas_file = {0};
    text_printf(arena, &with_jaas_file, "security.protocol=SASL_PLAINTEXT");
    bool as_jaas = load(arena, &with_jaas_file);
    bool for_zookeeper = load_for_zookeeper(arena);
    return load(arena, input) || as_jaas || for_zookeeper;
}
