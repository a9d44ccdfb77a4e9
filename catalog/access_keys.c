/* Makes, stores and finds access keys. */
#include "catalog/access_keys.h"

#include "catalog/internal.h"

#include <gnutls/crypto.h>
#include <stdatomic.h>

enum { LONGEST_NAME = 64, ID_LENGTH = 20, SECRET_LENGTH = 40, MOST_KEYS = 10000 };

typedef struct {
    char *name, *secret;
    AccessRole role;
    char *scope; /* the last that was asked for: a client keeps to one for a day */
    SigningKey signing_key;
} Entry;

struct KeyRing {
    GMutex changing; /* held from a change's transaction until `by_id` agrees with it */
    GMutex lock;
    GHashTable *by_id;
    atomic_int stored;
};

const Shape access_role_shape = ENUM_SHAPE("read", "write", "admin");

const Shape access_key_shape = STRUCT_SHAPE(AccessKey,
    MEMBER(AccessKey, name, "Name", &string_shape),
    MEMBER(AccessKey, role, "Role", &access_role_shape),
    MEMBER(AccessKey, id, "AccessKeyId", &string_shape),
    MEMBER(AccessKey, secret, "SecretAccessKey", &string_shape),
    MEMBER(AccessKey, created_at, "CreateTime", &i64_shape, .flags = FIELD_TIME),
    MEMBER(AccessKey, created_by, "CreatedBy", &string_shape));

const Shape access_key_list_shape =
    STRUCT_SHAPE(AccessKeyList,
    MEMBER(AccessKeyList, keys, "Keys", LIST_OF(&access_key_shape), .flags = FIELD_FILLED));

const char *access_role_name(AccessRole role)
{
    return role == ACCESS_NONE ? "none" : access_role_shape.labels[role - 1];
}

static void free_entry(void *data)
{
    Entry *entry = data;
    g_free(entry->name);
    g_free(entry->secret);
    g_free(entry->scope);
    g_free(entry);
}

static void remember(KeyRing *ring, const AccessKey *key)
{
    Entry *entry = g_new0(Entry, 1);
    *entry = (Entry){.name = g_strdup(key->name), .secret = g_strdup(key->secret), .role = (AccessRole)key->role.value};
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&ring->lock);
    g_hash_table_insert(ring->by_id, g_strdup(key->id), entry);
}

void access_key_take_back(Catalog *catalog, const char *id)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->keys->lock);
    g_hash_table_remove(catalog->keys->by_id, id);
}

static bool read_keys(Context *context)
{
    g_autoptr(Query) rows = sql(context, "SELECT name, id, secret, role FROM access_keys");
    while (sql_next(rows)) {
        int64_t role = sql_int(rows, 3);
        remember(context->catalog->keys,
                 &(AccessKey){.name = sql_peek_text(rows, 0),
                              .id = sql_peek_text(rows, 1),
                              .secret = sql_peek_text(rows, 2),
                              .role.value = role >= ACCESS_READ && role <= ACCESS_ADMIN ? role : ACCESS_NONE});
        context->catalog->keys->stored++;
    }
    return true;
}

bool access_keys_load(Context *context)
{
    KeyRing *ring = context->catalog->keys = g_new0(KeyRing, 1);
    ring->by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_entry);
    return READING(context, read_keys(context));
}

void access_keys_release(Catalog *catalog)
{
    if (catalog->keys)
        g_hash_table_destroy(catalog->keys->by_id);
    g_free(catalog->keys);
}

/* Five bits a character, in letters and digits that no shell, URL or properties file takes amiss. */
static char *random_text(Arena *arena, size_t length, const char alphabet[32])
{
    char *text = arena_alloc(arena, length + 1);
    if (gnutls_rnd(GNUTLS_RND_KEY, text, length) < 0)
        g_error("the system gives no random numbers");
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[text[i] & 31];
    return text;
}

static AccessKey new_key(Arena *arena, const char *name, AccessRole role)
{
    const char *unique = random_text(arena, ID_LENGTH - strlen(ACCESS_KEY_PREFIX), "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567");
    return (AccessKey){.name = arena_strdup(arena, name),
                       .id = text_concat(arena, ACCESS_KEY_PREFIX, unique),
                       .secret = random_text(arena, SECRET_LENGTH, "abcdefghijklmnopqrstuvwxyz234567"),
                       .role = SOME(role),
                       .created_at = time(NULL)};
}

