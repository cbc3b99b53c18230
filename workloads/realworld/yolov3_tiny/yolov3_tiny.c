/* YOLOv3-tiny: predicts boxes at two scales for a batch of 416 x 416 images, through the layers of
 * Darknet's yolov3-tiny.cfg. It stops before boxes are scaled by their anchors and suppressed.
 *
 * Of the networks it does the least arithmetic for each byte of images that goes in and of
 * predictions that comes out. */
#include "workloads/shared/network/network.h"

enum { COARSEST_STRIDE = 32 };

static void plan(fl_job *job, network *net) {
    const network_layer *x = network_begin(job, net);
    const network_layer *fine = NULL;
    for (uint32_t filters = 16; filters <= 256; filters *= 2) {
        fine = network_leaky(net, x, filters, 3);
        x = network_max_pool(net, fine, 2, 2);
    }
    x = network_max_pool(net, network_leaky(net, x, 512, 3), 2, 1);
    x = network_leaky(net, network_leaky(net, x, 1024, 3), 256, 1);
    network_detect(net, network_leaky(net, x, 512, 3));

    x = network_join(net, network_leaky(net, x, 128, 1), fine);
    network_detect(net, network_leaky(net, x, 256, 3));
    network_end(job, net);
}

NETWORK_WORKLOAD(COARSEST_STRIDE, .name = "yolov3_tiny", .plan = plan,
                 .summary = "object detection: large images in, predictions out, few layers")
