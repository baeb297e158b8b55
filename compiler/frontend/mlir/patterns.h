#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/frontend/mlir/editable_module.h"
#include "compiler/ir/kernel.h"

namespace synapse::frontend {

struct OpPattern {
  std::vector<std::string> roots;  ///< Names of operations.
  /// An empty reason makes no remark.
  std::function<Refused(OpId)> match_and_rewrite;
};

struct Rewrites {
  int count = 0;
  std::vector<std::string> remarks;  ///< Why operations that a pattern tried are still there.
};

/// One pre-order walk. The first pattern that rewrites an operation wins, and the walk skips what
/// was inside it.
Rewrites apply_patterns(EditableModule& document, std::span<const OpPattern> patterns);

/// What C holds before a matrix product.
enum class GemmStart : std::uint8_t { Zero, Any };

/// The dataflow library's mapping of a kernel that is one contraction, zeroed first or not.
using Dataflows =
    std::function<std::optional<mapper::Mapped>(const ir::Kernel&, const arch::Architecture&)>;

/// Replaces `op` if it computes C += A B over whole buffers, in any spelling and loop order, with
/// any transposes and batch dimensions.
Refused rewrite_gemm(EditableModule& document, OpId op, GemmStart start,
                     const arch::Architecture& arch, const Dataflows& dataflows);

/// linalg's named matrix products.
const std::vector<std::string>& named_gemms();

/// For a zero C: named, generic and affine. Then one for all three with any C.
std::vector<OpPattern> default_patterns(EditableModule& document, const arch::Architecture& arch,
                                        const Dataflows& dataflows);

}  // namespace synapse::frontend
