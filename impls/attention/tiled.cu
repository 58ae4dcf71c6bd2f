/* A group takes four queries of a head, with an online softmax over tiles of THREADS keys. A thread
 * scores one key of a tile, and then sums its own columns of the values. The output rows hold the
 * mean so far, so any head size fits. Threads meet in shared memory alone, whatever a warp's width.
 */
#include "attention/softmax.cuh"

constexpr uint32_t ROWS = ATTENTION_TILE_ROWS;

#define EACH_ROW(row) _Pragma("GCC unroll 4") for (uint32_t row = 0; row < ROWS; row++)

template <uint32_t THREADS> DEVICE void attend(const attention_parameters &p)
{
    SHARED float scores[THREADS][ROWS], weights[THREADS][ROWS];
    uint32_t per_head = (p.queries + ROWS - 1) / ROWS, head = group_index() / per_head;
    uint32_t top = group_index() % per_head * ROWS, thread = thread_index();
    if (head >= p.heads)
        return;
    uint64_t column = (uint64_t)head * p.head_size;

    /* Rows past the last repeat it, and are not stored. */
    uint32_t queries[ROWS], seen[ROWS];
    float highest[ROWS], total[ROWS];
    EACH_ROW(row)
    {
        queries[row] = top + row < p.queries ? top + row : p.queries - 1;
        seen[row] = keys_seen(p, queries[row]);
        highest[row] = LOWEST;
        total[row] = 0;
    }

    /* With no keys, one empty tile writes the zeros. */
    uint32_t keys = seen[ROWS - 1];
    for (uint32_t start = 0; start == 0 || start < keys; start += THREADS) {
        uint32_t count = keys - start < THREADS ? keys - start : THREADS, key = start + thread;
        float dots[ROWS] = {};
        for (uint32_t i = 0; key < keys && i < p.head_size; i++) {
            float k = p.k[key * p.ldk + column + i];
            EACH_ROW(row) dots[row] += p.q[queries[row] * p.ldq + column + i] * k;
        }
        EACH_ROW(row) scores[thread][row] = key < seen[row] ? dots[row] * p.scale : LOWEST;
        barrier();

        float earlier[ROWS], inverse[ROWS];
        EACH_ROW(row)
        {
            float next = highest[row];
            for (uint32_t j = 0; j < count; j++)
                next = scores[j][row] > next ? scores[j][row] : next;
            weights[thread][row] = key < seen[row] ? weight_of(scores[thread][row], next) : 0;
            total[row] = earlier[row] = total[row] * weight_of(highest[row], next);
            highest[row] = next;
        }
        barrier();

        EACH_ROW(row)
        {
            for (uint32_t j = 0; j < count; j++)
                total[row] += weights[j][row];
            inverse[row] = seen[row] ? 1 / total[row] : 0;
        }
        for (uint32_t i = thread; i < p.head_size; i += THREADS) {
            float sums[ROWS] = {};
            for (uint32_t j = 0; j < count; j++) {
                float v = p.v[(start + j) * p.ldv + column + i];
                EACH_ROW(row) sums[row] += weights[j][row] * v;
            }
            EACH_ROW(row)
            {
                float *o = p.o + queries[row] * p.ldo + column + i;
                if (top + row < p.queries)
                    *o = (sums[row] + (start ? *o * earlier[row] : 0)) * inverse[row];
            }
        }
    }
}

KERNEL(attention_tiled_32, 32, attention_parameters)
{
    attend<32>(p);
}

KERNEL(attention_tiled_64, 64, attention_parameters)
{
    attend<64>(p);
}
