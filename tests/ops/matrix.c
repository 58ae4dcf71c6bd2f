#include "ops/matrix.h"

#include <sys/mman.h>
#include <unistd.h>

#include "support/random.h"
#include "support/testing.h"

#define BLANK_BYTE 0xFF

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t whole_pages(int64_t floats)
{
    return (floats * sizeof(float) + page_bytes() - 1) / page_bytes() * page_bytes();
}

/* A run is a stretch of accessible pages, with a guard page at each end. */

static int64_t run_count(const matrix *m)
{
    return m->layout == LAYOUT_ROWS_GUARDED && m->rows ? m->rows : 1;
}

static int64_t run_floats(const matrix *m)
{
    if (m->rows == 0)
        return 0;
    return m->layout == LAYOUT_ROWS_GUARDED ? m->columns : (m->rows - 1) * m->stride + m->columns;
}

static char *run_start(const matrix *m, int64_t run)
{
    return m->mapping + page_bytes() + run * (whole_pages(run_floats(m)) + page_bytes());
}

static void protect(const matrix *m, int access)
{
    size_t bytes = whole_pages(run_floats(m));
    for (int64_t run = 0; bytes && run < run_count(m); run++) /* qemu refuses a length of 0 */
        assert_int_equal(mprotect(run_start(m, run), bytes, access), 0);
}

matrix matrix_blank(int64_t rows, int64_t columns, layout how)
{
    matrix m = {.rows = rows, .columns = columns, .layout = how};
    if (how == LAYOUT_PADDED_AT_START)
        m.ld = (columns + 2) | 1;
    if (how == LAYOUT_ROWS_GUARDED)
        m.ld = (int64_t)((whole_pages(columns) + page_bytes()) / sizeof(float));
    m.stride = m.ld ? m.ld : columns;

    size_t bytes = whole_pages(run_floats(&m));
    m.mapped_bytes = page_bytes() + run_count(&m) * (bytes + page_bytes());
    m.mapping = mmap(NULL, m.mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(m.mapping, MAP_FAILED);
    protect(&m, PROT_READ | PROT_WRITE);
    for (int64_t run = 0; run < run_count(&m); run++)
        memset(run_start(&m, run), BLANK_BYTE, bytes);

    m.values = (float *)run_start(&m, 0);
    if (how != LAYOUT_PADDED_AT_START)
        m.values += bytes / sizeof(float) - run_floats(&m);
    return m;
}

matrix matrix_random(int64_t rows, int64_t columns, layout how, uint64_t seed)
{
    matrix m = matrix_blank(rows, columns, how);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++)
            *matrix_at(&m, i, j) = (float)(2 * random_unit(&seed) - 1);
    return m;
}

void matrix_freeze(const matrix *m)
{
    protect(m, PROT_READ);
}

void matrix_destroy(const matrix *m)
{
    protect(m, PROT_READ | PROT_WRITE);
    for (int64_t i = 0; i < m->rows; i++)
        memset(matrix_at(m, i, 0), BLANK_BYTE, m->columns * sizeof(float));
    size_t bytes = whole_pages(run_floats(m));
    for (int64_t run = 0; bytes && run < run_count(m); run++) {
        const unsigned char *start = (unsigned char *)run_start(m, run);
        if (start[0] != BLANK_BYTE || memcmp(start, start + 1, bytes - 1) != 0)
            fail_msg("a write outside the rows of a %ld by %ld matrix", (long)m->rows,
                     (long)m->columns);
    }
    assert_int_equal(munmap(m->mapping, m->mapped_bytes), 0);
}
