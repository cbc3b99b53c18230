#include "report/scanner.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void expected(const scanner *s, const char *what) {
    refuse("%s:%" PRIu64 ": expected %s%s", s->path, s->line, what,
           s->next == EOF ? ", but the file ends" : "");
}

enum { BLOCK_BYTES = 1 << 16 };

static void refill(scanner *s) {
    s->at = s->block;
    s->end = s->block + fread(s->block, 1, BLOCK_BYTES, s->file);
    *s->end = '\0';
}

static inline void advance(scanner *s) {
    if (s->at == s->end) {
        refill(s);
    }
    s->next = s->at < s->end ? (unsigned char)*s->at++ : EOF;
}

static inline void keep(scanner *s, int character) {
    if (s->text.count == s->text.capacity) {
        s->text.at = grow(s->text.at, &s->text.capacity, s->text.count + 1, 1);
    }
    s->text.at[s->text.count++] = (char)character;
}

static int peek(scanner *s) {
    while (s->next == ' ' || s->next == '\n' || s->next == '\t' || s->next == '\r') {
        s->line += s->next == '\n';
        advance(s);
    }
    return s->next;
}

static bool take(scanner *s, char wanted) {
    bool found = peek(s) == wanted;
    if (found) {
        advance(s);
    }
    return found;
}

scanner scanner_open(const char *path) {
    scanner s = {.file = fopen(path, "re"), .path = path, .line = 1};
    if (!s.file) {
        refuse("%s: %s", path, strerror(errno));
    }
    s.block = allocate(BLOCK_BYTES + 1, 1);
    advance(&s);
    return s;
}

void scanner_close(scanner *s) {
    fclose(s->file);
    free(s->text.at);
    free(s->block);
}

void scanner_enter(scanner *s, char bracket) {
    if (!take(s, bracket)) {
        expected(s, bracket == '{' ? "an object" : "an array");
    }
}

/* Passes a string. If `kept`, its text is left as it stands, opening quote and all. */
static bool pass_string(scanner *s, bool kept) {
    if (!take(s, '"')) {
        expected(s, "a string");
    }
    s->text.count = 0;
    keep(s, '"');
    bool has_escapes = false;
    for (bool escaped = false; escaped || s->next != '"'; advance(s)) {
        if (s->next == EOF) {
            expected(s, "a closing quote");
        }
        escaped = !escaped && s->next == '\\';
        has_escapes |= escaped;
        size_t plain = escaped ? 0 : strcspn(s->at, "\"\\"); /* may be taken in one step */
        if (kept) {
            keep(s, s->next);
            s->text.at = grow(s->text.at, &s->text.capacity, s->text.count + plain, 1);
            memcpy(s->text.at + s->text.count, s->at, plain);
            s->text.count += plain;
        }
        s->at += plain;
    }
    advance(s);
    return has_escapes;
}

const char *scanner_string(scanner *s) {
    if (pass_string(s, true)) {
        keep(s, '"');
        json_t *decoded = json_loadb(s->text.at, s->text.count, JSON_DECODE_ANY, NULL);
        if (!decoded) {
            expected(s, "a valid escape in the string");
        }
        s->text.count = 1;
        for (const char *at = json_string_value(decoded); *at; at++) {
            keep(s, *at);
        }
        json_decref(decoded);
    }
    keep(s, '\0');
    return s->text.at + 1;
}

const char *scanner_key(scanner *s) {
    if (take(s, '}')) {
        return NULL;
    }
    take(s, ',');
    const char *key = scanner_string(s);
    if (!take(s, ':')) {
        expected(s, "':'");
    }
    return key;
}

bool scanner_element(scanner *s) {
    if (take(s, ']')) {
        return false;
    }
    take(s, ',');
    return true;
}

/* A number, true, false or null. */
static const char *bare_word(scanner *s) {
    s->text.count = 0;
    for (peek(s); s->next > ' ' && s->next != ',' && s->next != '}' && s->next != ']'; advance(s)) {
        keep(s, s->next);
    }
    if (s->text.count == 0) {
        expected(s, "a value");
    }
    keep(s, '\0');
    return s->text.at;
}

/* Up to 15 digits and a power of ten are exact as doubles, so their quotient is what strtod()
 * gives, in a fraction of its time. */
static bool parse_plain_decimal(const char *text, double *value) {
    uint64_t digits = 0;
    uint64_t scale = 0;
    const char *at = text;
    for (; at - text < 15 && ((*at >= '0' && *at <= '9') || (*at == '.' && !scale && at > text));
         at++) {
        digits = *at == '.' ? digits : 10 * digits + (uint64_t)(*at - '0');
        scale = *at == '.' ? 1 : 10 * scale;
    }
    *value = (double)digits / (double)(scale ? scale : 1);
    return !*at;
}

double scanner_number(scanner *s) {
    double value = 0;
    const char *text = bare_word(s);
    if (!parse_plain_decimal(text, &value) && !parse_real(text, &value)) {
        expected(s, "a number");
    }
    return value;
}

void scanner_word(scanner *s, char *into, size_t size) {
    const char *text = scanner_string(s);
    size_t length = strnlen(text, size - 1);
    memcpy(into, text, length);
    into[length] = '\0';
}

static void skip_from(scanner *s, uint64_t depth) {
    do {
        int next = peek(s);
        bool opens = next == '{' || next == '[';
        bool closes = depth > 0 && (next == '}' || next == ']');
        if (opens || closes || (depth > 0 && (next == ',' || next == ':'))) {
            depth = depth + opens - closes;
            advance(s);
        } else if (next == '"') {
            pass_string(s, false);
        } else {
            bare_word(s);
        }
    } while (depth > 0);
}

void scanner_skip(scanner *s) {
    skip_from(s, 0);
}

void scanner_leave(scanner *s) {
    skip_from(s, 1);
}
