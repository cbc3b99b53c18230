#include "common/item_queue.h"

void item_queue_fill(item_queue *queue, interval items) {
    *queue = (item_queue){PTHREAD_MUTEX_INITIALIZER, items, 0};
}

/* No more than it has had already: an early lead may only mean that the others woke late. */
static uint64_t chunk_for(const item_queue *queue, const item_taker *taker) {
    double share = taker->taken > 0 ? (double)taker->taken / (double)queue->taken : 0;
    uint64_t fair = (uint64_t)(share * (double)interval_length(queue->left)) / taker->fraction;
    uint64_t items = lesser(greater(lesser(fair, taker->taken), taker->least), taker->most);
    return greater(items / taker->multiple, 1) * taker->multiple;
}

interval item_queue_take(item_queue *queue, item_taker *taker) {
    pthread_mutex_lock(&queue->lock);
    uint64_t items = lesser(chunk_for(queue, taker), interval_length(queue->left));
    interval chunk = queue->left;
    if (taker->from_front) {
        chunk.end = queue->left.first += items;
    } else {
        chunk.first = queue->left.end -= items;
    }
    queue->taken += items;
    taker->taken += items;
    pthread_mutex_unlock(&queue->lock);
    return chunk;
}
