/* Allocations: their two mappings, their guard pages, and the device's capacity. */
#include "emulator/emulator.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static allocation *allocations;
static uint64_t plain_bytes; /* held by cudaMalloc, and so never evicted */

uint64_t page_bytes(void) {
    static uint64_t bytes;
    if (!bytes) {
        bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    }
    return bytes;
}

allocation *first_allocation(void) {
    return allocations;
}

allocation *allocation_at(uintptr_t address, side view) {
    for (allocation *memory = allocations; memory; memory = memory->next) {
        if (address - (uintptr_t)memory->view[view] <= memory->mapped_bytes) {
            return memory;
        }
    }
    return NULL;
}

/* What managed memory could use, were all of it evicted. */
static uint64_t bytes_not_pinned(void) {
    uint64_t held = settings()->occupied + plain_bytes;
    return held < settings()->memory ? settings()->memory - held : 0;
}

uint64_t device_bytes_free(void) {
    return bytes_not_pinned() - paging_device_bytes();
}

void protect(uint8_t *start, uint64_t bytes, int access) {
    if (mprotect(start, bytes, access) != 0) {
        fail("emulator: mprotect: %s (vm.max_map_count may be too low)", strerror(errno));
    }
}

/* Maps `file`, inaccessible for now, between two guard pages. */
static uint8_t *map_view(int file, uint64_t bytes) {
    uint8_t *room = mmap(NULL, bytes + 2 * page_bytes(), PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED || mmap(room + page_bytes(), bytes, PROT_NONE, MAP_SHARED | MAP_FIXED,
                                   file, 0) == MAP_FAILED) {
        fail("emulator: mmap: %s", strerror(errno));
    }
    return room + page_bytes();
}

static allocation *map_twice(uint64_t bytes, uint64_t mapped_bytes) {
    int file = memfd_create("emulated device", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)mapped_bytes) != 0) {
        fail("emulator: cannot create device memory: %s", strerror(errno));
    }
    allocation *memory = allocate(1, sizeof *memory);
    *memory = (allocation){.view = {map_view(file, mapped_bytes), map_view(file, mapped_bytes)},
                           .bytes = bytes,
                           .mapped_bytes = mapped_bytes,
                           .untouched = true};
    close(file);
    protect(memory->view[DEVICE], mapped_bytes, PROT_READ | PROT_WRITE);
    return memory;
}

/* Poisoned only now, so that an allocation which merely takes up room costs the host nothing. */
uint8_t *device_view(allocation *memory) {
    if (memory->untouched) {
        memset(memory->view[DEVICE], POISON, memory->mapped_bytes);
        memory->untouched = false;
    }
    return memory->view[DEVICE];
}

cudaError_t memory_allocate(void **pointer, uint64_t bytes, memory_kind kind) {
    bool managed = kind == MEMORY_MANAGED;
    if (!pointer || (managed && bytes == 0)) {
        return cudaErrorInvalidValue;
    }
    *pointer = NULL;
    if (bytes == 0) {
        return cudaSuccess;
    }
    bool can_oversubscribe = kind == MEMORY_PINNED || (managed && settings()->concurrent);
    uint64_t host_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * page_bytes();
    if (bytes > (can_oversubscribe ? host_bytes : bytes_not_pinned())) {
        return cudaErrorMemoryAllocation;
    }
    uint64_t mapped_bytes = (bytes + page_bytes() - 1) / page_bytes() * page_bytes();
    if (kind == MEMORY_DEVICE && !paging_make_room(mapped_bytes)) {
        return cudaErrorMemoryAllocation;
    }
    faults_install();
    allocation *memory = map_twice(bytes, mapped_bytes);
    if (kind != MEMORY_DEVICE) {
        device_view(memory);
    }
    memory->next = allocations;
    allocations = memory;
    if (managed) {
        paging_attach(memory);
    } else if (kind == MEMORY_PINNED) {
        memory->pinned = true;
        protect(memory->view[HOST], mapped_bytes, PROT_READ | PROT_WRITE);
    } else {
        plain_bytes += mapped_bytes;
    }
    record_memory(memory, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION);
    *pointer = memory->view[HOST];
    return cudaSuccess;
}

cudaError_t memory_release(void *pointer, bool pinned) {
    if (!pointer) {
        return cudaSuccess;
    }
    allocation **link = &allocations;
    while (*link && (*link)->view[HOST] != pointer) {
        link = &(*link)->next;
    }
    allocation *memory = *link;
    if (!memory || memory->pinned != pinned) {
        return cudaErrorInvalidValue;
    }
    cudaError_t error = stream_wait_all();
    if (error != cudaSuccess) {
        return error;
    }
    record_memory(memory, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE);
    *link = memory->next;
    if (memory->paging) {
        paging_detach(memory);
    } else if (!pinned) {
        plain_bytes -= memory->mapped_bytes;
    }
    for (size_t i = 0; i < COUNT_OF(memory->view); i++) {
        munmap(memory->view[i] - page_bytes(), memory->mapped_bytes + 2 * page_bytes());
    }
    free(memory);
    return cudaSuccess;
}
