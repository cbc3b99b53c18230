/* ResNet-18: classifies a batch of 224 x 224 images through eight residual blocks of two 3 x 3
 * convolutions (He, Zhang, Ren and Sun, "Deep Residual Learning for Image Recognition", 2016).
 *
 * The images are needed at once, but three quarters of the 45 MiB of weights only by the last two
 * blocks, so they can travel while the earlier layers run. Next to nothing comes back. */
#include "workloads/shared/network/network.h"

static const network_layer *basic_block(network *net, const network_layer *input, uint32_t filters,
                                        uint32_t stride, bool starts_stage) {
    const network_layer *shortcut = input;
    if (starts_stage && stride > 1) {
        shortcut = network_convolve(net, input,
                                    (network_filters){filters, 1, stride, NETWORK_LINEAR, NULL});
    }
    const network_layer *x =
        network_convolve(net, input, (network_filters){filters, 3, stride, NETWORK_RELU, NULL});
    return network_convolve(net, x, (network_filters){filters, 3, 1, NETWORK_RELU, shortcut});
}

static void plan(fl_job *job, network *net) {
    network_resnet(net, network_begin(job, net), basic_block, (const uint32_t[]){2, 2, 2, 2});
    network_end(job, net);
}

NETWORK_WORKLOAD(1, .name = "resnet18", .plan = plan,
                 .summary = "image classification: 21 weight buffers, the largest needed last")
