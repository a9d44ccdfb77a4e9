/* What the crawler's readers make of files. */
#include "crawler/formats/avro.h"
#include "crawler/formats/sample.h"
#include "crawler/formats/table_formats.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#undef fail
#include <cmocka.h>

static Arena arena;

static Bytes load(const char *name)
{
    g_autofree char *data = NULL;
    gsize size;
    assert_true(g_file_get_contents(text_concat(&arena, "tests/samples/", name), &data, &size, NULL));
    return (Bytes){arena_copy(&arena, data, size), size};
}

/* Reads as the crawler does, and puts the outcome in a line: the schema, the dialect and the notes, or the error. */
static const char *describe(const char *name, Bytes file, size_t budget)
{
    Sample sample = {.wanted = sample_first_range(name, (int64_t)file.size, budget)};
    SampleResult result = SAMPLE_WANTS_MORE;
    Error error = {0};
    for (int round = 0; result == SAMPLE_WANTS_MORE; round++) {
        assert_true(round < 8);
        g_autofree char *part = g_memdup2(file.data + sample.wanted.offset, sample.wanted.length);
        Excerpt excerpt = {name, (int64_t)file.size, sample.wanted.offset, {part, sample.wanted.length}, NULL};
        result = sample_file(&arena, &excerpt, NULL, &sample, &error);
    }
    if (result != SAMPLE_DONE)
        return result == SAMPLE_EMPTY ? "empty" : arena_strdup(&arena, error.message);
    const Format *format = &sample.format;
    const char *line = format_name(format->kind);
    if (format->kind == FORMAT_CSV)
        line = arena_printf(&arena, "csv%c%s%d", format->delimiter, format->quote ? "q" : "", format->header_lines);
    EACH (column, sample.row->members)
        line = text_concat(&arena, line, " ",
                           format->kind == FORMAT_CSV && sample.header < HEADER_LIKELY ? "" : column->name, ":",
                           type_format(&arena, sample_settle(&arena, column->type, format->kind)));
    EACH (note, sample.notes)
        line = text_concat(&arena, line, " ! ", note->text);
    return line;
}

/* A `*` in what is expected stands for any text. */
static void expect(const char *found, const char *expected)
{
    if (!g_pattern_match_simple(expected, found))
        assert_string_equal(found, expected);
}

static void expect_all(const char *name, const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        expect(describe(name, bytes_of(cases[i][0]), 1 << 20), cases[i][1]);
}

static void csv_as_people_save_it(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"id,mass\n1,2.5\n2,3", "csv,1 id:bigint mass:double"},
        {"\xef\xbb\xbfid,mass\r\n1,2.5\r\n", "csv,1 id:bigint mass:double"},
        {"id,mass\r1,2.5\r2,3\r", "csv,1 id:bigint mass:double"},
        {"id;mass\n1;2,5\n2;3,25\n", "csv;1 id:bigint mass:string ! has decimal commas in 'mass'*"},
        {"1;2,5\n2;3,25\n", "csv;0 :bigint :string ! has decimal commas in 'col1'*"},
        {"id\tforage\n1\tlime, ivy, gorse\n2\tsage, bean, pear\n", "csv\t1 id:bigint forage:string"},
        {"1\x01\\N\n2\x01"
         "7\n",
         "csv\x01"
         "0 :bigint :bigint"},
        {"id,tags\n1,a|b\n2,c|d\n", "csv,1 id:bigint tags:string"},
        {"\n\nid,mass\n1,2.5\n", "csv,3 id:bigint mass:double"},
        {"Harvest\nof the year\nso far\n\nid,mass\n1,2.5\n", "csv,5 id:bigint mass:double ! has a title above line 5*"},
        {"Harvest,,\n,,\nid,mass,ok\n1,2.5,true\n", "csv,3 id:bigint mass:double ok:boolean ! has a title*"},
        {"sep=;\nid;mass\n1;2.5\n2;3\n", "csv;2 id:bigint mass:double ! has a title*"},
        {"id,mass\n1,2.5\n\n2,3\n", "csv,1 id:bigint mass:double ! has a blank line 3*"},
        {"id,mass\n", "csv,1 id:string mass:string"},
        {"id\n1\n2\n", "csv,1 id:bigint"},
        {",mass\n0,2.5\n1,3\n", "csv,1 :bigint mass:double"},
        {"land,2023,2024\nfr,5,6\n", "csv,1 land:string 2023:bigint 2024:bigint"},
        {"1,N/A\n2,5\n", "csv,0 :bigint :string"},
        {"ann,a@b.org\nbob,c@d.org\n", "csv,0 :string :string"},
        {"\"id\",\"a \"\"b\"\"\"\n\"1\",\"x,y\"\n", "csv,q1 id:bigint a \"b\":string"},
        {"id,note\n1,\"a\nb\"\n", "csv,q1 id:bigint note:string ! has a line break within quotes on line 2*"},
        {"id,size\n1,5\" nail\n", "csv,1 id:bigint size:string"},
        {"id,note\n1,a\n2,\"b\n3,c\n", "opens a quote on line 3 and never closes it"},
        {"id,note\n1,a\n2,b,c\n3,d\n", "csv,1 id:bigint note:string ! has 3 fields on line 3*"},
        {"id,note\n1,caf\xe9\n", "csv,1 id:bigint note:string ! is not UTF-8 from byte 14*"},
        {"\xff\xfei", "is UTF-16*"},
        {"\n \n", "empty"},
    };
    expect_all("a.csv", cases, G_N_ELEMENTS(cases));
    expect(describe("README", bytes_of("Some words.\nMore, and more.\nThe end.\n"), 99), "is text, but neither*");
}

