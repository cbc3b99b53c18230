#include "lib/stats.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

void sort_numbers(number_list *values) {
    if (values->count > 0) {
        qsort(values->at, values->count, sizeof(double), ascending);
    }
}

double median_of(number_list *values) {
    if (values->count == 0) {
        return NAN;
    }
    sort_numbers(values);
    return (values->at[(values->count - 1) / 2] + values->at[values->count / 2]) / 2;
}

estimate median_with_interval(number_list *values, double chance) {
    estimate median = {median_of(values), NAN, NAN};
    double n = (double)values->count;
    /* The number of values below the true median is binomial(n, 1/2): trim each end while the
     * chance that the median lies beyond it stays within its half. */
    double tail = 0;
    for (size_t k = 0; k < values->count; k++) {
        tail += exp(lgamma(n + 1) - lgamma((double)k + 1) - lgamma(n - (double)k + 1) - n * M_LN2);
        if (tail > chance / 2) {
            break;
        }
        median.low = values->at[k];
        median.high = values->at[values->count - 1 - k];
    }
    return median;
}

estimate mean_with_interval(const number_list *values, double chance) {
    double count = (double)values->count;
    double mean = 0;
    double squares = 0;
    for (size_t i = 0; i < values->count; i++) {
        mean += values->at[i] / count;
    }
    if (values->count < 2) {
        return (estimate){values->count > 0 ? mean : (double)NAN, NAN, NAN};
    }
    for (size_t i = 0; i < values->count; i++) {
        squares += (values->at[i] - mean) * (values->at[i] - mean);
    }
    double margin =
        student_critical(chance, (uint32_t)values->count - 1) * sqrt(squares / (count - 1) / count);
    return (estimate){mean, mean - margin, mean + margin};
}

bool is_within(estimate median, double fraction) {
    return median.high - median.value <= fraction * median.value &&
           median.value - median.low <= fraction * median.value;
}

bool is_precise(estimate median) {
    return is_within(median, PRECISION_WANTED);
}

void free_processes(process_list *processes) {
    for (size_t i = 0; i < processes->count; i++) {
        free(processes->at[i].at);
    }
    free(processes->at);
}

/* With t = sqrt(freedom) tan(angle), the density is proportional to cos(angle)^(freedom - 1).
 * This is its integral from 0 to `angle`, by the reduction formula. */
static double cosine_power_integral(double angle, uint32_t power) {
    double integral = power % 2 ? sin(angle) : angle;
    for (uint32_t n = 2 + power % 2; n <= power; n += 2) {
        integral = (pow(cos(angle), n - 1) * sin(angle) + (n - 1) * integral) / n;
    }
    return integral;
}

double student_critical(double chance, uint32_t freedom) {
    double wanted = (1 - chance) * cosine_power_integral(M_PI_2, freedom - 1);
    double low = 0;
    double high = M_PI_2;
    for (int step = 0; step < 60; step++) {
        double middle = (low + high) / 2;
        if (cosine_power_integral(middle, freedom - 1) < wanted) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return sqrt(freedom) * tan(low);
}
