/* Builds the OpenAPI document from the rows of the operations and the shapes that they point at. */
#include "server/rest/openapi.h"

#include "base/version.h"
#include "server/rest/routes.h"

#include <glib.h>
#include <jansson.h>

typedef struct {
    const Shape *shape;
    const char *name;
} Component;

typedef struct {
    Arena *arena;
    json_t *schemas;
    LIST(Component) components;
} Document;

static json_t *schema_of(Document *document, const Shape *shape);

static json_t *typed(const char *type, const char *format)
{
    return json_pack("{ss ss*}", "type", type, "format", format);
}

static json_t *field_schema(Document *document, const Field *field)
{
    if (field->flags & FIELD_TIME)
        return json_pack("{ss ss}", "type", "number", "description", "Seconds since 1970");
    json_t *schema = schema_of(document, field->shape);
    ShapeKind kind = field->shape->kind;
    const char *limit = kind < SHAPE_STRING    ? "maximum"
                        : kind == SHAPE_STRING ? "maxLength"
                        : kind == SHAPE_MAP    ? "maxProperties"
                                               : "maxItems";
    if (field->most)
        json_object_set_new(schema, limit, json_integer(field->most));
    return schema;
}

static void add_property(Document *document, json_t *schema, const Field *field)
{
    json_object_set_new(json_object_get(schema, "properties"), field->json, field_schema(document, field));
    if (!(field->flags & FIELD_REQUIRED))
        return;
    if (!json_object_get(schema, "required"))
        json_object_set_new(schema, "required", json_array());
    json_array_append_new(json_object_get(schema, "required"), json_string(field->json));
}

/* With an operation, the members that its path sets are left out. */
static void add_properties(Document *document, json_t *schema, const Shape *shape, const Operation *operation)
{
    for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        if (field->extras)
            add_properties(document, schema, field->extras, NULL);
        else if (field->json && !(operation && route_sets(document->arena, operation, field)))
            add_property(document, schema, field);
    }
}

static json_t *object_schema(Document *document, const Shape *shape, const Operation *operation)
{
    json_t *schema = json_pack("{ss s{}}", "type", "object", "properties");
    add_properties(document, schema, shape, operation);
    return schema;
}

/* Several shapes may describe one C type; the later ones get a number. */
static const char *component_name(Document *document, const Shape *shape)
{
    int namesakes = 0;
    EACH (component, document->components) {
        if (component->shape == shape)
            return component->name;
        namesakes += text_equal(component->shape->name, shape->name);
    }
    const char *name = namesakes ? arena_printf(document->arena, "%s%d", shape->name, namesakes + 1) : shape->name;
    *list_add(document->arena, &document->components) = (Component){shape, name};
    json_object_set_new(document->schemas, name, object_schema(document, shape, NULL));
    return name;
}

static json_t *reference_to(const char *name)
{
    return json_pack("{ss+}", "$ref", "#/components/schemas/", name);
}

static json_t *schema_of(Document *document, const Shape *shape)
{
    if (shape->spelling != SPELT_PLAINLY)
        return shape->spelling == SPELT_VERBATIM ? json_object() : typed("string", NULL);
    if (shape->labels) {
        json_t *labels = json_array();
        for (const char *const *label = shape->labels; *label; label++)
            json_array_append_new(labels, json_string(*label));
        return json_pack("{ss so}", "type", "string", "enum", labels);
    }
    switch (shape->kind) {
    case SHAPE_BOOL:
        return typed("boolean", NULL);
    case SHAPE_DOUBLE:
        return typed("number", "double");
    case SHAPE_STRING:
        return typed("string", NULL);
    case SHAPE_BINARY:
    case SHAPE_OPAQUE:
        return typed("string", "byte");
    case SHAPE_LIST:
    case SHAPE_SET:
        return json_pack("{ss so}", "type", "array", "items", schema_of(document, shape->element));
    case SHAPE_MAP:
        return json_pack("{ss so}", "type", "object", "additionalProperties",
                         schema_of(document, shape->element->fields[1].shape));
    case SHAPE_STRUCT:
        return reference_to(component_name(document, shape));
    default:
        return typed("integer", shape->kind == SHAPE_I64 ? "int64" : "int32");
    }
}

static json_t *content_of(const char *type, json_t *schema)
{
    return json_pack("{s{so}}", type, "schema", schema);
}

