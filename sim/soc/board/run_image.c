/* The firmware of `--engine soc`. It reports the driver's counters, and then its explanation. */
#include "image.h"
#include "synapse_board.h"

#define SHARED_MEMORY ((void*)0x80000000u)

int main(void) {
  static synapse_device device = SYNAPSE_DEVICE(BOARD_ARRAY_REGISTERS);
  int result = synapse_load(&device, &image_kernel, SHARED_MEMORY, 4 * image_kernel.memory_words);
  if (result == SYNAPSE_OK) {
    synapse_enable_interrupt(&device, 1);
    result = synapse_start(&device);
  }
  if (result == SYNAPSE_OK) {
    board_wait_for_interrupt();
    result = synapse_poll(&device);
  }
  board_write(device.counters, sizeof device.counters);
  board_print(synapse_explain(result));
  return result;
}
