#include "format/znodes/access.h"

#include "format/json/read.h"
#include "format/json/write.h"
#include "format/znodes/credentials.h"
#include "format/znodes/differences.h"
#include "model/paths.h"

#include <ctype.h>
#include <strings.h>

const char *const access_folders[] = {PATH_CLIENTS, PATH_IPS, PATH_USERS, PATH_KAFKA_ACLS, PATH_PREFIXED_KAFKA_ACLS};

struct resource {
    const char *type, *name; /* NULL if the path is no resource's */
    bool prefixed;
};

static struct resource resource_at(struct arena *arena, const char *path)
{
    bool prefixed = text_starts_with(path, PATH_PREFIXED_RESOURCES "/");
    if (!prefixed && !text_starts_with(path, PATH_KAFKA_ACLS "/"))
        return (struct resource){0};
    const char *type = path + strlen(prefixed ? PATH_PREFIXED_RESOURCES "/" : PATH_KAFKA_ACLS "/");
    const char *slash = strchr(type, '/');
    return slash ? (struct resource){arena_strndup(arena, type, (size_t)(slash - type)), slash + 1, prefixed}
                 : (struct resource){0};
}

const char *acl_name(struct arena *arena, const char *path)
{
    struct resource resource = resource_at(arena, path);
    return resource.type ? arena_printf(arena, "%s:%s%s", resource.type, resource.name, resource.prefixed ? "*" : "")
                         : NULL;
}

static bool names_a_topic(struct resource resource, const struct names *topics)
{
    if (!text_equal(resource.type, "Topic"))
        return false;
    VEC_EACH (topic, topics)
        if (resource.prefixed ? text_starts_with(*topic, resource.name) : text_equal(*topic, resource.name))
            return true;
    return false;
}

bool credentials_were_left_out(const struct snapshot *snapshot, const char *path)
{
    return names_contain(&snapshot->left_out, path);
}

struct side {
    struct znode node;
    bool left_out;
};

static struct side side_of(struct arena *arena, const struct snapshot *snapshot, const char *path)
{
    struct side side = {{.path = path}, credentials_were_left_out(snapshot, path)};
    snapshot_answer(arena, snapshot, &side.node, READ_DATA);
    return side;
}

static void add(struct arena *arena, struct access_changes *changes, struct access_change change)
{
    if (change.details.count > 0)
        VEC_PUSH(arena, changes, change);
}

static void compare_entity(struct arena *arena, struct side before, struct side after, struct access_changes *changes)
{
    const char *path = before.node.path, *entity = path + strlen(PATH_CONFIG "/");
    struct access_change quota = {SUBJECT_QUOTA, entity, path, {0}}, user = {SUBJECT_USER, entity, path, {0}};
    if (before.left_out || after.left_out) {
        bool had = remove_credentials(arena, &before.node) || before.left_out,
             has = remove_credentials(arena, &after.node) || after.left_out;
        if (had != has)
            VEC_PUSH(arena, &user.details,
                     (struct change_detail){"credentials", had ? "(hidden)" : NULL, has ? "(hidden)" : NULL});
    }
    struct change_details details = config_differences(arena, &before.node, &after.node);
    VEC_EACH (detail, &details) {
        struct change_details *list = is_credential_key(detail->key) ? &user.details : &quota.details;
        VEC_PUSH(arena, list, *detail);
    }
    add(arena, changes, quota);
    add(arena, changes, user);
}

static void add_paths(struct arena *arena, const struct snapshot *snapshot, struct names *paths)
{
    VEC_EACH (node, &snapshot->znodes)
        for (size_t i = 0; i < COUNT_OF(access_folders); i++)
            if (path_within(node->path, access_folders[i]))
                VEC_PUSH(arena, paths, node->path);
}

static int compare_paths(const void *left, const void *right)
{
    return path_compare(*(const char *const *)left, *(const char *const *)right);
}

struct access_changes access_differences(struct arena *arena, const struct snapshot *before,
                                         const struct snapshot *after, const struct names *topics)
{
    struct access_changes changes = {0};
    struct names paths = {0};
    add_paths(arena, before, &paths);
    add_paths(arena, after, &paths);
    VEC_SORT(&paths, compare_paths);
    VEC_UNIQUE(&paths, compare_paths);
    VEC_EACH (path, &paths) {
        struct resource resource = resource_at(arena, *path);
        if ((topics && !names_a_topic(resource, topics)) ||
            (changes.denied.count > 0 && path_within(*path, changes.denied.items[changes.denied.count - 1])))
            continue;
        struct side old = side_of(arena, before, *path), new = side_of(arena, after, *path);
        if (old.node.status == ZNODE_DENIED || new.node.status == ZNODE_DENIED)
            VEC_PUSH(arena, &changes.denied, *path);
        else if (resource.type)
            add(arena, &changes,
                (struct access_change){SUBJECT_ACL, acl_name(arena, *path), *path,
                                       acl_differences(arena, &old.node, &new.node)});
        else if (path_within(*path, PATH_CONFIG))
            compare_entity(arena, old, new, &changes);
    }
    return changes;
}

const char *encode_acl_union(struct arena *arena, const struct znode *first, const struct znode *second)
{
    static const char *const keys[] = {"principal", "permissionType", "operation", "host"};
    const struct znode *nodes[] = {first, second};
    struct names rules = {0};
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        struct error ignored;
        struct json_document document = {.arena = arena, .err = &ignored};
        JSON_EACH (rule, json_get(json_parse(&document, nodes[i]->data, nodes[i]->length), "acls")) {
            struct text text = {0};
            struct json_writer out = json_to_text(arena, &text, JSON_ONE_LINE);
            json_begin_object(&out, NULL);
            for (size_t k = 0; k < COUNT_OF(keys); k++)
                json_put_string(&out, keys[k], json_as_string(json_get(rule, keys[k])));
            json_end_object(&out);
            VEC_PUSH(arena, &rules, text.items);
        }
    }
    names_sort_unique(&rules);
    return arena_printf(arena, "{\"version\":1,\"acls\":[%s]}", names_text(arena, &rules, rules.count));
}

const char *acl_notice_folder(const char *path)
{
    return path_within(path, PATH_PREFIXED_KAFKA_ACLS) ? PATH_PREFIXED_ACL_CHANGES : PATH_ACL_CHANGES;
}

static const char *encode_acl_notice(struct arena *arena, struct resource resource)
{
    if (!resource.prefixed)
        return arena_printf(arena, "%s:%s", resource.type, resource.name);
    struct text text = {0};
    struct json_writer out = json_to_text(arena, &text, JSON_ONE_LINE);
    json_begin_object(&out, NULL);
    json_put_int(&out, "version", 1);
    json_put_string(&out, "resourceType", resource.type);
    json_put_string(&out, "name", resource.name);
    json_put_string(&out, "patternType", "PREFIXED");
    json_end_object(&out);
    return text.items;
}

struct names encode_acl_notices(struct arena *arena, const char *path, bool both_spellings)
{
    struct resource resource = resource_at(arena, path);
    struct names notices = {0};
    struct text upper = {0};
    if (!resource.type)
        return notices;
    VEC_PUSH(arena, &notices, encode_acl_notice(arena, resource));
    for (const char *c = resource.type; *c; c++)
        text_printf(arena, &upper, "%s%c", c > resource.type && isupper((unsigned char)*c) ? "_" : "",
                    toupper((unsigned char)*c));
    if (both_spellings && strcasecmp(text_string(&upper), resource.type) != 0) {
        resource.type = upper.items;
        VEC_PUSH(arena, &notices, encode_acl_notice(arena, resource));
    }
    return notices;
}
