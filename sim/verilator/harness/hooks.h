#pragma once

// Included before everything in a Verilated build, so that the RTL can neither end the process nor
// write to its standard output. simulation.inc defines the replacements.
#define VL_USER_FATAL
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_PRINTF synapse_print
int synapse_print(const char* format, ...);

#include "verilated.h"
