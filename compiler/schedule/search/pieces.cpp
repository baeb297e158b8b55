#include "compiler/schedule/search/pieces.h"

#include <algorithm>
#include <span>

#include "compiler/schedule/search/cost.h"
#include "compiler/schedule/search/unrolling.h"
#include "compiler/tilearray/lowering/lower.h"

namespace synapse::compiler {
namespace {

loops::Nest piece_of(const ir::Kernel& kernel, loops::Nest nest,
                     std::span<const ir::Statement> statements) {
  nest.name = kernel.name + "." + statements.back().name;
  nest.statements = {statements.begin(), statements.end()};
  nest.shared = static_cast<int>(nest.loops.size());
  nest.may_unroll = false;
  return nest;
}

/// Whether iterations wait for each other. If not, it is better to cut a statement into phases.
bool is_sequential(const ir::Kernel& kernel, const loops::Nest& nest,
                   const arch::Architecture& arch) {
  if (nest.shared == std::ssize(nest.loops)) return nest.statements.size() > 1;
  const auto lowered = loops::try_lower(kernel, nest, std::vector(nest.loops.size(), 1), arch);
  return nest.exits() || (lowered && std::ranges::count(lowered->parallelism.carries, true) > 0);
}

}  // namespace

std::vector<loops::Item> in_pieces(const ir::Kernel& kernel, const loops::Nest& nest,
                                   const Target& target) {
  if (nest.keeps_order || target.is_flattened(nest) || !target.options.blocks.empty() ||
      !is_sequential(kernel, nest, target.arch))
    return {};
  target.explain(nest.name, "trying it an iteration at a time");
  std::vector<loops::Item> items;
  for (std::span<const ir::Statement> rest = nest.statements; !rest.empty();) {
    const auto first = [&](std::size_t count) { return piece_of(kernel, nest, rest.first(count)); };
    std::size_t count = rest.size();
    while (count > 1 && !loops::comfortable_ii(kernel, first(count), target.arch))
      count = count * 3 / 4;
    while (count > 0 && !map_general_loop(kernel, first(count), target)) count /= 2;
    if (count == 0) return {};
    items.push_back({first(count)});
    rest = rest.subspan(count);
  }
  for (int loop = static_cast<int>(nest.loops.size()) - 1; loop >= nest.shared; --loop)
    items = {{loops::Serial{nest.loops[loop], std::move(items)}}};
  return items;
}

}  // namespace synapse::compiler
