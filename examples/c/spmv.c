// y = A x, for a sparse matrix in compressed rows.
#define ROWS 500
#define ENTRIES 1600

void spmv(const int start[ROWS + 1], const int column[ENTRIES], const float value[ENTRIES],
          const float x[ROWS], float y[ROWS]) {
  for (int row = 0; row < ROWS; row++) {
    float sum = 0;
    for (int at = start[row]; at < start[row + 1]; at++) sum += value[at] * x[column[at]];
    y[row] = sum;
  }
}
