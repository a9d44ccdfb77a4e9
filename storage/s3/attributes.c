/* What an object has besides its bytes, as the headers that give it to a copy. By itself S3 keeps no copy's encryption
 * or storage class, and nothing at all of one that is made in parts. */
#include "storage/s3/s3.h"
#include "storage/s3/signature.h"

#define ENCRYPTION "x-amz-server-side-encryption"
#define ORIGIN_HEADER "x-amz-meta-skep-origin"

enum { PATH_DIGITS = 16 };

static const char *const carried[] = {
    ENCRYPTION,
    "x-amz-server-side-encryption-aws-kms-key-id",
    "x-amz-server-side-encryption-bucket-key-enabled",
    "x-amz-storage-class",
    "x-amz-website-redirect-location",
    "cache-control",
    "content-disposition",
    "content-encoding",
    "content-language",
    "content-type",
    "expires",
    NULL,
};

Parameters s3_attributes_of(const S3Batch *batch, S3Request *head, Arena *arena)
{
    Parameters headers = {0};
    for (struct curl_header *header = NULL; (header = curl_easy_nextheader(head->easy, CURLH_HEADER, -1, header));) {
        const char *name = text_lower(&head->arena, header->name);
        if (g_strv_contains(carried, name) ||
            (text_starts_with(name, "x-amz-meta-") && !text_starts_with(name, "x-amz-meta-skep-")))
            parameters_set(arena, &headers, arena_strdup(arena, name), g_strstrip(arena_strdup(arena, header->value)));
    }
    /* On AWS that is the least that any object gets, and the bucket may ask for more by now. */
    if (!batch->s3->settings.endpoint && text_equal(parameters_get(headers, ENCRYPTION), "AES256"))
        parameters_remove(arena, &headers, ENCRYPTION);
    return headers;
}

void s3_attributes_add_tags(Arena *arena, Parameters *attributes, const XmlNode *tagging)
{
    const XmlNode *set = xml_child(tagging, "TagSet");
    Parameters tags = {0};
    for (const XmlNode *tag = set ? set->children : NULL; tag; tag = tag->next) {
        const char *key = xml_text(tag, "Key"), *value = xml_text(tag, "Value");
        if (key)
            *list_add(arena, &tags) = (Parameter){key, value ? value : ""};
    }
    parameters_set(arena, attributes, "x-amz-tagging", signature_query(arena, tags));
}

/* The path is part of it because other tools copy metadata along. */
static const char *origin_start(Arena *arena, const char *source)
{
    return arena_printf(arena, "%.*s:", PATH_DIGITS, signature_hash(arena, bytes_of(source)));
}

void s3_attributes_add_origin(Arena *arena, Parameters *attributes, const char *source, const char *etag)
{
    if (etag)
        parameters_set(arena, attributes, ORIGIN_HEADER, text_concat(arena, origin_start(arena, source), etag));
}

const char *s3_origin_etag(S3Request *head, const char *source)
{
    const char *origin = s3_header(head, ORIGIN_HEADER), *start = origin_start(&head->arena, source);
    return origin && text_starts_with(origin, start) ? origin + strlen(start) : NULL;
}
