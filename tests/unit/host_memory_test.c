/* The host's threads and pages; and its memory limit, read from made-up copies of /proc and /sys.
 */
#include "tests/unit/support.h"

#include "common/host/host_memory.h"
#include "lib/meminfo.h"

#include <ftw.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char *root;

static void put(const char *folder, const char *name, const char *text) {
    char *path = xasprintf("%s/%s", root, folder);
    make_folders(path);
    output_file file = output_open(path, name);
    fputs(text, file.stream);
    output_close(&file);
    free(path);
}

static int make_root(void **state) {
    (void)state;
    root = xasprintf("%s/faultline-XXXXXX", P_tmpdir);
    return mkdtemp(root) ? 0 : -1;
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

static int remove_root(void **state) {
    (void)state;
    int result = nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    free(root);
    return result;
}

static void the_tightest_limit_above_the_process_holds(void **state) {
    (void)state;
    assert_true(isinf(host_memory_available(root)));
    put("proc", "meminfo", "MemTotal:  9000 kB\nMemAvailable:    8000 kB\n");
    assert_near(host_memory_available(root), 8000 * 1024, 0);
    put("sys/fs/cgroup", "memory.max", "7000\n");
    assert_near(host_memory_available(root), 7000, 0);

    put("proc/self", "cgroup", "0::/slurm/job_7/step_0\n");
    put("sys/fs/cgroup/slurm/job_7/step_0", "memory.max", "6000\n");
    assert_near(host_memory_available(root), 6000, 0);
    put("sys/fs/cgroup/slurm/job_7/step_0", "memory.max", "max\n");
    put("sys/fs/cgroup/slurm/job_7", "memory.max", "5000\n");
    put("sys/fs/cgroup/slurm/job_8", "memory.max", "1000\n");
    assert_near(host_memory_available(root), 5000, 0);

    put("proc/self", "cgroup", "5:cpu,cpuacct:/other\n4:memory:/slurm/job_9\n");
    put("sys/fs/cgroup/memory/slurm/job_9", "memory.limit_in_bytes", "3000\n");
    assert_near(host_memory_available(root), 3000, 0);
}

static void threads_cover_every_byte_and_no_more(void **state) {
    (void)state;
    const uint64_t most = 3 * (uint64_t)HUGE_PAGE_BYTES + 1;
    const uint64_t sizes[] = {0, 1, HUGE_PAGE_BYTES, HUGE_PAGE_BYTES + 1, most};
    uint8_t *from = xcalloc(most, 1);
    uint8_t *to = xcalloc(most + 1, 1);
    for (uint64_t i = 0; i < most; i++) {
        from[i] = (uint8_t)(1 + i % 251);
    }
    for (uint64_t threads = 1; threads <= 5; threads += 2) {
        host_memory_configure(threads, PAGES_SMALL);
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            memset(to, 0, most + 1);
            host_fill(to, 0xFF, sizes[i]);
            assert_ptr_equal(memchr(to, 0, most + 1), to + sizes[i]);
            host_copy(to, from, sizes[i]);
            assert_true(memcmp(to, from, sizes[i]) == 0 && to[sizes[i]] == 0);
        }
    }
    free(from);
    free(to);
}

static void several_arrays_are_copied_each_to_its_own_place(void **state) {
    (void)state;
    enum { GAP = 3, ALL = 8 * HUGE_PAGE_BYTES };
    const uint64_t sizes[] = {0, 7, 2 * HUGE_PAGE_BYTES + 1, 0, HUGE_PAGE_BYTES, 100, 0};
    uint8_t *from = xcalloc(ALL, 1);
    uint8_t *to = xcalloc(ALL, 1);
    uint8_t *wanted = xcalloc(ALL, 1);
    for (uint64_t i = 0; i < ALL; i++) {
        from[i] = (uint8_t)(1 + i % 251);
    }
    host_array arrays[COUNT_OF(sizes)];
    uint64_t at = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); at += sizes[i++] + GAP) {
        arrays[i] = (host_array){to + at, from + i, sizes[i]};
        memcpy(wanted + at, from + i, sizes[i]);
    }
    for (uint64_t threads = 1; threads <= 5; threads += 2) {
        host_memory_configure(threads, PAGES_SMALL);
        memset(to, 0, ALL);
        host_copy_all(arrays, COUNT_OF(arrays));
        assert_true(memcmp(to, wanted, ALL) == 0);
    }
    free(from);
    free(to);
    free(wanted);
}

/* Whether the kernel lists that flag for the mapping that holds `memory`. */
static bool mapping_has(const uint8_t *memory, const char *flag) {
    FILE *maps = fopen("/proc/self/smaps", "re");
    bool inside = false;
    bool found = false;
    for (char line[512]; maps && fgets(line, sizeof line, maps);) {
        char *rest = NULL;
        uintptr_t first = strtoull(line, &rest, 16);
        if (*rest == '-') {
            inside = first <= (uintptr_t)memory && (uintptr_t)memory < strtoull(rest + 1, NULL, 16);
        }
        found |= inside && strstr(line, "VmFlags:") && strstr(line, flag);
    }
    assert_true(maps && fclose(maps) == 0);
    return found;
}

static void the_kernel_is_told_which_pages_to_use(void **state) {
    (void)state;
    if (access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0) {
        skip();
    }
    for (host_pages pages = PAGES_HUGE; pages <= PAGES_SYSTEM_DEFAULT; pages++) {
        host_memory_configure(1, pages);
        uint64_t bytes = 0;
        uint8_t *memory = host_map(HUGE_PAGE_BYTES + 1, &bytes);
        assert_int_equal(mapping_has(memory + bytes - 1, " hg"), pages == PAGES_HUGE);
        assert_int_equal(mapping_has(memory, " nh"), pages == PAGES_SMALL);
        assert_true(pages != PAGES_HUGE || ((uintptr_t)memory | bytes) % HUGE_PAGE_BYTES == 0);
        munmap(memory, bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_limit_above_the_process_holds),
        cmocka_unit_test(threads_cover_every_byte_and_no_more),
        cmocka_unit_test(several_arrays_are_copied_each_to_its_own_place),
        cmocka_unit_test(the_kernel_is_told_which_pages_to_use),
    };
    return cmocka_run_group_tests(tests, make_root, remove_root);
}
