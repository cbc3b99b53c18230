#include "store/process_request.h"

#include "lib/json.h"

#define FIELD(field)                                                                               \
    { #field, offsetof(process_request, field) }

typedef struct {
    const char *key;
    size_t offset;
} request_field;

static const request_field counts[] = {
    FIELD(process),   FIELD(warm_ups),          FIELD(min_reps),         FIELD(max_reps),
    FIELD(budget_ms), FIELD(min_steady_rounds), FIELD(max_steady_rounds)};
static const request_field flags[] = {FIELD(long_runs_warm_up), FIELD(traced), FIELD(warm),
                                      FIELD(writes_files)};

json_t *process_request_to_json(const process_request *request) {
    json_t *message = json_pack("{so so so}", "variants", json_from_texts(request->variants),
                                "warmed_up", json_from_texts(request->warmed_up),
                                "close_when_reused", json_from_texts(request->close_when_reused));
    const char *base = (const char *)request;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        json_object_set_new(
            message, counts[i].key,
            json_integer((json_int_t) * (const uint64_t *)(base + counts[i].offset)));
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        json_object_set_new(message, flags[i].key,
                            json_boolean(*(const bool *)(base + flags[i].offset)));
    }
    return message;
}

process_request process_request_from_json(json_t *message) {
    process_request request = {.variants = json_texts(json_object_get(message, "variants")),
                               .warmed_up = json_texts(json_object_get(message, "warmed_up")),
                               .close_when_reused =
                                   json_texts(json_object_get(message, "close_when_reused"))};
    char *base = (char *)&request;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        *(uint64_t *)(base + counts[i].offset) =
            (uint64_t)json_integer_value(json_object_get(message, counts[i].key));
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        *(bool *)(base + flags[i].offset) = json_is_true(json_object_get(message, flags[i].key));
    }
    return request;
}
