#include "compiler/passes/reordering.h"

#include <fmt/core.h>

#include "compiler/ir/isl/affine.h"
#include "compiler/passes/helpers.h"
#include "compiler/schedule/nests/affine.h"
#include "compiler/schedule/nests/reshape.h"
#include "compiler/schedule/reorder/search.h"
#include "compiler/schedule/tiler.h"

namespace synapse::compiler {
namespace {

/// With the loops' own bounds, and no bound that those imply.
isl::set plainly(const isl::set& domain, const loops::Loops& loops) {
  const isl::set all = tilearray::iteration_domain(poly::tuple_name(domain), loops);
  isl_set* plain = isl_set_remove_redundancies(domain.gist(all).intersect(all).release());
  for (unsigned loop = 0; loop < loops.size(); ++loop)
    plain = isl_set_set_dim_name(plain, isl_dim_set, loop, loops[loop].name.c_str());
  return isl::manage(plain);
}

/// Appends the items' statements, and returns their order inside `depth` serial loops.
poly::TreeNode write_items(const std::vector<loops::Item>& items, int depth,
                           const std::string& infix, std::vector<ir::Statement>& statements) {
  std::vector<poly::TreeNode> steps;
  for (const loops::Item& item : items) {
    if (const auto* serial = std::get_if<loops::Serial>(&item.content)) {
      steps.push_back(poly::in_index_loops(
          depth, depth + 1, write_items(serial->body, depth + 1, infix, statements)));
      continue;
    }
    const loops::Nest nest = loops::in_box(std::get<loops::Nest>(item.content));
    std::vector<poly::TreeNode> body;
    for (const ir::Statement& piece : nest.statements) {
      const std::size_t dot = piece.name.find('.');
      const std::string name =
          dot == std::string::npos
              ? piece.name
              : fmt::format("{}{}{}", piece.name.substr(0, dot), infix, statements.size());
      statements.push_back(renamed(piece, name, piece.domain));
      statements.back().domain = plainly(statements.back().domain, nest.loops);
      body.push_back(poly::leaf(statements.back().domain));
    }
    steps.push_back(poly::in_index_loops(depth, static_cast<int>(nest.loops.size()),
                                         poly::sequence(std::move(body))));
  }
  return poly::sequence(std::move(steps));
}

}  // namespace

bool reorder_loops(ir::Kernel& kernel, const std::string& infix) {
  const std::optional<std::vector<loops::Item>> items = loops::find_parallel_order(kernel);
  if (!items) return false;
  std::vector<ir::Statement> statements;
  kernel.order = poly::to_schedule(write_items(*items, 0, infix, statements));
  kernel.statements = std::move(statements);
  return true;
}

}  // namespace synapse::compiler
