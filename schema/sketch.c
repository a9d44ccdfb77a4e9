/* Hive's two sketches.
 *
 *   HyperLogLog      "HLL"; a byte with the index bits p in its top four, and a register's width in its low three (7
 *                    means 8); the estimate as a varint; and 2^p registers, packed from each byte's top bit down.
 *                    Width 0 is the sparse form: a count, and differences between entries of a 25-bit key and a 6-bit
 *                    rank. The index is a hash's low bits, and the rank one more than the zeros that follow them.
 *   Flajolet-Martin  "FM"; a 16-bit count; and so many 32-bit vectors. All are little-endian. */
#include "schema/sketch.h"

#include "base/varint.h"

#include <glib.h>
#include <math.h>

enum { LEAST_BITS = 4, KEY_BITS = 25, RANK_BITS = 6, MOST_RANK = 63, VECTOR_SIZE = 4 };

struct DistinctCount {
    int64_t largest, sum;
    bool has_gaps; /* some rows are in no sketch */

    int bits;           /* 0 unless these are HyperLogLogs */
    uint8_t *registers; /* or the vectors */
    size_t size;
    GHashTable *sparse; /* ranks by key, while all sketches have been sparse and their union could be */
};

DistinctCount *distinct_count_new(void)
{
    return g_new0(DistinctCount, 1);
}

void distinct_count_free(DistinctCount *count)
{
    g_clear_pointer(&count->sparse, g_hash_table_destroy);
    g_free(count->registers);
    g_free(count);
}

/* From a sketch of `bits`, which may be finer: the index bits that we lack come first among those that give a rank. */
static inline void note_rank(DistinctCount *count, int bits, uint32_t index, unsigned rank)
{
    uint32_t spare = index >> count->bits;
    uint8_t *slot = &count->registers[index & (count->size - 1)];
    if (rank)
        rank = spare ? (unsigned)__builtin_ctz(spare) + 1 : MIN(rank + (unsigned)(bits - count->bits), MOST_RANK);
    *slot = (uint8_t)MAX(*slot, rank);
}

static void coarsen(DistinctCount *count, int bits)
{
    DistinctCount old = *count;
    count->bits = bits;
    count->size = (size_t)1 << bits;
    count->registers = g_malloc0(count->size);
    for (uint32_t i = 0; i < old.size; i++)
        note_rank(count, old.bits, i, old.registers[i]);
    g_free(old.registers);
    g_clear_pointer(&count->sparse, g_hash_table_destroy);
    count->sparse = old.bits ? NULL : g_hash_table_new(NULL, NULL);
}

static bool add_sparse(DistinctCount *count, int bits, Bytes bytes)
{
    uint64_t entries, step;
    if (!take_varint(&bytes, &entries))
        return false;
    for (uint32_t entry = 0; entries; entries--) {
        if (!take_varint(&bytes, &step))
            return false;
        entry += (uint32_t)step; /* Hive 4 does not sort them, so this may wrap */
        uint32_t key = entry >> RANK_BITS & ((1U << KEY_BITS) - 1), rank = entry & MOST_RANK;
        note_rank(count, bits, key & ((1U << bits) - 1), rank);
        if (!count->sparse || rank <= GPOINTER_TO_UINT(g_hash_table_lookup(count->sparse, GUINT_TO_POINTER(key))))
            continue;
        g_hash_table_insert(count->sparse, GUINT_TO_POINTER(key), GUINT_TO_POINTER(rank));
        if (g_hash_table_size(count->sparse) > count->size * RANK_BITS / 8 / 5) /* where Hive turns dense */
            g_clear_pointer(&count->sparse, g_hash_table_destroy);
    }
    return true;
}

static void add_dense(DistinctCount *count, int bits, unsigned width, const uint8_t *packed)
{
    /* Eight registers fill whole bytes. */
    for (uint32_t first = 0; first < 1U << bits; first += 8) {
        uint64_t group = 0;
        for (unsigned i = 0; i < width; i++)
            group = group << 8 | *packed++;
        for (uint32_t i = 8; i--; group >>= width) {
            uint8_t rank = (uint8_t)MIN(group & ((1U << width) - 1), MOST_RANK);
            if (bits == count->bits)
                count->registers[first + i] = MAX(count->registers[first + i], rank);
            else
                note_rank(count, bits, first + i, rank);
        }
    }
}

static bool add_hyperloglog(DistinctCount *count, uint8_t form, Bytes bytes)
{
    int bits = form >> 4;
    unsigned width = (form & 7) == 7 ? 8 : form & 7;
    uint64_t estimate;
    if (bits < LEAST_BITS || (count->registers && !count->bits) || !take_varint(&bytes, &estimate) ||
        bytes.size < ((size_t)width << bits) / 8)
        return false;
    if (!count->registers || bits < count->bits)
        coarsen(count, bits);
    if (width || bits != count->bits)
        g_clear_pointer(&count->sparse, g_hash_table_destroy);
    if (width)
        add_dense(count, bits, width, (const uint8_t *)bytes.data);
    return width || add_sparse(count, bits, bytes);
}

