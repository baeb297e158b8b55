// Looks each key up in a table that is larger than the scratchpad.
#ifndef N
#define N 200000
#endif

void gather(const int table[N], const int key[N], int out[N]) {
  for (int i = 0; i < N; i++) out[i] = table[key[i]];
}
