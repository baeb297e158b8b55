#include "compiler/ir/interpreter/loops.h"

#include <isl/schedule.h>

#include <algorithm>
#include <map>

#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::ir::interpreter {
namespace {

void add_scaled(Expr& sum, const Expr& part, std::int64_t factor) {
  sum.constant += part.constant * factor;
  for (const auto& [counter, own] : part.terms) sum.terms.emplace_back(counter, own * factor);
}

Expr folded(Expr expr) {
  const std::vector<Expr>& parts = expr.operands;
  if (!std::ranges::all_of(parts, [](const Expr& part) { return part.operands.empty(); })) {
    return expr;
  }
  Expr sum;
  if (expr.operation == isl_ast_expr_op_minus) {
    add_scaled(sum, parts[0], -1);
  } else if (expr.operation == isl_ast_expr_op_add || expr.operation == isl_ast_expr_op_sub) {
    add_scaled(sum, parts[0], 1);
    add_scaled(sum, parts[1], expr.operation == isl_ast_expr_op_add ? 1 : -1);
  } else if (expr.operation == isl_ast_expr_op_mul && parts[0].terms.empty()) {
    add_scaled(sum, parts[1], parts[0].constant);
  } else {
    return expr;
  }
  return sum;
}

class Translator {
 public:
  explicit Translator(const Kernel& kernel) : kernel_(kernel) {}

  Loops translate(const isl::schedule& order) {
    const isl::ast_build build =
        isl::ast_build(order.ctx())
            .set_at_each_domain([this](const isl::ast_node& call, const isl::ast_build& at) {
              return add_site(call, at);
            });
    loops_.root = node(build.node_from(order));
    loops_.counters = static_cast<int>(counters_.size()) + 1;
    return std::move(loops_);
  }

 private:
  Expr expr(const isl::ast_expr& source) {
    if (source.isa<isl::ast_expr_int>()) {
      return {.constant = source.as<isl::ast_expr_int>().val().num_si()};
    }
    if (source.isa<isl::ast_expr_id>()) {
      // Counter 0 belongs to no loop: a lone statement runs along it.
      const std::string name = source.as<isl::ast_expr_id>().id().name();
      return {.terms = {{counters_.emplace(name, counters_.size() + 1).first->second, 1}}};
    }
    const auto op = source.as<isl::ast_expr_op>();
    Expr result{.operation = isl_ast_expr_op_get_type(op.get())};
    for (int at = 0; at < static_cast<int>(op.n_arg()); ++at) {
      result.operands.push_back(expr(op.arg(at)));
    }
    return folded(std::move(result));
  }

  isl::ast_node add_site(const isl::ast_node& call, const isl::ast_build& build) {
    const isl::pw_multi_aff instance = build.schedule().as_map().reverse().as_pw_multi_aff();
    const auto function = [&](const isl::pw_aff& affine) {
      return expr(build.expr_from(affine.pullback(instance)));
    };
    const auto subscripts = [&](const Access& access) {
      std::vector<Expr> list;
      for (const Subscript& s : access.subscripts) {
        list.push_back(s.affine ? function(*s.affine) : Expr{});
      }
      return list;
    };
    const Statement& statement =
        kernel_.statements[statement_index(kernel_, instance.range_tuple_id().name())];
    Site site{.statement = &statement, .target = subscripts(statement.target)};
    for (const Op& op : statement.ops) {
      site.ops.push_back(op.kind == OpKind::Index ? std::vector{function(*op.index)}
                                                  : subscripts(op.access));
    }
    const std::string number = std::to_string(loops_.sites.size());
    loops_.sites.push_back(std::move(site));
    return isl::manage(isl_ast_node_set_annotation(
        call.copy(), isl_id_alloc(call.ctx().get(), number.c_str(), nullptr)));
  }

  ControlNode loop(const isl::ast_node_for& source) {
    ControlNode loop{.kind = ControlNode::Kind::Loop,
                     .children = {node(source.body())},
                     .first = expr(source.init()),
                     .step = expr(source.inc()).constant,
                     .counter = expr(source.iterator()).terms[0].first};
    const Expr test = expr(source.cond());
    if (test.operation != isl_ast_expr_op_le && test.operation != isl_ast_expr_op_lt) {
      throw InternalError("a loop has no single upper bound: {}", source.cond().to_C_str());
    }
    const Expr slack{.constant = test.operation == isl_ast_expr_op_le ? 1 : 0};
    loop.end = folded({.operation = isl_ast_expr_op_add, .operands = {test.operands[1], slack}});
    return loop;
  }

