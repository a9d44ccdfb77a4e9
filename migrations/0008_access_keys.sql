-- Access keys. Checking a SigV4 signature takes the secret itself, so it cannot be kept as a hash.

CREATE TABLE access_keys (
    name TEXT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    secret TEXT NOT NULL,
    role INTEGER NOT NULL, -- AccessRole
    created_at INTEGER NOT NULL, -- seconds since 1970
    created_by TEXT
) STRICT, WITHOUT ROWID;
