"""The console's flows, in a real browser."""

import re
import shlex

import pytest
from browser import NARROW
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from showcase import HTML, HTML_NAME, apply

from support.access import new_key
from support.pipeline import LocalStore, Pipeline
from support.rest import Rest

ROWS = "main tbody tr"


def test_the_first_page_leads_to_databases_and_to_what_needs_attention(user):
    user.open("")
    assert user.texts(ROWS)[0] == "curated 2"
    user.expect("Stale")
    user.click("View all", within='[aria-label="Needs attention"]')
    assert user.texts(".entry .line") == [
        "countries Failed gate",
        f"{HTML_NAME} Failed run",
        "raw.users Drift",
        "shop.orders Stale",
        "shop.orders Small files",
    ]
    user.click("Small files", within=".tabs")
    assert user.texts(".entry .excerpt") == ["4,800 files in 120 partitions, of 50 kB on average."]
    user.click("shop.orders")
    assert user.texts(".callout .strong") == ["Stale", "Small files"]
    user.click("shop", within=".trail")
    assert "members Pinned Parquet 2" in user.text()


def test_search_finds_tables_and_columns_as_one_types(user):
    user.open("#/jobs")
    user.fill("#search", "sessions")
    user.expect("Results for “sessions”")
    assert user.texts(".entry .strong") == ["curated.sessions"]
    user.fill("#search", "c4321")
    user.expect("shop.wide Column c4321")
    user.click("shop.wide")
    assert user.texts(ROWS) == ["c4321 int"]
    user.fill("#search", "no such thing")
    user.expect("No table matches")


def test_a_table_shows_its_size_over_time_and_its_details(user, demo):
    size = Rest(demo.http_port)("GET", "/v1/databases/curated/tables/events/summary")["Size"]
    rows = sum(
        run["Report"]["RowsOut"] for run in Rest(demo.http_port)("GET", "/v1/jobs/curate_events/runs")["JobRuns"]
    )
    user.open(demo.pages["table"])
    assert f"Rows {rows:,}" in user.text(".figures") and f"Files {size['Files']} Partitions 3" in user.text(".figures")
    assert f"{rows:,}" in user.text('[aria-label="Rows over time"] output') and "kB" in user.card("Size over time")
    assert re.search("Location .*/curated.*/events Format Parquet .* Not pinned", user.card("Details"))
    assert "event_date date Partition key" in user.texts(ROWS)
    user.open("#/databases/shop/tables/members")
    assert user.texts(".title .badge") == ["Parquet", "Pinned"]


def test_nested_types_unfold_and_columns_have_statistics(user, demo):
    user.open(demo.pages["nested"])
    assert user.texts(ROWS)[:5] == [
        "id bigint Unique across shops 1 to 120,000 · 120,000 distinct · 0 null",
        "customer struct",
        "name string",
        "address struct",
        "tags map<string, array<int>>",
    ]
    for field in ("address", "geo"):
        user.all(f'[aria-label="Fields of {field}"]')[0].click()
    assert user.texts(ROWS)[4:8] == ["city string", "geo array<struct>", "lat double", "lon decimal(9,6)"]
    user.all('[aria-label="Fields of customer"]')[0].click()
    assert user.texts(ROWS)[1:3] == ["customer struct", "tags map<string, array<int>>"]


def test_thousands_of_columns_come_in_pages(user):
    user.open("#/databases/shop/tables/wide")
    user.click("Next")
    assert (user.texts(ROWS)[0], len(user.all(ROWS))) == ("c0050 int", 50)
    user.expect("51–100 of 5,000")
    user.fill('[aria-label="Filter columns"]', "c499", Keys.ENTER)
    assert len(user.all(ROWS)) == 10


def test_partitions_are_filtered_and_paged(user, demo):
    user.open(demo.pages["nested"])
    user.click("Partitions")
    assert user.text("main h2") == "120 partitions"
    first = user.texts(ROWS)
    assert first[0].startswith("2026-02-01 0 …/day=2026-02-01/shop=0 1,000 40 2 MB") and len(first) == 50
    user.click("Next")
    user.click("Next")
    assert len(user.all(ROWS)) == 20
    user.click("Previous")
    assert user.texts(ROWS)[0].startswith("2026-02-06 0")
    user.reload()
    user.click("First")
    assert user.texts(ROWS)[0].startswith("2026-02-01 0")

    box = '[aria-label="Filter partitions"]'
    user.fill(box, "day > '2026-02-10' AND shop = 7", Keys.ENTER)
    assert [row[:12] for row in user.texts(ROWS)] == ["2026-02-11 7", "2026-02-12 7"]
    user.statuses_expected = {400}
    user.fill(box, "colour = 1", Keys.ENTER)
    assert "colour" in user.text("main [role=alert]")
    assert user.focus.get_property("value") == "colour = 1"


