/* element: arrays from malloc(), and a scalar that is set before the kernel. */
#include <stdio.h>
#include <stdlib.h>

#define N 100003

int main(void) {
    float *a = malloc(N * sizeof(float));
    float *b = malloc(N * sizeof(float));
    float *c = malloc(N * sizeof(float));
    float weight = 0.3f;
    for (int i = 0; i < N; i++) {
        a[i] = (float)(i % 1000) / 7;
        b[i] = (float)(i % 13) - 6;
    }

#pragma species kernel a[0:N-1]|element ^ b[0:N-1]|element -> c[0:N-1]|element
    for (int i = 0; i < N; i++) {
        c[i] = a[i] + weight * b[i];
    }
#pragma species endkernel blend

    printf("%f\n", c[N - 1]);
    return 0;
}
