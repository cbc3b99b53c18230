/* Less regular kernels: a matrix product over row pointers, a three-dimensional stencil, offsets,
 * strides, a transposition and a weighted histogram. No scop joins them. */
#include <stdint.h>
#include <stdlib.h>

#define N 45
#define M 37
#define L 5000
#define AT(i, j) ((i)*M + (j))

static float **matrix(int rows, int columns) {
    float **m = malloc(rows * sizeof *m);
    for (int i = 0; i < rows; i++) {
        m[i] = malloc(columns * sizeof **m);
        for (int j = 0; j < columns; j++)
            m[i][j] = (float)((i + 3 * j) % 10) / 3;
    }
    return m;
}

int cube[9][10][41], smooth[9][10][41];
short wave[L], part[L];
int64_t pairs[L / 2];
float flat[N * M], turned[M][N], weights[7];

int main(void) {
    int i, j, k, n = L;
    float **A = matrix(N, M), **B = matrix(M, N), **C = matrix(N, N);
    for (i = 0; i < 9 * 10 * 41; i++)
        cube[i / 410][i / 41 % 10][i % 41] = i * i % 101;
    for (i = 0; i < n; i++)
        wave[i] = (short)(i * 7 % 300);
    for (i = 0; i < N * M; i++)
        flat[i] = (float)i / 9;

#pragma species kernel A[0:N-1,0:M-1]|chunk(0:0,0:M-1) ^ B[0:M-1,0:N-1]|chunk(0:M-1,0:0) ^ \
    C[0:N-1,0:N-1]|element -> C[0:N-1,0:N-1]|element
    for (i = 0; i < N; i++)
        for (j = 0; j < N; j++) {
            float sum = 0;
            for (k = 0; k < M; k++)
                sum += A[i][k] * B[k][j];
            C[i][j] = 2 * C[i][j] + sum;
        }
#pragma species endkernel product

#pragma species kernel cube[1:7,1:8,1:39]|neighbourhood(-1:1) -> smooth[1:7,1:8,1:39]|element
    for (i = 1; i <= 7; i++)
        for (j = 1; j <= 8; j++)
            for (k = 39; k > 0; k--)
                smooth[i][j][k] = cube[i - 1][j][k] + cube[i][j + 1][k] - cube[i + 1][j][k - 1];
#pragma species endkernel smooth

#pragma species kernel wave[1003:n-6]|element -> part[1003:n-6]|element
    for (i = 1003; i < n - 5; i++) {
        if (wave[i] % 3 == 0)
            continue;
        part[i] = (short)(wave[i] - i);
    }
#pragma species endkernel middle

#pragma species kernel part[0:L-1]|chunk(0:1) -> pairs[0:L/2-1]|element
    for (i = 0; i < L / 2; i++)
        pairs[i] = (int64_t)part[2 * i] * part[2 * i + 1];
#pragma species endkernel pair

#pragma species kernel flat[0:N*M-1]|element -> turned[0:M-1,0:N-1]|element ^ weights[0:6]|shared
    for (i = 0; i < N; i++)
        for (j = 0; j < M; j++) {
            int at = AT(i, j);
            turned[j][i] = flat[at];
            weights[at % 7] = weights[at % 7] + flat[at];
        }
#pragma species endkernel turn
    return 0;
}
