/* Times one GEMM on the core and on the array. docs/firmware.md has the commands. */
#include "gemm.h"
#include "synapse_board.h"

static gemm_memory memory;
static synapse_device device = SYNAPSE_DEVICE(BOARD_ARRAY_REGISTERS);

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
enum { ROWS = COUNT(memory.arg0), DEPTH = COUNT(memory.arg1), COLUMNS = COUNT(memory.arg1[0]) };
static int32_t on_core[ROWS][COLUMNS];

static void make_inputs(void) {
  for (int k = 0; k < DEPTH; ++k) {
    for (int i = 0; i < ROWS; ++i) memory.arg0[i][k] = 3 * i - k;
    for (int j = 0; j < COLUMNS; ++j) memory.arg1[k][j] = (j ^ k) - 7;
  }
}

static void multiply_on_core(void) {
  for (int i = 0; i < ROWS; ++i) {
    for (int j = 0; j < COLUMNS; ++j) {
      int32_t sum = 0;
      for (int k = 0; k < DEPTH; ++k) sum += memory.arg0[i][k] * memory.arg1[k][j];
      on_core[i][j] = sum;
    }
  }
}

static int count_differences(void) {
  int count = 0;
  for (int i = 0; i < ROWS; ++i) {
    for (int j = 0; j < COLUMNS; ++j) count += on_core[i][j] != memory.arg2[i][j];
  }
  return count;
}

static void report(const char* label, uint64_t number) {
  board_print(label);
  board_print_number((int64_t)number);
  board_print("\n");
}

int main(void) {
  make_inputs();
  const uint64_t start = board_cycles();
  multiply_on_core();
  const uint64_t core_done = board_cycles();
  int result = synapse_load(&device, &gemm_kernel, &memory, sizeof memory);
  const uint64_t loaded = board_cycles();
  if (result == SYNAPSE_OK) result = synapse_start(&device);
  if (result == SYNAPSE_OK) result = synapse_wait(&device);
  const uint64_t array_done = board_cycles();
  if (result != SYNAPSE_OK) {
    board_print(synapse_explain(result));
    board_print("\n");
    return 1;
  }

  const int differences = count_differences();
  report("cycles on the core:        ", core_done - start);
  report("cycles to load the kernel: ", loaded - core_done);
  report("cycles on the array:       ", device.counters[SYNAPSE_COUNTER_CYCLES]);
  report("with the driver's calls:   ", array_done - loaded);
  report("elements that differ:      ", (uint64_t)differences);
  return differences != 0;
}