static void a_value_has_a_type_only_if_engines_parse_it(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"-9223372036854775808", "bigint"},
        {"9223372036854775808", "string"},
        {"007", "string"},
        {"0", "bigint"},
        {"+4917", "string"},
        {" 7", "string"},
        {"-", "string"},
        {".", "string"},
        {"-.5e-3", "double"},
        {"1e", "string"},
        {"NaN", "double"},
        {"TRUE", "boolean"},
        {"2024-02-29", "date"},
        {"2023-02-29", "string"},
        {"01/02/2024", "string"},
        {"2024-03-01T10:00:00.123+01:00", "timestamp"},
        {"2024-03-01 24:00:00", "string"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect(describe("a.csv", bytes_of(text_concat(&arena, "n,v\n1,", cases[i][0])), 99),
               text_concat(&arena, "csv,1 n:bigint v:", cases[i][1]));
}

static void json_records(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"a\":1,\"b\":null}\r\n\n{\"b\":[{\"c\":1},{\"d\":true}],\"a\":2.5}",
         "json a:double b:array<struct<c:bigint,d:boolean>>"},
        {"{\"a\":{},\"b\":[],\"c\":\"2024-01-01\"}", "json a:string b:array<string> c:string"},
        {"{\"a\":1,\"b\":{\"c\":1}}\n{\"a\":\"x\",\"b\":[1]}", "json a:string b:string"},
        {"{\"a\":{\"x\":1,\"y-z\":2.5}}", "json a:map<string,double>"},
        {"{\"a\":123456789012345678901,\"b\":NaN}", "json a:string b:double"},
        {"{\"caf\\u00e9\":1}\n{\"caf\xc3\xa9\":2}", "json caf\xc3\xa9:bigint"},
        {"{\"Id\":1}\n{\"id\":2}", "json Id:bigint ! spells one key both 'Id' and 'id'*"},
        {"[{\"a\":1},\n{\"b\":2}]", "json a:bigint b:bigint ! holds its records in an array*"},
        {"{\"a\":1}{\"a\":2}", "json a:bigint ! has several records on line 1*"},
        {"{\n\"a\":1}\n{\n\"a\":2}", "json a:bigint ! has several records that span lines*"},
        {"{\"a\":1}\n{\"a\":\n{\"a\":3}\n", "json a:* ! is not valid JSON at line 2*"},
        {"{'a':1}", "is not valid JSON at line 1: a key in double quotes*"},
        {"[]", "empty"},
    };
    expect_all("a.json", cases, G_N_ELEMENTS(cases));
    g_autofree char *deep = g_strnfill(100000, '[');
    expect(describe("a.json", bytes_of(text_concat(&arena, "{\"a\":", deep)), 1 << 20), "*nested more than 64 deep");
}

#define COMMON_TYPES                                                                                               \
    "tiny:tinyint id:bigint price:decimal(9,2) day:date seen:timestamp tags:array<string> counts:map<string,int> " \
    "place:struct<lat:double,Site:string>"

static const char *const files[][2] = {
    {"types.parquet",
     "parquet " COMMON_TYPES " u8:smallint u64:decimal(20,0) ns:bigint ! *'u64'* ! *'ns' in nanoseconds*"},
    {"uncompressed.orc", "orc " COMMON_TYPES},
    {"zlib.orc", "orc " COMMON_TYPES},
    {"snappy.orc", "orc " COMMON_TYPES},
    {"lz4.orc", "orc " COMMON_TYPES},
    {"zstd.orc", "orc " COMMON_TYPES},
    {"types.avro", "avro Id:bigint note:string grade:string day:date price:decimal(9,2) start:struct<x:float> "
                   "path:array<struct<x:float>> counts:map<string,bigint>"},
    {"rows.csv.gz", "csv,q1 id:bigint site:string seen:timestamp"},
    {"rows.csv.bz2", "csv,q1 id:bigint site:string seen:timestamp"},
    {"rows.csv.zst", "csv,q1 id:bigint site:string seen:timestamp"},
    {"rows.csv.snappy", "csv,q1 id:bigint site:string seen:timestamp"},
    {"rows.csv.lz4", "csv,q1 id:bigint site:string seen:timestamp"},
};

