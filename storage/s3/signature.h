/* Signature Version 4: for requests to S3, for the CLI's, and for checking those that reach skep. libcurl 7.88's own
 * signer sorts `x-amz-copy-source-range` before `x-amz-copy-source`, so it cannot sign a copy in parts, or a
 * conditional one. */
#pragma once

#include "base/buffer.h"
#include "storage/s3/credentials.h"

#include <time.h>

#define SIGNATURE_ALGORITHM "AWS4-HMAC-SHA256"

enum { SHA256_SIZE = 32 };

typedef struct {
    unsigned char bytes[SHA256_SIZE];
} SigningKey;

/* SHA-256, in hex. */
const char *signature_hash(Arena *arena, Bytes bytes);
/* The query string, encoded and sorted as a signature needs it. */
const char *signature_query(Arena *arena, Parameters query);
/* `scope` is DAY/REGION/SERVICE/aws4_request. */
SigningKey signature_key(Arena *arena, const char *secret, const char *scope);

typedef struct {
    const char *method, *path, *query;
    Parameters headers; /* sorted, with names in lower case */
    const char *payload_sha256, *stamp, *scope;
} CanonicalRequest;

/* In hex. */
const char *signature_of(Arena *arena, const CanonicalRequest *request, const SigningKey *key);

typedef struct {
    const char *method, *region, *service;
    S3Address address;          /* for any service but S3, with its path escaped once more than it is sent */
    const char *query;          /* from signature_query */
    Parameters headers;         /* with names in lower case */
    const char *payload_sha256; /* in hex, or "UNSIGNED-PAYLOAD" */
    time_t time;
} SignedRequest;

/* All the headers to send: the request's own, and those that sign it. */
Parameters signature_headers(Arena *arena, const SignedRequest *request, const AwsCredentials *credentials);
