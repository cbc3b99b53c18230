/* What hotspot's host code and kernel share. */
#ifndef HOTSPOT_H
#define HOTSPOT_H

#include "workloads/shared/stencil/layout.h"

enum { HOTSPOT_TILE_ROWS = 4, HOTSPOT_FLOPS = 14 };

/* How far one time step warms a cell. */
typedef struct {
    float per_watt;
    float per_kelvin_beside; /* by which a neighbour is warmer */
    float per_kelvin_of_sink;
    float sink; /* the heat sink's temperature */
} hotspot_rates;

typedef struct {
    const float *before, *power;
    float *after;
    stencil_grid grid;
    hotspot_rates rates;
} hotspot_args;

FL_DECLARE_KERNEL(hotspot);

#endif
