// Calls a kernel on the arguments in a file, and writes them back. Each is its size in 8 bytes, and
// then its bytes.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

extern const int32_t synapse_count;
void synapse_call(void** arguments);

int main(int count, char** words) {
  FILE* file = count == 2 ? fopen(words[1], "r+b") : NULL;
  void* arguments[synapse_count + 1];
  uint64_t sizes[synapse_count + 1];
  if (!file) return 1;
  for (int at = 0; at < synapse_count; ++at) {
    if (fread(&sizes[at], 8, 1, file) != 1) return 1;
    arguments[at] = aligned_alloc(64, sizes[at] / 64 * 64 + 64);
    if (!arguments[at] || fread(arguments[at], 1, sizes[at], file) != sizes[at]) return 1;
  }
  synapse_call(arguments);
  rewind(file);
  for (int at = 0; at < synapse_count; ++at) {
    fwrite(&sizes[at], 8, 1, file);
    fwrite(arguments[at], 1, sizes[at], file);
  }
  return fclose(file) != 0;
}
