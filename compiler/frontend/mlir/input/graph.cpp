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

Scalar Graph::index(const isl::pw_aff& function, Type type) {
  const std::optional<isl::pw_aff> form = wrapped(function, type, true);
  if (form) return add({.kind = OpKind::Index, .type = type, .affine = form});
  return apply(OpKind::Cast, type,
               {add({.kind = OpKind::Index, .type = Type::I64, .affine = function})});
}

void Graph::truncate(std::size_t count) {
  expressions_.erase(expressions_.begin() + static_cast<std::ptrdiff_t>(count), expressions_.end());
}

Scalar Graph::apply(OpKind kind, Type type, std::vector<Scalar> operands) {
  if (ir::is_comparison(kind) && (*this)[operands[0]].type == Type::F64) {
    if (const std::optional<Scalar> narrow = in_f32(kind, operands)) return *narrow;
  }
  Expression expression{.kind = kind, .type = type, .operands = std::move(operands)};
  const std::vector<Scalar>& in = expression.operands;
  if (type == Type::I1) {
    expression.holds = truth_set(expression);
    if (!expression.holds && kind == OpKind::And)
      expression.may_hold = possible(in[0]).intersect(possible(in[1])).coalesce();
    if (!expression.holds && kind == OpKind::Or)
      expression.may_hold = possible(in[0]).unite(possible(in[1])).coalesce();
  } else if (!ir::is_float(type)) {
    std::optional<isl::pw_aff> form = ring_form(expression);
    if (!form) form = affine_form(expression);
    if (form) expression.affine = wrapped(*form, type, true);
    if (form && !expression.affine) expression.residue = form;
    // A divider is slow, and for i64 there is none.
    const std::int64_t divisor = in.size() == 2 && !form ? constant(in[1]).value_or(0) : 0;
    if (divisor > 0 && std::has_single_bit<std::uint64_t>(divisor)) {
      if (kind == OpKind::Urem) return apply(OpKind::And, in[0], integer(divisor - 1, type));
      if (kind == OpKind::Udiv)
        return apply(OpKind::Lshr, in[0], integer(std::countr_zero<std::uint64_t>(divisor), type));
    }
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
  // f64 has over twice the bits of f32, so one of these rounds as it would in f32 alone.
  constexpr OpKind kRoundsAlike[] = {OpKind::Add, OpKind::Sub, OpKind::Mul, OpKind::Div,
                                     OpKind::Sqrt};
  if (from.type == Type::F64 && type == Type::F32) {
    const bool rounds_alike = std::ranges::count(kRoundsAlike, from.kind) > 0;
    if (const auto narrow = rounds_alike ? in_f32(from.kind, from.operands) : as_f32(value))
      return *narrow;
  }
  return apply(kind, type, {value});
}

/// The f32 that an f64 is equal to, whatever the data.
std::optional<Scalar> Graph::as_f32(Scalar value) {
  const Expression& wide = (*this)[value];
  if (wide.kind == OpKind::Constant)
    return static_cast<float>(wide.real) == wide.real ? std::optional(real(wide.real, Type::F32))
                                                      : std::nullopt;
  if (wide.kind == OpKind::Cast && (*this)[wide.operands[0]].type == Type::F32)
    return wide.operands[0];
  constexpr OpKind kExact[] = {OpKind::Select, OpKind::Neg,   OpKind::Abs, OpKind::MinNum,
                               OpKind::MaxNum, OpKind::Floor, OpKind::Ceil};
  return std::ranges::count(kExact, wide.kind) > 0 ? in_f32(wide.kind, wide.operands)
                                                   : std::nullopt;
}

std::optional<Scalar> Graph::in_f32(OpKind kind, const std::vector<Scalar>& operands) {
  std::vector<Scalar> narrow;
  for (const Scalar operand : operands) {
    const std::optional<Scalar> own =
        (*this)[operand].type == Type::F64 ? as_f32(operand) : operand;
    if (!own) return std::nullopt;
    narrow.push_back(*own);
  }
  return apply(kind, ir::is_comparison(kind) ? Type::I1 : Type::F32, narrow);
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

isl::set Graph::possible(Scalar condition) const {
  const Expression& test = (*this)[condition];
  return test.holds.value_or(test.may_hold.value_or(everywhere()));
}

bool Graph::is_natural(Scalar value) const {
  const std::optional<isl::pw_aff>& form = (*this)[value].affine;
  if (!form || domain.is_empty() || (trusts && !constant(value))) return form.has_value();
  return value_range(*form, domain).first.is_nonneg();
}

/// The function less the multiple of 2^bits that brings it into the type's range, if one does.
std::optional<isl::pw_aff> Graph::wrapped(const isl::pw_aff& function, Type type,
                                          bool is_signed) const {
  if (domain.is_empty() || (trusts && isl_pw_aff_is_cst(function.get()) != isl_bool_true))
    return function;
  const auto [low, high] = value_range(function, domain);
  if (!low.is_int() || !high.is_int()) return std::nullopt;
  const isl::val size = isl::val(domain.ctx(), 8L * ir::byte_size(type)).pow2();
  const isl::val least = is_signed ? size.div(-2) : isl::val::zero(domain.ctx());
  const isl::val excess = low.sub(least).div(size).floor().mul(size);
  if (high.sub(excess).ge(least.add(size))) return std::nullopt;
  return excess.is_zero() ? function : function.add_constant(excess.neg());
}

std::optional<isl::pw_aff> Graph::unsigned_form(Scalar value) const {
  const Expression& made = (*this)[value];
  if (made.holds) return made.holds->indicator_function();
  return made.unwrapped() ? wrapped(*made.unwrapped(), made.type, false) : std::nullopt;
}

/// These operations give the same low bits whether or not their operands have wrapped.
std::optional<isl::pw_aff> Graph::ring_form(const Expression& expression) const {
  const std::vector<Scalar>& operands = expression.operands;
  const auto form = [&](int i) -> const auto& { return (*this)[operands[i]].unwrapped(); };
  if (!std::ranges::all_of(operands, [&](Scalar s) { return (*this)[s].unwrapped().has_value(); }))
    return std::nullopt;
  const OpKind kind = expression.kind;
  if (kind == OpKind::Add) return form(0)->add(*form(1));
  if (kind == OpKind::Sub) return form(0)->sub(*form(1));
  if (kind == OpKind::Cast &&
      ir::byte_size(expression.type) <= ir::byte_size((*this)[operands[0]].type))
    return form(0);
  if (kind != OpKind::Mul && kind != OpKind::Shl) return std::nullopt;
  const std::optional<std::int64_t> factor = constant(operands[1]);
  if (kind == OpKind::Shl)
    return factor >= 0 && factor < 31 ? std::optional(form(0)->scale(1L << *factor)) : std::nullopt;
  if (factor) return form(0)->scale(*factor);
  return constant(operands[0]) ? std::optional(form(1)->scale(*constant(operands[0])))
                               : std::nullopt;
}

std::optional<isl::pw_aff> Graph::affine_form(const Expression& expression) const {
  const std::vector<Scalar>& operands = expression.operands;
  const auto form = [&](int i) { return (*this)[operands[i]].affine; };
  if (expression.kind == OpKind::UnsignedCast) return unsigned_form(operands[0]);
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
    case OpKind::Min:
      return form(0)->min(*form(1));
    case OpKind::Max:
      return form(0)->max(*form(1));
    case OpKind::Umin:
    case OpKind::Umax:
      if (!is_natural(operands[0]) || !is_natural(operands[1])) return std::nullopt;
      return expression.kind == OpKind::Umin ? form(0)->min(*form(1)) : form(0)->max(*form(1));
    default:
      if (operands.size() != 2 || !constant(operands[1])) return std::nullopt;
      return scaled_form(expression.kind, operands[0], *constant(operands[1]));
  }
}

std::optional<isl::pw_aff> Graph::scaled_form(OpKind kind, Scalar a, std::int64_t b) const {
  const isl::pw_aff& form = *(*this)[a].affine;
  if (b < 0 || b >= largest(Type::I32)) return std::nullopt;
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

/// For an operation on truths that the counters decide.
std::optional<isl::set> Graph::logic_set(const Expression& expression) const {
  const auto in = [&](int at) { return *(*this)[expression.operands[at]].holds; };
  if (expression.operands.size() < 2) return std::nullopt;
  const isl::set both = in(0).intersect(in(1));
  const isl::set either = in(0).unite(in(1));
  // clang-format off
  switch (expression.kind) {
    case OpKind::And: return both;
    case OpKind::Or: return either.coalesce();
    case OpKind::Xor: case OpKind::Ne: return either.subtract(both).coalesce();
    case OpKind::Eq: return either.complement().unite(both).coalesce();
    case OpKind::Select: return both.unite(in(2).subtract(in(0))).coalesce();
    default: return std::nullopt;
  }
  // clang-format on
}

std::optional<isl::set> Graph::truth_set(const Expression& expression) const {
  const std::vector<Scalar>& in = expression.operands;
  const OpKind kind = expression.kind;
  if (std::ranges::all_of(in, [&](Scalar s) { return (*this)[s].holds.has_value(); }))
    return logic_set(expression);
  std::optional<isl::pw_aff> a = (*this)[in[0]].affine;
  if (kind == OpKind::Cast && a)
    return a->mod(2).gt_set(everywhere().pw_aff_on_domain(0)).coalesce();
  if (!ir::is_comparison(kind) || (*this)[in[0]].type == Type::I1) return std::nullopt;
  std::optional<isl::pw_aff> b = (*this)[in[1]].affine;
  const bool is_equality = kind == OpKind::Eq || kind == OpKind::Ne;
  if (kind == OpKind::Ult || kind == OpKind::Ule || (is_equality && (!a || !b))) {
    a = unsigned_form(in[0]);
    b = unsigned_form(in[1]);
  }
  if (!a || !b) return std::nullopt;
  if (is_equality) return kind == OpKind::Eq ? a->eq_set(*b) : a->ne_set(*b);
  return kind == OpKind::Lt || kind == OpKind::Ult ? a->lt_set(*b) : a->le_set(*b);
}

}  // namespace synapse::frontend
