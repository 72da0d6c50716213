/* ACLs, quotas and SCRAM users come back only when asked, since that can revive a revoked login. What was granted after
 * the snapshot has clients that rely on it, and goes only with --allow-downtime. */
#include "rollback/repair_access.h"

#include "format/znodes/access.h"
#include "format/znodes/differences.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"

#define STOPS_CLIENTS "which can stop the clients that use it; add --allow-downtime"

static bool is_wanted(const struct repair_input *in, enum change_subject subject)
{
    return in->only & (subject == SUBJECT_ACL ? ONLY_ACLS : subject == SUBJECT_QUOTA ? ONLY_QUOTAS : ONLY_USERS);
}

static struct znode znode_in(struct arena *arena, const struct snapshot *snapshot, const char *path)
{
    struct znode node = {.path = path};
    snapshot_answer(arena, snapshot, &node, READ_DATA);
    return node;
}

static void put(struct arena *arena, struct txn *txn, const struct znode *now, const char *text)
{
    if (now->status == ZNODE_FOUND)
        txn_set(arena, txn, now->path, now->version, text);
    else
        txn_create(arena, txn, OP_CREATE, now->path, text);
}

/* Without it, Kafka's own changes of ACLs fail half way. */
static void renew_notice_folder(struct repairer *r, const char *folder, bool exists, const char *acls)
{
    if (exists || !(r->in->only & ONLY_ACLS) || !snapshot_find(r->in->saved, acls))
        return;
    txn_create(r->arena, begin_write(r, "%s: made anew", folder), OP_CREATE, folder, NULL);
    remark_add(r->arena, &r->out.conflicts, folder,
               "it was lost, so running brokers hear of no change of ACLs; restart them with `zkadmin roll`");
}

static void add_acl_notices(struct repairer *r, struct txn *txn, const char *path)
{
    const char *folder = acl_notice_folder(path);
    if (!(text_equal(folder, PATH_ACL_CHANGES) ? r->in->acl_notices : r->in->prefixed_acl_notices))
        return;
    struct names notices = encode_acl_notices(r->arena, path, r->in->prefixed_acl_notices);
    VEC_EACH (notice, &notices)
        txn_create(r->arena, txn, OP_CREATE_SEQUENTIAL, arena_printf(r->arena, "%s/acl_changes_", folder), *notice);
}

static void bring_back_acl(struct repairer *r, const struct access_change *change)
{
    struct arena *arena = r->arena;
    struct znode now = znode_in(arena, r->in->access, change->path),
                 saved = znode_in(arena, r->in->saved, change->path);
    const char *subject = arena_printf(arena, "the ACL of %s", change->name);
    struct text shown = {0};
    bool keeps_newer = false;
    VEC_EACH (rule, &change->details) {
        if (text_equal(rule->after, UNREADABLE_CONTENT)) {
            remark_add(arena, &r->out.conflicts, subject, "not changed, because the snapshot's cannot be read");
            return;
        }
        if (!rule->after && !r->in->guards->allow_downtime)
            keeps_newer = true;
        else
            text_printf(arena, &shown, "%s%s %s", shown.count ? "; " : "", rule->after ? "gets" : "loses",
                        rule->after ? rule->after : rule->before);
    }
    if (keeps_newer)
        remark_add(arena, &r->out.conflicts, subject, "a newer rule is not removed, " STOPS_CLIENTS);
    if (shown.count == 0)
        return;
    struct txn *txn = begin_write(r, "%s: %s", subject, shown.items);
    if (saved.status == ZNODE_MISSING)
        txn_delete(arena, txn, now.path, now.version);
    else
        put(arena, txn, &now, keeps_newer ? encode_acl_union(arena, &saved, &now) : saved.data);
    add_acl_notices(r, txn, change->path);
}

/* Why that key stays as it is, or NULL. */
static const char *obstacle_of_key(const struct repairer *r, const struct access_change *change,
                                   const struct change_detail *detail)
{
    if (text_equal(detail->after, UNREADABLE_CONTENT) || text_equal(detail->before, UNREADABLE_CONTENT))
        return "not changed, because its znode cannot be read, now or in the snapshot";
    if (change->subject == SUBJECT_QUOTA)
        return NULL;
    if (credentials_were_left_out(r->in->saved, change->path))
        return "the snapshot was taken without --all, and has no credentials; set them with kafka-configs.sh";
    return detail->before && !r->in->guards->allow_downtime ? "a newer password is not taken away, " STOPS_CLIENTS
                                                            : NULL;
}

