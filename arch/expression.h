#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

// What a composed operation computes, in terms of simpler ones.
namespace synapse::arch {

enum class Opcode : std::uint8_t;
struct Operation;

inline constexpr int kMaxExpressionCalls = 16;

struct Term {
  enum class Kind : std::uint8_t { Operand, Literal, Call };

  Kind kind = Kind::Operand;
  std::uint32_t value = 0;  ///< An operand's position, or a literal's bits.
  Opcode opcode{};
  std::vector<int> inputs;  ///< Of a call: earlier terms.
  bool operator==(const Term&) const = default;
};

/// Each term is there once, and the last one is a call that gives the value.
using Expression = std::vector<Term>;

/// Reads text such as `max(sub(a, b), 0)`. A call of a row that has an expression becomes that.
/// Throws UserError with what is wrong.
Expression parse_expression(std::string_view text, std::span<const Operation> rows);

/// Works through the terms. `call` takes an opcode and three values, of which it may ignore some.
template <typename Value, typename Literal, typename Call>
Value evaluate(const Expression& expression, const std::array<Value, 3>& operands, Literal literal,
               Call call) {
  std::vector<Value> values;
  values.reserve(expression.size());
  for (const Term& term : expression) {
    std::array<Value, 3> inputs{};
    for (std::size_t at = 0; at < term.inputs.size(); ++at) inputs[at] = values[term.inputs[at]];
    values.push_back(term.kind == Term::Kind::Call      ? call(term.opcode, inputs)
                     : term.kind == Term::Kind::Literal ? literal(term.value)
                                                        : operands[term.value]);
  }
  return values.back();
}

}  // namespace synapse::arch
