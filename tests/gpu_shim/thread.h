#pragma once

// What a kernel's thread asks of the stand-in driver.
namespace gpu_shim {

struct Position {
  unsigned group, groups, lane;
};

Position position();

/// Returns once every thread of the group has come to the barrier on this line.
void barrier(int line);

}  // namespace gpu_shim
