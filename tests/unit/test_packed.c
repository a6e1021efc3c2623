/* The compact containers, each against a plain array that is given the same work. */
#include "support.h"

#include <stdlib.h>

#include "analysis/ranking.h"
#include "model/store.h"
#include "util/line_merge.h"
#include "util/packed_table.h"

struct account {
    uint32_t key[3];
    uint16_t mark;
    uint64_t amounts[4];
};

enum {
    ACCOUNTS = 5 * UNPACKED_RECORDS + 77
};

/* Mostly in order and small, as sums are; but also anywhere, and of any size. */
static void a_packed_array_keeps_every_byte(void **state)
{
    (void)state;
    uint64_t seed = 1;
    struct account *plain = must_calloc(ACCOUNTS, sizeof *plain);
    struct packed_array packed;
    packed_array_init(&packed, sizeof *plain);
    for (uint32_t step = 0; step < 10 * ACCOUNTS; step++) {
        uint32_t id = (uint32_t)(step % 3 ? step / 5 % ACCOUNTS : random_below(&seed, ACCOUNTS));
        if (id / 1000 == 7)
            continue;
        struct account *account = packed_array_at(&packed, id);
        assert_memory_equal(account, &plain[id], sizeof *plain);
        size_t which = random_below(&seed, COUNT_OF(plain->amounts));
        uint64_t amount = random_below(&seed, 500) ? 1 : UINT64_C(1) << random_below(&seed, 64);
        account->amounts[which] = plain[id].amounts[which] += amount;
        account->mark = plain[id].mark = !plain[id].mark;
    }
    for (uint32_t id = 0; id < ACCOUNTS; id++) {
        struct account whole;
        uint32_t start[4];
        PACKED_GET(&packed, id, whole);
        PACKED_GET(&packed, id, start);
        assert_memory_equal(&whole, &plain[id], sizeof whole);
        assert_memory_equal(start, &plain[id], sizeof start);
    }
    packed_array_deinit(&packed);
    free(plain);
}

static void a_packed_table_numbers_keys_as_they_come(void **state)
{
    (void)state;
    uint64_t seed = 2;
    uint32_t *ids = must_calloc(ACCOUNTS, sizeof *ids); /* Plus 1. */
    uint64_t *counts = must_calloc(ACCOUNTS, sizeof *counts);
    struct homes homes = {0};
    struct packed_table table;
    PACKED_TABLE_INIT(&table, struct account);
    for (uint32_t step = 0, known = 0; step < 4 * ACCOUNTS; step++) {
        uint32_t number = (uint32_t)random_below(&seed, ACCOUNTS);
        const uint32_t key[] = {number % 3, number / 3, 9};
        ids[number] = ids[number] ? ids[number] : ++known;
        uint32_t id = packed_table_intern_at_home(&table, key, home_at(&homes, key[1]));
        assert_int_equal(id, ids[number] - 1);
        struct account *account = packed_array_at(&table.records, id);
        assert_int_equal(account->amounts[0]++, counts[number]++);
    }
    assert_int_equal(packed_table_find(&table, (uint32_t[]){0, 0, 8}), TABLE_MISSING);
    packed_table_deinit(&table);
    homes_deinit(&homes);
    free(counts);
    free(ids);
}

