/* How kmeans and knn cut up a table of distances. */
#ifndef CLOUD_TILING_H
#define CLOUD_TILING_H

#include "common/kernel.h"

/* A warp measures a tile of points against a group of others (centres or queries), a slab of
 * dimensions at a time. */
enum { CLOUD_TILE = 64, CLOUD_GROUP = 8, CLOUD_SLAB = 16 };

#endif
