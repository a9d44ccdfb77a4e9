/* Makes and finds the tokens of folder work. A token is `NAME TIME`. */
#include "catalog/folders/work_tokens.h"

#include "base/files.h"
#include "catalog/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_START ".work-"

static const char *path_of(Context *context, const char *token)
{
    return location_join(context->arena, context->catalog->data_folder,
                         arena_strndup(context->arena, token, strcspn(token, " ")));
}

static const char *token_of_file(Context *context, const char *name)
{
    struct stat status;
    if (stat(path_of(context, name), &status) != 0)
        return NULL;
    return arena_printf(context->arena, "%.*s %lld.%ld", (int)strcspn(name, " "), name,
                        (long long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

bool work_token_make(Context *context, bool durable, const char **token)
{
    const char *folder = context->catalog->data_folder;
    const char *name = text_concat(context->arena, NAME_START, text_random(context->arena, 16));
    int file = open(path_of(context, name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 || close(file) != 0 || !(*token = token_of_file(context, name)))
        return refuse(context, ERROR_IO, "cannot write in data folder '%s': %s", folder, g_strerror(errno));
    return !durable || path_sync(folder, context->error);
}

bool work_token_exists(Context *context, const char *token)
{
    return !token || text_equal(token, token_of_file(context, token));
}

void work_token_remove(Context *context, const char *token)
{
    if (token)
        unlink(path_of(context, token));
}

void work_tokens_remove_others(Context *context, Strings tokens)
{
    g_autoptr(GDir) folder = g_dir_open(context->catalog->data_folder, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (text_starts_with(name, NAME_START) && !strings_contain(tokens, token_of_file(context, name)))
            work_token_remove(context, name);
}
