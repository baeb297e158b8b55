#include "compiler/ir/interpreter/interchange.h"

#include <algorithm>

#include "compiler/ir/access.h"

namespace synapse::ir::interpreter {
namespace {

/// From this many iterations on, the cost of starting a batch no longer matters.
constexpr std::int64_t kLongLoop = 64;

bool is_fixed_loop(const ControlNode& node) {
  const auto fixed = [](const Expr& bound) {
    return bound.terms.empty() && bound.operands.empty();
  };
  return node.kind == ControlNode::Kind::Loop && fixed(node.first) && fixed(node.end);
}

std::int64_t trip_count(const ControlNode* loop) {
  return (loop->end.constant - loop->first.constant + loop->step - 1) / loop->step;
}

/// Whether an instance sees no other write of the statement than those to its own element.
bool keeps_to_its_element(const Statement& statement) {
  return is_affine(statement.target) && std::ranges::all_of(statement.ops, [&](const Op& op) {
           return op.kind != OpKind::Read ||
                  (is_affine(op.access) && (op.access.buffer != statement.target.buffer ||
                                            same_element(op.access, statement.target)));
         });
}

/// Whether one of the subscripts moves with this loop, and with no other of the nest.
bool picks_elements(const ControlNode* loop, const std::vector<ControlNode*>& nest,
                    const std::vector<Expr>& subscripts) {
  return std::ranges::any_of(subscripts, [&](const Expr& subscript) {
    return std::ranges::all_of(nest, [&](const ControlNode* other) {
      const std::optional<std::int64_t> slope = subscript.slope(other->counter);
      return slope && (*slope != 0) == (other == loop);
    });
  });
}

void lengthen(ControlNode& node, const std::vector<Site>& sites) {
  std::vector<ControlNode*> nest;
  ControlNode* body = &node;
  for (; is_fixed_loop(*body); body = body->children.data()) nest.push_back(body);
  if (body->kind != ControlNode::Kind::Call) {
    for (ControlNode& child : body->children) lengthen(child, sites);
    return;
  }
  const Site& site = sites[body->site];
  if (nest.size() < 2 || trip_count(nest.back()) >= kLongLoop ||
      !keeps_to_its_element(*site.statement)) {
    return;
  }
  std::size_t best = nest.size() - 1;
  for (std::size_t at = best; at-- > 0;) {
    if (trip_count(nest[at]) > trip_count(nest[best]) &&
        picks_elements(nest[at], nest, site.target)) {
      best = at;
    }
  }
  for (; best + 1 < nest.size(); ++best) {
    ControlNode& outer = *nest[best];
    ControlNode& inner = *nest[best + 1];
    std::swap(outer.first, inner.first);
    std::swap(outer.end, inner.end);
    std::swap(outer.step, inner.step);
    std::swap(outer.counter, inner.counter);
  }
}

}  // namespace

void lengthen_innermost_loops(Loops& loops) { lengthen(loops.root, loops.sites); }

}  // namespace synapse::ir::interpreter
