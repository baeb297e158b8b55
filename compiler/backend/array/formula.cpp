#include "compiler/backend/array/formula.h"

#include <isl/aff.h>
#include <isl/ast.h>
#include <isl/set.h>

#include <vector>

#include "compiler/ir/isl/memo.h"
#include "support/error.h"

namespace synapse::codegen {
namespace {

using arch::CommandKind;

Value evaluate_expression(Assembler& out, const isl::ast_expr& expression, const Indices& indices) {
  if (expression.isa<isl::ast_expr_int>()) return expression.as<isl::ast_expr_int>().val().num_si();
  if (expression.isa<isl::ast_expr_id>()) {
    return indices.at(expression.as<isl::ast_expr_id>().id().name());
  }
  const auto op = expression.as<isl::ast_expr_op>();
  std::vector<Value> args;
  for (unsigned i = 0; i < op.n_arg(); ++i) {
    args.push_back(evaluate_expression(out, op.arg(static_cast<int>(i)), indices));
  }
  const auto reduce = [&](CommandKind kind) {
    Value result = args[0];
    for (const Value& arg : std::span(args).subspan(1)) result = out.apply(kind, result, arg);
    return result;
  };
  switch (isl_ast_expr_op_get_type(op.get())) {
    case isl_ast_expr_op_minus:
      return args[0] * -1;
    case isl_ast_expr_op_add:
      return args[0] + args[1];
    case isl_ast_expr_op_sub:
      return args[0] - args[1];
    case isl_ast_expr_op_mul:
      return reduce(CommandKind::Mul);
    case isl_ast_expr_op_min:
      return reduce(CommandKind::Min);
    case isl_ast_expr_op_max:
    case isl_ast_expr_op_or:
    case isl_ast_expr_op_or_else:
      return reduce(CommandKind::Max);
    case isl_ast_expr_op_and:
    case isl_ast_expr_op_and_then:
      return out.both(args[0], args[1]);
    case isl_ast_expr_op_div:
    case isl_ast_expr_op_fdiv_q:
    case isl_ast_expr_op_pdiv_q:
      return reduce(CommandKind::Div);
    case isl_ast_expr_op_pdiv_r:
    case isl_ast_expr_op_zdiv_r:
      return args[0] - out.apply(CommandKind::Mul, reduce(CommandKind::Div), args[1]);
    case isl_ast_expr_op_cond:
    case isl_ast_expr_op_select:
      return args[2] + out.apply(CommandKind::Mul, args[0], args[1] - args[2]);
    case isl_ast_expr_op_eq:
      return reduce(CommandKind::Equal);
    case isl_ast_expr_op_lt:
      return out.less(args[0], args[1]);
    case isl_ast_expr_op_le:
      return out.less(args[0], args[1] + 1);
    case isl_ast_expr_op_gt:
      return out.less(args[1], args[0]);
    case isl_ast_expr_op_ge:
      return out.less(args[1], args[0] + 1);
    default:
      throw InternalError("the sequencer cannot compute {}", expression.to_C_str());
  }
}

isl::set project_out(isl::set domain, std::span<const std::string> names) {
  for (const std::string& name : names) domain = domain.project_out_param(name);
  return domain;
}

constexpr std::size_t kRememberedFormulas = 1 << 13;

/// The outermost loop of a scan.
struct ScannedLoop {
  isl::set outer;  ///< Where it has iterations.
  Formula lower;
  Formula upper;
  isl::set reached;
};

ScannedLoop outermost_loop(const isl::set& domain, std::span<const std::string> names) {
  static poly::Memo<ScannedLoop> memo(kRememberedFormulas);
  return memo.find_or(poly::Key(domain, names), [&]() -> ScannedLoop {
    const isl::set outer = project_out(domain, names);
    if (outer.is_empty()) return {outer};
    const auto [lower, upper] = index_bounds(domain, names[0], names.subspan(1));
    const isl::pw_aff index = isl::pw_aff::param_on_domain(outer, isl::id(domain.ctx(), names[0]));
    return {outer, lower, upper,
            index.ge_set(lower.function()).intersect(index.le_set(upper.function()))};
  });
}

}  // namespace

Formula::Formula(const isl::pw_aff& function) {
  static poly::Memo<Formula> memo(kRememberedFormulas);
  *this = memo.find_or(poly::Key(function), [&] { return analyse(function); });
}

Formula Formula::analyse(const isl::pw_aff& function) {
  static std::uint64_t identities = 0;
  Formula formula;
  // ISL optimises no function with a denominator, even one that is whole on its domain.
  *formula.shared_ = {function.floor().coalesce(), ++identities};
  const isl::val least = formula.function().min_val();
  const isl::val greatest = formula.function().max_val();
  if (!least.is_int() || !greatest.is_int()) throw InternalError("a loop bound has no range");
  formula.min_ = least.num_si();
  formula.max_ = greatest.num_si();
  return formula;
}

Value Formula::evaluate(Assembler& assembler, const Indices& indices) const {
  if (is_constant()) return min_;
  std::optional<isl::ast_expr>& expression = shared_->expression;
  if (!expression)
    expression = isl::ast_build::from_context(function().domain().coalesce()).expr_from(function());
  return evaluate_expression(assembler, *expression, indices);
}

Value test(Assembler& assembler, const isl::set& set, const isl::set& context,
           const Indices& indices) {
  using Condition = std::optional<isl::ast_expr>;
  static poly::Memo<Condition> memo(kRememberedFormulas);
  const Condition condition = memo.find_or(poly::Key(set, context), [&]() -> Condition {
    if (context.is_subset(set)) return std::nullopt;
    const isl::set aligned =
        isl::manage(isl_set_align_params(context.copy(), set.space().release()));
    return isl::ast_build::from_context(aligned).expr_from(set);
  });
  return condition ? evaluate_expression(assembler, *condition, indices) : 1;
}

std::pair<Formula, Formula> index_bounds(const isl::set& domain, const std::string& index,
                                         std::span<const std::string> inner) {
  const isl::id id(domain.ctx(), index);
  const isl::space line = isl::space::unit(domain.ctx()).add_unnamed_tuple(1);
  const isl::set values =
      project_out(domain, inner).unbind_params(isl::multi_id(line, isl::id_list(id)));
  return {Formula(isl::manage(isl_set_dim_min(values.copy(), 0))),
          Formula(isl::manage(isl_set_dim_max(values.copy(), 0)))};
}

void scan(Assembler& assembler, const isl::set& domain, const isl::set& context,
          std::span<const std::string> names, const Indices& indices,
          const std::function<void(const Indices&)>& body) {
  scan(assembler, domain, context, names, indices, {}, body);
}

void scan(Assembler& assembler, const isl::set& domain, const isl::set& context,
          std::span<const std::string> names, const Indices& indices, const Exits& exits,
          const std::function<void(const Indices&)>& body) {
  if (names.empty())
    return assembler.when(test(assembler, domain, context, indices), [&] { body(indices); });
  const ScannedLoop loop = outermost_loop(domain, names);
  assembler.when(test(assembler, loop.outer, context, indices), [&] {
    const Value first = loop.lower.evaluate(assembler, indices);
    assembler.for_each_while(
        first, loop.upper.evaluate(assembler, indices) - first + 1,
        exits.contains(names[0]) ? exits.at(names[0]) : nullptr, [&](const Value& value) {
          Indices deeper = indices;
          deeper[names[0]] = value;
          scan(assembler, domain, loop.reached, names.subspan(1), deeper, exits, body);
        });
  });
}

}  // namespace synapse::codegen
