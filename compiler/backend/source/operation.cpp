#include "compiler/backend/source/operation.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "compiler/ir/narrow_float.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::render {
namespace {

using ir::OpKind;
using ir::Type;
using enum ir::OpKind;

int wide_bits(Type type) { return type == Type::I64 ? 64 : 32; }

std::string as_signed(Type type, const std::string& value) {
  return type == Type::I1 ? fmt::format("(-{})", value) : value;
}

std::string as_unsigned(Type type, const std::string& value) {
  if (type == Type::I8) return fmt::format("((u32){} & 0xff)", value);
  if (type == Type::I16) return fmt::format("((u32){} & 0xffff)", value);
  return fmt::format("(u{}){}", wide_bits(type), value);
}

std::string wrapped(Type type, const std::string& value) {
  if (type == Type::I1) return fmt::format("(i8)(({}) & 1)", value);
  return fmt::format("({})({})", ir::name(type), value);
}

/// {0} and {1} are the operands with their signs, {2} and {3} without, and {4} masks a shift.
std::string_view integer_pattern(OpKind kind) {
  // clang-format off
  switch (kind) {
    case Add: return "{2} + {3}";
    case Sub: return "{2} - {3}";
    case Mul: return "{2} * {3}";
    case Div: return "{1} == 0 ? -1 : {1} == -1 ? (i64)(0 - {2}) : {0} / {1}";
    case Rem: return "{1} == 0 ? {0} : {1} == -1 ? 0 : {0} % {1}";
    case Udiv: return "{1} == 0 ? ~{3} : {2} / {3}";
    case Urem: return "{1} == 0 ? {2} : {2} % {3}";
    case Neg: return "0 - {2}";
    case Abs: return "{0} < 0 ? 0 - {2} : {2}";
    case Min: return "{0} < {1} ? {0} : {1}";
    case Max: return "{0} > {1} ? {0} : {1}";
    case Umin: return "{2} < {3} ? {0} : {1}";
    case Umax: return "{2} > {3} ? {0} : {1}";
    case And: return "{0} & {1}";
    case Or: return "{0} | {1}";
    case Xor: return "{0} ^ {1}";
    case Shl: return "{2} << ({1} & {4})";
    case Lshr: return "{2} >> ({1} & {4})";
    case Ashr: return "{0} >> ({1} & {4})";
    case Eq: return "{0} == {1}";
    case Ne: return "{0} != {1}";
    case Lt: return "{0} < {1}";
    case Le: return "{0} <= {1}";
    case Ult: return "{2} < {3}";
    case Ule: return "{2} <= {3}";
    default: throw InternalError("{} does not take integers", ir::name(kind));
  }
  // clang-format on
}

/// {0} and {1} are the operands, {2} is a maths function's suffix, and {3} the operation's name.
std::string_view float_pattern(OpKind kind) {
  // clang-format off
  switch (kind) {
    case Add: return "{0} + {1}";
    case Sub: return "{0} - {1}";
    case Div: return "{0} / {1}";
    case Neg: return "-{0}";
    case Min: return "{0} != {0} || {0} < {1} || ({0} == {1} && signbit({0})) ? {0} : {1}";
    case Max: return "{0} != {0} || {0} > {1} || ({0} == {1} && signbit({1})) ? {0} : {1}";
    case MinNum: return "{1} != {1} || {0} < {1} || ({0} == {1} && signbit({0})) ? {0} : {1}";
    case MaxNum: return "{1} != {1} || {0} > {1} || ({0} == {1} && signbit({1})) ? {0} : {1}";
    case Unordered: return "{0} != {0} || {1} != {1}";
    case Eq: case Ne: case Lt: case Le: return integer_pattern(kind);
    case Abs: return "fabs{2}({0})";
    case Rem: return "fmod{2}({0}, {1})";
    case Pow: case Atan2: return "{3}{2}({0}, {1})";
    default: return "{3}{2}({0})";
  }
  // clang-format on
}

std::string saturated(const ir::Op& op, Type from, const std::string& value) {
  const int bits = wide_bits(op.type);
  if (op.kind == UnsignedCast) {
    return fmt::format("!({0} > 0) ? 0 : {0} >= {1} ? ~(u{2})0 : (u{2}){0}", value,
                       literal(from, 0, std::ldexp(1, bits)), bits);
  }
  const std::int64_t most = std::numeric_limits<std::int64_t>::max() >> (64 - bits);
  return fmt::format("{0} != {0} ? 0 : {0} >= {1} ? {2} : {0} <= -{1} ? -{2} - 1 : (i{3}){0}",
                     value, literal(from, 0, std::ldexp(1, bits - 1)), most, bits);
}

/// Rendered code holds a bf16 or an f16 as its bits, in an i16. {0} is the operand.
std::string_view narrow_float_pattern(Type from, Type to) {
  if (from == Type::BF16) return "as_f32((i32)((u32){0} << 16))";
  if (from == Type::F16) {
    return "({0} < 0 ? -1.0f : 1.0f) * (({0} & 0x7c00) == 0 ? ({0} & 0x3ff) * "
           "5.9604644775390625e-8f : "
           "as_f32((({0} & 0x7fff) << 13) + (({0} & 0x7c00) == 0x7c00 ? 0x70000000 : 0x38000000)))";
  }
  if (to == Type::BF16)
    return "(i16)({0} != {0} ? 0x7fc0 : ((u32)as_i32({0}) + 0x7fff + (as_i32({0}) >> 16 & 1)) >> "
           "16)";
  return "(i16)({0} != {0} ? 0x7e00 : (as_i32({0}) >> 16 & 0x8000) | ((as_i32({0}) & 0x7fffffff) "
         ">= 0x477ff000 ? 0x7c00 : "
         "(as_i32({0}) & 0x7fffffff) < 0x38800000 ? as_i32(({0} < 0 ? -{0} : {0}) + 0.5f) - "
         "0x3f000000 : "
         "((as_i32({0}) & 0x7fffffff) - 0x37fff001 + (as_i32({0}) >> 13 & 1)) >> 13))";
}

std::string conversion(const ir::Op& op, Type from, std::string value) {
  if (is_narrow_float(from) || is_narrow_float(op.type))
    return fmt::format(fmt::runtime(narrow_float_pattern(from, op.type)), value);
  if (!is_float(from)) {
    value = op.kind == Cast ? as_signed(from, value) : as_unsigned(from, value);
  } else if (!is_float(op.type)) {
    value = saturated(op, from, value);
  }
  return wrapped(op.type, value);
}

template <typename T>
T load(const std::byte* element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

}  // namespace

std::string type_name(Type type, const Dialect& dialect) {
  if (type == Type::F64 && !dialect.has_f64)
    throw UserError("{} has no f64: use f32", dialect.name);
  return std::string(ir::name(type == Type::I1        ? Type::I8
                              : is_narrow_float(type) ? Type::I16
                                                      : type));
}

std::string value_name(int op) { return fmt::format("v{}", op); }

std::string literal(Type type, std::int64_t integer, double real) {
  if (is_narrow_float(type))
    return literal(Type::I16, ir::to_narrow_bits(type, static_cast<float>(real)), 0);
  if (!is_float(type)) {
    if (type == Type::I1) return (integer & 1) != 0 ? "1" : "0";
    const int spare = 64 - 8 * byte_size(type);
    const std::int64_t value = integer << spare >> spare;
    return value == std::numeric_limits<std::int64_t>::min() ? fmt::format("({} - 1)", value + 1)
                                                             : fmt::to_string(value);
  }
  if (type == Type::F32) real = static_cast<float>(real);
  // NVRTC has no name for these, and no language has one for each NaN.
  if (!std::isfinite(real)) {
    return type == Type::F32
               ? fmt::format("as_f32((i32){:#x})",
                             std::bit_cast<std::uint32_t>(static_cast<float>(real)))
               : fmt::format("as_f64((i64){:#x})", std::bit_cast<std::uint64_t>(real));
  }
  std::string text =
      type == Type::F32 ? fmt::to_string(static_cast<float>(real)) : fmt::to_string(real);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return type == Type::F32 ? text + "f" : text;
}

std::string element_literal(Type type, const std::byte* element) {
  if (type == Type::F32) return literal(type, 0, load<float>(element));
  if (type == Type::F64) return literal(type, 0, load<double>(element));
  std::int64_t bits = 0;
  std::memcpy(&bits, element, byte_size(type));
  return literal(is_narrow_float(type) ? Type::I16 : type, bits, 0);
}

bool is_finite(Type type, std::span<const std::byte> elements) {
  for (std::size_t at = 0; is_float(type) && !is_narrow_float(type) && at < elements.size();
       at += byte_size(type)) {
    const std::byte* element = &elements[at];
    if (!std::isfinite(type == Type::F32 ? load<float>(element) : load<double>(element)))
      return false;
  }
  return true;
}

bool makes_nan(const ir::Statement& statement, const ir::Op& op) {
  return is_float(op.type) && !is_narrow_float(op.type) && !op.operands.empty() && op.kind != Neg &&
         op.kind != Abs && op.kind != Bitcast && is_float(statement.ops[op.operands.front()].type);
}

bool reads_float_bits(const ir::Kernel& kernel) {
  return std::ranges::any_of(kernel.statements, [](const ir::Statement& statement) {
    return std::ranges::any_of(
        statement.ops, [](const ir::Op& op) { return op.kind == Bitcast && !is_float(op.type); });
  });
}

std::map<int, std::string> fused_last_step(const ir::Statement& statement, const Dialect& dialect) {
  const ir::Op& sum = statement.ops[statement.value];
  if (!is_float(sum.type) || sum.is_strict || (sum.kind != Add && sum.kind != Sub)) return {};
  for (const int side : {1, 0}) {
    const int at = sum.operands[side];
    const ir::Op& product = statement.ops[at];
    std::ptrdiff_t uses = 0;
    for (const ir::Op& user : statement.ops) uses += std::ranges::count(user.operands, at);
    if (product.kind != Mul || uses > 1) continue;
    const auto term = [&](int op, int position) {
      return (sum.kind == Sub && position == 1 ? "-" : "") + value_name(op);
    };
    return {{at, ""},
            {statement.value,
             fmt::format(fmt::runtime(dialect.multiply_add), term(product.operands[0], side),
                         value_name(product.operands[1]), term(sum.operands[1 - side], 1 - side))}};
  }
  return {};
}

std::string expression(const ir::Statement& statement, const ir::Op& op, const Dialect& dialect) {
  const Type from = statement.ops[op.operands.back()].type;
  const std::string a = value_name(op.operands.front());
  const std::string b = value_name(op.operands.back());
  if (op.kind == Select) return fmt::format("{} ? {} : {}", a, value_name(op.operands[1]), b);
  if (op.kind == Bitcast)
    return from == op.type || byte_size(from) == 2 ? a
                                                   : fmt::format("as_{}({})", ir::name(op.type), a);
  if (op.kind == Cast || op.kind == UnsignedCast) return conversion(op, from, a);
  if (op.kind == Erf && !dialect.has_erf) throw UserError("{} has no erf", dialect.name);
  if (is_float(from) && op.kind == Mul) {
    return fmt::format(fmt::runtime(dialect.product), a, b, ir::name(from));
  }
  if (is_float(from)) {
    return fmt::format(fmt::runtime(float_pattern(op.kind)), a, b,
                       from == Type::F32 ? dialect.f32_suffix : "", ir::name(op.kind));
  }
  const std::string value =
      fmt::format(fmt::runtime(integer_pattern(op.kind)), as_signed(from, a), as_signed(from, b),
                  as_unsigned(from, a), as_unsigned(from, b), wide_bits(from) - 1);
  return ir::is_comparison(op.kind) ? value : wrapped(op.type, value);
}

}  // namespace synapse::render
