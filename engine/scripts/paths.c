/* Turns a script's paths into slots. */
#include "engine/scripts/paths.h"

#include "catalog/runs/scheduler.h"

typedef struct {
    Arena *arena;
    const GRegex *excluded;
    GHashTable *seen, *positions;
    Slots *slots;
} Gathering;

static void gather(const Gathering *all, const char *place, SlotFile file, bool is_named)
{
    const char *path = text_concat(all->arena, place, file.key), *name = strrchr(path, '/') + 1;
    if (file.size == 0 ||
        (all->excluded &&
         (g_regex_match(all->excluded, path, 0, NULL) || g_regex_match(all->excluded, file.key, 0, NULL))) ||
        !g_hash_table_add(all->seen, (char *)path))
        return;
    const char *folder = arena_strndup(all->arena, path, (size_t)(name - path)), *slot = is_named ? path : folder;
    size_t position = GPOINTER_TO_SIZE(g_hash_table_lookup(all->positions, slot));
    if (!position) {
        *list_add(all->arena, all->slots) = (Slot){.name = slot, .location = folder, .place = folder};
        position = all->slots->count;
        g_hash_table_insert(all->positions, (char *)slot, GSIZE_TO_POINTER(position));
    }
    file.key = name;
    *list_add(all->arena, &all->slots->items[position - 1].files) = file;
}

static bool gather_file(Context *context, ActiveRun *active, const Gathering *all, const char *place)
{
    const char *path = place_path(all->arena, place);
    ObjectInfo info = {0};
    if (!place_is_root(place) &&
        !object_stat(catalog_storage(context->catalog), all->arena, path, &info, context->error) &&
        !error_forgive_missing(context->error))
        return false;
    if (info.etag && info.kind == OBJECT_FILE)
        gather(all, arena_strndup(all->arena, path, strlen(path) - strlen(info.key)),
               (SlotFile){info.key, info.etag, info.size}, true);
    else
        run_log(active, "there is no file at '%s'", path);
    return true;
}

bool paths_list(Context *context, ActiveRun *active, const ScriptSource *source, const GRegex *excluded, Slots *slots)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal),
                          positions = g_hash_table_new(g_str_hash, g_str_equal);
    Gathering all = {context->arena, excluded, seen, positions, slots};
    Slots tops = {0};
    Strings files = {0};
    *slots = (Slots){0};
    EACH (path, source->paths) {
        Slot top = {0};
        if (strchr(*path, '*'))
            return fail(context->error, ERROR_UNSUPPORTED, "path '%s' is a pattern: name a folder or a file", *path);
        if (!location_normalise(context->arena, *path, &top.location, context->error))
            return false;
        top.place = place_of(context->arena, top.location);
        /* On S3 a file's path lists as an empty folder. */
        if (place_is_local(top.place) && g_file_test(place_path(context->arena, top.place), G_FILE_TEST_IS_REGULAR))
            *list_add(context->arena, &files) = top.place;
        else
            *list_add(context->arena, &tops) = top;
    }
    if (!slots_list(context, tops))
        return false;
    EACH (top, tops) {
        size_t deeper = 0;
        EACH (file, top->files)
            if (source->recurses || !strchr(file->key, '/'))
                gather(&all, top->place, *file, false);
            else
                deeper++;
        if (deeper)
            run_log(active, "%zu files in subfolders of '%s' are not read, since recurse is off", deeper,
                    top->location);
        if (!top->files.count)
            *list_add(context->arena, &files) = top->place;
    }
    EACH (place, files)
        if (!gather_file(context, active, &all, *place))
            return false;
    EACH (slot, *slots)
        slot_files_sort(slot->files);
    return true;
}
