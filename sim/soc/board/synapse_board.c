#include "synapse_board.h"

#define CONSOLE (*(volatile uint32_t*)0x10000000u)

/* The word after the console takes the exit status. Memory starts as zeros. */
__asm__(
    ".section .text.start, \"ax\"\n"
    ".globl _start\n"
    "_start:\n"
    "  la sp, stack_end\n"
    "  call main\n"
    "  li t0, 0x10000004\n"
    "  sw a0, 0(t0)\n"
    "1: j 1b\n"
    ".text\n");

void board_write(const void* bytes, size_t count) {
  for (size_t at = 0; at < count; ++at) CONSOLE = ((const uint8_t*)bytes)[at];
}

void board_print(const char* text) {
  for (; *text; ++text) board_write(text, 1);
}

void board_print_number(int64_t number) {
  char digits[20];
  size_t first = sizeof digits;
  uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
  do {
    digits[--first] = (char)('0' + rest % 10);
    rest /= 10;
  } while (rest != 0);
  if (number < 0) board_print("-");
  board_write(digits + first, sizeof digits - first);
}

uint64_t board_cycles(void) {
  uint32_t high = 0, low = 0, again = 0;
  do {
    __asm__ volatile("rdcycleh %0; rdcycle %1; rdcycleh %2"
                     : "=r"(high), "=r"(low), "=r"(again)::"memory");
  } while (high != again);
  return (uint64_t)high << 32 | low;
}

/* PicoRV32's own instruction `waitirq`. */
void board_wait_for_interrupt(void) {
  __asm__ volatile(".insn r CUSTOM_0, 4, 4, x0, x0, x0" ::: "memory");
}

/* GCC calls these four even in freestanding code. */
__attribute__((weak)) void* memmove(void* to, const void* from, size_t count) {
  volatile uint8_t* bytes = to;
  for (size_t done = 0; done < count; ++done) {
    const size_t at = (uintptr_t)to < (uintptr_t)from ? done : count - 1 - done;
    bytes[at] = ((const uint8_t*)from)[at];
  }
  return to;
}

__attribute__((weak)) void* memcpy(void* to, const void* from, size_t count) {
  return memmove(to, from, count);
}

__attribute__((weak)) void* memset(void* to, int value, size_t count) {
  for (size_t at = 0; at < count; ++at) ((volatile uint8_t*)to)[at] = (uint8_t)value;
  return to;
}

__attribute__((weak)) int memcmp(const void* left, const void* right, size_t count) {
  for (size_t at = 0; at < count; ++at) {
    const int difference = ((const uint8_t*)left)[at] - ((const uint8_t*)right)[at];
    if (difference != 0) return difference;
  }
  return 0;
}