static void binary_and_compressed_files(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        expect(describe(files[i][0], load(files[i][0]), 1 << 20), files[i][1]);
        expect(describe(strstr(files[i][0], ".csv") ? files[i][0] : "000000_0", load(files[i][0]), 16), files[i][1]);
    }
    expect(describe("rows.csv", load("rows.csv.gz"), 999), "is compressed with gzip, but*ends in .gz");
    expect(describe("rows.csv.gz", load("rows.csv"), 999), "is named as gzip, but is damaged*");
    expect(describe("a.parquet", (Bytes){load("types.parquet").data, 500}, 999),
           "starts as Parquet but has no footer*");
}

/* The sanitizers do the checking. */
static void damaged_files_get_an_answer(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (size_t i = 0; i < G_N_ELEMENTS(files) * 100; i++) {
        const char *name = files[i % G_N_ELEMENTS(files)][0];
        Bytes file = load(name);
        for (int changes = g_rand_int_range(random, 1, 4); changes; changes--)
            ((char *)file.data)[g_rand_int_range(random, 0, (int)file.size)] = (char)g_rand_int(random);
        assert_true(g_utf8_validate(describe(name, file, 1 << 20), -1, NULL));
    }
}

static void a_sample_may_end_anywhere(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {"a.csv", "id,note,day\r\n", "10,\"caf\xc3\xa9, \"\"x\"\"\",2024-01-01\r\n",
         "csv,q1 id:bigint note:string day:date"},
        {"a.json", "", "{\"id\":-10.5,\"ok\":true,\"a\":{\"b\":[\"\xc3\xa9\\\"\"]}}\n",
         "json id:double ok:boolean a:struct<b:array<string>>"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *row = cases[i][2], *file = text_concat(&arena, cases[i][1], row, row, row);
        for (size_t budget = 1; budget <= strlen(file); budget++)
            expect(describe(cases[i][0], bytes_of(file), budget), cases[i][3]);
    }
}

static void avro_schemas_merge(void **state)
{
    (void)state;
    const char *schemas[] = {
        "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"id\",\"type\":\"long\"},{\"name\":\"old\","
        "\"type\":\"int\"}]}",
        "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"id\",\"type\":\"int\"},{\"name\":\"key\",\"type\":"
        "\"int\"}]}",
    };
    Type *row;
    assert_true(type_parse(&arena, "struct<id:bigint,old:int>", &row, &(Error){0}));
    assert_string_equal(avro_reader_schema(&arena, (Strings){.items = schemas, .count = 2}, row),
                        "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"id\",\"type\":\"long\"},{\"name\":"
                        "\"old\",\"type\":[\"null\",\"int\"],\"default\":null}]}");
    assert_null(avro_reader_schema(&arena, (Strings){.items = schemas + 1, .count = 1}, row));
}

static void table_formats(void **state)
{
    (void)state;
    IcebergMetadata metadata;
    assert_true(iceberg_read_metadata(&arena, load("v1.metadata.json"), &metadata, &(Error){0}));
    assert_int_equal(metadata.columns.count, 2);
    assert_string_equal(metadata.columns.items[1].type, "array<decimal(9,2)>");
    assert_false(iceberg_read_metadata(&arena, load("rows.json"), &metadata, &(Error){0}));
    assert_int_equal(iceberg_metadata_version("00012-8d1c.gz.metadata.json"), 12);
    assert_int_equal(iceberg_metadata_version("v3.metadata.json"), 3);
    assert_int_equal(iceberg_metadata_version("8d1c-77.metadata.json"), -1);
    Columns columns = {0};
    assert_true(delta_read_commit(&arena, load("delta.json"), &columns, &(Error){0}));
    assert_int_equal(columns.count, 2);
    assert_string_equal(columns.items[1].type, "timestamp");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_as_people_save_it),
        cmocka_unit_test(a_value_has_a_type_only_if_engines_parse_it),
        cmocka_unit_test(json_records),
        cmocka_unit_test(binary_and_compressed_files),
        cmocka_unit_test(damaged_files_get_an_answer),
        cmocka_unit_test(a_sample_may_end_anywhere),
        cmocka_unit_test(avro_schemas_merge),
        cmocka_unit_test(table_formats),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_release(&arena);
    return failed;
}
