/* The input is a properties file and a JAAS file, and stands in for each file that it names. */
#include "base/utf8.h"
#include "format/client_properties.h"
#include "format/endpoints.h"
#include "format/jaas.h"
#include "fuzz.h"

static const struct text *every_file;

static bool read_input(struct arena *arena, const char *path, size_t limit, struct text *content, struct error *err)
{
    (void)arena, (void)path, (void)limit, (void)err;
    *content = *every_file;
    return true;
}

static bool load(struct arena *arena, const struct text *content)
{
    struct error err = {0};
    struct client_config config;
    const char *options = "-Djava.security.auth.login.config=" FUZZ_FILE;
    if (!fuzz_file_taken(client_config_parse(arena, FUZZ_FILE, content, options, read_input, &config, &err), &err))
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
    return load(arena, input) || as_jaas;
}
