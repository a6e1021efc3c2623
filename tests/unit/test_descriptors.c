#include "support.h"

#include <fcntl.h>

#include "paired.h"

static void give_open(struct paired *paired, int folder, const char *path, uint64_t flags, int fd)
{
    give_sample(paired, "sys_enter_openat",
                (struct sample){.args = {(uint64_t)folder, 0, flags},
                                .arg_count = 4,
                                .path_arg = slice_of(path)});
    give_exit(paired, "openat", fd);
}

static void give_call(struct paired *paired, const char *syscall, uint64_t first, uint64_t second,
                      int64_t result)
{
    give_entry(paired, syscall, first, second, 0);
    give_exit(paired, syscall, result);
}

static void assert_name(struct paired *paired, uint64_t fd, const char *expected)
{
    paired->files.size = 0;
    give_call(paired, "fsync", fd, 0, 0);
    assert_slice_equal(slice_first(buffer_slice(&paired->files), paired->files.size - 1), expected);
}

static void a_name_lasts_from_its_open_to_its_close(void **state)
{
    struct paired *paired = *state;
    assert_name(paired, 1, "[stdout]");
    give_open(paired, AT_FDCWD, "/missing", 0, -ENOENT);
    assert_name(paired, 3, "[fd 3]");
    give_open(paired, AT_FDCWD, "/data", 0, 3);
    give_call(paired, "dup2", 3, 1, 1);
    assert_name(paired, 3, "/data");
    give_call(paired, "close", 3, 0, 0);
    assert_name(paired, 3, "[fd 3]");
    assert_name(paired, 1, "/data");
}

static void a_relative_name_starts_at_its_folder(void **state)
{
    struct paired *paired = *state;
    give_open(paired, AT_FDCWD, "/var", 0, 3);
    give_open(paired, 3, "./log//a", 0, 4);
    give_call(paired, "fchdir", 3, 0, 0);
    give_open(paired, AT_FDCWD, "b", 0, 5);
    assert_name(paired, 4, "/var/log/a");
    assert_name(paired, 5, "/var/b");
}

static void a_copy_has_both_files(void **state)
{
    struct paired *paired = *state;
    give_open(paired, AT_FDCWD, "/from", 0, 3);
    give_open(paired, AT_FDCWD, "/to", 0, 4);
    give_call(paired, "sendfile", 4, 3, 0);
    assert_slice_equal(buffer_slice(&paired->files), "/from>/to;");
}

static void threads_share_and_a_child_has_a_copy_until_its_exec(void **state)
{
    struct paired *paired = *state;
    give_open(paired, AT_FDCWD, "/kept", 0, 3);
    give_open(paired, AT_FDCWD, "/dropped", O_CLOEXEC, 4);
    give_side_band(paired, (struct side_band){SIDE_BAND_FORK, {1, 2}, .parent = {1, 1}});
    give_side_band(paired, (struct side_band){SIDE_BAND_FORK, {9, 9}, .parent = {1, 1}});
    give_call(paired, "close", 3, 0, 0);

    paired->origin.tid = 2;
    assert_name(paired, 3, "[fd 3]");
    paired->origin.pid = paired->origin.tid = 9;
    assert_name(paired, 4, "/dropped");
    give_side_band(paired, (struct side_band){SIDE_BAND_EXEC, .thread = {9, 9}});
    assert_name(paired, 3, "/kept");
    assert_name(paired, 4, "[fd 4]");
}

static void no_name_outlives_a_gap(void **state)
{
    struct paired *paired = *state;
    string_id name = store_add_string(&paired->store, SLICE("/inherited"));
    give_side_band(paired, (struct side_band){SIDE_BAND_DESCRIPTOR,
                                              {1, 1},
                                              .descriptor = {7, INHERITED_FOR_GOOD, .name = name}});
    assert_name(paired, 7, "/inherited");
    give_side_band(paired, (struct side_band){.kind = SIDE_BAND_GAP});
    assert_name(paired, 7, "[fd 7]");
}

static void a_number_that_comes_back_unclosed_ends_all_naming(void **state)
{
    struct paired *paired = *state;
    give_open(paired, AT_FDCWD, "/first", 0, 3);
    give_open(paired, AT_FDCWD, "/second", 0, 3);
    assert_name(paired, 3, "[fd 3]");
    assert_true(paired->health.naming.misses_closes);
}

static void names_agree_with_a_plain_array(void **state)
{
    enum {
        FIRST = 3,
        END = 12
    };
    static const char *const paths[] = {"/a", "/b", "/c", "/d"};
    struct paired *paired = *state;
    const char *open_files[END] = {0};
    uint64_t seed = 7;
    for (int step = 0; step < 3000; step++) {
        uint64_t fd = FIRST + random_below(&seed, END - FIRST);
        uint64_t other = FIRST + random_below(&seed, END - FIRST);
        if (!open_files[fd]) {
            for (fd = FIRST; open_files[fd];)
                fd++;
            open_files[fd] = paths[random_below(&seed, COUNT_OF(paths))];
            give_open(paired, AT_FDCWD, open_files[fd], 0, (int)fd);
        } else if (random_below(&seed, 2)) {
            give_call(paired, "dup2", fd, other, (int64_t)other);
            open_files[other] = open_files[fd];
        } else {
            give_call(paired, "close", fd, 0, 0);
            open_files[fd] = NULL;
        }
        if (open_files[other])
            assert_name(paired, other, open_files[other]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PAIRED_TEST(a_name_lasts_from_its_open_to_its_close),
        PAIRED_TEST(a_relative_name_starts_at_its_folder),
        PAIRED_TEST(a_copy_has_both_files),
        PAIRED_TEST(threads_share_and_a_child_has_a_copy_until_its_exec),
        PAIRED_TEST(no_name_outlives_a_gap),
        PAIRED_TEST(a_number_that_comes_back_unclosed_ends_all_naming),
        PAIRED_TEST(names_agree_with_a_plain_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
