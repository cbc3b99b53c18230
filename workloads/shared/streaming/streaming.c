#include "streaming.h"

enum { VECTOR_BYTES = 16, VECTORS_A_THREAD = 2, TILES_A_BLOCK = 2 };

fl_shape stream_shape(const fl_job *job, uint64_t count, size_t element_bytes, uint64_t inputs,
                      stream_tiling *tiling) {
    uint64_t a_vector = VECTOR_BYTES / element_bytes;
    uint64_t threads = fl_count_or(job, "threads", 256);
    uint64_t tile = fl_count_or(job, "tile", threads * a_vector * VECTORS_A_THREAD / inputs);
    uint64_t blocks = fl_count_or(job, "blocks", fl_divide_up(count, TILES_A_BLOCK * tile));
    *tiling = (stream_tiling){fl_divide_up(count, tile * blocks), (uint32_t)(tile / a_vector)};
    return (fl_shape){.items = count,
                      .grid = {blocks},
                      .block = {threads},
                      .block_items = tiling->tiles_a_block * tile,
                      .stages = 2,
                      .stage_bytes = inputs * tile * element_bytes,
                      .bytes = (double)((inputs + 1) * element_bytes) * (double)count};
}
