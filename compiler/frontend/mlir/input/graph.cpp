#include "compiler/frontend/mlir/input/graph.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"

namespace synapse::frontend {
namespace {

using ir::OpKind;
using ir::Type;

isl::set everywhere() { return isl::set::universe(isl::space::unit(poly::context())); }

std::int64_t largest(Type type) {
  return std::numeric_limits<std::int64_t>::max() >> (64 - 8 * ir::byte_size(type));
}

}  // namespace

std::string counter_name(std::size_t depth) {
  constexpr std::string_view kLetters = "ijklmnpqrstuvw";
  return depth < kLetters.size() ? std::string(1, kLetters[depth]) : fmt::format("i{}", depth);
}

std::pair<isl::val, isl::val> value_range(const isl::pw_aff& function, const isl::set& domain) {
  // ISL optimises no function with a denominator, which the domain's equalities can bring in.
  const isl::pw_multi_aff restricted = function.intersect_params(domain).floor();
  return {restricted.min_multi_val().at(0), restricted.max_multi_val().at(0)};
}

Graph::Graph() : domain(everywhere()) {}

Scalar Graph::add(Expression expression) {
  for (const auto* inputs : {&expression.operands, &expression.element.subscripts}) {
    for (const Scalar input : *inputs) {
      expression.height = std::max(expression.height, (*this)[input].height + 1);
    }
  }
  if (expression.height > kMaxChain) {
    throw InputError("a chain of dependent operations may be {} long; write it as a loop",
                     kMaxChain);
  }
  expressions_.push_back(std::move(expression));
  return static_cast<Scalar>(expressions_.size() - 1);
}

Scalar Graph::integer(std::int64_t value, Type type) {
  if (type != Type::I1) {
    return add({.type = type, .integer = value, .affine = everywhere().pw_aff_on_domain(value)});
  }
  return add({.type = type,
              .integer = value & 1,
              .holds = (value & 1) != 0 ? everywhere() : everywhere().complement()});
}

Scalar Graph::real(double value, Type type) { return add({.type = type, .real = value}); }

Scalar Graph::counter(std::size_t depth) {
  const isl::id id(poly::context(), counter_name(depth));
  return add({.kind = OpKind::Index,
              .affine = isl::space::unit(poly::context()).add_param(id).param_aff_on_domain(id)});
}

Scalar Graph::apply(OpKind kind, Type type, std::vector<Scalar> operands) {
  Expression expression{.kind = kind, .type = type, .operands = std::move(operands)};
  if (type == Type::I1) {
    expression.holds = truth_set(expression);
  } else if (!ir::is_float(type)) {
    // What may wrap is not affine.
    const std::optional<isl::pw_aff> form = affine_form(expression);
    if (form && is_within(*form, -largest(type) - 1, largest(type))) expression.affine = form;
  }
  return add(std::move(expression));
}

Scalar Graph::apply(OpKind kind, Scalar a, Scalar b) {
  return apply(kind, ir::is_comparison(kind) ? Type::I1 : (*this)[a].type, {a, b});
}

Scalar Graph::select(Scalar condition, Scalar if_true, Scalar if_false) {
  if (if_true == if_false) return if_true;
  if (const std::optional<bool> holds = truth(condition)) return *holds ? if_true : if_false;
  return apply(OpKind::Select, (*this)[if_true].type, {condition, if_true, if_false});
}

Scalar Graph::negate(Scalar condition) {
  return apply(OpKind::Xor, condition, integer(1, Type::I1));
}

Scalar Graph::cast(Scalar value, Type type, OpKind kind) {
  const Expression& from = (*this)[value];
  if (from.type == type) return value;
  // Front ends write an f32 constant as a wider one, which would send its users to the host.
  if (kind == OpKind::Cast && type == Type::F32 && from.kind == OpKind::Constant &&
      from.type != Type::I1) {
    return real(
        ir::is_float(from.type) ? static_cast<float>(from.real) : static_cast<float>(from.integer),
        type);
  }
  return apply(kind, type, {value});
}

Scalar Graph::floor_divide(Scalar a, Scalar b) {
  const Scalar quotient = apply(OpKind::Div, a, b);
  if (is_natural(a) && is_natural(b)) return quotient;
  const Type type = (*this)[a].type;
  const Scalar zero = integer(0, type);
  const Scalar inexact = apply(OpKind::Ne, apply(OpKind::Rem, a, b), zero);
  const Scalar negative = apply(OpKind::Lt, apply(OpKind::Xor, a, b), zero);
  const Scalar result = select(apply(OpKind::And, inexact, negative),
                               apply(OpKind::Sub, quotient, integer(1, type)), quotient);
  if ((*this)[a].affine && constant(b) > 0) {
    (*this)[result].affine = (*this)[a].affine->scale_down(*constant(b)).floor();
  }
  return result;
}

Scalar Graph::ceil_divide(Scalar a, Scalar b) {
  const Type type = (*this)[a].type;
  const Scalar inexact = apply(OpKind::Ne, apply(OpKind::Rem, a, b), integer(0, type));
  const Scalar result =
      apply(OpKind::Add, floor_divide(a, b), cast(inexact, type, OpKind::UnsignedCast));
  if ((*this)[a].affine && constant(b) > 0) {
    (*this)[result].affine = (*this)[a].affine->scale_down(*constant(b)).ceil();
  }
  return result;
}

Scalar Graph::modulo(Scalar a, Scalar b) {
  if (is_natural(a)) return apply(OpKind::Rem, a, b);
  return apply(OpKind::Sub, a, apply(OpKind::Mul, floor_divide(a, b), b));
}

std::optional<std::int64_t> Graph::constant(Scalar value) const {
  const std::optional<isl::pw_aff>& form = (*this)[value].affine;
  if (!form || !form->isa_aff() || !form->as_aff().is_cst()) return std::nullopt;
  return form->as_aff().constant_val().num_si();
}

std::optional<bool> Graph::truth(Scalar condition) const {
  const std::optional<isl::set>& holds = (*this)[condition].holds;
  if (holds && domain.is_subset(*holds)) return true;
  if (holds && domain.is_disjoint(*holds)) return false;
  return std::nullopt;
}

bool Graph::is_within(const isl::pw_aff& function, std::int64_t least, std::int64_t most) const {
  if (domain.is_empty()) return true;
  const auto [low, high] = value_range(function, domain);
  return low.ge(least) && high.le(most);
}

bool Graph::is_natural(Scalar value) const {
  const std::optional<isl::pw_aff>& form = (*this)[value].affine;
  return form && is_within(*form, 0, largest(Type::I64));
}

std::optional<isl::pw_aff> Graph::affine_form(const Expression& expression) const {
  const std::vector<Scalar>& operands = expression.operands;
  const auto form = [&](int i) { return (*this)[operands[i]].affine; };
  if (expression.kind == OpKind::Select) {
    const std::optional<isl::set>& holds = (*this)[operands[0]].holds;
    if (!holds || !form(1) || !form(2)) return std::nullopt;
    return holds->indicator_function().cond(*form(1), *form(2));
  }
  if (!std::ranges::all_of(operands, [&](Scalar s) { return (*this)[s].affine.has_value(); })) {
    return std::nullopt;
  }
  switch (expression.kind) {
    case OpKind::Cast:
      return form(0);
    case OpKind::UnsignedCast:
      return is_natural(operands[0]) ? form(0) : std::nullopt;
    case OpKind::Add:
      return form(0)->add(*form(1));
    case OpKind::Sub:
      return form(0)->sub(*form(1));
    case OpKind::Min:
      return form(0)->min(*form(1));
    case OpKind::Max:
      return form(0)->max(*form(1));
    case OpKind::Umin:
    case OpKind::Umax:
      if (!is_natural(operands[0]) || !is_natural(operands[1])) return std::nullopt;
      return expression.kind == OpKind::Umin ? form(0)->min(*form(1)) : form(0)->max(*form(1));
    case OpKind::Mul:
      if (const auto factor = constant(operands[0])) return form(1)->scale(*factor);
      [[fallthrough]];
    default:
      if (operands.size() != 2 || !constant(operands[1])) return std::nullopt;
      return scaled_form(expression.kind, operands[0], *constant(operands[1]));
  }
}

std::optional<isl::pw_aff> Graph::scaled_form(OpKind kind, Scalar a, std::int64_t b) const {
  const isl::pw_aff& form = *(*this)[a].affine;
  if (kind == OpKind::Mul) return form.scale(b);
  if (b < 0 || b >= largest(Type::I32)) return std::nullopt;
  if (kind == OpKind::Shl && b < 31) return form.scale(1L << b);
  if (kind == OpKind::Ashr && b < 31) return form.scale_down(1L << b).floor();
  if (kind == OpKind::And && std::has_single_bit(b + 1UL)) return form.mod(b + 1);
  if (is_natural(a)) {
    if (kind == OpKind::Lshr && b < 31) return form.scale_down(1L << b).floor();
    if ((kind == OpKind::Div || kind == OpKind::Udiv) && b > 0) return form.scale_down(b).floor();
    if ((kind == OpKind::Rem || kind == OpKind::Urem) && b > 0) return form.mod(b);
  }
  if (kind == OpKind::Div && b > 0) return form.tdiv_q(everywhere().pw_aff_on_domain(b));
  if (kind == OpKind::Rem && b > 0) return form.tdiv_r(everywhere().pw_aff_on_domain(b));
  return std::nullopt;
}

std::optional<isl::set> Graph::truth_set(const Expression& expression) const {
  if (expression.operands.size() != 2) return std::nullopt;
  const Expression& a = (*this)[expression.operands[0]];
  const Expression& b = (*this)[expression.operands[1]];
  const OpKind kind = expression.kind;
  if (a.holds && b.holds) {
    const isl::set both = a.holds->intersect(*b.holds);
    if (kind == OpKind::And) return both;
    if (kind == OpKind::Or) return a.holds->unite(*b.holds);
    if (kind == OpKind::Xor) return a.holds->unite(*b.holds).subtract(both);
  }
  if (!a.affine || !b.affine) return std::nullopt;
  const bool natural = is_natural(expression.operands[0]) && is_natural(expression.operands[1]);
  if (kind == OpKind::Eq) return a.affine->eq_set(*b.affine);
  if (kind == OpKind::Ne) return a.affine->ne_set(*b.affine);
  if (kind == OpKind::Lt || (kind == OpKind::Ult && natural)) return a.affine->lt_set(*b.affine);
  if (kind == OpKind::Le || (kind == OpKind::Ule && natural)) return a.affine->le_set(*b.affine);
  return std::nullopt;
}

}  // namespace synapse::frontend
