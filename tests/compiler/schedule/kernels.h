#pragma once

#include "compiler/ir/builder.h"

namespace synapse::poly {

/// Each element needs the one above it and to its right, at the distance (1, -1).
inline ir::Kernel wavefront() {
  ir::KernelBuilder kernel("wavefront");
  kernel.argument("A", ir::Type::I32, {4, 5});
  auto& s = kernel.statement("S[i, j] : 1 <= i < 4 and 0 <= j < 4");
  s.write("A", {"i", "j"}, s.read("A", {"i - 1", "j + 1"}) + s.index("i"));
  return kernel.build();
}

/// P fills the temporary T, and C adds each two neighbours of it.
inline ir::Kernel blur() {
  ir::KernelBuilder kernel("blur");
  kernel.argument("x", ir::Type::I32, {9}).result("y", ir::Type::I32, {8});
  kernel.temporary("T", ir::Type::I32, {9});
  auto& p = kernel.statement("P[i] : 0 <= i < 9");
  p.write("T", {"i"}, p.read("x", {"i"}) * p.read("x", {"i"}));
  auto& c = kernel.statement("C[i] : 0 <= i < 8");
  c.write("y", {"i"}, c.read("T", {"i"}) + c.read("T", {"i + 1"}));
  return kernel.build();
}

}  // namespace synapse::poly
