/* Medians and their intervals. */
#ifndef FAULTLINE_LIB_STATS_H
#define FAULTLINE_LIB_STATS_H

#include "lib/str.h"

typedef LIST(double) number_list;

typedef LIST(number_list) process_list; /* each process's samples; none is empty */

/* An end that is not known is NaN. */
typedef struct {
    double value, low, high;
} estimate;

enum { MIN_FOR_INTERVAL = 6, MIN_PROCESSES_FOR_INTERVAL = 3 };

/* Repetitions go on until both ends of the interval are this close to the median. */
#define PRECISION_WANTED 0.01

void sort_numbers(number_list *values);

/* How often a quoted interval may miss the true value: each is a 95% interval. */
#define QUOTED_CHANCE 0.05

/* Both sort `values`. The interval is distribution-free, and misses the median with at most that
 * chance. With too few values, which is under MIN_FOR_INTERVAL for QUOTED_CHANCE, there is none. */
double median_of(number_list *values);
estimate median_with_interval(number_list *values, double chance);

/* With Student's interval, which does not exist for a single value. */
estimate mean_with_interval(const number_list *values, double chance);

/* Whether there is an interval, and both its ends are within that fraction of the value. */
bool is_within(estimate median, double fraction);
bool is_precise(estimate median); /* within PRECISION_WANTED */

void free_processes(process_list *processes);

/* The t that |Student's t| exceeds with probability `chance`. */
double student_critical(double chance, uint32_t freedom);

#endif