/* The query can also set what the body or the path does, but one way is enough to describe. */
static bool belongs_in_query(const Operation *operation, const Field *field)
{
    const Shape *shape = field->shape;
    bool fits = (shape->kind <= SHAPE_STRING && shape->spelling != SPELT_VERBATIM) || shape->element == &string_shape;
    bool is_in_body = route_has_body(operation) && (!operation->body || text_equal(operation->body, field->json));
    return fits && !is_in_body && !text_equal(field->json, "CatalogId") && !text_equal(field->json, "PartitionValues");
}

static json_t *parameters_of(Document *document, const Operation *operation)
{
    json_t *parameters = json_array();
    const Shape *shape = operation->request;
    for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        bool is_in_path = route_sets(document->arena, operation, field);
        if (is_in_path || belongs_in_query(operation, field))
            json_array_append_new(parameters,
                                  json_pack("{ss ss sb so}", "name", field->member, "in", is_in_path ? "path" : "query",
                                            "required", is_in_path || (field->flags & FIELD_REQUIRED), "schema",
                                            field_schema(document, field)));
    }
    return parameters;
}

static json_t *body_of(Document *document, const Operation *operation)
{
    if (!route_has_body(operation))
        return NULL;
    const Shape *member = operation->body ? json_field(operation->request, operation->body)->shape : NULL;
    json_t *schema = member ? schema_of(document, member) : object_schema(document, operation->request, operation);
    return json_pack("{so}", "content",
                     content_of(member == &string_shape ? "text/plain" : "application/json", schema));
}

static json_t *success_of(Document *document, const Operation *operation, const char *description)
{
    json_t *content =
        operation->reply ? content_of("application/json", object_schema(document, operation->reply, NULL)) : NULL;
    if (operation->flags & OPERATION_SENDS_FILE)
        content = content_of("application/octet-stream", json_pack("{ss ss}", "type", "string", "format", "binary"));
    return json_pack("{ss so*}", "description", description, "content", content);
}

static json_t *responses_of(Document *document, const Operation *operation)
{
    json_t *responses = json_object();
    bool creates = operation->flags & OPERATION_CREATES;
    if (creates)
        json_object_set_new(responses, "201", success_of(document, operation, "Created"));
    /* A PUT that can create may also find its object there. */
    if (!creates || text_starts_with(operation->route, "PUT "))
        json_object_set_new(responses, operation->reply || operation->flags & OPERATION_SENDS_FILE ? "200" : "204",
                            success_of(document, operation, "Done"));
    json_object_set_new(responses, "default",
                        json_pack("{ss so}", "description", "An error, named as in the Glue API", "content",
                                  content_of("application/json", reference_to("Error"))));
    return responses;
}

static void add_operation(Document *document, json_t *paths, const Operation *operation)
{
    g_autoptr(GString) path = g_string_new(route_path(operation));
    g_string_replace(path, "...}", "}", 0);
    if (!json_object_get(paths, path->str))
        json_object_set_new(paths, path->str, json_object());
    json_object_set_new(
        json_object_get(paths, path->str), text_lower(document->arena, route_method(document->arena, operation)),
        json_pack("{ss ss* ss so so* so}", "operationId", operation->name, "summary", operation->summary, "x-role",
                  access_role_name(api_role_needed(operation)), "parameters", parameters_of(document, operation),
                  "requestBody", body_of(document, operation), "responses", responses_of(document, operation)));
}

static int append_piece(const char *piece, size_t size, void *out)
{
    buffer_append(out, piece, size);
    return 0;
}

void openapi_write(Arena *arena, Buffer *out)
{
    json_t *error = json_pack("{ss s{so so}}", "type", "object", "properties", "__type", typed("string", NULL),
                              "Message", typed("string", NULL));
    Document document = {.arena = arena, .schemas = json_pack("{so}", "Error", error)};
    json_t *paths = json_object();
    EACH_OPERATION (operation)
        if (operation->route)
            add_operation(&document, paths, operation);
    json_auto_t *root = json_pack("{ss s{ss ss} so s{so}}", "openapi", "3.0.3", "info", "title", "skep", "version",
                                  SKEP_VERSION, "paths", paths, "components", "schemas", document.schemas);
    json_object_set_new(json_object_get(root, "components"), "securitySchemes",
                        json_pack("{s{ss ss}}", "accessKey", "type", "http", "scheme", "basic"));
    json_object_set_new(root, "security", json_pack("[{} {s[]}]", "accessKey"));
    json_dump_callback(root, append_piece, out, JSON_INDENT(1));
}
