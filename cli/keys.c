/* `skep key`. With an admin key it calls the server as any command does. With the data folder it needs none: it uses
 * the socket that the server keeps there, or the state file if no server runs. */
#include "catalog/access_keys.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "schema/json.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    enum { CREATE, LIST, DELETE } action;
    const char *name;
    AccessRole role;
} Order;

static bool read_role(Invocation *invocation, AccessRole *role)
{
    for (*role = ACCESS_READ; *role <= ACCESS_ADMIN; ++*role)
        if (text_equal(option_value(invocation, "role"), access_role_name(*role)))
            return true;
    return fail(invocation->error, ERROR_INVALID_ARGUMENT, "give --role read, --role write or --role admin");
}

static bool read_order(Invocation *invocation, Order *order)
{
    const char *word = argument_at(invocation, 0);
    order->action = text_equal(word, "create") ? CREATE : text_equal(word, "delete") ? DELETE : LIST;
    order->name = argument_at(invocation, 1);
    if ((order->action == LIST ? order->name || !text_equal(word, "list") : !order->name) ||
        (order->action != CREATE && option_is_set(invocation, "role")))
        return fail(invocation->error, ERROR_INVALID_ARGUMENT,
                    "write `skep key create NAME --role ROLE`, `skep key list` or `skep key delete NAME`");
    return order->action != CREATE || read_role(invocation, &order->role);
}

static bool ask_server(Invocation *invocation, const Order *order, json_t **reply)
{
    if (order->action == CREATE)
        return client_call(invocation, "POST", "/v1/keys",
                           json_pack("{ss ss}", "Name", order->name, "Role", access_role_name(order->role)), reply);
    return client_call(invocation, order->action == LIST ? "GET" : "DELETE",
                       rest_path(invocation->arena, "keys", order->name), NULL, reply);
}

static bool carry_out(Context *context, const Order *order, const char **text)
{
    AccessKey key;
    AccessKeyList list;
    *text = "{}";
    if (order->action == DELETE)
        return access_key_delete(context, order->name, true);
    if (order->action == LIST ? !access_keys_list(context, &list)
                              : !access_key_create(context, order->name, order->role, &key))
        return false;
    *text = order->action == LIST ? json_encode_to_arena(context->arena, &access_key_list_shape, &list, JSON_REST)
                                  : json_encode_to_arena(context->arena, &access_key_shape, &key, JSON_REST);
    return true;
}

/* A state file that root made would be closed to the service's user. */
static bool become_owner(const char *folder, Error *error)
{
    struct stat status;
    return geteuid() != 0 || stat(folder, &status) != 0 || (setgid(status.st_gid) == 0 && setuid(status.st_uid) == 0) ||
           fail(error, ERROR_IO, "cannot act as the owner of '%s': %s", folder, g_strerror(errno));
}

static bool use_state_file(Invocation *invocation, const char *folder, const Order *order, json_t **reply)
{
    Context context = {.arena = invocation->arena, .error = invocation->error, .author = g_get_user_name()};
    const char *state_file = location_join(invocation->arena, folder, STATE_FILE), *text;
    bool is_new = access(state_file, F_OK) != 0 && errno == ENOENT;
    if (is_new && order->action != CREATE)
        return fail(context.error, ERROR_NOT_FOUND, "there is no state file '%s': check --data", state_file);
    if (!become_owner(folder, context.error) || !catalog_open_keys(folder, &context.catalog, context.error))
        return false;
    bool ok = carry_out(&context, order, &text);
    catalog_close(context.catalog);
    if (is_new)
        print_note("Made a new state file, %s. If your server has another data folder, this key does not guard it: "
                   "check --data.",
                   state_file);
    *reply = ok ? json_loads(text, 0, NULL) : NULL;
    return ok;
}

/* Unless the environment names a server or a key, the folder is the one that `skep serve` would take. */
static const char *data_folder(const Invocation *invocation)
{
    if (option_is_set(invocation, "data") || !text_is_empty(g_getenv("SKEP_URL")) ||
        !text_is_empty(g_getenv("SKEP_KEY")))
        return option_value(invocation, "data");
    if (!text_is_empty(g_getenv("SKEP_DATA")))
        return g_getenv("SKEP_DATA");
    return g_file_test(DEFAULT_DATA_FOLDER, G_FILE_TEST_IS_DIR) ? DEFAULT_DATA_FOLDER : NULL;
}

/* The caller releases `reply`. */
static bool deliver(Invocation *invocation, const Order *order, json_t **reply)
{
    const char *folder = data_folder(invocation);
    json_t *borrowed;
    if ((!folder || client_open_as_owner(invocation, folder)) && ask_server(invocation, order, &borrowed)) {
        *reply = json_incref(borrowed);
        return true;
    }
    if (!folder || client_status(invocation) != 0)
        return false;
    error_clear(invocation->error);
    invocation->exit_code = 0;
    return use_state_file(invocation, folder, order, reply);
}

static void print_keys(Arena *arena, const json_t *keys)
{
    Grid grid = {.arena = arena};
    grid_row(&grid, "KEY", "ROLE", "ID", "CREATED", "BY");
    size_t i;
    const json_t *key;
    json_array_foreach (keys, i, key)
        grid_row(&grid, member_text(key, "Name"), member_text(key, "Role"), member_text(key, "AccessKeyId"),
                 time_text(arena, member_number(key, "CreateTime")), member_text(key, "CreatedBy"));
    grid_print(&grid);
}

static bool run_key(Invocation *invocation)
{
    Order order = {0};
    json_auto_t *reply = NULL;
    if (!read_order(invocation, &order) || !deliver(invocation, &order, &reply))
        return false;
    if (invocation->json)
        return print_json(reply);
    if (order.action == LIST) {
        print_keys(invocation->arena, json_object_get(reply, "Keys"));
    } else if (order.action == DELETE) {
        print_line("Deleted key %s.", order.name);
    } else {
        print_note("Made the %s key %s. Here is its ID:SECRET, for SKEP_KEY. It cannot be shown again.",
                   access_role_name(order.role), order.name);
        print_line("%s:%s", member_text(reply, "AccessKeyId"), member_text(reply, "SecretAccessKey"));
    }
    return true;
}

static const Option key_options[] = {
    {"role", "ROLE", "What a new key may do: read, write or admin", NULL},
    {"data", "DIR", "The server's data folder, in place of an admin key. The server need not be running", NULL},
    {0},
};

const Command key_command = {
    .name = "key",
    .arguments = "create|list|delete [NAME]",
    .summary = "Manage access keys. Once one exists, HTTP requests need one",
    .example = "skep key create ana --role admin --data /var/lib/skep",
    .options = key_options,
    .run = run_key,
};
