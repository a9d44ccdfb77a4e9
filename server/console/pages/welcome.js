/** @file What an empty catalog shows: how to get a first table into it. */
import { h } from "../lib/dom.js";
import { card, code, heading, snippet } from "../parts/widgets.js";

const USUAL_URL = /^http:\/\/(127\.0\.0\.1|localhost):9084$/;

/**
 * @param {import("../lib/view.js").View} view
 * @param {number} thriftPort
 */
export function welcome(view, thriftPort) {
  const thrift = `thrift://${location.hostname}:${thriftPort}`;
  const url = new URL(".", location.href).href.slice(0, -1);
  const pointAtServer = USUAL_URL.test(url) ? "" : `export SKEP_URL=${url}\n`;
  const spark = [
    "spark-sql",
    "--conf spark.sql.catalogImplementation=hive",
    `--conf spark.hadoop.hive.metastore.uris=${thrift}`,
  ];
  return [
    heading(view, {
      title: "Welcome to skep",
      about: "The catalog has no tables yet. Let skep find some in your files, or make them from an engine.",
    }),
    card(
      { title: "Crawl a first prefix" },
      h("p", "note", "skep samples the files under a prefix, and registers their tables and partitions."),
      snippet(`${pointAtServer}skep crawl s3://my-bucket/raw/ --database raw`),
      h("p", "note", "A local folder works too, if the server was started with ", code("--allow-path"), " for it."),
    ),
    h(
      "div",
      "pair even",
      card(
        { title: "Connect Spark" },
        h("p", "note", "Give it skep's address in place of a Hive metastore's."),
        snippet(spark.join(" \\\n  ")),
      ),
      card(
        { title: "Connect Trino" },
        h("p", "note", "Put this in a catalog's file, such as ", code("etc/catalog/lake.properties"), "."),
        snippet(`connector.name=hive\nhive.metastore.uri=${thrift}`),
      ),
    ),
  ];
}
