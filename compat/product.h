#pragma once

#include <optional>
#include <vector>

#include "arch/architecture.h"
#include "compiler/frontend/mlir/stated_program.h"
#include "compiler/ir/kernel.h"

// Matrix products among the statements of a kernel.
namespace synapse::frontend {

/// A buffer, with the loop that runs over each of its dimensions.
struct Factor {
  int buffer = 0;
  std::vector<int> loops;
};

/// c[m, n] += a[m, k] b[k, n], where each may be transposed and have batch dimensions.
struct Product {
  Factor a;
  Factor b;
  Factor c;
  int m = 0;
  int n = 0;
  int k = 0;
};

/// Throws UserError, saying what differs, for any other statement.
Product match_product(const ir::Kernel& kernel, const ir::Statement& statement);

/// Whether the kernel has two statements, and the first sets every element of the buffer to zero
/// before the second writes that element.
bool clears_first(const ir::Kernel& kernel, int buffer);

/// Neura's own weight-stationary form of c = a b, where all of b fits beside the memory tiles: a
/// enters from the west, and sums leave in the south. It has a tensor for each buffer.
std::optional<StatedProgram> resident_product(const ir::Kernel& kernel, const Product& product,
                                              const arch::Architecture& arch);

}  // namespace synapse::frontend
