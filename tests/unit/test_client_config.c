#include "unit.h"

#include "auth/files/client_properties.h"
#include "auth/files/key_store.h"
#include "auth/files/zookeeper_properties.h"
#include "base/file.h"
#include "format/znodes/endpoints.h"

#define STORES "tests/fuzz/seeds/key_store/"
#define SASL "security.protocol=SASL_PLAINTEXT\n"
#define PLAIN SASL "sasl.mechanism=PLAIN\nsasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule "
#define KERBEROS SASL "sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required "
#define TRUST "security.protocol=SSL\nssl.truststore.location=" STORES
#define KEYS "security.protocol=SSL\nssl.keystore.password=store-s3cret\nssl.keystore.location=" STORES

static bool parse(struct arena *arena, const char *text, const char *options, struct client_config *out,
                  struct error *err)
{
    struct text content = {.items = (char *)text, .count = strlen(text)};
    return client_config_parse(arena, "f", &content, &(struct java_settings){options, NULL, file_read}, out, err);
}

TEST(client_config_errors_name_line_and_cause_and_no_secret)
{
    static const struct {
        const char *text, *place, *cause;
    } rows[] = {
        {"\nsecurity.protocol=TLS", "f: line 2: ", "TLS is not a security.protocol"},
        {"security.protocol=SSL\\\nssl.key.password=s3cret", "f: line 1: ", "this value is not"},
        {TRUST "trust.jks\\\nssl.truststore.password=s3cret", "f: line 2: ", "runs on into another property"},
        {SASL, "f: line 1: ", "SASL needs a login"},
        {SASL "sasl.mechanism=OAUTHBEARER", "f: line 2: ", "does not support OAUTHBEARER"},
        {SASL "sasl.login.callback.handler.class=a.Vault", "f: line 2: ", "a.Vault"},
        {SASL "sasl.jaas.config=a.IAMLoginModule required;", "f: line 2: ", "does not support a.IAMLoginModule"},
        {PLAIN "required username=\"a\" password=\"s3cret\"", "f: line 3: ", "a semicolon"},
        {PLAIN "required username=\"a\"\npassword=\"s3cret\";", "f: line 3: ", "a semicolon"},
        {PLAIN "required username=a password=x!s3cret;", "f: line 3: ", "quotes around a value"},
        {PLAIN "password=\"s3cret\";", "f: line 3: ", "`required`"},
        {PLAIN "required password=\"s3cret\";", "f: line 3: ", "needs a username and a password"},
        {PLAIN "required username=a password=s3cret tokenauth=true;", "f: line 3: ", "delegation tokens"},
        {PLAIN "required username=a password=\"${file:s3cret}\";\nconfig.providers=file", "f: line 3: ", "providers"},
        {PLAIN "required;\nsasl.mechanism=", "f: line 3: ", "GSSAPI by default"},
        {KERBEROS "useTicketCache=true;", "f: line 2: ", "the name of the brokers' service"},
        {KERBEROS "serviceName=kafka keyTab=k;", "f: line 2: ", "a key tab or a ticket cache"},
        {TRUST "none", "f: line 2: ", "No such file"},
        {TRUST "../../fuzz.h", "f: line 2: ", "not a JKS, PKCS12 or PEM store"},
        {TRUST "trust.jks\nssl.truststore.password=wrong-s3cret", "f: line 2: ", "password is wrong"},
        {TRUST "trust.p12\nssl.truststore.password=wrong-s3cret", "f: line 2: ", "password is wrong"},
        {TRUST "trust.p12", "f: line 2: ", "needs a password"},
        {TRUST "trust.jks\nssl.truststore.certificates=x", "f: line 2: ", "both"},
        {KEYS "admin.jks", "f: line 3: ", "the private key's password is wrong"},
        {KEYS "admin.pem", "f: line 3: ", "the private key's password is wrong"},
        {"security.protocol=SSL\nssl.keystore.key=-----BEGIN X----- s3cret -----END X-----",
         "f: line 2: ", "no private key"},
        {"security.protocol=SSL\nssl.keystore.key=-----BEGIN PRIVATE KEY----- s3cret", "f: line 2: ", "no END line"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err = {0};
        struct client_config config;
        EXPECT(!parse(arena, rows[i].text, NULL, &config, &err) && err.kind == ERR_INPUT && err.hint[0] &&
                   text_starts_with(err.message, rows[i].place) && strstr(err.message, rows[i].cause) &&
                   !strstr(err.message, "s3cret") && !strstr(err.hint, "s3cret"),
               "%s: %s", rows[i].text, err.message);
    }
}

TEST(client_config_logins)
{
    struct error err;
    struct client_config config;
    const char *options = "-Djava.security.auth.login.config=tests/fuzz/seeds/client_properties/client.jaas";
    REQUIRE(parse(arena, PLAIN "required \\\r\n username=\"a\" password=\" b\\\\\"\";  ", options, &config, &err));
    EXPECT_TEXT(config.sasl.password, " b\"");
    REQUIRE(parse(arena, "security.protocol : sasl_ssl \r\n", options, &config, &err));
    EXPECT(config.protocol == PROTOCOL_SASL_SSL && !config.any_host_name, "host names are verified by default");
    EXPECT_TEXT(config.sasl.mechanism, "GSSAPI");
    EXPECT_TEXT(config.sasl.key_tab, "/k");
    EXPECT_TEXT(config.sasl.principal, "a@B");
    REQUIRE(parse(arena, "ssl.truststore.location=none\nsasl.mechanism=OAUTHBEARER", NULL, &config, &err));
    EXPECT_NUMBER(config.protocol, PROTOCOL_PLAINTEXT, "what the protocol does not use is not read");
}

static bool same_der(struct der a, struct der b)
{
    return a.length && a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

TEST(every_kind_of_store_gives_the_same_key_and_no_cut_one_does)
{
    static const struct {
        const char *file, *password, *key_password;
        size_t chain;
    } rows[] = {
        {"unencrypted.pem", NULL, NULL, 1},
        {"admin.pem", NULL, "key-s3cret", 2},
        {"admin.jks", "store-s3cret", "key-s3cret", 2},
        {"admin.jks", NULL, "key-s3cret", 2},
        {"admin.p12", "store-s3cret", NULL, 2},
        {"admin-rc2.p12", "store-s3cret", NULL, 1},
        {"unsigned.p12", "store-s3cret", "key-s3cret", 1},
    };
    struct key_store first = {0}, store;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err = {0};
        struct key_store_source source = {rows[i].file, {0}, rows[i].password, rows[i].key_password, true, "a", "b"};
        REQUIRE(
            file_read(arena, arena_printf(arena, STORES "%s", rows[i].file), KEY_STORE_LIMIT, &source.content, &err));
        if (!EXPECT(key_store_parse(arena, &source, &store, &err), "%s", err.message))
            return;
        first = i ? first : store;
        REQUIRE(store.keys.count == 1);
        const struct private_key *key = store.keys.items, *same = first.keys.items;
        EXPECT(same_der(key->key, same->key), "%s: the key", rows[i].file);
        EXPECT(same_der(key->chain.items[0], same->chain.items[0]), "%s: its certificate", rows[i].file);
        EXPECT_NUMBER(key->chain.count, rows[i].chain, rows[i].file);
        for (size_t length = 0; length + 30 < source.content.count; length += 29) {
            struct key_store_source cut = source;
            cut.content = (struct text){.items = arena_strndup(arena, source.content.items, length), .count = length};
            EXPECT(!key_store_parse(arena, &cut, &store, &err), "%s cut at %zu", rows[i].file, length);
        }
    }
}

TEST(endpoints_are_chosen_by_protocol_and_name)
{
    const char *several = "{\"listener_security_protocol_map\":{\"IN\":\"SSL\",\"OUT\":\"SSL\",\"P\":\"PLAINTEXT\"},"
                          "\"endpoints\":[\"IN://a:1\",\"OUT://[::1]:2\",\"P://c:3\"],\"host\":null,\"port\":-1}";
    const struct {
        const char *znode, *listener;
        enum security_protocol protocol;
        const char *expected;
    } rows[] = {
        {several, NULL, PROTOCOL_PLAINTEXT, "c 3"},
        {several, NULL, PROTOCOL_SSL, "a 1"},
        {several, "out", PROTOCOL_SSL, "::1 2"},
        {several, "OUT", PROTOCOL_PLAINTEXT, "no PLAINTEXT listener named OUT is registered; there is only IN (SSL)"},
        {"{\"endpoints\":[\"SASL_SSL://a:1\"]}", NULL, PROTOCOL_SASL_SSL, "a 1"},
        {"{\"endpoints\":[\"PLAINTEXTSASL://a:1\"]}", NULL, PROTOCOL_SASL_PLAINTEXT, "a 1"},
        {"{\"host\":\"old\",\"port\":9092}", NULL, PROTOCOL_PLAINTEXT, "old 9092"},
        {"{\"endpoints\":[\"SSL://a:70000\"]}", NULL, PROTOCOL_SSL, "no SSL listener is registered"},
        {"{\"endpoints\":[\"SSL://a\"]}", NULL, PROTOCOL_SSL, "its znode is unreadable"},
        {NULL, NULL, PROTOCOL_PLAINTEXT, "its znode is unreadable"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct znode node = {.data = rows[i].znode, .length = rows[i].znode ? strlen(rows[i].znode) : 0};
        struct endpoint endpoint = choose_endpoint(arena, 7, &node, rows[i].listener, rows[i].protocol);
        const char *got =
            endpoint.why_none ? endpoint.why_none : arena_printf(arena, "%s %d", endpoint.host, endpoint.port);
        EXPECT(endpoint.id == 7 && text_starts_with(got, rows[i].expected), "row %zu: %s", i, got);
    }
}

static const char *file_text;

static bool read_text(struct arena *arena, const char *path, size_t limit, struct text *content, struct error *err)
{
    if (!text_equal(path, "f"))
        return file_read(arena, path, limit, content, err);
    *content = (struct text){.items = (char *)file_text, .count = strlen(file_text)};
    return true;
}

#define ZOOKEEPER_TLS "zookeeper.ssl.client.enable=true\n"

TEST(zookeeper_tls_checks_host_names_unless_the_file_clearly_says_no)
{
    static const struct {
        const char *text, *options;
        enum host_check check;
    } rows[] = {
        {ZOOKEEPER_TLS, NULL, HOST_CHECK_REFUSES},
        {"\xef\xbb\xbfzookeeper.client.secure = TRUE \r\n", NULL, HOST_CHECK_REFUSES},
        {ZOOKEEPER_TLS "zookeeper.ssl.endpoint.identification.algorithm=https", NULL, HOST_CHECK_REFUSES},
        {ZOOKEEPER_TLS "zookeeper.ssl.endpoint.identification.algorithm=", NULL, HOST_CHECK_OFF},
        {ZOOKEEPER_TLS "ssl.endpoint.identification.algorithm=", NULL, HOST_CHECK_REFUSES},
        {ZOOKEEPER_TLS, "-Dzookeeper.ssl.hostnameVerification=false", HOST_CHECK_OFF},
        {ZOOKEEPER_TLS "zookeeper.ssl.hostnameVerification=true", "-Dzookeeper.ssl.hostnameVerification=false",
         HOST_CHECK_REFUSES},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct connection connection = {0};
        struct error err = {0};
        file_text = rows[i].text;
        bool ok = zookeeper_tls_load(arena, "f", &(struct java_settings){rows[i].options, NULL, read_text}, &connection,
                                     &err);
        EXPECT(ok && connection_has_tls(&connection) && connection.tls.host_check == rows[i].check, "row %zu: %s", i,
               err.message);
    }
}

TEST(zookeeper_files_errors_name_place_and_cause_and_no_secret)
{
    static const struct {
        bool is_jaas;
        const char *text, *options, *words;
    } rows[] = {
        {false, "broker.id=1", NULL, "f: zookeeper.ssl.client.enable is not true"},
        {false, ZOOKEEPER_TLS "zookeeper.ssl.crl.enable=true", NULL, "f: line 2: zookeeper.ssl.crl.enable is on"},
        {false, ZOOKEEPER_TLS, "-Dzookeeper.ssl.ocsp=true", "KAFKA_OPTS: zookeeper.ssl.ocsp is on"},
        {false, ZOOKEEPER_TLS "zookeeper.ssl.endpoint.identification.algorithm=HTTP", NULL, "line 2: HTTP is not"},
        {false, ZOOKEEPER_TLS "zookeeper.ssl.keystore.location=none.jks", NULL, "f: line 2: none.jks"},
        {false,
         ZOOKEEPER_TLS "zookeeper.ssl.keystore.password=s3cret\nzookeeper.ssl.keystore.location=" STORES "admin.p12",
         NULL, "check zookeeper.ssl.keystore.password"},
        {true, "KafkaClient { a.B required; };", NULL, "f: it has no section Client"},
        {true, "\nClient { a.Vault required password=\"s3cret\"; };", NULL,
         "f: line 2: zkadmin does not support a.Vault"},
        {true, "Client { " JAAS_PLAIN_MODULE " required password=\"s3cret\"; };", NULL, "needs a username"},
        {true, "Client { " JAAS_KERBEROS_MODULE " required; };", NULL, "needs a key tab or a ticket cache"},
        {true, "Client { " JAAS_KERBEROS_MODULE " required useTicketCache=true; };", "-Dzookeeper.server.principal=zk",
         "KAFKA_OPTS: zookeeper.server.principal names no host"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct connection connection = {0};
        struct error err = {0};
        struct java_settings java = {rows[i].options, "f", read_text};
        file_text = rows[i].text;
        bool ok = rows[i].is_jaas ? zookeeper_login_load(arena, &java, &connection, &err)
                                  : zookeeper_tls_load(arena, "f", &java, &connection, &err);
        const char *said = arena_printf(arena, "%s; %s", err.message, err.hint);
        EXPECT(!ok && err.kind == ERR_INPUT && strstr(said, rows[i].words) && !strstr(said, "s3cret"), "row %zu: %s", i,
               said);
        EXPECT(!connection.sasl.mechanism && !connection_has_tls(&connection), "row %zu filled the connection", i);
    }
}
