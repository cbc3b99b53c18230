/* The networks' graphs, weights and reference, with no kernel involved. */
#include "tests/unit/support.h"
#include "workloads/shared/network/network.h"

#include <math.h>
#include <stdlib.h>

static const char *const NAMES[] = {"resnet18", "resnet50", "yolov3_tiny", "yolov3"};

static const network *planned_at_full_width(const char *name, const char *resolution) {
    const char *settings[] = {"thinning=1", resolution};
    string_list list = {settings, COUNT_OF(settings), COUNT_OF(settings)};
    return job_plan(workload_named(name), list, (string_list){0}, 1)->state;
}

/* ResNet's are from torchvision's table of models. YOLO's parameters are from Ultralytics' model
 * summaries, and its arithmetic is half of Darknet's count of operations. */
static void counts_are_the_published_ones(void **unused) {
    (void)unused;
    static const struct {
        const char *name, *resolution;
        uint64_t parameters;
        double multiply_adds, last_digit;
    } published[] = {
        {"resnet18", "resolution=224", 11689512, 1.814e9, 1e6},
        {"resnet50", "resolution=224", 25557032, 4.089e9, 1e6},
        {"yolov3_tiny", "resolution=416", 8852366, 5.56e9 / 2, 1e7 / 2},
        {"yolov3", "resolution=416", 61949149, 65.86e9 / 2, 1e7 / 2},
    };
    for (size_t i = 0; i < COUNT_OF(published); i++) {
        const network *net = planned_at_full_width(published[i].name, published[i].resolution);
        assert_int_equal(net->parameters, published[i].parameters);
        assert_near((double)net->multiply_adds, published[i].multiply_adds,
                    published[i].last_digit / 2);
    }
}

/* The reference shares the kernels' choice of buffers, so it cannot see a wrong one. */
static void no_map_is_overwritten_before_its_last_reader(void **unused) {
    (void)unused;
    for (size_t n = 0; n < COUNT_OF(NAMES); n++) {
        const network *net = planned_at_full_width(NAMES[n], "resolution=64");
        assert_true(net->store_count <= 9);
        for (const network_layer *l = net->layers + 1; l < net->layers + net->layer_count; l++) {
            assert_true(l->store->image_floats >= network_floats(l));
            const network_layer *sources[] = {l->input, l->other ? l->other : l->input};
            for (size_t s = 0; s < COUNT_OF(sources); s++) {
                for (const network_layer *later = sources[s] + 1; later <= l; later++) {
                    assert_ptr_not_equal(later->store, sources[s]->store);
                }
            }
        }
    }
}

static void outputs_are_of_moderate_size_and_depend_on_the_picture(void **unused) {
    (void)unused;
    for (size_t n = 0; n < COUNT_OF(NAMES); n++) {
        const network *net =
            prepared_job(NAMES[n], (const char *[]){"batch=2", "resolution=64", NULL})->state;
        const network_layer *last = &net->layers[net->layer_count - 1];
        const float *one = last->store->reference;
        uint64_t count = network_floats(last);
        double squares = 0;
        uint64_t differing = 0;
        for (uint64_t i = 0; i < count; i++) {
            squares += (double)one[i] * one[i];
            differing += fabsf(one[i] - one[count + i]) > 1e-4F;
        }
        assert_true(squares > 0.1 * (double)count && squares < 3 * (double)count);
        assert_true(differing > count * 9 / 10);
    }
}

/* A layer that reads a 3 x 3 map whose first channel counts from 1 to 9, and whose others are 0. */
typedef struct {
    float in[9][NETWORK_QUAD], out[9][NETWORK_QUAD];
    network_store from, to;
    network_layer input, layer;
} example;

static void compute(example *e, uint32_t side) {
    for (size_t i = 0; i < COUNT_OF(e->in); i++) {
        e->in[i][0] = (float)(i + 1);
        e->out[i][0] = 0;
    }
    e->from.reference = (float *)e->in;
    e->to.reference = (float *)e->out;
    e->input = (network_layer){.map = {3, 1}, .channels = NETWORK_QUAD, .store = &e->from};
    e->layer.input = &e->input;
    e->layer.store = &e->to;
    e->layer.map = (network_map){side, 1};
    e->layer.channels = NETWORK_QUAD;
    e->layer.part_steps = 1;
    network_compute_reference(&e->layer, 1);
}

static void assert_first_channel(const example *e, const double wanted[9]) {
    for (uint64_t i = 0; i < COUNT_OF(e->out); i++) {
        assert_near(e->out[i][0], wanted[i], 1e-6);
    }
}

static void the_reference_convolves_as_by_hand(void **unused) {
    (void)unused;
    float weights[9 * NETWORK_QUAD + 1][NETWORK_QUAD] = {0};
    for (size_t tap = 0; tap < 9; tap++) {
        weights[tap * NETWORK_QUAD][0] = tap == 5 ? 2 : 1; /* the right neighbour counts twice */
    }
    weights[COUNT_OF(weights) - 1][0] = -20;
    fl_buffer buffer = {.input = (uint8_t *)weights};
    example e = {.layer = {.kind = NETWORK_CONVOLVE, .window = {3, 2, 1}, .weights = &buffer}};
    compute(&e, 2);
    assert_first_channel(&e, (const double[9]){-6, -4, 12, 8});

    e.layer.other = &e.input; /* whose first four pixels serve as a shortcut */
    e.layer.activation = NETWORK_RELU;
    compute(&e, 2);
    assert_first_channel(&e, (const double[9]){0, 0, 15, 12});
    e.layer.activation = NETWORK_LEAKY;
    compute(&e, 2);
    assert_first_channel(&e, (const double[9]){0.4, 1.6, 15, 12});
}

static void the_reference_pools_as_by_hand(void **unused) {
    (void)unused;
    example e = {.layer = {.kind = NETWORK_MAXIMUM, .window = {2, 1, 0}}};
    compute(&e, 3);
    assert_first_channel(&e, (const double[9]){5, 6, 6, 8, 9, 9, 8, 9, 9});
    e.layer = (network_layer){.kind = NETWORK_AVERAGE, .window = {3, 1, 0}};
    compute(&e, 1);
    assert_first_channel(&e, (const double[9]){5});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_the_published_ones),
        cmocka_unit_test(no_map_is_overwritten_before_its_last_reader),
        cmocka_unit_test(outputs_are_of_moderate_size_and_depend_on_the_picture),
        cmocka_unit_test(the_reference_convolves_as_by_hand),
        cmocka_unit_test(the_reference_pools_as_by_hand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