AccessKey access_key_lend(Catalog *catalog, Arena *arena, const char *name, AccessRole role)
{
    AccessKey key = new_key(arena, name, role);
    remember(catalog->keys, &key);
    return key;
}

static bool check_name(Context *context, const char *name)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._@-");
    return (g_ascii_isalnum(*name) && !name[length] && length <= LONGEST_NAME) ||
           refuse(context, ERROR_INVALID_ARGUMENT,
                  "a key's name has up to %d letters, digits and . _ @ -, and starts with a letter or a digit",
                  LONGEST_NAME);
}

static bool insert_key(Context *context, const AccessKey *key)
{
    if (context->catalog->keys->stored >= MOST_KEYS)
        return refuse(context, ERROR_TOO_LARGE, "there are %d keys, which is the limit", MOST_KEYS);
    /* History could not tell `ana` from `Ana` to its reader. */
    if (sql_number(context, "SELECT 1 FROM access_keys WHERE name = ? COLLATE NOCASE", key->name))
        return refuse(context, ERROR_EXISTS, "there is already a key named '%s'", key->name);
    sql_run(context, "INSERT INTO access_keys VALUES (?, ?, ?, ?, ?, ?)", key->name, key->id, key->secret,
            key->role.value, key->created_at, key->created_by);
    return true;
}

bool access_key_create(Context *context, const char *name, AccessRole role, AccessKey *key)
{
    KeyRing *ring = context->catalog->keys;
    if (!check_name(context, name))
        return false;
    *key = new_key(context->arena, name, role);
    key->created_by = context->author;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&ring->changing);
    if (!WRITING(context, insert_key(context, key)))
        return false;
    remember(ring, key);
    ring->stored++;
    return true;
}

static bool read_list(Context *context, AccessKeyList *list)
{
    g_autoptr(Query) rows =
        sql(context, "SELECT name, id, role, created_at, created_by FROM access_keys ORDER BY name");
    while (sql_next(rows))
        *list_add(context->arena, &list->keys) = (AccessKey){.name = sql_text(rows, 0),
                                                             .id = sql_text(rows, 1),
                                                             .role = SOME(sql_int(rows, 2)),
                                                             .created_at = sql_int(rows, 3),
                                                             .created_by = sql_text(rows, 4)};
    return true;
}

bool access_keys_list(Context *context, AccessKeyList *list)
{
    *list = (AccessKeyList){0};
    return READING(context, read_list(context, list));
}

static bool delete_key(Context *context, const char *name, bool is_owner, const char **id)
{
    g_autoptr(Query) row = sql(context, "SELECT id, role FROM access_keys WHERE name = ? COLLATE NOCASE", name);
    if (!sql_next(row))
        return refuse(context, ERROR_NOT_FOUND, "there is no key of that name");
    *id = sql_text(row, 0);
    if (!is_owner && sql_int(row, 1) == ACCESS_ADMIN &&
        sql_number(context, "SELECT count(*) FROM access_keys WHERE role = ?", ACCESS_ADMIN) == 1)
        return refuse(context, ERROR_REFUSED,
                      "'%s' is the last admin key. Make another first, or delete it on the server's machine with "
                      "`skep key delete %s --data DIR`",
                      name, name);
    sql_run(context, "DELETE FROM access_keys WHERE id = ?", *id);
    return true;
}

bool access_key_delete(Context *context, const char *name, bool is_owner)
{
    KeyRing *ring = context->catalog->keys;
    const char *id = NULL;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&ring->changing);
    if (!WRITING(context, delete_key(context, name, is_owner, &id)))
        return false;
    access_key_take_back(context->catalog, id);
    ring->stored--;
    return true;
}

bool access_keys_exist(Catalog *catalog)
{
    return catalog->keys->stored > 0;
}

bool access_key_find(Catalog *catalog, Arena *arena, const char *id, AccessKey *key, const char *scope,
                     SigningKey *signing_key)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->keys->lock);
    Entry *entry = g_hash_table_lookup(catalog->keys->by_id, id);
    if (!entry)
        return false;
    *key = (AccessKey){.name = arena_strdup(arena, entry->name),
                       .secret = arena_strdup(arena, entry->secret),
                       .role = SOME(entry->role)};
    if (scope && !text_equal(scope, entry->scope)) {
        g_free(entry->scope);
        entry->scope = g_strdup(scope);
        entry->signing_key = signature_key(arena, entry->secret, scope);
    }
    if (scope)
        *signing_key = entry->signing_key;
    return true;
}
