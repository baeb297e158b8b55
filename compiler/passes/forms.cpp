#include "compiler/passes/forms.h"

#include <algorithm>
#include <map>
#include <span>

#include "compiler/ir/query.h"
#include "compiler/ir/sums.h"
#include "compiler/passes/constants.h"
#include "compiler/passes/factors.h"
#include "compiler/passes/inlining.h"
#include "compiler/passes/reordering.h"
#include "compiler/passes/zero_points.h"
#include "compiler/schedule/reorder/search.h"

namespace synapse::compiler {
namespace {

/// Private copies alone must promise to take less than this share of the time.
constexpr double kWorthCopies = 0.9;

/// These passes would part a statement from the host's, or from the exit of its loop.
bool keeps_its_form(const Part& part) {
  const auto* kernel = std::get_if<ir::Kernel>(&part);
  return kernel != nullptr &&
         (ir::has_exits(*kernel) || std::ranges::any_of(kernel->statements, ir::uses_f64));
}

bool subtracts(const Part& part) {
  const auto* kernel = std::get_if<ir::Kernel>(&part);
  return kernel != nullptr && std::ranges::any_of(kernel->statements, [](const auto& statement) {
           return statement.ops[statement.value].kind == ir::OpKind::Sub &&
                  ir::find_running_sum(statement);
         });
}

/// Only then are all the uses of a buffer in sight.
ir::Kernel* sole_kernel(Function& function) {
  return function.parts.size() == 1 ? std::get_if<ir::Kernel>(function.parts.data()) : nullptr;
}

bool fold(Function& function) {
  ir::Kernel* kernel = sole_kernel(function);
  if (kernel == nullptr || !fold_constants(*kernel)) return false;
  function.buffers = kernel->buffers;
  return true;
}

bool bare_contractions(Function& function) {
  const std::size_t before = function.buffers.size();
  for (Part& part : function.parts) {
    auto* kernel = std::get_if<ir::Kernel>(&part);
    if (kernel == nullptr) continue;
    for (int at = 0, count = static_cast<int>(kernel->statements.size()); at < count; ++at) {
      for (const auto pass : {separate_zero_points, hoist_factors}) {
        const std::size_t known = kernel->buffers.size();
        pass(*kernel, at, unused_prefix(function, *kernel, kernel->statements[at].name + "_"));
        std::ranges::copy(std::span(kernel->buffers).subspan(known),
                          std::back_inserter(function.buffers));
      }
    }
  }
  if (function.buffers.size() == before) return false;
  fold(function);
  return true;
}

/// Loops that were unrolled by hand leave a dependence for each pair of a buffer's writers.
bool is_written_out(const ir::Kernel& kernel) {
  constexpr int kMostWriters = 64;
  std::map<int, int> writers;
  return std::ranges::any_of(kernel.statements, [&](const ir::Statement& statement) {
    return ++writers[statement.target.buffer] > kMostWriters;
  });
}

std::optional<Form> in_other_loops(Function function) {
  const ir::Kernel source = *sole_kernel(function);
  ir::Kernel& kernel = *sole_kernel(function);
  Tenants tenants = privatise(kernel, unused_prefix(function, kernel, "private"));
  function.buffers = kernel.buffers;
  std::string infix = "_";
  while (std::ranges::any_of(kernel.statements, [&](const ir::Statement& statement) {
    return statement.name.find(infix) != std::string::npos;
  }))
    infix += '_';
  if (!reorder_loops(kernel, infix) &&
      (tenants.empty() ||
       loops::cycles_as_written(kernel) > kWorthCopies * loops::cycles_as_written(source)))
    return std::nullopt;
  bare_contractions(function);
  return Form{"with its loops reordered", std::move(function), std::move(tenants)};
}

}  // namespace

Forms other_forms(const Function& function, bool may_inline, bool may_reorder) {
  Forms forms;
  if (std::ranges::any_of(function.parts, keeps_its_form)) return forms;
  Function tidied = function;
  forms.has_folded = fold(tidied);
  if (may_inline && sole_kernel(tidied) != nullptr) {
    Function inlined = tidied;
    if (inline_producers(*sole_kernel(inlined))) {
      bare_contractions(inlined);
      forms.inlined = {"with its producers inlined", std::move(inlined)};
    }
  }
  if (may_reorder && sole_kernel(tidied) != nullptr && !is_written_out(*sole_kernel(tidied)))
    forms.reordered = in_other_loops(tidied);
  if (forms.reordered) forms.cycles_in_own_loops = loops::cycles_as_written(*sole_kernel(tidied));
  forms.tidying_may_lose = !forms.has_folded && std::ranges::any_of(function.parts, subtracts);
  if (bare_contractions(tidied) || forms.has_folded)
    forms.tidied = {"with its products made plain", std::move(tidied)};
  return forms;
}

std::string unused_prefix(const Function& function, const ir::Kernel& kernel, std::string prefix) {
  const auto is_taken = [&](const auto& named) { return named.name.starts_with(prefix); };
  while (std::ranges::any_of(function.buffers, is_taken) ||
         std::ranges::any_of(kernel.statements, is_taken)) {
    prefix += '_';
  }
  return prefix;
}

}  // namespace synapse::compiler
