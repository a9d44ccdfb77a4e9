/* Lists and batches of stored definitions, and the ids of runs. */
#include "server/glue/stored.h"

#include "catalog/objects/tags.h"

#include <glib.h>
#include <inttypes.h>

enum { USUAL_PAGE = 100 };

static bool has_tags(Context *context, const Definition *definition, Parameters wanted, bool *matches)
{
    Parameters tags = {0};
    if (wanted.count && !tags_get(context, (Tagged){definition->kind, definition->name}, &tags))
        return false;
    *matches = true;
    EACH (tag, wanted)
        *matches &= text_equal(parameters_get(tags, tag->key), tag->value);
    return true;
}

bool stored_list(ApiCall *call, const Viewer *viewer, const Listing *listing, const char *member, bool names_only)
{
    Context *context = call->context;
    Pager pager;
    Definitions definitions;
    if (!pager_begin(&pager, call, member, listing->next_token, listing->limit, USUAL_PAGE))
        return false;
    for (Page page = pager.page; !pager.has_more; page.after = definitions.items[definitions.count - 1].name) {
        if (!definitions_list(context, viewer->kind, page, &definitions))
            return false;
        if (!definitions.count)
            break;
        EACH (definition, definitions) {
            void *view = arena_alloc(context->arena, viewer->shape->size);
            bool matches;
            if (!has_tags(context, definition, listing->tags, &matches) || !viewer->view(context, definition, view))
                return false;
            if (matches && (!viewer->passes || viewer->passes(call, definition, view)) &&
                !pager_add(&pager, definition->name, names_only ? &string_shape : viewer->shape,
                           names_only ? &definition->name : view))
                break;
        }
    }
    return pager_end(&pager);
}

bool stored_view(Context *context, const Viewer *viewer, const char *name, void **view)
{
    Definition *definition;
    *view = arena_alloc(context->arena, viewer->shape->size);
    return definition_get(context, viewer->kind, name, &definition) && viewer->view(context, definition, *view);
}

bool stored_batch(ApiCall *call, const Viewer *viewer, Strings names)
{
    Context *context = call->context;
    BatchReply *reply = call->reply;
    EACH (name, names) {
        void *view;
        if (stored_view(context, viewer, *name, &view))
            memcpy(list_grow(context->arena, &reply->found, viewer->shape->size), view, viewer->shape->size);
        else if (error_forgive_missing(context->error))
            *list_add(context->arena, &reply->missing) = *name;
        else
            return false;
    }
    return true;
}

bool run_find(Context *context, const char *text, const char *kind, const char *name, Run **run)
{
    int64_t id;
    if (!g_ascii_string_to_signed(text, 10, 1, INT64_MAX, &id, NULL))
        return fail(context->error, ERROR_NOT_FOUND, "there is no run '%.100s'", text);
    if (!run_get(context, id, run))
        return false;
    return ((!kind || text_equal((*run)->kind, kind)) && (!name || text_equal((*run)->name, name))) ||
           fail(context->error, ERROR_NOT_FOUND, "run %" PRId64 " is one of %s '%s'", id, (*run)->kind, (*run)->name);
}

const char *run_id_text(Arena *arena, int64_t id)
{
    return id ? text_of_number(arena, id) : NULL;
}

int64_t pager_last_run(const Pager *pager)
{
    return pager->page.after ? g_ascii_strtoll(pager->page.after, NULL, 10) : 0;
}
