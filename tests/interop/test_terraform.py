"""OpenTofu, with the AWS provider and an access key, declares the example pipeline, which then runs."""

import shutil
import subprocess

from support.access import new_key
from support.loopback import safe_environment, wait_until
from support.skep import PROJECT, TOOLS

TERRAFORM_FOLDER = TOOLS / "terraform"
CLICKSTREAM = PROJECT / "examples/clickstream"


def test_the_declared_pipeline_runs_changes_in_place_and_goes(private_skep, tmp_path):
    skep, key = private_skep, new_key(private_skep.data, "terraform", "write")
    skep.env |= key.env
    glue = key.glue(skep)
    shutil.copy(PROJECT / "examples/terraform/main.tf", tmp_path)
    shutil.copy(CLICKSTREAM / "pipeline.yaml", skep.lake)
    subprocess.run([CLICKSTREAM / "generate", skep.lake / "raw", "1", "2026-02-16", "2026-02-17"], check=True)
    [provider] = TERRAFORM_FOLDER.glob("plugins/*/hashicorp/aws/*/*")
    settings = tmp_path / "local.tfrc"
    settings.write_text(f'provider_installation {{\n dev_overrides {{\n "hashicorp/aws" = "{provider}"\n }}\n}}\n')
    environment = safe_environment() | {
        "HOME": str(tmp_path),
        "TF_CLI_CONFIG_FILE": str(settings),
        "CHECKPOINT_DISABLE": "1",
        "TF_INPUT": "0",
        "TF_VAR_endpoint": skep.url,
        "TF_VAR_access_key": key.id,
        "TF_VAR_secret_key": key.secret,
        "TF_VAR_lake": f"file:{skep.lake}",
    }

    def tofu(*arguments):
        command = [TERRAFORM_FOLDER / "bin/tofu", *arguments, "-no-color"]
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    assert "8 added" in tofu("apply", "-auto-approve")
    assert "0 added, 3 changed, 0 destroyed" in tofu("apply", "-auto-approve", "-var", "since=2026-02-17")

    glue.start_trigger(Name="by_hand")
    wait_until(lambda: glue.get_job_runs(JobName="curate_events")["JobRuns"], "the job to follow the crawl", 120)
    assert "SUCCEEDED" in skep.cli("run-report", "curate_events", "--wait").stdout
    partitions = glue.get_partitions(DatabaseName="curated", TableName="events")["Partitions"]
    assert [partition["Values"] for partition in partitions] == [["2026-02-17"]]
    skep.cli("evaluate", "event_checks")

    tofu("plan", "-detailed-exitcode", "-var", "since=2026-02-17")
    assert "8 destroyed" in tofu("destroy", "-auto-approve")
    assert glue.get_jobs()["Jobs"] == glue.get_triggers()["Triggers"] == []
