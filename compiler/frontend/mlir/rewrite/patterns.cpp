#include "compiler/frontend/mlir/patterns.h"

#include <fmt/core.h>

#include <algorithm>

namespace synapse::frontend {
namespace {

void visit(EditableModule& document, OpId op, std::span<const OpPattern> patterns,
           Rewrites& rewrites) {
  std::string reason;
  for (const OpPattern& pattern : patterns) {
    if (!document.exists(op)) return;
    if (std::ranges::count(pattern.roots, document.describe(op).name) == 0) continue;
    const Refused refused = pattern.match_and_rewrite(op);
    if (!refused) {
      ++rewrites.count;
      return;
    }
    if (!refused->empty()) reason = *refused;
  }
  if (!document.exists(op)) return;
  const OpInfo info = document.describe(op);
  if (!reason.empty()) {
    rewrites.remarks.push_back(fmt::format("{}: {} stays: {}", info.location, info.name, reason));
  }
  for (const BlockInfo& block : info.blocks) {
    for (const OpId inner : block.operations) visit(document, inner, patterns, rewrites);
  }
}

}  // namespace

Rewrites apply_patterns(EditableModule& document, std::span<const OpPattern> patterns) {
  Rewrites rewrites;
  visit(document, document.root(), patterns, rewrites);
  return rewrites;
}

const std::vector<std::string>& named_gemms() {
  static const std::vector<std::string> names = {
      "linalg.matmul",       "linalg.matmul_transpose_a",       "linalg.matmul_transpose_b",
      "linalg.batch_matmul", "linalg.batch_matmul_transpose_a", "linalg.batch_matmul_transpose_b"};
  return names;
}

std::vector<OpPattern> default_patterns(EditableModule& document, const arch::Architecture& arch,
                                        const Dataflows& dataflows) {
  const auto from = [&](GemmStart start) {
    return [&, start, dataflows](OpId op) {
      return rewrite_gemm(document, op, start, arch, dataflows);
    };
  };
  std::vector<std::string> all = named_gemms();
  all.insert(all.end(), {"linalg.generic", "affine.for"});
  return {{named_gemms(), from(GemmStart::Zero)},
          {{"linalg.generic"}, from(GemmStart::Zero)},
          {{"affine.for"}, from(GemmStart::Zero)},
          {all, from(GemmStart::Any)}};
}

}  // namespace synapse::frontend
