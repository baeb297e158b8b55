MEMORY { ram (rwx) : ORIGIN = 0, LENGTH = 64M }
ENTRY(_start)
SECTIONS {
  .text : { KEEP(*(.text.start)) *(.text*) } > ram
  .data : { *(.rodata* .srodata* .data* .sdata*) } > ram
  .bss : { *(.sbss* .bss* COMMON) } > ram
  .stack (NOLOAD) : ALIGN(16) { . += 1M; } > ram
  stack_end = ORIGIN(ram) + LENGTH(ram);
}
