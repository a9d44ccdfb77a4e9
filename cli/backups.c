/* `skep backup`, `skep restore FILE`, `skep check` and `skep reconcile`. */
#include "catalog/backup/backup.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/output.h"

#include <signal.h>

static const char *data_folder(const Invocation *invocation)
{
    const char *folder = option_value(invocation, "data");
    folder = folder ? folder : g_getenv("SKEP_DATA");
    return location_argument(invocation->arena, text_is_empty(folder) ? DEFAULT_DATA_FOLDER : folder);
}

/* Where no server answers, the folder stands in for it, unless the server was named and the folder was not. */
static bool turn_to_folder(Invocation *invocation)
{
    if (invocation->exit_code != EXIT_UNREACHABLE || client_status(invocation))
        return false;
    if ((!text_is_empty(g_getenv("SKEP_URL")) && text_is_empty(g_getenv("SKEP_DATA"))) ||
        !g_file_test(data_folder(invocation), G_FILE_TEST_IS_DIR)) {
        error_prefix(invocation->error, "without --data a server is needed, but ");
        return false;
    }
    print_note("No server answers, so this reads the state in %s.", data_folder(invocation));
    error_clear(invocation->error);
    invocation->exit_code = 0;
    return true;
}

static bool print_new_json(json_t *json)
{
    print_json(json);
    json_decref(json);
    return true;
}

static bool run_backup(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    g_auto(Draft) draft = {0};
    signal(SIGXFSZ, SIG_IGN);
    if (!draft_open(arena, location_argument(arena, argument_at(invocation, 0)), g_get_tmp_dir(), &draft,
                    invocation->error))
        return false;
    bool is_local = option_is_set(invocation, "data");
    if (!is_local && !client_download(invocation, "/v1/backup", draft.file) && !(is_local = turn_to_folder(invocation)))
        return false;
    if ((is_local && !backup_data_folder(arena, data_folder(invocation), &draft, invocation->error)) ||
        !draft_finish(&draft, invocation->error))
        return false;
    if (invocation->json)
        return print_new_json(json_pack("{ss sI}", "Location", draft.destination, "Bytes", (json_int_t)draft.size));
    print_line("Backed up %s to %s, and verified it.", size_text(arena, draft.size), draft.destination);
    return true;
}

static const char *contents_text(Arena *arena, const CheckReport *report)
{
    return report->is_old_format ? "an older skep's catalog, of which only the file's structure was checked"
                                 : text_concat(arena, count_text(arena, (size_t)report->tables, "table"), " and ",
                                               count_text(arena, (size_t)report->partitions, "partition"));
}

bool restore_from_backup(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *folder = data_folder(invocation), *replaced;
    CheckReport report;
    signal(SIGXFSZ, SIG_IGN);
    if (!restore_backup(arena, location_argument(arena, argument_at(invocation, 0)), folder, &report, &replaced,
                        invocation->error))
        return false;
    if (invocation->json)
        return print_new_json(json_pack("{ss ss*}", "Data", folder, "Replaced", replaced));
    print_line("Restored %s to %s.", contents_text(arena, &report), folder);
    if (replaced)
        print_line("The former state is kept in %s.", replaced);
    else if (!option_is_set(invocation, "data"))
        print_line("That folder held no catalog. If your server has another, restore again with --data.");
    print_line("Start the server, and run `skep reconcile` to list the tables that skep has written since the backup.");
    return true;
}

static bool check_server(Invocation *invocation, CheckReport *report)
{
    json_t *reply, *problem;
    size_t i;
    if (!client_call(invocation, "GET", "/v1/check", NULL, &reply))
        return false;
    report->tables = member_number(reply, "Tables");
    report->partitions = member_number(reply, "Partitions");
    json_array_foreach (json_object_get(reply, "Problems"), i, problem)
        *list_add(invocation->arena, &report->problems) = json_string_value(problem);
    return true;
}

static bool find_problems(Invocation *invocation, CheckReport *report)
{
    Arena *arena = invocation->arena;
    const char *file = argument_at(invocation, 0);
    if (file)
        return check_backup(arena, location_argument(arena, file), report, invocation->error);
    if (!option_is_set(invocation, "data")) {
        if (check_server(invocation, report))
            return true;
        if (!turn_to_folder(invocation))
            return false;
    }
    return check_data_folder(arena, data_folder(invocation), report, invocation->error);
}