static void the_store_gives_back_each_stack_under_one_id(void **state)
{
    (void)state;
    uint64_t seed = 3;
    struct store store;
    struct table plain;
    store_init(&store);
    table_init(&plain, 0);
    table_intern(&plain, SLICE(""));
    for (uint64_t address = 1; address < 4; address++)
        store_add_frame(&store, (struct frame){.address = address});
    for (int step = 0; step < 20000; step++) {
        frame_id frames[7];
        frame_id copy[COUNT_OF(frames)];
        struct stack stack = {frames, random_below(&seed, COUNT_OF(frames) + 1)};
        for (size_t i = 0; i < stack.depth; i++)
            frames[i] = (frame_id)random_below(&seed, store.frames.count);
        struct slice bytes = {(const char *)frames, stack.depth * sizeof *frames};
        stack_id id = store_add_stack(&store, stack);
        assert_int_equal(id, table_intern(&plain, bytes));
        assert_int_equal(join_stack_parts(store_stack(&store, id), copy).depth, stack.depth);
        for (size_t i = 0; i < stack.depth; i++) {
            assert_int_equal(copy[i], frames[i]);
            assert_int_equal(stack_frame(store_stack(&store, id), i), frames[i]);
        }
        assert_int_equal(store_stack_is_truncated(&store, id), stack_is_truncated(stack));
    }
    table_deinit(&plain);
    store_deinit(&store);
}

struct taken_lines {
    struct buffer last;
    uint64_t count, weight, most;
};

/* Every fifth has no weight. They share long starts, many are equal, and some come in order. */
static uint64_t make_line(void *context, uint32_t number, struct buffer *text)
{
    (void)context;
    uint64_t seed = number % 9001 + 1;
    if (number / 3000 % 4 == 1) {
        buffer_add_decimal(text, number);
    } else {
        size_t size = random_below(&seed, 4000);
        memset(buffer_room(text, size), '5', size);
        text->size = size;
        buffer_add_decimal(text, random_below(&seed, 100));
    }
    return number % 5;
}

static bool take_line(void *context, struct slice text, uint64_t weight)
{
    struct taken_lines *taken = context;
    assert_true(slice_compare(buffer_slice(&taken->last), text) <= 0);
    buffer_set(&taken->last, text);
    taken->weight += weight;
    return ++taken->count < taken->most;
}

static void lines_come_sorted_from_one_run_or_many(void **state)
{
    (void)state;
    static const uint32_t counts[] = {0, 5, 1000, 40000};
    for (const uint32_t *count = counts; count < counts + COUNT_OF(counts); count++) {
        struct taken_lines all = {.most = UINT64_MAX};
        take_sorted_lines(&(struct line_source){*count, make_line, take_line, &all});
        assert_int_equal(all.count, *count / 5 * 4);
        assert_int_equal(all.weight, *count / 5 * (1 + 2 + 3 + 4));
        struct taken_lines few = {.most = 3};
        take_sorted_lines(&(struct line_source){*count, make_line, take_line, &few});
        assert_int_equal(few.count, *count ? 3 : 0);
        buffer_deinit(&all.last);
        buffer_deinit(&few.last);
    }
}

static void a_ranking_of_a_few_starts_as_that_of_all(void **state)
{
    (void)state;
    uint64_t seed = 4;
    for (size_t top = 1; top < 40; top++) {
        struct ranking few;
        struct ranking all;
        ranking_init(&few, NULL, top);
        ranking_init(&all, NULL, SIZE_MAX);
        for (uint32_t id = 0; id < 300; id++) {
            struct ranked entry = {(double)random_below(&seed, 5), random_below(&seed, 3),
                                   (uint32_t)random_below(&seed, 4), id};
            ranking_add(&few, entry);
            ranking_add(&all, entry);
        }
        ranking_finish(&few);
        ranking_finish(&all);
        assert_int_equal(few.count, top);
        assert_int_equal(all.count, 300);
        assert_true(all.best[0].rank == 4 && all.best[299].rank == 0);
        assert_memory_equal(few.best, all.best, top * sizeof *all.best);
        ranking_deinit(&few);
        ranking_deinit(&all);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_packed_array_keeps_every_byte),
        cmocka_unit_test(a_packed_table_numbers_keys_as_they_come),
        cmocka_unit_test(the_store_gives_back_each_stack_under_one_id),
        cmocka_unit_test(lines_come_sorted_from_one_run_or_many),
        cmocka_unit_test(a_ranking_of_a_few_starts_as_that_of_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
