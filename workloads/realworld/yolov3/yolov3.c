/* YOLOv3: predicts boxes at three scales for a batch of 416 x 416 images, on the Darknet-53
 * backbone (Redmon and Farhadi, "YOLOv3: An Incremental Improvement", 2018). It stops before boxes
 * are scaled by their anchors and suppressed.
 *
 * 236 MiB of weights arrive in 75 buffers, each used once. Two maps stay alive across dozens of
 * layers, and the first predictions can leave while the later ones are made. */
#include "workloads/shared/network/network.h"

enum { COARSEST_STRIDE = 32 };

/* Halves the side, and then adds residual blocks. */
static const network_layer *stage(network *net, const network_layer *x, uint32_t filters,
                                  uint32_t blocks) {
    x = network_convolve(net, x, (network_filters){filters, 3, 2, NETWORK_LEAKY, NULL});
    for (uint32_t i = 0; i < blocks; i++) {
        x = network_convolve(net, network_leaky(net, x, filters / 2, 1),
                             (network_filters){filters, 3, 1, NETWORK_LEAKY, x});
    }
    return x;
}

/* Predicts at one scale, and returns the map that the next scale starts from. */
static const network_layer *head(network *net, const network_layer *x, uint32_t filters) {
    const network_layer *narrow = NULL;
    for (int pair = 0; pair < 3; pair++) {
        narrow = network_leaky(net, x, filters, 1);
        x = network_leaky(net, narrow, 2 * filters, 3);
    }
    network_detect(net, x);
    return narrow;
}

static void plan(fl_job *job, network *net) {
    const network_layer *x = network_leaky(net, network_begin(job, net), 32, 3);
    x = stage(net, stage(net, x, 64, 1), 128, 2);
    const network_layer *fine = stage(net, x, 256, 8);
    const network_layer *middle = stage(net, fine, 512, 8);
    x = head(net, stage(net, middle, 1024, 4), 512);
    x = head(net, network_join(net, network_leaky(net, x, 256, 1), middle), 256);
    head(net, network_join(net, network_leaky(net, x, 128, 1), fine), 128);
    network_end(job, net);
}

NETWORK_WORKLOAD(COARSEST_STRIDE, .name = "yolov3", .plan = plan,
                 .summary = "object detection: 75 weight buffers, and outputs at three scales")
