#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"
#include "compiler/schedule/nests/nest.h"
#include "compiler/tilearray/program.h"
#include "support/refusal.h"

namespace synapse::loops {

struct TensorAccess {
  tilearray::Tensor tensor;
  std::vector<tilearray::Affine> subscripts;
  std::span<const std::byte> contents;  ///< Of a constant, for as long as its kernel lives.

  bool uses(int loop) const;
};

/// output += left * right over a box of loops: a GEMM in any layout, a batch of them, a
/// convolution. The factors may be narrower than the sum.
struct Contraction {
  std::string name;
  std::vector<tilearray::Loop> loops;
  TensorAccess output;
  TensorAccess left;
  TensorAccess right;  ///< The weights: B of a GEMM, or the filter of a convolution.
  bool starts_at_zero = false;
  std::string source;
  std::optional<int> bundled_loop;  ///< It counts the words of bundled factors.
  int shared = 0;                   ///< As in `Nest`. The other loops have constant extents.
  /// What the domain leaves of the box: of the output's elements, and of each sum's terms.
  std::vector<tilearray::Guard> output_guards;
  std::vector<tilearray::Guard> term_guards;
  bool subtracts = false;  ///< output -= left * right.
  /// Of loops that fill a grid equally well, a dataflow takes the innermost and not the outermost.
  bool spreads_inner_loops = false;
  std::optional<int> most_side;  ///< Of its grid, where it should leave the rest of the array idle.
  /// What becomes of each finished sum, which is then never stored. It has the same loops, and its
  /// loads of `output` are the sums.
  std::optional<tilearray::Program> epilogue;

  /// Whether it is one whole box, which writes no tensor that it reads.
  bool is_plain() const;
};

struct WidenedRead {
  ir::Access access;
  bool is_unsigned = false;
};

/// The element that an operation is, or that it widens with no change of value.
std::optional<WidenedRead> widened_read(const ir::Statement& statement, int op);

/// The matcher, for every front end and every pattern. A refusal says what differs.
OrRefusal<Contraction> find_any_contraction(const ir::Kernel& kernel, const Nest& nest);
/// The same, for plain ones that add.
OrRefusal<Contraction> find_contraction(const ir::Kernel& kernel, const Nest& nest);

}  // namespace synapse::loops