static bool run_check(Invocation *invocation)
{
    CheckReport report = {0};
    if (!find_problems(invocation, &report))
        return false;
    if (invocation->json) {
        json_t *problems = json_array();
        EACH (problem, report.problems)
            json_array_append_new(problems, json_string(*problem));
        print_new_json(json_pack("{so sI sI}", "Problems", problems, "Tables", (json_int_t)report.tables, "Partitions",
                                 (json_int_t)report.partitions));
    } else {
        EACH (problem, report.problems)
            print_line("%s", *problem);
        if (!report.problems.count)
            print_line("No damage in %s.", contents_text(invocation->arena, &report));
    }
    return !report.problems.count ||
           fail(invocation->error, ERROR_IO, "the catalog is damaged: restore a backup that passes this check");
}

static void print_reconciliation(Arena *arena, const json_t *reply)
{
    size_t aside = (size_t)member_number(reply, "FilesSetAside"), kept = (size_t)member_number(reply, "FilesKept"),
           rewritten = (size_t)member_number(reply, "FilesRewritten"),
           repointed = (size_t)member_number(reply, "Repointed"), i;
    const json_t *folder;
    if (aside)
        print_line("Moved %s to %s. Run their jobs to write those rows again.", count_text(arena, aside, "file"),
                   member_text(reply, "AsideLocation"));
    if (kept)
        print_line("Kept %s that runs added.", count_text(arena, kept, "file"));
    if (rewritten)
        print_line("Kept %s that replaced others. A job that had read those will find them rewritten.",
                   count_text(arena, rewritten, "file"));
    if (repointed)
        print_line("Followed the settling of %s.", count_text(arena, repointed, "folder"));
    json_array_foreach (json_object_get(reply, "StrayFolders"), i, folder)
        print_line("Left %s, whose rows are not in the table. Delete it once its run has been repeated.",
                   json_string_value(folder));
    print_line("The catalog %s in line with %s.", json_is_true(json_object_get(reply, "WasBehind")) ? "is now" : "was",
               member_text(reply, "Location"));
}

static bool list_unreconciled(Invocation *invocation)
{
    json_t *reply, *item;
    size_t i;
    if (option_is_set(invocation, "redo") || option_is_set(invocation, "keep"))
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "--redo and --keep need a table");
    if (!client_call(invocation, "GET", "/v1/reconcile", NULL, &reply))
        return false;
    if (invocation->json)
        return print_json(reply);
    json_array_foreach (json_object_get(reply, "Failures"), i, item)
        print_note("Cannot tell for %s", json_string_value(item));
    json_array_foreach (json_object_get(reply, "Tables"), i, item)
        print_line("%s", json_string_value(item));
    print_note("Found %s with files that are newer than the catalog.", count_text(invocation->arena, i, "table"));
    if (i)
        print_note("For each, run `skep reconcile DB.TABLE`, which says if it needs --redo or --keep.");
    return true;
}

static bool run_reconcile(Invocation *invocation)
{
    const char *what = argument_at(invocation, 0);
    if (!what)
        return list_unreconciled(invocation);
    bool keeps = option_is_set(invocation, "keep");
    json_t *reply;
    json_t *request =
        json_pack("{ss sb sb}", "Table", strchr(what, '/') ? location_argument(invocation->arena, what) : what, "Redo",
                  option_is_set(invocation, "redo"), "Keep", keeps);
    if (!client_call(invocation, "POST", "/v1/reconcile", request, &reply))
        return false;
    if (invocation->json)
        return print_json(reply);
    print_reconciliation(invocation->arena, reply);
    if (keeps && json_is_true(json_object_get(reply, "WasBehind")))
        print_line(
            "No bookmark was moved, so a job that appends here fails until you set its own. Its next run says how.");
    return true;
}

static const Option stopped_options[] = {
    {"data", "DIR", "Read the data folder of a stopped server, instead of asking a running one", NULL},
    {0},
};

const Command backup_command = {
    .name = "backup",
    .arguments = "FILE",
    .summary = "Copy the catalog to a local file or to S3, and verify the copy",
    .example = "skep backup catalog.db",
    .options = stopped_options,
    .run = run_backup,
};

const Command check_command = {
    .name = "check",
    .arguments = "[FILE]",
    .summary = "Look for damage in the catalog, or in a backup",
    .example = "skep check",
    .options = stopped_options,
    .run = run_check,
};

const Command reconcile_command = {
    .name = "reconcile",
    .arguments = "[DB.TABLE|LOCATION]",
    .summary = "Bring a restored catalog into line with a table's newer files, or list such tables",
    .example = "skep reconcile curated.events --redo",
    .options = (const Option[]){{"redo", NULL, "Set aside the files added since, for their jobs to write again", NULL},
                                {"keep", NULL, "Keep them in the table", NULL},
                                {0}},
    .run = run_reconcile,
};
