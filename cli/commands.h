/* skep's commands. cli/main.c lists them in the order of the help. */
#pragma once

#include "cli/command.h"

#define DEFAULT_DATA_FOLDER "skep-data"

extern const Command serve_command;
extern const Command backup_command, check_command, reconcile_command;
extern const Command crawl_command, crawlers_command, crawl_report_command;
extern const Command databases_command;
extern const Command tables_command;
extern const Command partitions_command;
extern const Command describe_command;
extern const Command drop_command;
extern const Command history_command;
extern const Command diff_command;
extern const Command restore_command;
/* What that does with one argument. */
bool restore_from_backup(Invocation *invocation);
extern const Command add_partition_command;
extern const Command drop_partition_command;
extern const Command repair_command;
extern const Command plan_command;
extern const Command apply_command;
extern const Command export_command;
extern const Command jobs_command;
extern const Command run_command;
extern const Command runs_command;
extern const Command run_report_command;
extern const Command stop_command;
extern const Command bookmark_command;
extern const Command compact_command;
extern const Command evaluate_command;
extern const Command rulesets_command;
extern const Command triggers_command;
extern const Command events_command;
extern const Command locks_command;
extern const Command unlock_command;
extern const Command import_command;
extern const Command key_command;
