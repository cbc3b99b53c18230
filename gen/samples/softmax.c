/* shared: a maximum, a sum and a histogram, each feeding the next kernel. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 30001
#define BINS 64
#define MAX(a, b) ((a) > (b) ? (a) : (b))

typedef float real;

real score[N], share[N];
unsigned char grade[N];
int histogram[BINS];

static int bin_of(int value) {
    return value * BINS / 256;
}

int main(void) {
    for (int i = 0; i < N; i++) {
        grade[i] = (unsigned char)(rand() % 256);
        score[i] = (real)grade[i] / 50 - 9;
    }
    real top = -INFINITY, e;

#pragma scop
#pragma species kernel score[0:N-1]|element -> top[0:0]|shared
    for (int i = 0; i < N; i++)
        top = MAX(top, score[i]);
#pragma species endkernel highest

    real total = 0;
#pragma species kernel score[0:N-1]|element -> share[0:N-1]|element ^ total[0:0]|shared
    for (int i = 0; i < N; i++) {
        e = (real)exp(score[i] - top);
        share[i] = e;
        total += e;
    }
#pragma species endkernel raise
#pragma species kernel share[0:N-1]|element ^ grade[0:N-1]|element -> \
    share[0:N-1]|element ^ histogram[0:BINS-1]|shared
    for (int i = 0; i < N; i++) {
        share[i] /= total;
        histogram[bin_of(grade[i])]++;
    }
#pragma species endkernel normalise
#pragma endscop

    printf("%g %d\n", share[0], histogram[0]);
    return 0;
}
