/* Access keys: an id, a secret, a name under which changes are recorded, and a role.
 *
 * All are kept in memory too, so that checking a request reads nothing from the state file. */
#pragma once

#include "catalog/catalog.h"
#include "storage/s3/signature.h"

#define ACCESS_KEY_PREFIX "SKEP"

/* Each may do all that those before it may. The numbers are stored. */
typedef enum { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE, ACCESS_ADMIN } AccessRole;

typedef struct {
    const char *name, *id, *secret;
    MaybeInt role; /* AccessRole */
    int64_t created_at;
    const char *created_by;
} AccessKey;

typedef struct {
    LIST(AccessKey) keys;
} AccessKeyList;

extern const Shape access_role_shape, access_key_shape, access_key_list_shape;

const char *access_role_name(AccessRole role);

/* These three must not be called inside a transaction. Only the first gives the secret. */
MUST_CHECK bool access_key_create(Context *context, const char *name, AccessRole role, AccessKey *key);
MUST_CHECK bool access_keys_list(Context *context, AccessKeyList *list);
/* Refuses the last admin key unless `is_owner`, which says that the caller has the data folder. */
MUST_CHECK bool access_key_delete(Context *context, const char *name, bool is_owner);

/* A key for one run, so that its script can call the HTTP port: `Authorization: Basic base64(id:secret)`, or SKEP_KEY
 * as id:secret for the CLI. It is never stored or listed, and does not make keys required. Lend one even if none is
 * required, since that may change during the run. Its changes are recorded under `name`. It works until it is taken
 * back, which must be done however the run ends. The result lives in `arena`. */
AccessKey access_key_lend(Catalog *catalog, Arena *arena, const char *name, AccessRole role);
void access_key_take_back(Catalog *catalog, const char *id);

/* Whether any is stored. */
bool access_keys_exist(Catalog *catalog);
/* Sets the name, the secret and the role, in `arena`. With a `scope` it also gives the key that signs for it. */
bool access_key_find(Catalog *catalog, Arena *arena, const char *id, AccessKey *key, const char *scope,
                     SigningKey *signing_key);

/* For catalog_open and catalog_close. */
MUST_CHECK bool access_keys_load(Context *context);
void access_keys_release(Catalog *catalog);
