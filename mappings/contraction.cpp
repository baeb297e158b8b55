#include "mappings/contraction.h"

#include <algorithm>

#include "compiler/backend/array/streams.h"

#include "compiler/ir/access.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/nests/affine.h"

namespace synapse::mappings {
namespace {

using ir::OpKind;
using tilearray::Affine;

std::optional<TensorAccess> to_access(const ir::Kernel& kernel, const ir::Statement& statement,
                                      const ir::Access& access) {
  const ir::Buffer& buffer = kernel.buffers[access.buffer];
  TensorAccess result{{buffer.name, buffer.type, ir::static_shape(buffer)}};
  for (const ir::Subscript& subscript : access.subscripts) {
    const std::optional<Affine> affine =
        subscript.affine ? loops::to_affine(*subscript.affine, statement.domain) : std::nullopt;
    if (!affine) return std::nullopt;
    result.subscripts.push_back(*affine);
  }
  return result;
}

/// The two reads of `target = target + a * b`, in either order of the sum.
std::optional<std::pair<ir::Access, ir::Access>> factors(const ir::Statement& statement) {
  const ir::Op& sum = statement.ops[statement.value];
  if (statement.condition || sum.kind != OpKind::Add) return std::nullopt;
  for (int side = 0; side < 2; ++side) {
    const ir::Op& partial = statement.ops[sum.operands[side]];
    const ir::Op& product = statement.ops[sum.operands[1 - side]];
    if (partial.kind != OpKind::Read || product.kind != OpKind::Mul ||
        !ir::same_element(partial.access, statement.target))
      continue;
    const ir::Op& a = statement.ops[product.operands[0]];
    const ir::Op& b = statement.ops[product.operands[1]];
    if (a.kind == OpKind::Read && b.kind == OpKind::Read) return std::pair(a.access, b.access);
  }
  return std::nullopt;
}

/// Whether different points of the output's loops name different elements.
bool is_injective(const TensorAccess& access) {
  return std::ranges::all_of(access.subscripts, [](const Affine& subscript) {
    return std::ranges::count_if(subscript.coefficients, [](std::int64_t c) { return c != 0; }) <=
           1;
  });
}

}  // namespace

bool TensorAccess::uses(int loop) const {
  return codegen::uses_loop({.subscripts = subscripts}, loop);
}

std::optional<Contraction> match_contraction(const ir::Kernel& kernel, const loops::Nest& nest) {
  const auto rectangular = [](const tilearray::Loop& loop) { return is_constant(loop.extent); };
  if (nest.statements.size() != 1 || nest.shared != 0 ||
      !std::ranges::all_of(nest.loops, rectangular))
    return std::nullopt;
  const ir::Statement& statement = nest.statements[0];
  const ir::Type type = kernel.buffers[statement.target.buffer].type;
  const auto reads = factors(statement);
  if (!reads || (type != ir::Type::I32 && type != ir::Type::F32) ||
      ir::count_points(statement.domain) != ir::count_points(tilearray::iterations(nest.loops))) {
    return std::nullopt;
  }
  const auto output = to_access(kernel, statement, statement.target);
  const auto left = to_access(kernel, statement, reads->first);
  const auto right = to_access(kernel, statement, reads->second);
  if (!output || !left || !right || !is_injective(*output) ||
      left->tensor.name == output->tensor.name || right->tensor.name == output->tensor.name) {
    return std::nullopt;
  }

  Contraction result{nest.name, nest.loops,          *output,         *left,
                     *right,    nest.starts_at_zero, statement.source};
  // The weights of a convolution are the operand with no sliding window.
  bool swap = is_injective(*left) && !is_injective(*right);
  for (int loop = 0; is_injective(*left) == is_injective(*right) && loop < std::ssize(nest.loops);
       ++loop) {
    const bool fastest =
        !output->subscripts.empty() && output->subscripts.back().coefficient(loop) != 0;
    swap |= fastest && left->uses(loop) && !right->uses(loop);
  }
  if (swap) std::swap(result.left, result.right);
  return result;
}

}  // namespace synapse::mappings