def test_versions_have_a_coloured_diff(user, demo):
    user.open(demo.pages["versions"])
    assert user.texts(".entry")[0].startswith("Version 1 Schema ci · REST API")
    assert {"− Column id int", "− Column fax string"} == set(user.texts("tr.removed"))
    assert {"+ Column id bigint", "+ Column coupon string"} <= set(user.texts("tr.added"))
    added, removed = (channels(user.all(tag)[0].value_of_css_property("color")) for tag in ("ins", "del"))
    assert added[1] > added[0] and removed[0] > removed[1]
    user.click("Version 0")
    assert "+ Partition key day date" in user.texts("tr.added") and not user.all("tr.removed")

    rest, table = Rest(demo.http_port), "/v1/databases/shop/tables/orders"
    rest("POST", f"{table}/versions/0/restore")
    rest("POST", f"{table}/versions/1/restore")
    user.open(demo.pages["versions"])
    assert user.all("tr.removed")
    Select(user.all("select")[0]).select_by_value("1")
    user.expect("The two definitions are the same")


def test_lineage_runs_from_the_crawler_to_the_last_table(user, demo):
    user.open(demo.pages["lineage"])
    assert [text.split()[0] for text in user.texts(".node")] == [
        *("landing", "events", "users", "curate_events", "events", "build_sessions", "sessions")
    ]
    lefts = [node.rect["x"] for node in user.all(".node")]
    assert lefts == sorted(lefts) and len(set(lefts)) == 6 and len(user.all(".canvas > svg path")) == 7
    user.click("build_sessions")
    assert user.address == "#/jobs/build_sessions"
    assert "Next run After curate_events" in user.card("Definition")


def test_a_job_has_its_definition_its_charts_and_its_runs(user, demo):
    user.open("#/jobs")
    user.click("curate_events")
    assert "raw.events where dt >= $since" in user.card("Definition") and "SELECT DISTINCT" in user.card("SQL")
    assert len(user.all('[aria-label="Duration"] .bars a')) == 3
    user.all('[aria-label="Rows written"] .bars a')[1].click()
    user.settle()
    assert user.address == demo.pages["run"]
    assert "4 of 4 rules passed" in user.card("Quality")
    assert re.search(r"Listing \d.*Committing \d", user.card("Phases"))
    assert re.search("raw.events 4 files.*This run", user.card("Bookmark"))
    assert "committed" in user.text(".log")

    user.open(demo.pages["gate"])
    assert "nothing was published" in user.text(".callout")
    assert user.text(".entry.bad").startswith('IsUnique "country"')


def test_a_run_warns_of_a_folder_that_it_left_out(newcomer, empty_skep):
    pipeline = Pipeline(empty_skep, LocalStore(empty_skep.lake))
    pipeline.declare("parts", "json", {"id": "bigint", "v": "string"}, partition_by={"p": "string"})
    pipeline.land((1, "a", "x"), key="late/a.json", table="parts")
    pipeline.job("out", source={"table": "d.parts"})
    newcomer.open(f"#/runs/{pipeline.run('out')['Id']}")
    assert "d.parts folder 'late' is not read" in newcomer.card("Warnings")


def test_a_crawler_has_its_next_run_and_a_crawl_its_drift(user):
    user.open("#/crawlers")
    assert re.search(r"landing raw Succeeded .* in \d+ years", user.text())
    user.click("landing")
    assert "cron(0 6 1 1 ? 2100)" in user.card("Definition") and user.card("Files listed")
    user.click("#", within="tbody")
    assert "raw.users more.csv" in user.card("Drift") and "N/A" in user.card("Drift")
    assert "Surveying" in user.card("Phases")


def test_a_run_is_started_watched_and_stopped(user, demo):
    user.open("#/jobs/endless")
    user.click("Run", within=".actions")
    user.expect("Running", ".title")
    user.expect("computing, from 1 file", ".log")
    user.expect("Phase Computing", ".figures")
    assert re.fullmatch(r"#/runs/\d+", user.address)
    user.click("endless", within=".trail")
    user.statuses_expected = {409}
    user.click("Run", within=".actions")
    user.expect("is running", "#toasts")
    user.driver.back()
    user.expect("Running", ".title")
    user.click("Stop")
    user.expect("Stopped", ".title")
    assert user.text(".log").count("STOPPED: it was stopped") == 1

    user.click("Run again")
    user.expect("Running", ".title")
    Rest(demo.http_port)("POST", f"/v1/{user.address[2:]}/stop")
    user.expect("STOPPED", ".log")  # with nothing done in the browser


