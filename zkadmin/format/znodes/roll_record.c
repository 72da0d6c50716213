#include "format/znodes/roll_record.h"

#include "auth/crypto.h"
#include "format/json/read.h"
#include "format/json/write.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#define LONGEST_MS (INT64_C(1) << 53)

/* Part of the format. A tenth of a second for each guess at a password in the command. */
enum { DIGEST_ROUNDS = 200 * 1000 };

const char *roll_command_digest(struct arena *arena, const struct names *command, const char *salt)
{
    struct text words = {0}, hex = {0};
    VEC_EACH (word, command)
        text_printf(arena, &words, "%zu:%s", strlen(*word), *word);
    unsigned char digest[SHA256_DIGEST_LENGTH];
    crypto_set_up();
    if (!PKCS5_PBKDF2_HMAC(words.items, (int)words.count, (const unsigned char *)salt, (int)strlen(salt), DIGEST_ROUNDS,
                           EVP_sha256(), sizeof digest, digest))
        abort();
    for (size_t i = 0; i < sizeof digest; i++)
        text_printf(arena, &hex, "%02x", digest[i]);
    return text_string(&hex);
}

const char *encode_roll(struct arena *arena, const struct roll *roll)
{
    struct text text = {0};
    struct json_writer out = json_to_text(arena, &text, JSON_ONE_LINE);
    json_begin_object(&out, NULL);
    json_put_int(&out, "version", ROLL_RECORD_VERSION);
    json_put_string(&out, "token", roll->holder.token);
    json_put_string(&out, "user", roll->holder.user);
    json_put_string(&out, "host", roll->holder.host);
    json_put_int(&out, "pid", roll->holder.pid);
    json_put_string(&out, "started_by", roll->started_by);
    json_put_string(&out, "reason", roll->reason);
    json_put_string(&out, "awaited_window", roll->awaited_window);
    json_put_int(&out, "started_ms", roll->started_ms);
    json_put_int(&out, "updated_ms", roll->updated_ms);
    json_put_bool(&out, "whole_cluster", roll->whole_cluster);
    json_put_bool(&out, "cancelled", roll->cancelled);
    json_put_bool(&out, "given_up", roll->given_up);
    json_put_string(&out, "command_salt", roll->command_salt);
    json_put_string(&out, "command_digest", roll->command_digest);
    json_put_brokers(&out, "brokers", roll->brokers);
    json_put_brokers(&out, "done", roll->done);
    if (roll->current.broker != NO_BROKER) {
        json_begin_object(&out, "current");
        json_put_int(&out, "broker", roll->current.broker);
        json_put_int(&out, "since_ms", roll->current.since_ms);
        json_put_int(&out, "registered_zxid", roll->current.registered_zxid);
        json_put_string(&out, "host", roll->current.host);
        json_put_int(&out, "pid", roll->current.pid);
        json_put_bool(&out, "failed", roll->current.failed);
        json_put_bool(&out, "succeeded", roll->current.succeeded);
        json_put_names(&out, "listeners", &roll->current.listeners);
        json_put_bool(&out, "shared_an_isr", roll->current.shared_an_isr);
        json_put_int(&out, "leaderless", roll->current.leaderless);
        json_end_object(&out);
    }
    json_end_object(&out);
    return text_string(&text);
}

static struct restart get_restart(struct arena *arena, struct json object, int64_t updated_ms)
{
    struct restart restart = {.broker = NO_BROKER};
    if (!json_is_set(object))
        return restart;
    restart.broker = json_as_int32(json_get(object, "broker"), 0);
    struct json since = json_find(object, "since_ms");
    restart.since_ms = json_is_set(since) ? json_as_int64(since, 0, LONGEST_MS) : updated_ms;
    restart.registered_zxid = json_as_int64(json_get(object, "registered_zxid"), INT64_MIN, INT64_MAX);
    restart.host = json_as_string(json_get(object, "host"));
    restart.pid = json_as_int32(json_get(object, "pid"), 0);
    restart.failed = json_as_bool(json_get(object, "failed"));
    restart.succeeded = json_as_bool(json_find(object, "succeeded"));
    JSON_EACH (name, json_find(object, "listeners"))
        VEC_PUSH(arena, &restart.listeners, json_as_string(name));
    names_sort_unique(&restart.listeners);
    restart.shared_an_isr = json_as_bool(json_find(object, "shared_an_isr"));
    struct json leaderless = json_find(object, "leaderless");
    restart.leaderless = json_is_set(leaderless) ? json_as_int32(leaderless, 0) : LEADERLESS_UNKNOWN;
    return restart;
}

bool decode_roll(struct arena *arena, const struct znode *node, struct roll *roll, struct error *err)
{
    struct json_document document = {.arena = arena, .err = err};
    struct json root = json_parse(&document, node->data, node->length), version = json_get(root, "version");
    if (json_as_int32(version, 1) > ROLL_RECORD_VERSION)
        json_fail(version, "a newer zkadmin wrote it, in format %d", json_as_int32(version, 1));
    *roll = (struct roll){.exists = true, .version = node->version};
    roll->holder.token = json_as_string(json_get(root, "token"));
    roll->holder.user = json_as_string(json_get(root, "user"));
    roll->holder.host = json_as_string(json_get(root, "host"));
    roll->holder.pid = json_as_int32(json_find(root, "pid"), 0);
    roll->started_by = json_as_string_or_null(json_find(root, "started_by"));
    if (!roll->started_by)
        roll->started_by = arena_printf(arena, "%s@%s", roll->holder.user, roll->holder.host);
    roll->reason = json_as_string_or_null(json_find(root, "reason"));
    roll->awaited_window = json_as_string_or_null(json_find(root, "awaited_window"));
    roll->started_ms = json_as_int64(json_get(root, "started_ms"), 0, LONGEST_MS);
    roll->updated_ms = json_as_int64(json_get(root, "updated_ms"), 0, LONGEST_MS);
    roll->whole_cluster = json_as_bool(json_get(root, "whole_cluster"));
    roll->cancelled = json_as_bool(json_find(root, "cancelled"));
    roll->given_up = json_as_bool(json_find(root, "given_up"));
    roll->command_salt = json_as_string_or_null(json_find(root, "command_salt"));
    roll->command_digest = roll->command_salt ? json_as_string_or_null(json_get(root, "command_digest")) : NULL;
    roll->brokers = json_as_brokers(json_get(root, "brokers"));
    roll->done = json_as_brokers(json_get(root, "done"));
    roll->current = get_restart(arena, json_find(root, "current"), roll->updated_ms);
    broker_id current = roll->current.broker;
    if (!brokers_are_legal_replicas(roll->brokers) || !brokers_contain_all(roll->brokers, roll->done) ||
        (current != NO_BROKER && (!brokers_contain(roll->brokers, current) || brokers_contain(roll->done, current))))
        json_fail(root, "its lists of brokers contradict each other");
    return json_ok(root);
}
