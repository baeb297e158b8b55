#include <algorithm>
#include <cmath>

#include "compiler/frontend/mlir/input/element_types.h"
#include "compiler/frontend/mlir/tosa/operator.h"

namespace synapse::frontend::tosa {
namespace {

/// Applies `function` to the operands' elements, with broadcasting.
Tensors map_elements(Operator& op, const Tensors& operands,
                     llvm::function_ref<Term(const Terms&)> function) {
  Terms shape;
  for (const Tensor& operand : operands) {
    if (operand.rank() > shape.size()) {
      shape.insert(shape.begin(), operand.rank() - shape.size(), op.index(1));
    }
    for (auto [full, size] : llvm::zip(llvm::reverse(shape), llvm::reverse(operand.shape))) {
      if (full.constant() == 1 || size.constant() > 1) {
        full = size;
      } else if (!full.constant()) {
        full = full.equals(1).select(size, full);
      }
    }
  }
  for (const Tensor& operand : operands) {
    op.require_broadcast(operand, shape, "the operands' sizes must be equal, or 1");
  }
  return {tabulate(op.builder(), shape, [&](const Terms& at) {
    Terms elements;
    for (const Tensor& operand : operands) elements.push_back(operand.broadcast(at, shape));
    return function(elements);
  })};
}

Tensors map_one(Operator& op, llvm::function_ref<Term(Term)> function) {
  return map_elements(op, {op.input(0)}, [&](const Terms& in) { return function(in[0]); });
}

Tensors map_two(Operator& op, llvm::function_ref<Term(Term, Term)> function) {
  const Tensors operands = op.inputs();
  op.require_type(operands[1].element(), operands[0].element(), "the second operand");
  return map_elements(op, operands, [&](const Terms& in) { return function(in[0], in[1]); });
}

Rule unary(std::string_view name, Elements elements, Term (*function)(Term)) {
  return {name, elements, {}, [=](Operator& op) { return map_one(op, function); }};
}

Rule binary(std::string_view name, Elements elements, Term (*function)(Term, Term)) {
  return {name, elements, {}, [=](Operator& op) { return map_two(op, function); }};
}

/// A function that the math dialect has under the same name.
Rule math_function(std::string_view name) {
  return {name, kFloats, {}, [=](Operator& op) {
            return map_one(op, [&](Term x) { return x.apply(fmt::format("math.{}", name)); });
          }};
}

void require_integer_result(const Operator& op) {
  if (kind_of(op.result_element()) != kIntegers) op.refuse("the result must be of integers");
}

Tensors lower_select(Operator& op) {
  const Tensors operands = op.inputs();
  op.require_type(operands[2].element(), operands[1].element(), "the third operand");
  return map_elements(op, operands, [](const Terms& in) { return in[0].select(in[1], in[2]); });
}

Tensors lower_mul(Operator& op) {
  const mlir::Type from = op.input(0).element();
  const mlir::Type to = op.result_element();
  const std::int64_t shift = op.integer("shift", 0, 63);
  if (shift > 0 && !(from.isInteger(32) && to.isInteger(32))) op.refuse("only i32 takes a shift");
  if (kind_of(from) != kind_of(to) || from.getIntOrFloatBitWidth() > to.getIntOrFloatBitWidth()) {
    op.refuse("a product of {} cannot be of {}", to_text(from), to_text(to));
  }
  return map_two(op, [&](Term a, Term b) {
    if (shift == 0) return a.to(to) * b.to(to);
    // Adding the half first could overflow.
    return ((((a.to_integer(64) * b.to_integer(64)) >> (shift - 1)) + 1) >> 1).to(to);
  });
}

Tensors lower_arithmetic_shift(Operator& op) {
  return map_two(op, [&](Term x, Term places) {
    if (!op.flag("round")) return x >> places;
    const Term last_out = (x >> (places - 1).max(0)) & 1;
    return (x >> places) + (places > 0).select(last_out, x.like(0));
  });
}

Tensors lower_negate(Operator& op) {
  const mlir::Type type = op.input(0).element();
  const Term input_zero = op.zero_point(0, type);
  const Term output_zero = op.zero_point(1, type);
  const bool is_plain = input_zero.constant() == 0 && output_zero.constant() == 0;
  if (type.isInteger(64) && !is_plain) op.refuse("i64 takes no zero point");
  return map_one(op, [&](Term x) {
    if (x.is_float()) return x.apply("arith.negf");
    if (is_plain) return x.like(0) - x.max(x.lowest() + 1);
    const unsigned wide = x.width() < 32 ? 32 : 64;
    return saturate(input_zero.to_integer(wide) + output_zero.to_integer(wide) - x.to_integer(wide),
                    type);
  });
}

Tensors lower_clamp(Operator& op) {
  if (kind_of(op.input(0).element()) == kFloats) {
    const auto bound = [&](llvm::StringRef name) {
      return op.operation()->getAttrOfType<mlir::FloatAttr>(name).getValueAsDouble();
    };
    const double low = bound("min_fp");
    const double high = bound("max_fp");
    if (!std::islessequal(low, high)) op.refuse("min_fp must be at most max_fp");
    return map_one(op, [&](Term x) { return x.max(low).min(high); });
  }
  const std::int64_t low = op.integer("min_int", INT64_MIN, INT64_MAX);
  const std::int64_t high = op.integer("max_int", low, INT64_MAX);
  return map_one(op, [&](Term x) {
    const auto fit = [&](std::int64_t bound) {
      return std::clamp(bound, llvm::minIntN(x.width()), llvm::maxIntN(x.width()));
    };
    return x.max(fit(low)).min(fit(high));
  });
}

/// To the nearest integer of the type, and to the even one of two.
Term round_to_integer(Term x, mlir::Type type) {
  if (x.width() < 32) x = x.to(mlir::Float32Type::get(type.getContext()));
  const unsigned bits = type.getIntOrFloatBitWidth();
  const double limit = std::ldexp(1.0, static_cast<int>(bits) - 1);
  const Term rounded = x.apply("math.roundeven").max(-limit);
  if (bits < 32) return rounded.min(limit - 1).to_integer(32).to(type);
  // The largest integer may be no float, so it cannot be a bound.
  const Term whole = rounded.to(type);
  return (rounded >= limit).select(whole.highest(), whole);
}

/// The value of unsigned bits, in a wider type.
Term without_sign(Term bits) {
  if (bits.width() == 64) return bits;
  return bits.apply("arith.extui", {},
                    mlir::IntegerType::get(bits.type().getContext(), bits.width() < 32 ? 32 : 64));
}

Tensors lower_cast(Operator& op) {
  const mlir::Type to = op.result_element();
  if (op.input(0).element() == to) return {op.input(0)};
  return map_one(op, [&](Term x) {
    if (op.operation()->hasAttr(kUnsignedInput)) x = without_sign(x);
    if (kind_of(to) == kBooleans) return x.equals(0) ^ 1;
    if (kind_of(x.type()) == kBooleans) return x.select(op.number(to, 1), op.number(to, 0));
    return x.is_float() && kind_of(to) == kIntegers ? round_to_integer(x, to) : x.to(to);
  });
}

Tensors lower_rescale(Operator& op) {
  require_integer_result(op);
  const Tensor input = op.input(0);
  const bool scale32 = op.flag("scale32");
  const bool double_round = op.flag("double_round");
  if (double_round && !scale32) op.refuse("double_round needs scale32");
  if (scale32 && input.element().isInteger(64)) op.refuse("i64 input needs scale32 = false");
  const auto range = [&](mlir::Type type, llvm::StringRef note) {
    const unsigned bits = type.getIntOrFloatBitWidth();
    if (!op.operation()->hasAttr(note)) return std::pair(llvm::minIntN(bits), llvm::maxIntN(bits));
    if (bits > 32) op.refuse("an unsigned type may have 32 bits at most");
    return std::pair(std::int64_t{0}, llvm::maxIntN(bits + 1));
  };
  const auto inputs = range(input.element(), kUnsignedInput);
  const auto outputs = range(op.result_element(), kUnsignedResult);
  const std::int64_t input_zero = op.integer("input_zp", inputs.first, inputs.second);
  const std::int64_t output_zero = op.integer("output_zp", outputs.first, outputs.second);
  const auto multipliers = op.integers("multiplier", 0, scale32 ? INT32_MAX : INT16_MAX);
  const auto shifts = op.integers("shift", 0, 62);
  const bool per_channel = op.flag("per_channel") && input.rank() > 0;
  const Term channels = per_channel ? input.shape.back() : op.index(1);
  op.require(channels.equals(std::ssize(multipliers)) & channels.equals(std::ssize(shifts)),
             per_channel ? "multiplier and shift must have an element for each channel"
                         : "without per_channel, multiplier and shift must have one element");
  const Tensors operands = {input, constant_words(op.builder(), multipliers),
                            constant_words(op.builder(), shifts)};
  return map_elements(op, operands, [&](const Terms& in) {
    const Term value =
        inputs.first == 0 ? without_sign(in[0]) : in[0].to_integer(in[0].width() < 32 ? 32 : 64);
    const Term scaled = apply_scale(value - input_zero, in[1], in[2], double_round) + output_zero;
    return scaled.max(outputs.first).min(outputs.second).to(op.result_element());
  });
}

/// MLIR's helper for rescale, and the only operator that also takes scalars.
Tensors lower_apply_scale(Operator& op) {
  require_integer_result(op);
  const auto scale = [&](const Terms& in) {
    return apply_scale(in[0], in[1], in[2], op.flag("double_round")).to(op.result_element());
  };
  mlir::Operation* operation = op.operation();
  if (llvm::isa<mlir::TensorType>(operation->getResult(0).getType())) {
    return map_elements(op, op.inputs(), scale);
  }
  Terms scalars;
  for (const mlir::Value value : operation->getOperands())
    scalars.emplace_back(op.builder(), value);
  operation->getResult(0).replaceAllUsesWith(scale(scalars).value());
  operation->erase();
  return {};
}

Tensors lower_table(Operator& op) {
  const mlir::Type type = op.input(0).element();
  const Tensor table = op.input(1, 1);
  if (!type.isInteger(8) && !type.isInteger(16)) op.refuse("the input must be of i8 or i16");
  op.require_type(table.element(), type, "the table");
  op.require(table.shape[0].equals(type.isInteger(8) ? 256 : 513),
             "the table must have 256 elements for i8, and 513 for i16");
  return map_one(op, [&](Term narrow) {
    const Term x = narrow.to_integer(32);
    if (type.isInteger(8)) return table[{(x + 128).to_index()}];
    const Term entry = (x + 32768) >> 7;
    const Term base = table[{entry.to_index()}].to_integer(32);
    const Term next = table[{(entry + 1).to_index()}].to_integer(32);
    return (base << 7) + (next - base) * (x & 127);
  });
}

}  // namespace

std::vector<Rule> elementwise_rules() {
  constexpr Elements kBits = kBooleans | kIntegers;
  return {
      binary("add", kNumbers, [](Term a, Term b) { return a + b; }),
      binary("sub", kNumbers, [](Term a, Term b) { return a - b; }),
      binary("int_div", kIntegers, [](Term a, Term b) { return a / b; }),
      binary("pow", kFloats, [](Term a, Term b) { return a.apply("math.powf", b.value()); }),
      binary("maximum", kNumbers, [](Term a, Term b) { return a.max(b); }),
      binary("minimum", kNumbers, [](Term a, Term b) { return a.min(b); }),
      binary("equal", kAnyElements, [](Term a, Term b) { return a.equals(b); }),
      binary("greater", kNumbers, [](Term a, Term b) { return a > b; }),
      binary("greater_equal", kNumbers, [](Term a, Term b) { return a >= b; }),
      binary("bitwise_and", kBits, [](Term a, Term b) { return a & b; }),
      binary("bitwise_or", kBits, [](Term a, Term b) { return a | b; }),
      binary("bitwise_xor", kBits, [](Term a, Term b) { return a ^ b; }),
      binary("logical_and", kBooleans, [](Term a, Term b) { return a & b; }),
      binary("logical_or", kBooleans, [](Term a, Term b) { return a | b; }),
      binary("logical_xor", kBooleans, [](Term a, Term b) { return a ^ b; }),
      binary("logical_left_shift", kIntegers, [](Term a, Term b) { return a << b; }),
      binary("logical_right_shift", kIntegers, [](Term a, Term b) { return a.unsigned_shift(b); }),
      unary("abs", kNumbers,
            [](Term x) { return x.apply(x.is_float() ? "math.absf" : "math.absi"); }),
      unary("bitwise_not", kBits, [](Term x) { return x ^ -1; }),
      unary("logical_not", kBooleans, [](Term x) { return x ^ 1; }),
      unary("clz", kIntegers, leading_zeros),
      unary("reciprocal", kFloats, [](Term x) { return x.like(1) / x; }),
      unary("sigmoid", kFloats,
            [](Term x) { return x.like(1) / (x.apply("arith.negf").apply("math.exp") + 1); }),
      math_function("ceil"),
      math_function("floor"),
      math_function("exp"),
      math_function("log"),
      math_function("rsqrt"),
      math_function("sin"),
      math_function("cos"),
      math_function("tanh"),
      math_function("erf"),
      {"select", kBooleans, {}, lower_select},
      {"mul", kNumbers, {"shift"}, lower_mul},
      {"arithmetic_right_shift", kIntegers, {"round"}, lower_arithmetic_shift},
      {"negate", kNumbers, {"quantization_info"}, lower_negate},
      {"clamp", kNumbers, {"min_int", "max_int", "min_fp", "max_fp"}, lower_clamp},
      {"cast", kAnyElements, {}, lower_cast},
      {"rescale",
       kIntegers,
       {"input_zp", "output_zp", "multiplier", "shift", "scale32", "double_round", "per_channel"},
       lower_rescale},
      {"apply_scale", kIntegers, {"double_round"}, lower_apply_scale},
      {"table", kIntegers, {}, lower_table},
  };
}

}  // namespace synapse::frontend::tosa
