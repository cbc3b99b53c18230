#include "report/meaning.h"

/* Okabe and Ito's palette, which stays distinct under colour blindness, and greys. */
const meaning_style meaning_styles[MEANING_COUNT] = {
    [MEANS_ALLOCATION] = {"allocate, free", "#BBBBBB"},
    [MEANS_HOST_DATA] = {"write inputs, read outputs", "#E69F00"},
    [MEANS_STEPS] = {"steps", "#F0E442"},
    [MEANS_CALL] = {"CUDA call", "#777777"},
    [MEANS_COPY] = {"copy", "#0072B2"},
    [MEANS_PREFETCH] = {"prefetch", "#56B4E9"},
    [MEANS_PAGING] = {"demand paging", "#CC79A7"},
    [MEANS_KERNEL] = {"kernel, memset", "#009E73"},
    [MEANS_FAULT] = {"page fault", "#D55E00"},
    [MEANS_THRASHING] = {"thrashing, throttling, remote map", "#000000"},
};
