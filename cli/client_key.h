/* The CLI's access key. It comes from SKEP_KEY alone: the AWS variables and files hold the user's real secrets. */
#pragma once

#include "storage/s3/signature.h"

/* Leaves `key` zeroed if there is none. */
MUST_CHECK bool client_key_read(Arena *arena, AwsCredentials *key, Error *error);

/* The headers that prove the key. Plain HTTP gets a signature, so that the secret does not travel. HTTPS gets Basic,
 * which also passes a proxy that changes the host or the path. */
Parameters client_key_headers(Arena *arena, const AwsCredentials *key, const char *method, const char *url, Bytes body);
