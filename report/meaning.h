/* What an event means to a reader. Each meaning has one colour, in every figure. */
#ifndef FAULTLINE_MEANING_H
#define FAULTLINE_MEANING_H

typedef enum {
    MEANS_ALLOCATION,
    MEANS_HOST_DATA,
    MEANS_STEPS,
    MEANS_CALL,
    MEANS_COPY,
    MEANS_PREFETCH,
    MEANS_PAGING,
    MEANS_KERNEL,
    MEANS_FAULT,
    MEANS_THRASHING,
    MEANING_COUNT
} meaning;

typedef struct {
    const char *label, *colour;
} meaning_style;

extern const meaning_style meaning_styles[MEANING_COUNT];

#endif