def test_a_queued_run_is_followed_to_its_start_and_can_be_stopped(user, demo):
    rest = Rest(demo.http_port)
    first, second, third = (
        rest("POST", "/v1/jobs/endless/runs", {"JobRunQueuingEnabled": True})["JobRunId"] for _ in range(3)
    )
    user.open(f"#/runs/{third}")
    user.expect("Waiting", ".title")
    user.click("Stop")
    user.expect("Stopped", ".title")
    user.open(f"#/runs/{second}")
    user.expect("Waiting", ".title")
    rest("POST", f"/v1/runs/{first}/stop")
    user.expect("Running", ".title")
    user.click("Stop")
    user.expect("Stopped", ".title")


def test_html_in_names_comments_and_logs_is_shown_as_text(user, demo):
    def check(*selectors):
        for selector, text in selectors:
            assert text in user.text(selector)
        assert not user.all("main :is(img, b, i, [onclick], [onerror], [href^=javascript])")
        assert user.driver.title.endswith("skep")

    user.open("#/databases/shop")
    check((ROWS, f"{HTML_NAME} {HTML}"))
    user.click(HTML_NAME)
    user.click("Properties")
    check(("h1", HTML_NAME), (".about", HTML), (ROWS, f"{HTML_NAME} string {HTML}"), (".properties", f"{HTML} {HTML}"))
    user.click("Versions")
    check(("tr.added", HTML_NAME))
    user.fill("#search", "<b>bold")
    user.expect("Results")
    check((".entry", HTML))
    user.open("#/databases/raw/tables/users/lineage")
    check((".node.job", HTML_NAME))
    user.click(HTML_NAME)
    check(("h1", HTML_NAME), (".about", HTML))
    user.click("#", within="tbody")
    check((".log", HTML), (".callout", HTML))


def test_the_policy_stops_markup_from_strings_and_is_noticed(user):
    """Shows that the policy binds, and that these tests would see a violation."""
    user.open("")
    user.run("try { document.body.innerHTML = '<p>' } catch {}")
    assert user.all("main")
    user.until(lambda: any("TrustedHTML" in text for text in user.complaints()), "the violation")
    user.reload()


def test_every_view_comes_back_from_its_address(user, demo):
    titles = {}
    for name, address in demo.pages.items():
        user.open(address)
        shown = user.driver.title, user.texts("main :is(h1, h2, [aria-current=page])"), len(user.all(ROWS))
        user.reload()
        assert (user.driver.title, user.texts("main :is(h1, h2, [aria-current=page])"), len(user.all(ROWS))) == shown
        assert bool(user.all(".problem")) == (name == "nowhere")
        titles[name] = user.driver.title
    assert len(set(titles.values())) == len(titles)
    user.driver.back()
    user.settle()
    assert user.driver.title == titles["preview"]

    user.statuses_expected = {404}
    user.open("#/databases/raw/tables/gone")
    assert "table raw.gone does not exist" in user.text(".problem")
    user.open("#/jobs/%zz")
    assert user.all(".problem")


def test_the_keyboard_alone_gets_around(user):
    def tab_to(text):
        for _ in range(40):
            user.press(Keys.TAB)
            if (user.focus.accessible_name or "").startswith(text):
                assert user.focus.value_of_css_property("outline-style") == "solid"
                return
        pytest.fail(f"Tab never reaches '{text}'")

    def enter():
        user.press(Keys.ENTER)
        user.settle()

    user.open("")
    tab_to("Skip to content")
    enter()
    tab_to("curated")
    enter()
    assert user.address == "#/databases/curated"
    user.press("/", "event_id")
    user.expect("Results for “event_id”")
    user.press(Keys.DOWN, Keys.DOWN)
    enter()
    assert user.address.startswith("#/databases/raw/tables/events")
    tab_to("Lineage")
    enter()
    assert user.focus.text == "Lineage"
    tab_to("curate_events")
    enter()
    tab_to("Rows written")
    newest = user.text('[aria-label="Rows written"] output')
    user.press(Keys.LEFT)
    assert user.text('[aria-label="Rows written"] output') != newest
    enter()
    user.expect("4 of 4 rules passed")


def channels(colour):
    return [float(number) for number in re.findall(r"[\d.]+", colour)[:3]]


