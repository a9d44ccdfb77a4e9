# The clickstream pipeline, declared with the stock AWS provider: a crawl each morning, and the job once it succeeds.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.46" }
  }
}

variable "endpoint" { default = "http://127.0.0.1:9084" }

# From `skep key create`, with the role write. A server without keys takes any.
variable "access_key" { default = "unused" }

variable "secret_key" {
  default   = "unused"
  sensitive = true
}

# It holds raw/ as examples/clickstream/generate fills it, and pipeline.yaml.
variable "lake" { default = "s3://lake" }

variable "since" { default = "2026-02-16" }

provider "aws" {
  region                      = "us-east-1"
  access_key                  = var.access_key
  secret_key                  = var.secret_key
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true

  endpoints {
    glue = var.endpoint
    iam  = var.endpoint
    sts  = var.endpoint
  }
}

locals {
  account = "000000000000"
  role    = "arn:aws:iam::${local.account}:role/unused"
  tags    = { pipeline = "clickstream", since = var.since }
}

resource "aws_glue_catalog_database" "lake" {
  for_each   = toset(["raw", "curated"])
  catalog_id = local.account # The provider needs it, since it does not look the account up.
  name       = each.key
}

resource "aws_glue_crawler" "landing" {
  name          = "landing"
  role          = local.role
  database_name = aws_glue_catalog_database.lake["raw"].name

  s3_target {
    path = "${var.lake}/raw/"
  }
}

resource "aws_glue_job" "curate" {
  name              = "curate_events"
  role_arn          = local.role
  default_arguments = { "--since" = var.since }
  tags              = local.tags

  command {
    name            = "sql"
    script_location = "${var.lake}/pipeline.yaml"
  }
}

resource "aws_glue_trigger" "morning" {
  name     = "morning"
  type     = "SCHEDULED"
  schedule = "cron(0 6 * * ? *)"
  tags     = local.tags

  actions {
    crawler_name = aws_glue_crawler.landing.name
  }
}

resource "aws_glue_trigger" "by_hand" {
  name    = "by_hand"
  type    = "ON_DEMAND"
  enabled = false # Otherwise the provider fires it once.

  actions {
    crawler_name = aws_glue_crawler.landing.name
  }
}

resource "aws_glue_trigger" "crawled" {
  name = "crawled"
  type = "CONDITIONAL"

  predicate {
    conditions {
      crawler_name = aws_glue_crawler.landing.name
      crawl_state  = "SUCCEEDED"
    }
  }

  actions {
    job_name = aws_glue_job.curate.name
  }
}

resource "aws_glue_data_quality_ruleset" "events" {
  name    = "event_checks"
  ruleset = "Rules = [ IsPrimaryKey \"event_id\", RowCount > 0 ]"
  tags    = local.tags

  target_table {
    database_name = aws_glue_catalog_database.lake["curated"].name
    table_name    = "events"
  }
}