static bool add_vectors(DistinctCount *count, size_t size, Bytes bytes)
{
    if (!size || bytes.size != size || count->bits || (count->registers && count->size != size))
        return false;
    count->registers = count->registers ? count->registers : g_malloc0(count->size = size);
    for (size_t i = 0; i < size; i++)
        count->registers[i] |= (uint8_t)bytes.data[i];
    return true;
}

static bool add_sketch(DistinctCount *count, Bytes bytes)
{
    Bytes header;
    if (!take_bytes(&bytes, 4, &header))
        return false;
    const uint8_t *at = (const uint8_t *)header.data;
    return memcmp(at, "HLL", 3) == 0
               ? add_hyperloglog(count, at[3], bytes)
               : memcmp(at, "FM", 2) == 0 && add_vectors(count, (at[2] | (size_t)at[3] << 8) * VECTOR_SIZE, bytes);
}

void distinct_count_add(DistinctCount *count, const Measures *measures)
{
    count->largest = MAX(count->largest, measures->distinct);
    if (measures->distinct < 0 || __builtin_add_overflow(count->sum, measures->distinct, &count->sum))
        count->sum = INT64_MAX;
    count->has_gaps |= !add_sketch(count, measures->sketch) && measures->distinct != 0;
}

/* Otmar Ertl's estimator, which needs no table of biases. Its correction for full registers is left out, since no
 * 64-bit hash fills any. */
static double estimate_dense(const DistinctCount *count)
{
    double size = (double)count->size, empty = 0, sum = 0;
    for (size_t i = 0; i < count->size; i++) {
        empty += !count->registers[i];
        sum += count->registers[i] ? ldexp(1, -count->registers[i]) : 0;
    }
    if (empty == size)
        return 0;
    double power = empty / size, correction = power;
    for (int step = 0; power > 1e-30; step++) {
        power *= power;
        correction += ldexp(power, step);
    }
    return size * size / (2 * G_LN2) / (sum + size * correction);
}

static double estimate_vectors(const DistinctCount *count)
{
    double ones = 0;
    for (size_t at = 0; at < count->size; at += VECTOR_SIZE) {
        uint32_t vector;
        memcpy(&vector, count->registers + at, sizeof vector);
        ones += __builtin_ctzll(~(uint64_t)GUINT32_FROM_LE(vector));
    }
    return exp2(ones * VECTOR_SIZE / (double)count->size) / 0.77351;
}

static void put_varint(GByteArray *out, uint64_t value)
{
    for (bool more = true; more; value >>= 7) {
        more = value > 0x7f;
        g_byte_array_append(out, &(uint8_t){(uint8_t)((value & 0x7f) | (unsigned)more << 7)}, 1);
    }
}

static int compare_keys(const void *a, const void *b)
{
    return (a > b) - (a < b);
}

static void put_hyperloglog(const DistinctCount *count, int64_t estimate, GByteArray *out)
{
    g_byte_array_append(out, (uint8_t[]){'H', 'L', 'L', (uint8_t)(count->bits << 4 | (count->sparse ? 0 : RANK_BITS))},
                        4);
    put_varint(out, (uint64_t)estimate);
    if (count->sparse) {
        g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(count->sparse), compare_keys);
        put_varint(out, g_hash_table_size(count->sparse));
        uint32_t last = 0;
        for (const GList *key = keys; key; key = key->next) {
            uint32_t entry = GPOINTER_TO_UINT(key->data) << RANK_BITS |
                             GPOINTER_TO_UINT(g_hash_table_lookup(count->sparse, key->data));
            put_varint(out, entry - last);
            last = entry;
        }
        return;
    }
    for (const uint8_t *at = count->registers; at < count->registers + count->size; at += 4) {
        uint32_t four = (uint32_t)(at[0] << 18 | at[1] << 12 | at[2] << 6 | at[3]);
        g_byte_array_append(out, (uint8_t[]){(uint8_t)(four >> 16), (uint8_t)(four >> 8), (uint8_t)four}, 3);
    }
}

void distinct_count_store(const DistinctCount *count, Arena *arena, Measures *total)
{
    if (!count->registers)
        return;
    double estimate = count->sparse ? g_hash_table_size(count->sparse)
                      : count->bits ? estimate_dense(count)
                                    : estimate_vectors(count);
    total->distinct = estimate >= (double)count->sum ? count->sum : MAX(llround(estimate), count->largest);
    if (count->has_gaps)
        return;
    g_autoptr(GByteArray) out = g_byte_array_new();
    size_t vectors = count->size / VECTOR_SIZE;
    if (count->bits) {
        put_hyperloglog(count, total->distinct, out);
    } else {
        g_byte_array_append(out, (uint8_t[]){'F', 'M', (uint8_t)vectors, (uint8_t)(vectors >> 8)}, 4);
        g_byte_array_append(out, count->registers, (guint)count->size);
    }
    total->sketch = (Bytes){arena_copy(arena, out->data, out->len), out->len};
}
