/* A slice's time, from what its launch declares: the longest of what device memory, arithmetic and,
 * for mapped buffers, the link would take. */
#include "common/model/simulate.h"

#include <math.h>

typedef struct {
    double along, across; /* the items' axis, and the others */
} block_counts;

/* The multiprocessor with the most blocks finishes last. A grid of tiles is taken for a product,
 * whose operands come from shared memory; other kernels keep theirs in registers. */
static double arithmetic_ms(const cost_profile *costs, const fl_shape *shape, block_counts blocks) {
    double count = blocks.along * blocks.across;
    double unevenness = ceil(count / costs->multiprocessors) * costs->multiprocessors / count;
    double fp32_gflop_s = blocks.across > 1 ? costs->fp32_tiled_gflop_s : costs->fp32_gflop_s;
    return unevenness / 1e6 *
           fmax(shape->flops / fp32_gflop_s, shape->fp64_flops / costs->fp64_gflop_s);
}

/* Of the buffers that the launch only reads, and with that pattern. */
static double bytes_read_by(const launch_request *launch, unsigned pattern) {
    double bytes = 0;
    for (const buffer_access *how = launch->uses.at; how < launch->uses.at + launch->uses.count;
         how++) {
        bytes += how->mode == ACCESS_READ && how->access.pattern == pattern
                     ? (double)how->buffer->bytes
                     : 0;
    }
    return bytes;
}

/* How many blocks across need the same chunk: one for each part of the full operand. A part is at
 * least a stage, so any further blocks divide the chunk, as a convolution's do. */
static double blocks_sharing_chunk(const launch_request *launch, block_counts blocks) {
    return fmin(blocks.across, ceil(bytes_read_by(launch, FL_BY_ANY) /
                                    fmax((double)launch->shape.stage_bytes, 1)));
}

/* Whether a block may reach more of its neighbours' items than it has of its own. */
static bool has_wide_halo(const buffer_access *how, interval items, block_counts blocks) {
    return how->access.pattern == FL_BY_NEIGHBOURHOOD &&
           2 * (double)how->access.extent > (double)interval_length(items) / blocks.along;
}

/* Nothing keeps mapped memory on the device, so every block that needs a byte fetches it. A grid of
 * tiles that reads one buffer by chunks and another in full is taken for a product: a chunk goes to
 * every block across, and the full buffer to every row of blocks. Otherwise a byte crosses once. */
static double link_ms(simulation *sim, const launch_request *launch, interval items,
                      block_counts blocks) {
    bool product = blocks.across > 1 && bytes_read_by(launch, FL_BY_CHUNK) > 0 &&
                   bytes_read_by(launch, FL_BY_ANY) > 0;
    double read = 0;
    double written = 0;
    for (const buffer_access *how = launch->uses.at; how < launch->uses.at + launch->uses.count;
         how++) {
        if (!how->buffer->host_visible || !(policy_of(how->buffer)->flags & POLICY_HOST_IN_PLACE)) {
            continue;
        }
        double bytes = (double)interval_length(bytes_touched(how, items, launch->shape.items));
        bool anywhere = how->access.pattern == FL_BY_ANY || how->access.pattern == FL_BY_ALL;
        double fetches = 1;
        if (product && how->mode == ACCESS_READ) {
            fetches = anywhere ? blocks.along : blocks_sharing_chunk(launch, blocks);
        }
        read += how->mode & ACCESS_READ ? bytes * fetches : 0;
        written += how->mode & ACCESS_WRITE ? bytes : 0;
        sim->guessed_traffic |= launch->kernel && (anywhere || has_wide_halo(how, items, blocks));
    }
    if (!product && launch->shape.bytes > 0) { /* FL_FULL may reach only a part */
        written = fmin(written, launch->shape.bytes);
        read = fmin(read, launch->shape.bytes);
    }
    sim->bytes[OP_H2D] += read;
    sim->bytes[OP_D2H] += written;
    if (read + written == 0) {
        return 0;
    }
    /* A kernel's reads and writes are interleaved: the slower direction limits it, or their sum. */
    double ms = fmax(sim_link_ms(sim, COST_H2D, read), sim_link_ms(sim, COST_D2H, written));
    if (read > 0 && written > 0) {
        ms = fmax(ms, cost_ms(sim->costs, COST_IN_PLACE, (read + written) / 2));
    }
    return ms - cost_ms(sim->costs, COST_LAUNCH, 0);
}

double sim_kernel_ms(simulation *sim, const launch_request *launch, interval items) {
    const fl_shape *shape = &launch->shape;
    if (shape->fp16_flops > 0) {
        skip_variant("the calibration has no cost for tensor cores, so fp16 cannot be predicted");
    }
    block_counts blocks = {(double)blocks_along(shape, items), (double)blocks_across(shape)};
    double part = shape->items ? (double)interval_length(items) / (double)shape->items : 1;
    double bytes = launch->kernel ? shape->bytes : (double)launch->uses.at[0].buffer->bytes;
    double ms = part * fmax(bytes / sim->costs->memory_gb_s / 1e6,
                            arithmetic_ms(sim->costs, shape, blocks));
    return fmax(ms, link_ms(sim, launch, items, blocks));
}
