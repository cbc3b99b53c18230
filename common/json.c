#include "common/json.h"

#include "common/base.h"

#include <math.h>
#include <stdlib.h>

json_t *json_from_text(const char *text) {
    char *valid = valid_utf8(text ? text : "");
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

const char *json_member_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double json_member_number(const json_t *object, const char *key) {
    const json_t *member = json_object_get(object, key);
    return json_is_number(member) ? json_number_value(member) : (double)NAN;
}