/* One znode holds a user's quotas and credentials, so these `count` changes are one write. */
static void bring_back_entity(struct repairer *r, const struct access_change *changes, size_t count)
{
    struct arena *arena = r->arena;
    struct znode now = znode_in(arena, r->in->access, changes->path),
                 old = znode_in(arena, r->in->saved, changes->path);
    struct config config = {0}, saved = {0};
    struct error ignored;
    struct text shown = {0};
    decode_config(arena, &now, &config, &ignored);
    decode_config(arena, &old, &saved, &ignored);
    for (const struct access_change *change = changes; change < changes + count; change++) {
        VEC_EACH (detail, &change->details) {
            const char *obstacle = obstacle_of_key(r, change, detail);
            if (obstacle) {
                remark_add(arena, &r->out.conflicts, arena_printf(arena, "%s of %s", detail->key, change->name), "%s",
                           obstacle);
                continue;
            }
            config_set(arena, &config, detail->key, config_get(&saved, detail->key));
            text_printf(arena, &shown, "%s%s %s", shown.count ? ", " : "", detail->key,
                        !detail->after                    ? "is removed"
                        : change->subject == SUBJECT_USER ? "comes back"
                                                          : arena_printf(arena, "becomes %s", detail->after));
        }
    }
    if (shown.count == 0)
        return;
    struct txn *txn = begin_write(r, "%s: %s", changes->name, shown.items);
    put(arena, txn, &now, encode_config(arena, &config));
    add_config_notice(r, txn, changes->name);
    /* They still have what was lost with its folder. */
    if (r->in->cluster->lost->deaf.count > 0 && !path_is_lost(r->in->cluster->lost, changes->path))
        remark_add(arena, &r->out.conflicts, changes->name,
                   "in force only after `zkadmin roll`, since the brokers no longer watch " PATH_CONFIG_CHANGES);
}

/* An empty folder in its place would hide the loss from `check`, so that waits for the operator's word too. */
static void make_folder(struct repairer *r, const char *path, const struct access_changes *changes)
{
    bool of_acls = !path_within(path, PATH_CONFIG),
         is_asked = r->in->only & (of_acls ? ONLY_ACLS : ONLY_QUOTAS | ONLY_USERS);
    bool had_content = of_acls || znode_in(r->arena, r->in->saved, path).status == ZNODE_DENIED;
    VEC_EACH (change, changes)
        had_content |= path_within(change->path, path);
    if (is_asked || (!had_content && repair_wants(r->in, ONLY_CONFIGS)))
        txn_create(r->arena, begin_write(r, "%s: made anew", path), OP_CREATE, path, NULL);
    else if (!r->in->only)
        remark_add(r->arena, &r->out.conflicts, path,
                   "it is lost, and comes back only with --only %s; until then restart no broker",
                   of_acls ? "acls" : "quotas,users");
}

static void make_lost_folders(struct repairer *r, const struct access_changes *changes)
{
    static const char *const acl_types[] = {"Cluster", "Group", "Topic"};
    const struct lost_znodes *lost = r->in->cluster->lost;
    for (size_t i = 0; i < COUNT_OF(access_folders); i++)
        if (path_is_lost(lost, access_folders[i]) &&
            (!text_equal(access_folders[i], PATH_IPS) || snapshot_find(r->in->saved, PATH_IPS)))
            make_folder(r, access_folders[i], changes);
    const char *parents[] = {PATH_KAFKA_ACLS, PATH_PREFIXED_RESOURCES};
    for (size_t i = 0; i < COUNT_OF(parents) * COUNT_OF(acl_types); i++) {
        const char *parent = parents[i / COUNT_OF(acl_types)];
        const char *path = arena_printf(r->arena, "%s/%s", parent, acl_types[i % COUNT_OF(acl_types)]);
        bool is_told = path_is_lost(lost, i < COUNT_OF(acl_types) ? PATH_KAFKA_ACLS : PATH_PREFIXED_KAFKA_ACLS);
        if (path_is_lost(lost, path) && (!is_told || r->in->only & ONLY_ACLS))
            make_folder(r, path, changes);
    }
}

void repair_access(struct repairer *r)
{
    const struct repair_input *in = r->in;
    struct access_changes all = access_differences(r->arena, in->access, in->saved, NULL), wanted = {0};
    struct access_changes chosen = in->topics ? access_differences(r->arena, in->access, in->saved, in->topics) : all;
    make_lost_folders(r, &all);
    renew_notice_folder(r, PATH_ACL_CHANGES, in->acl_notices, PATH_KAFKA_ACLS);
    renew_notice_folder(r, PATH_PREFIXED_ACL_CHANGES, in->prefixed_acl_notices, PATH_PREFIXED_KAFKA_ACLS);
    r->out.access.denied = chosen.denied;
    VEC_EACH (change, &all)
        if (change->subject != SUBJECT_ACL && is_wanted(in, change->subject))
            VEC_PUSH(r->arena, &wanted, *change);
    VEC_EACH (change, &chosen) {
        if (!is_wanted(in, change->subject))
            VEC_PUSH(r->arena, &r->out.access, *change);
        else if (change->subject == SUBJECT_ACL)
            bring_back_acl(r, change);
    }
    for (size_t i = 0, count; i < wanted.count; i += count) {
        count = i + 1 < wanted.count && text_equal(wanted.items[i].path, wanted.items[i + 1].path) ? 2 : 1;
        bring_back_entity(r, &wanted.items[i], count);
    }
    VEC_EACH (path, &all.denied)
        if (in->only & (path_within(*path, PATH_CONFIG) ? ONLY_QUOTAS | ONLY_USERS : ONLY_ACLS))
            remark_add(r->arena, &r->out.conflicts, *path,
                       "not rolled back, because access is denied, or was when the snapshot was taken");
}
