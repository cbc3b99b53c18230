/* ResNet-50: classifies a batch of 224 x 224 images through sixteen bottleneck blocks (He, Zhang,
 * Ren and Sun, "Deep Residual Learning for Image Recognition", 2016). As in torchvision, a block
 * strides in its 3 x 3 convolution, not in its first.
 *
 * 97 MiB of weights arrive in 54 buffers of very unequal size, each used once, and the 1 x 1
 * convolutions stream wide activations through device memory. */
#include "workloads/shared/network/network.h"

enum { EXPANSION = 4 };

static const network_layer *bottleneck(network *net, const network_layer *input, uint32_t filters,
                                       uint32_t stride, bool starts_stage) {
    uint32_t expanded = EXPANSION * filters;
    const network_layer *x =
        network_convolve(net, input, (network_filters){filters, 1, 1, NETWORK_RELU, NULL});
    x = network_convolve(net, x, (network_filters){filters, 3, stride, NETWORK_RELU, NULL});
    network_filters projection = {expanded, 1, stride, NETWORK_LINEAR, NULL};
    const network_layer *shortcut = starts_stage ? network_convolve(net, input, projection) : input;
    return network_convolve(net, x, (network_filters){expanded, 1, 1, NETWORK_RELU, shortcut});
}

static void plan(fl_job *job, network *net) {
    network_resnet(net, network_begin(job, net), bottleneck, (const uint32_t[]){3, 4, 6, 3});
    network_end(job, net);
}

NETWORK_WORKLOAD(1, .name = "resnet50", .plan = plan,
                 .summary = "image classification: 54 weight buffers and wide activations")
