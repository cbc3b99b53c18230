/* neighbourhood: a time loop around two stencils, in a function as PolyBench writes them. */
#include <stdio.h>

#define ROWS 70
#define COLUMNS 90
#define STEPS 3

static void relax(int steps, int n, int m, double A[ROWS][COLUMNS], double B[ROWS][COLUMNS]) {
    int t, i, j;
#pragma scop
    for (t = 0; t < steps; t++) {
#pragma species kernel A[1:n-2,1:m-2]|neighbourhood(-1:1,-1:1) -> B[1:n-2,1:m-2]|element
        for (i = 1; i < n - 1; i++)
            for (j = 1; j < m - 1; j++)
                B[i][j] = 0.2 * (A[i][j] + A[i][j - 1] + A[i][j + 1] + A[i + 1][j] + A[i - 1][j]);
#pragma species endkernel average
#pragma species kernel B[1:n-2,1:m-2]|element -> A[1:n-2,1:m-2]|element
        for (i = 1; i < n - 1; i++)
            for (j = 1; j < m - 1; j++)
                A[i][j] = B[i][j] + t;
#pragma species endkernel warm
    }
#pragma endscop
}

int main(void) {
    double A[ROWS][COLUMNS], B[ROWS][COLUMNS] = {{0}};
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            A[i][j] = (i * (j + 2)) % 17;
    relax(STEPS, ROWS, COLUMNS, A, B);
    printf("%f\n", A[2][2]);
    return 0;
}
