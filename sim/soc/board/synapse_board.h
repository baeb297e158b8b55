/* What firmware gets from the simulated SoC of `synapse soc`, in place of a C library. The run ends
 * when `main` returns. */
#ifndef SYNAPSE_BOARD_H
#define SYNAPSE_BOARD_H

#include <stddef.h>
#include <stdint.h>

#define BOARD_ARRAY_REGISTERS 0x40000000u

void board_write(const void* bytes, size_t count);
void board_print(const char* text);
void board_print_number(int64_t number);

/* The cycles since reset. */
uint64_t board_cycles(void);

/* Sleeps until the array's `irq` is high. */
void board_wait_for_interrupt(void);

#endif
