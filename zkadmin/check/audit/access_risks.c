#include "check/audit/audit.h"

#include "check/advice.h"
#include "check/kafka_scripts.h"
#include "format/znodes/endpoints.h"
#include "model/paths.h"

#include <string.h>

#define KEY_SET_ACL "zookeeper.set.acl"

static const char *told_setting(const struct inspection *in, broker_id id, const char *key)
{
    const struct broker_view *told = view_broker(in->cluster->view, id);
    return told ? config_get(&told->config, key) : NULL;
}

/* Why somebody meant this cluster to be closed; NULL if nothing shows that. */
static const char *sign_of_security(const struct inspection *in)
{
    if (in->checkup->audit->access.any_locked)
        return "others are locked";
    VEC_EACH (broker, &in->cluster->brokers) {
        const char *authorizer = told_setting(in, broker->id, "authorizer.class.name");
        if (authorizer && *authorizer)
            return "the brokers check ACLs";
        struct znode node = {.data = broker->stored, .length = broker->stored ? strlen(broker->stored) : 0};
        struct endpoints listeners = all_endpoints(in->arena, broker->id, &node);
        VEC_EACH (listener, &listeners)
            if (listener->protocol != PROTOCOL_PLAINTEXT)
                return arena_printf(in->arena, "the brokers use %s", protocol_name(listener->protocol));
    }
    return NULL;
}

/* The script gives the znodes to whoever runs it, and so locks out each broker that logs in as anyone else. */
static const char *advice_for_open_znodes(const struct inspection *in)
{
    bool brokers_lock = in->cluster->brokers.count > 0;
    VEC_EACH (broker, &in->cluster->brokers)
        brokers_lock &= setting_is_on(told_setting(in, broker->id, KEY_SET_ACL));
    const char *tls = in->checkup->logins.zookeeper_has_tls ? ", and their TLS settings in --zk-tls-config-file" : "";
    return arena_printf(in->arena,
                        "%swith the brokers' own login to ZooKeeper in KAFKA_OPTS (any other would lock them out)%s, "
                        "run `zookeeper-security-migration.sh --zookeeper.acl secure --zookeeper.connect %s`. From "
                        "then on, zkadmin too needs that login to write",
                        brokers_lock ? ""
                                     : "first give all brokers one and the same login to ZooKeeper and " KEY_SET_ACL
                                       "=true, and restart them, which zkadmin roll does safely. Then, ",
                        tls, zookeeper_word(in));
}

/* As ZooKeeper's shell takes it; NULL if it cannot be written so. */
static const char *acl_text(struct arena *arena, const struct acl *acl)
{
    static const struct {
        int32_t bit;
        char letter;
    } letters[] = {{MAY_CREATE, 'c'}, {MAY_DELETE, 'd'}, {MAY_READ, 'r'}, {MAY_WRITE, 'w'}, {MAY_SET_ACL, 'a'}};
    struct text text = {0};
    VEC_EACH (entry, acl) {
        /* A digest is as good as a password to whoever can try many. */
        if (text_equal(entry->scheme, "digest") || strpbrk(entry->id, ", "))
            return NULL;
        text_printf(arena, &text, "%s%s:%s:", text.count ? "," : "", entry->scheme, entry->id);
        for (size_t i = 0; i < COUNT_OF(letters); i++)
            if (entry->permissions & letters[i].bit)
                text_append(arena, &text, &letters[i].letter, 1);
    }
    return text.items;
}

/* Kafka's script does not know of them. */
static void add_our_znodes(struct inspection *in, const struct acl *wanted)
{
    const char *acl = acl_text(in->arena, wanted);
    const char *remedy =
        acl ? arena_printf(in->arena,
                           "with the scripts of Kafka 2.4 or later, run `zookeeper-shell.sh %s setAcl -R %s %s`",
                           zookeeper_word(in), PATH_ZKADMIN, text_shell_word(in->arena, acl))
            : "give it the ACL of " PATH_ADMIN ", with getAcl and setAcl -R in zookeeper-shell.sh";
    add_finding(in, 1, remedy, "anyone who reaches ZooKeeper may change " PATH_ZKADMIN ", and so what a run moves");
}

void find_open_znodes(struct inspection *in)
{
    const struct znode_access *access = &in->checkup->audit->access;
    const char *sign = access->open.count > 0 ? sign_of_security(in) : NULL;
    if (sign)
        add_finding(in, access->open.count, advice_for_open_znodes(in),
                    "anyone who reaches ZooKeeper may change %zu of Kafka's znodes, though %s: %s", access->open.count,
                    sign, names_text(in->arena, &access->open, MOST_EXAMPLES));
    if (access->ours_are_open && access->admin)
        add_our_znodes(in, access->admin);
}
