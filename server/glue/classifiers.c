/* Glue's operations on classifiers, of which skep has those for CSV. */
#include "crawler/crawlers.h"
#include "server/glue/common.h"

enum { LARGEST_PAGE = 1000, USUAL_PAGE = 100 };

typedef struct {
    const char *name, *next_token;
    MaybeInt limit;
    Classifier *csv, *json, *xml, *grok;
} Request;

typedef struct {
    StoredClassifier *csv;
} ClassifierView;

typedef struct {
    ClassifierView *classifier;
} Reply;

static const Shape stored_shape = STRUCT_SHAPE(StoredClassifier, CLASSIFIER_FIELDS,
    MEMBER(StoredClassifier, definition.create_time, "CreationTime", &i64_shape, .flags = FIELD_TIME),
    MEMBER(StoredClassifier, definition.update_time, "LastUpdated", &i64_shape, .flags = FIELD_TIME),
    MEMBER(StoredClassifier, definition.version, "Version", &i64_shape));

static const Shape view_shape =
    STRUCT_SHAPE(ClassifierView,
    MEMBER(ClassifierView, csv, "CsvClassifier", &stored_shape));

static bool require_csv(ApiCall *call)
{
    const Request *request = call->request;
    const char *other = request->json ? "JSON" : request->xml ? "XML" : request->grok ? "Grok" : NULL;
    if (other)
        return api_fail(call, ERROR_UNSUPPORTED,
                        "%s classifiers are not supported, since Spark and Trino would not obey them", other);
    return request->csv || api_fail(call, ERROR_INVALID_ARGUMENT, "CsvClassifier is missing");
}

static bool create_classifier(ApiCall *call)
{
    const Request *request = call->request;
    return require_csv(call) && classifier_create(call->context, request->csv);
}

/* Glue keeps what an update leaves out. REST's PUT replaces. */
static bool update(ApiCall *call)
{
    const Request *request = call->request;
    StoredClassifier stored;
    if (request->name && !text_equal(request->name, request->csv->name))
        return api_fail(call, ERROR_INVALID_ARGUMENT, "classifier '%s' cannot be renamed", request->name);
    if (!classifier_get(call->context, request->csv->name, &stored))
        return false;
    if (call->form == JSON_GLUE)
        keep_unsent_members(&classifier_shape, request->csv, &stored.classifier);
    return classifier_update(call->context, request->csv);
}

static bool update_classifier(ApiCall *call)
{
    return require_csv(call) && ATOMICALLY(call->context, update(call));
}

static bool get_classifier(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    reply->classifier = arena_new(call->context->arena, ClassifierView);
    reply->classifier->csv = arena_new(call->context->arena, StoredClassifier);
    return classifier_get(call->context, request->name, reply->classifier->csv);
}

static bool get_classifiers(ApiCall *call)
{
    const Request *request = call->request;
    Pager pager;
    Definitions definitions;
    if (!pager_begin(&pager, call, "Classifiers", request->next_token, request->limit, USUAL_PAGE) ||
        !definitions_list(call->context, CLASSIFIER_KIND, pager.page, &definitions))
        return false;
    EACH (definition, definitions) {
        StoredClassifier stored;
        if (!classifier_of_definition(call->context, definition, &stored))
            return false;
        if (!pager_add(&pager, definition->name, &view_shape, &(ClassifierView){&stored}))
            break;
    }
    return pager_end(&pager);
}

static bool delete_classifier(ApiCall *call)
{
    const Request *request = call->request;
    return definition_delete(call->context, CLASSIFIER_KIND, request->name);
}

static const Shape refused_shape = STRUCT_SHAPE(Classifier, MEMBER(Classifier, name, "Name", &string_shape));

#define NAMED REQUIRED_TEXT(Request, name, "Name")
#define INPUTS                                                                                                         \
    MEMBER(Request, csv, "CsvClassifier", &classifier_shape), MEMBER(Request, json, "JsonClassifier", &refused_shape), \
        MEMBER(Request, xml, "XMLClassifier", &refused_shape), MEMBER(Request, grok, "GrokClassifier", &refused_shape)

/* clang-format off */
const Operation api_classifier_operations[] = {
    {"GetClassifiers", get_classifiers, STRUCT_OF(Request, PAGED(Request, LARGEST_PAGE)),
     PAGE_OF("Classifiers", &view_shape), .route = "GET /v1/classifiers", .summary = "List classifiers"},
    {"CreateClassifier", create_classifier, STRUCT_OF(Request, INPUTS), .flags = OPERATION_WRITES | OPERATION_CREATES,
     .route = "POST /v1/classifiers", .body = "CsvClassifier", .summary = "Create a CSV classifier"},
    {"GetClassifier", get_classifier, STRUCT_OF(Request, NAMED),
     STRUCT_OF(Reply, MEMBER(Reply, classifier, "Classifier", &view_shape)),
     .route = "GET /v1/classifiers/{name}", .summary = "Get a classifier"},
    {"UpdateClassifier", update_classifier, STRUCT_OF(Request, INPUTS, MEMBER(Request, name, "Name", &string_shape)),
     .flags = OPERATION_WRITES,
     .route = "PUT /v1/classifiers/{name}", .body = "CsvClassifier", .summary = "Replace a CSV classifier"},
    {"DeleteClassifier", delete_classifier, STRUCT_OF(Request, NAMED), .flags = OPERATION_WRITES,
     .route = "DELETE /v1/classifiers/{name}", .summary = "Delete a classifier"},
    {0},
};
/* clang-format on */
