/* Fatal errors, checked allocation and strings: what every faultline program uses. */
#ifndef FAULTLINE_BASE_H
#define FAULTLINE_BASE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(at, first) __attribute__((format(printf, at, first)))

typedef enum { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_REFUSED = 2, EXIT_DECLINED = 3 } exit_status;

/* End the process: fail() when something broke, refuse() for bad usage or bad input. */
_Noreturn void fail(const char *pattern, ...) PRINTF_LIKE(1, 2);
_Noreturn void refuse(const char *pattern, ...) PRINTF_LIKE(1, 2);

/* Ends a worker whose device cannot run the current variant; its row is `skipped`. */
_Noreturn void decline(const char *pattern, ...) PRINTF_LIKE(1, 2);

/* Sends the message of fail() and refuse() to `handler` in place of standard error. */
void on_fatal(void (*handler)(exit_status status, const char *message));

/* Until called with NULL, fatal messages begin with `place`, such as "file:line". */
void blame(const char *place);

/* One line on standard error. */
void say(const char *pattern, ...) PRINTF_LIKE(1, 2);

/* Zeroed memory; never NULL. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* A growable array. A zeroed one is empty; PUSH appends; free(list.at) releases it. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *at; /* NOLINT(bugprone-macro-parentheses): a type */                                 \
        size_t count, capacity;                                                                    \
    }
#define PUSH(list, ...)                                                                            \
    ((list).at =                                                                                   \
         grow((list).at, &(list).capacity, (list).count + 1, sizeof(__typeof__(*(list).at))),      \
     (list).at[(list).count] = (__VA_ARGS__), (list).count++)
void *grow(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

typedef LIST(const char *) string_list;

/* New strings, owned by the caller. */
char *format(const char *pattern, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *format_list(const char *pattern, va_list values) PRINTF_LIKE(1, 0);

/* Adds `item` to the string `*text`, which may be NULL, after `separator` if it is not the first.
 */
void append(char **text, const char *separator, const char *item);

/* A string written with stdio. */
typedef struct {
    FILE *stream;
    char *text;
    size_t length;
} text_builder;
void text_begin(text_builder *builder);
char *text_end(text_builder *builder);

/* Cuts the blanks from both ends, in place. */
char *trimmed(char *text);

/* A copy of `text` in which every byte that is not valid UTF-8 has become '?'. */
char *valid_utf8(const char *text);

/* Reads "123" or "2^27". False for anything else, signs and overflow included. */
bool parse_count(const char *text, uint64_t *value);

/* Reads a finite decimal number that fills the whole of `text`. */
bool parse_real(const char *text, double *value);

/* "1.5 GiB", for messages. */
typedef struct {
    char text[24];
} byte_size;
byte_size readable_bytes(double bytes);

#endif
