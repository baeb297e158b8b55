// C = A B, with the matrices' rows one after another.
#ifndef N
#define N 64
#endif

void gemm(const int a[N * N], const int b[N * N], int c[N * N]) {
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++) {
      int sum = 0;
      for (int k = 0; k < N; k++) sum += a[i * N + k] * b[k * N + j];
      c[i * N + j] = sum;
    }
  }
}