def luminance(colour):
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in (n / 255 for n in channels(colour))]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_light_and_dark_follow_the_system_or_a_choice_and_stay_legible(user, demo):
    def is_dark():
        paper = luminance(user.all(".card")[0].value_of_css_property("background-color"))
        for selector in ("h1", ".entry .muted", ".badge.bad", ".badge.warn"):
            ink = luminance(user.all(selector)[0].value_of_css_property("color"))
            assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) >= 4.5
        return paper < 0.5

    user.open("#/attention?")
    assert not is_dark()
    user.prefer("dark")
    assert is_dark()
    user.prefer("light")
    user.all("#theme")[0].click()
    user.reload()
    assert is_dark()
    user.prefer("dark")
    user.all("#theme")[0].click()
    assert not is_dark()


def test_no_page_is_wider_than_a_narrow_window(user, demo):
    """Tables, code and the graph may scroll by themselves. Nothing else may stick out, or be cut off by its card."""
    sticking_out = """return [...document.querySelectorAll("body *")]
        .filter(e => !e.parentElement.closest(".grid, .graph, .tabs, pre, svg, .excerpt"))
        .filter(e => e.getBoundingClientRect().right > innerWidth).map(e => e.outerHTML.slice(0, 80))"""
    user.resize(*NARROW)
    for address in demo.pages.values():
        user.open(address)
        assert (address, user.run(sticking_out)) == (address, [])
    assert all(part.is_displayed() for part in user.all(".sections a, #search, #theme"))


def test_an_empty_catalog_says_how_to_begin_and_its_command_works(newcomer, empty_skep):
    newcomer.open("")
    assert f"hive.metastore.uris={empty_skep.thrift_uri}" in newcomer.card("Connect Spark")
    assert f"hive.metastore.uri={empty_skep.thrift_uri}" in newcomer.card("Connect Trino")
    export, command = newcomer.all('[aria-label="Crawl a first prefix"] pre')[0].text.splitlines()
    assert export == f"export SKEP_URL={empty_skep.url}"
    for address, text in (("#/jobs", "No jobs"), ("#/crawlers", "No crawlers"), ("#/runs", "Nothing has run")):
        newcomer.open(address)
        assert text in newcomer.text()

    (empty_skep.lake / "users").mkdir()
    (empty_skep.lake / "users/a.json").write_text('{"id": 1}\n')
    empty_skep.cli(*shlex.split(command.replace("s3://my-bucket/raw", str(empty_skep.lake)))[1:])
    newcomer.click("Catalog")
    assert "raw 1" in newcomer.texts(ROWS)


def test_small_files_can_be_compacted_from_their_table(newcomer, empty_skep):
    columns = {"columns": {"id": "int"}, "partition_by": {"p": "string"}}
    apply(empty_skep, tables=[{"name": "default.t", "location": f"{empty_skep.lake}/t", "format": "parquet"} | columns])
    counts = {"Parameters": {"numFiles": "500", "totalSize": "500000"}}
    Rest(empty_skep.http_port)("PUT", "/v1/databases/default/tables/t/partitions/a", counts)
    newcomer.open("#/databases/default/tables/t")
    newcomer.click("Compact")
    newcomer.expect("Compaction #1 Succeeded", ".title")


def test_sign_in_keeps_the_address_and_buttons_follow_the_role(newcomer, empty_skep):
    def sign_in(key_id, secret):
        assert user.text("h1") == "Sign in" and user.focus.get_attribute("name") == "id"
        user.focus.clear()
        user.press(key_id, Keys.TAB, secret, Keys.ENTER)

    user, skep = newcomer, empty_skep
    apply(skep, crawlers=[{"name": "c", "database": "default", "targets": [str(skep.lake)]}])
    admin, reader, writer = (new_key(skep.data, f"{role}-key", role) for role in ("admin", "read", "write"))
    rest = Rest(skep.http_port)
    user.statuses_expected = {401}
    user.open("#/crawlers/c")
    sign_in(reader[0], "wrong")
    user.expect("match no key")
    user.reload()
    sign_in(*reader)
    user.expect("It has not run yet")
    assert user.text(".who") == "read-key read"
    assert user.all(".actions button")[0].get_attribute("aria-disabled") == "true"
    user.click("Run", within=".actions")
    user.expect("needs a key with the write role", "#toasts")
    assert not rest("GET", "/v1/runs", headers=admin.basic)["JobRuns"]

    user.click("Sign out")
    user.expect("Sign in")
    assert user.run("return sessionStorage.length + localStorage.length + document.cookie.length") == 0
    user.driver.execute_cdp_cmd("Input.insertText", {"text": f"{writer}"})  # as printed, and pasted whole
    user.press(Keys.ENTER)
    user.expect("It has not run yet")
    user.reload()
    user.click("Run", within=".actions")
    user.expect("Succeeded", ".title")

    rest("DELETE", "/v1/keys/write-key", headers=admin.basic)
    user.click("Jobs")
    assert user.text("h1") == "Sign in" and not user.all("#search")[0].is_displayed()
