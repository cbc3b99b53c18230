/* chunk and full: a matrix times a vector, and then a kernel that uses the result where it lies. */
#include <stdio.h>

#define N 300
#define K 200

float A[N][K], x[K], y[N], z[N];

int main(void) {
    int i, k;
    for (k = 0; k < K; k++) {
        x[k] = (float)(k % 7) / 3;
        for (i = 0; i < N; i++)
            A[i][k] = (float)((i * k) % 11) - 5;
    }

#pragma scop
#pragma species kernel A[0:N-1,0:K-1]|chunk(0:0,0:K-1) ^ x[0:K-1]|full -> y[0:N-1]|element
    for (i = 0; i < N; i++) {
        y[i] = 0;
        for (k = 0; k < K; k++)
            y[i] += A[i][k] * x[k];
    }
#pragma species endkernel matvec
#pragma species kernel y[0:N-1]|element -> z[0:N-1]|element
    for (i = 0; i < N; i++) {
        if (y[i] > 0)
            z[i] = y[i];
        else
            z[i] = y[i] / 8;
    }
#pragma species endkernel rectify
#pragma endscop

    printf("%f\n", z[1]);
    return 0;
}
