/* Makes and deletes folders on S3. As in Hadoop's S3A, a folder exists if any key starts with its name and a slash, and
 * an empty object of just that key marks one that may hold nothing else. */
#include "storage/s3/s3.h"

static void submit_marker(S3Batch *batch, const char *place)
{
    if (*s3_key_of(place))
        s3_submit(batch, s3_request("PUT", place, "create the folder"));
}

static bool take_namesake(S3Batch *batch, S3Request *request)
{
    const WantedFolder *folder = request->context;
    if (!request->failure.code)
        return fail(batch->error, ERROR_IO, "cannot create the folder '%s': a file has that name", folder->place);
    /* Where the right to list is limited, a missing key may be answered with 403. The put will show any real refusal.
     */
    submit_marker(batch, folder->place);
    return true;
}

static S3Done take_contents;

static void submit_look(S3Batch *batch, WantedFolder *folder, const char *token)
{
    S3PageQuery query = {.prefix = folder->place, .token = token, .size = folder->measure ? 0 : 1};
    s3_submit(batch, s3_page_request(batch, query, take_contents, folder));
}

static bool take_contents(S3Batch *batch, S3Request *request)
{
    WantedFolder *folder = request->context;
    S3Page page;
    if (!s3_page_parse(batch, request, &page))
        return false;
    folder->size.exists |= page.objects.count || !*s3_key_of(folder->place);
    EACH (object, page.objects) {
        if (folder->measure && !s3_is_marker(object) && !key_is_hidden(object->key)) {
            folder->size.files++;
            folder->size.bytes += object->size;
        }
    }
    if (page.next && (folder->measure || !folder->size.exists)) {
        submit_look(batch, folder, page.next);
    } else if (!folder->size.exists) {
        g_autofree char *path = g_strndup(folder->place, strlen(folder->place) - 1);
        S3Request *head = s3_request("HEAD", path, "create the folder");
        head->tolerant = true;
        head->done = take_namesake;
        head->context = folder;
        s3_submit(batch, head);
    }
    return true;
}

bool s3_make_folders(Storage *storage, WantedFolder *folders, size_t count, Error *error)
{
    S3Batch batch = s3_begin(storage, error);
    for (size_t i = 0; i < count && s3_wait_for_room(&batch); i++)
        submit_look(&batch, &folders[i], NULL);
    return s3_end(&batch);
}

bool s3_delete_folder(Storage *storage, const char *place, Strings spared, bool keep_folder, Error *error)
{
    S3Batch batch = s3_begin(storage, error);
    if (keep_folder) {
        submit_marker(&batch, place);
        s3_wait_for_all(&batch);
    }
    S3Pager pager = {.batch = &batch, .query.prefix = place};
    while (s3_pager_next(&pager)) {
        Strings doomed = {0};
        EACH (object, pager.page.objects)
            if ((*object->key || !keep_folder) && !object_is_spared(&pager.arena, spared, object))
                *list_add(&pager.arena, &doomed) = object->path;
        s3_submit_deletes(&batch, doomed.items, doomed.count);
    }
    s3_pager_release(&pager);
    return s3_end(&batch);
}

/* Deletes the folder's marker if there is nothing else, and tells whether the folder is gone. */
static bool remove_if_empty(S3Batch *batch, const char *place)
{
    S3Pager pager = {.batch = batch, .query = {.prefix = place, .size = 2}};
    bool marked = false, occupied = false;
    while (!occupied && s3_pager_next(&pager))
        EACH (object, pager.page.objects)
            *(*object->key ? &occupied : &marked) = true;
    s3_pager_release(&pager);
    if (marked && !occupied)
        s3_submit_deletes(batch, &place, 1);
    return s3_wait_for_all(batch) && !occupied;
}

bool s3_prune(Storage *storage, const char *place, const char *limit, Error *error)
{
    S3Batch batch = s3_begin(storage, error);
    submit_marker(&batch, limit);
    g_autofree char *parent = g_strdup(place);
    for (size_t length; (length = parent_length(parent)) > strlen(limit);) {
        parent[length] = '\0';
        if (!remove_if_empty(&batch, parent))
            break;
    }
    return s3_end(&batch);
}
