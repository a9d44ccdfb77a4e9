// What the REST API answers, as far as the console reads it. Only the type checker uses this file.

type Texts = Record<string, string>;
type Paged<Member extends string, Item> = Record<Member, Item[]> & { NextToken?: string };

interface Identity {
  Name?: string;
  Role: string;
  KeysRequired: boolean;
}

interface DatabaseSummary {
  Name: string;
  Description?: string;
  Tables: number;
}

interface Database {
  Name: string;
  Description?: string;
  LocationUri?: string;
}

interface Column {
  Name: string;
  Type?: string;
  Comment?: string;
}

interface Descriptor {
  Columns: Column[];
  Location?: string;
  BucketColumns: string[];
  NumberOfBuckets: number;
  SerdeInfo?: { SerializationLibrary?: string; Parameters: Texts };
}

interface Table {
  Name: string;
  DatabaseName: string;
  Description?: string;
  Owner?: string;
  TableType?: string;
  CreateTime?: number;
  UpdateTime?: number;
  StorageDescriptor?: Descriptor;
  PartitionKeys: Column[];
  Parameters: Texts;
  ViewOriginalText?: string;
  VersionId: string;
  Pinned: boolean;
  Author?: string;
  Source?: string;
  ChangesSchema: boolean;
}

interface Partition {
  Values: string[];
  CreationTime?: number;
  StorageDescriptor: Descriptor;
  Parameters: Texts;
}

interface Size {
  Time: number;
  Partitions: number;
  Rows?: number;
  Files?: number;
  Bytes?: number;
  Partial: boolean;
}

interface Concern {
  Kind: "FAILED_GATE" | "FAILED_RUN" | "DRIFT" | "STALE" | "SMALL_FILES";
  RunKind?: string;
  Name?: string;
  DatabaseName?: string;
  TableName?: string;
  RunId?: string;
  Time?: number;
  Message?: string;
  Size?: Size;
}

interface TableSummary {
  Name: string;
  Comment?: string;
  Format?: string;
  Columns: number;
  Pinned: boolean;
  Partitioned: boolean;
  Size: Size;
  LastDataTime?: number;
  Concerns: Concern[];
}

type Bound = number | { UnscaledValue: string; Scale: number };

interface Measures {
  NumberOfNulls?: number;
  NumberOfDistinctValues?: number;
  NumberOfTrues?: number;
  MaximumLength?: number;
  MinimumValue?: Bound;
  MaximumValue?: Bound;
}

interface ColumnStatistics {
  ColumnName: string;
  StatisticsData: { Type: string } & Record<`${string}ColumnStatisticsData`, Measures>;
}

interface Change {
  Action: "ADD" | "REMOVE" | "CHANGE";
  Part: string;
  Name?: string;
  Old?: string;
  New?: string;
}

interface LineageNode {
  Id: string;
  Kind: "table" | "job" | "crawler";
  Name: string;
  Level: number;
  DatabaseName?: string;
  TableName?: string;
  Missing: boolean;
  LastRunState?: string;
}

interface Lineage {
  Nodes: LineageNode[];
  Edges: { From: string; To: string }[];
  Truncated: boolean;
}

interface JobDefinition {
  Engine?: string;
  Sources: { Name: string; Table: string; Where?: string }[];
  Sql?: string;
  Quality?: string;
  Target: { Table: string; Mode?: string; PartitionBy?: string[]; Key?: string[] };
  Arguments?: Texts;
  Schedule?: string;
  After?: string[];
}

interface Job {
  Name: string;
  Description?: string;
  Command?: { Name?: string; ScriptLocation?: string };
  DefaultArguments?: Texts;
  MaxRetries?: number;
  Timeout?: number;
  Definition?: JobDefinition;
  NextTime?: number;
  LastRunId?: string;
  LastRunState?: string;
  LastRunTime?: number;
}

interface Trigger {
  Name: string;
  Schedule?: string;
  NextTime?: number;
  Actions: { JobName?: string; CrawlerName?: string }[];
}

interface RunReport {
  Sources: { Name?: string; Table: string; Partitions: number; Files: number; Bytes: number; Warnings?: string[] }[];
  Target?: string;
  RowsIn?: number;
  BytesIn: number;
  RowsOut: number;
  BytesOut: number;
  FilesOut: number;
  RowsRejected: number;
  Partitions: string[];
  Casts?: { Source: string; Column: string; Count: number }[];
  Rules?: { Rule: string; Message?: string; Passed: boolean; Example?: string; Metrics?: Record<string, number> }[];
  PhaseMilliseconds?: Record<string, number>;
  Empty: boolean;
  Committed: boolean;
  Columns?: Column[];
  Preview?: string[][];
}

interface Run {
  Id: string;
  Kind: string;
  JobName: string;
  JobRunState: string;
  ErrorMessage?: string;
  StartedBy?: string;
  TriggerName?: string;
  Arguments?: Texts;
  Attempt?: number;
  PreviousRunId?: string;
  StartedOn: number;
  CompletedOn?: number;
  Report?: RunReport;
}

interface LogPiece {
  Log: string;
  Whole: boolean;
  Last: string;
  State: string;
  Progress?: string;
}

interface Bookmark {
  Run: number;
  Sources: { Source: string; Table: string; Objects: number; Bytes: number }[];
}

interface CrawlSummary {
  Objects: number;
  FilesSampled: number;
  TablesCreated: number;
  TablesUpdated: number;
  PartitionsAdded: number;
  Drift: number;
}

interface CrawlerTarget {
  Path?: string;
  Paths?: string[];
  DeltaTables?: string[];
  DatabaseName?: string;
  Tables?: string[];
  Exclusions?: string[];
}

interface Crawler {
  Name: string;
  Description?: string;
  DatabaseName?: string;
  TablePrefix?: string;
  Targets: Record<string, CrawlerTarget[]>;
  Classifiers: string[];
  SchemaChangePolicy?: { UpdateBehavior?: string; DeleteBehavior?: string };
  RecrawlPolicy?: { RecrawlBehavior?: string };
  State: string;
  Schedule?: { ScheduleExpression: string; NextTime?: number };
  LastCrawl?: { Status: string; StartTime: number; Id: number };
}

interface Finding {
  Kind: string;
  File?: string;
  Message: string;
}

interface CrawledTable {
  DatabaseName: string;
  Name: string;
  Format?: string;
  Outcome: string;
  Columns: { Name: string }[];
  Files: number;
  Bytes: number;
  PartitionsAdded: number;
  Findings: Finding[];
}

interface CrawlReport {
  DryRun: boolean;
  Summary: CrawlSummary;
  Tables: CrawledTable[];
  Findings: Finding[];
  PhaseMilliseconds?: Record<string, number>;
}

interface Crawl {
  CrawlId: string;
  State: string;
  StartTime: number;
  EndTime?: number;
  /** A CrawlSummary, as JSON. */
  Summary?: string;
  ErrorMessage?: string;
  StartedBy?: string;
  Report?: CrawlReport;
}
