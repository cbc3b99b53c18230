#include "common/base.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void (*fatal_handler)(exit_status, const char *);

static const char *blamed;

void blame(const char *place) {
    blamed = place;
}

void on_fatal(void (*handler)(exit_status status, const char *message)) {
    fatal_handler = handler;
}

/* Allocates nothing, since running out of memory ends here too. */
static _Noreturn PRINTF_LIKE(2, 0) void fatal(exit_status status, const char *pattern,
                                              va_list values) {
    char message[8192];
    int used = blamed ? snprintf(message, sizeof message, "%.4096s: ", blamed) : 0;
    vsnprintf(message + used, sizeof message - (size_t)used, pattern, values);
    void (*handler)(exit_status, const char *) = fatal_handler;
    fatal_handler = NULL;
    if (handler) {
        handler(status, message);
    } else {
        say("%s", message);
    }
    exit((int)status);
}

void fail(const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    fatal(EXIT_FAILED, pattern, values);
}

void refuse(const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    fatal(EXIT_REFUSED, pattern, values);
}

void decline(const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    fatal(EXIT_DECLINED, pattern, values);
}

void say(const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    fputs("faultline: ", stderr);
    vfprintf(stderr, pattern, values);
    fputc('\n', stderr);
    va_end(values);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory) {
        fail("out of host memory: wanted %s", readable_bytes((double)count * (double)size).text);
    }
    return memory;
}

void *grow(void *items, size_t *capacity, size_t needed, size_t size) {
    if (items && needed <= *capacity) {
        return items;
    }
    *capacity = needed * 2 + 8;
    void *moved = reallocarray(items, *capacity, size);
    if (!moved) {
        fail("out of host memory: wanted %s",
             readable_bytes((double)*capacity * (double)size).text);
    }
    return moved;
}

char *format_list(const char *pattern, va_list values) {
    char *text = NULL;
    if (vasprintf(&text, pattern, values) < 0) {
        fail("out of host memory");
    }
    return text;
}

char *format(const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    char *text = format_list(pattern, values);
    va_end(values);
    return text;
}

void append(char **text, const char *separator, const char *item) {
    char *longer = *text ? format("%s%s%s", *text, separator, item) : format("%s", item);
    free(*text);
    *text = longer;
}

void text_begin(text_builder *builder) {
    builder->stream = open_memstream(&builder->text, &builder->length);
    if (!builder->stream) {
        fail("out of host memory");
    }
}

char *text_end(text_builder *builder) {
    if (fclose(builder->stream) != 0) {
        fail("out of host memory");
    }
    return builder->text;
}

char *trimmed(char *text) {
    text += strspn(text, " \t");
    char *end = text + strlen(text);
    while (end > text && strchr(" \t\r", end[-1])) {
        *--end = '\0';
    }
    return text;
}

/* The length of the well-formed UTF-8 sequence at `at`, or 0. */
static size_t utf8_length(const unsigned char *at) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (at[0] < 0x80) {
        return 1;
    }
    if (at[0] < 0xC0 || at[0] >= 0xF8) {
        return 0;
    }
    size_t length = at[0] >= 0xF0 ? 4 : at[0] >= 0xE0 ? 3 : 2;
    uint32_t point = at[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80) {
            return 0;
        }
        point = point << 6 | (at[i] & 0x3FU);
    }
    bool surrogate = point >= 0xD800 && point <= 0xDFFF;
    return point >= least[length] && point <= 0x10FFFF && !surrogate ? length : 0;
}

char *valid_utf8(const char *text) {
    char *copy = format("%s", text);
    for (char *at = copy; *at;) {
        size_t length = utf8_length((const unsigned char *)at);
        if (length == 0) {
            *at = '?';
            length = 1;
        }
        at += length;
    }
    return copy;
}

bool parse_count(const char *text, uint64_t *value) {
    bool power = strncmp(text, "2^", 2) == 0;
    const char *digits = power ? text + 2 : text;
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(digits, &end, 10);
    if (!isdigit((unsigned char)*digits) || *end || errno || (power && number > 63)) {
        return false;
    }
    *value = power ? UINT64_C(1) << number : number;
    return true;
}

bool parse_real(const char *text, double *value) {
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && !*end && isfinite(*value);
}

byte_size readable_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    while (bytes >= 1024 && unit + 1 < COUNT_OF(units)) {
        bytes /= 1024;
        unit++;
    }
    byte_size size;
    snprintf(size.text, sizeof size.text, unit ? "%.1f %s" : "%.0f %s", bytes, units[unit]);
    return size;
}