  ControlNode node(const isl::ast_node& source) {
    if (source.isa<isl::ast_node_for>()) return loop(source.as<isl::ast_node_for>());
    if (source.isa<isl::ast_node_mark>()) return node(source.as<isl::ast_node_mark>().node());
    ControlNode result;
    if (source.isa<isl::ast_node_user>()) {
      result.kind = ControlNode::Kind::Call;
      result.site = std::stoi(isl::manage(isl_ast_node_get_annotation(source.get())).name());
    } else if (source.isa<isl::ast_node_if>()) {
      const auto branch = source.as<isl::ast_node_if>();
      result = {ControlNode::Kind::Branch, {node(branch.then_node())}, expr(branch.cond())};
      if (branch.has_else_node()) result.children.push_back(node(branch.else_node()));
    } else {
      source.as<isl::ast_node_block>().children().foreach (
          [&](const isl::ast_node& child) { result.children.push_back(node(child)); });
    }
    return result;
  }

  const Kernel& kernel_;
  std::map<std::string, int> counters_;
  Loops loops_;
};

std::int64_t combine(isl_ast_expr_op_type operation, std::int64_t a, std::int64_t b) {
  // clang-format off
  switch (operation) {
    case isl_ast_expr_op_and: case isl_ast_expr_op_and_then: return a != 0 && b != 0;
    case isl_ast_expr_op_or: case isl_ast_expr_op_or_else: return a != 0 || b != 0;
    case isl_ast_expr_op_max: return std::max(a, b);
    case isl_ast_expr_op_min: return std::min(a, b);
    case isl_ast_expr_op_add: return a + b;
    case isl_ast_expr_op_sub: return a - b;
    case isl_ast_expr_op_mul: return a * b;
    case isl_ast_expr_op_div: case isl_ast_expr_op_pdiv_q: return a / b;
    case isl_ast_expr_op_fdiv_q: return a / b - (a % b < 0 ? 1 : 0);
    case isl_ast_expr_op_pdiv_r: case isl_ast_expr_op_zdiv_r: return a % b;
    case isl_ast_expr_op_eq: return a == b;
    case isl_ast_expr_op_le: return a <= b;
    case isl_ast_expr_op_lt: return a < b;
    case isl_ast_expr_op_ge: return a >= b;
    case isl_ast_expr_op_gt: return a > b;
    default: throw InternalError("index operation {} is unknown", static_cast<int>(operation));
  }
  // clang-format on
}

}  // namespace

std::int64_t Expr::at(const Counters& counters) const {
  if (operands.empty()) {
    std::int64_t sum = constant;
    for (const auto& [counter, factor] : terms) sum += counters[counter] * factor;
    return sum;
  }
  std::int64_t value = operands[0].at(counters);
  if (operation == isl_ast_expr_op_minus) return -value;
  if (operation == isl_ast_expr_op_cond || operation == isl_ast_expr_op_select) {
    return operands[value != 0 ? 1 : 2].at(counters);
  }
  for (std::size_t next = 1; next < operands.size(); ++next) {
    value = combine(operation, value, operands[next].at(counters));
  }
  return value;
}

std::optional<std::int64_t> Expr::slope(int counter) const {
  std::int64_t sum = 0;
  for (const auto& [own, factor] : terms) sum += own == counter ? factor : 0;
  for (const Expr& operand : operands) {
    const std::optional<std::int64_t> part = operand.slope(counter);
    if (!part || (*part != 0 && operation != isl_ast_expr_op_add)) return std::nullopt;
    sum += *part;
  }
  return sum;
}

Loops source_loops(const Kernel& kernel, const isl::union_set& instances) {
  return Translator(kernel).translate(
      isl::manage(isl_schedule_intersect_domain(kernel.order.copy(), instances.copy())));
}

}  // namespace synapse::ir::interpreter
