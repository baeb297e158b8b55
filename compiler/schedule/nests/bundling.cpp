#include "compiler/schedule/nests/bundling.h"

#include <algorithm>
#include <cstring>

namespace synapse::loops {
namespace {

using tilearray::Bundling;

/// The one dimension that the loop runs along, if no other loop does and it stays inside.
std::optional<int> dimension_of(const TensorAccess& access, int loop, std::int64_t extent) {
  std::optional<int> found;
  for (int dim = 0; dim < std::ssize(access.subscripts); ++dim) {
    const tilearray::Affine& subscript = access.subscripts[dim];
    if (subscript.coefficient(loop) == 0) continue;
    const auto loops = std::ranges::count_if(subscript.coefficients, [](auto c) { return c != 0; });
    if (found || loops > 1 || subscript.coefficient(loop) != 1 || subscript.constant < 0 ||
        subscript.constant + extent > access.tensor.shape[dim]) {
      return std::nullopt;
    }
    found = dim;
  }
  return found;
}

std::shared_ptr<const std::vector<std::uint32_t>> lay_out(const tilearray::Tensor& tensor,
                                                          std::span<const std::byte> contents) {
  const Bundling& bundling = *tensor.bundling;
  const std::int64_t size = ir::byte_size(tensor.type);
  const std::int64_t words = tensor.shape[bundling.dimension];
  const std::int64_t inner =
      ir::element_count({tensor.shape.begin() + bundling.dimension + 1, tensor.shape.end()});
  std::vector<std::uint32_t> result(ir::element_count(tensor.shape));
  for (std::int64_t at = 0; at < std::ssize(result); ++at) {
    const std::int64_t row = at / inner / words * bundling.size + bundling.first;
    for (int part = 0; part < bundling.parts; ++part) {
      const std::int64_t element = bundling.element(at / inner % words, part);
      if (element >= bundling.count) continue;
      std::uint32_t bits = 0;
      std::memcpy(&bits, &contents[((row + element) * inner + at % inner) * size], size);
      result[at] |= bits << 8 * size * part;
    }
  }
  return std::make_shared<const std::vector<std::uint32_t>>(std::move(result));
}

}  // namespace

arch::Opcode multiply_add(const tilearray::Tensor& first, const tilearray::Tensor& second) {
  using enum arch::Opcode;
  if (ir::is_float(first.type)) return first.bundling ? Dot2bf : Fmac;
  if (!first.bundling) return Mac;
  if (first.is_unsigned) return second.is_unsigned ? Dot4u : Dot4us;
  return second.is_unsigned ? Dot4su : Dot4;
}

std::optional<arch::Opcode> dot_product_of(ir::Type first, ir::Type second) {
  if (first != second || (first != ir::Type::I8 && first != ir::Type::BF16)) return std::nullopt;
  return first == ir::Type::I8 ? arch::Opcode::Dot4 : arch::Opcode::Dot2bf;
}

OrRefusal<Contraction> bundle_factors(Contraction contraction, const arch::Architecture& arch) {
  const auto opcode = dot_product_of(contraction.left.tensor.type, contraction.right.tensor.type);
  if (!opcode) return refuse("its factors are not both i8 or both bf16");
  if (!arch.has(*opcode)) return refuse("no tile can do {}", arch.operation(*opcode).name);
  if (!arch.is_packed()) return refuse("scratchpad.packed is off");
  if (!contraction.term_guards.empty() || contraction.shared > 0)
    return refuse("its sums change from launch to launch");
  const int parts = arch.operation(*opcode).products;
  const auto extent = [&](int loop) { return contraction.loops[loop].extent.constant; };
  const auto words = [&](int loop) { return (extent(loop) + parts - 1) / parts; };

  std::optional<int> best;
  for (int loop = 0; loop < std::ssize(contraction.loops); ++loop) {
    const bool suits = !contraction.output.uses(loop) && extent(loop) > 1 &&
                       dimension_of(contraction.left, loop, extent(loop)) &&
                       dimension_of(contraction.right, loop, extent(loop));
    if (suits && (!best || extent(loop) * words(*best) >= extent(*best) * words(loop))) best = loop;
  }
  if (!best) return refuse("no loop of its sum has a dimension of each factor to itself");

  const std::array factors = {&contraction.left, &contraction.right};
  for (TensorAccess* factor : factors) {
    const int dim = *dimension_of(*factor, *best, extent(*best));
    tilearray::Tensor& tensor = factor->tensor;
    tensor.bundling = {.dimension = dim,
                       .parts = parts,
                       .size = tensor.shape[dim],
                       .first = std::exchange(factor->subscripts[dim].constant, 0),
                       .count = extent(*best)};
    tensor.shape[dim] = words(*best);
  }
  // The DMA reads runs of neighbours, and can put only one element of a beat into each word.
  const bool splits_runs = std::ranges::any_of(factors, [](const TensorAccess* factor) {
    return factor->contents.empty() && is_bundled_innermost(factor->tensor) &&
           !has_whole_words(factor->tensor);
  });
  for (TensorAccess* factor : factors) {
    if (splits_runs) factor->tensor.bundling->distance = words(*best);
    if (!factor->contents.empty())
      factor->tensor.bundling->words = lay_out(factor->tensor, factor->contents);
  }
  contraction.loops[*best].extent = {words(*best)};
  contraction.bundled_loop = best;
  return contraction;
}

}  // namespace synapse::loops
