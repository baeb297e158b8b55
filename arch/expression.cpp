#include "arch/expression.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <limits>
#include <string>

#include "arch/operation.h"
#include "support/error.h"
#include "support/text.h"

namespace synapse::arch {
namespace {

constexpr std::size_t kMaxExpressionLength = 2000;

/// The others keep a state, look at predicates, or are spread over a tile's other units.
bool can_be_called(const Operation& row) {
  using enum Unit;
  const auto needs = [&](Unit unit) { return row.units.contains(unit); };
  return row.operands > 0 &&
         std::ranges::none_of(std::array{Div, Fdiv, Grant, Phi, DotI8, DotBf16, Scale}, needs);
}

class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, std::span<const Operation> rows)
      : rest_(text), rows_(rows) {}

  Expression parse() && {
    const int root = term(ValueType::Any);
    if (const std::string surplus = token(); !surplus.empty()) {
      throw UserError("'{}' follows the end; write operations as calls, as in add(a, b)", surplus);
    }
    if (terms_[root].kind != Term::Kind::Call)
      throw UserError("it must call an operation, as in add(a, b)");
    return std::move(terms_);
  }

 private:
  /// A bracket, a comma, or what lies between those. It is empty at the end.
  std::string token() {
    const auto is_space = [](unsigned char letter) { return std::isspace(letter) != 0; };
    while (!rest_.empty() && is_space(rest_.front())) rest_.remove_prefix(1);
    const std::size_t length = std::max<std::size_t>(1, rest_.find_first_of("(), \t\r\n"));
    std::string word(rest_.substr(0, length));
    rest_.remove_prefix(word.size());
    for (char& letter : word) letter = static_cast<char>(std::tolower(letter));
    return word;
  }

  int add(const Term& term) {
    if (const auto known = std::ranges::find(terms_, term); known != terms_.end())
      return static_cast<int>(known - terms_.begin());
    terms_.push_back(term);
    if (std::ranges::count(terms_, Term::Kind::Call, &Term::kind) > kMaxExpressionCalls)
      throw UserError("it has more than {} operations", kMaxExpressionCalls);
    return static_cast<int>(terms_.size()) - 1;
  }

  int term(ValueType wanted) {
    const std::string word = token();
    if (word.empty()) throw UserError("it ends too soon");
    if (word == "a" || word == "b" || word == "c")
      return add({.value = static_cast<std::uint32_t>(word[0] - 'a')});
    if (std::isalpha(static_cast<unsigned char>(word[0])) != 0) return call(row_named(word));
    return add({Term::Kind::Literal, literal(word, wanted)});
  }

  static std::uint32_t literal(const std::string& word, ValueType wanted) {
    const auto reads = [&](const std::string& digits, auto& value, auto... base) {
      const char* const end = digits.data() + digits.size();
      const auto [stop, error] = std::from_chars(digits.data(), end, value, base...);
      return error == std::errc() && stop == end;
    };
    if (std::uint32_t bits = 0; word.starts_with("0x") && reads(word.substr(2), bits, 16))
      return bits;
    if (std::int64_t whole = 0; wanted != ValueType::F32 && reads(word, whole)) {
      if (whole >= std::numeric_limits<std::int32_t>::min() && whole >> 32 <= 0) return whole;
      throw UserError("{} does not fit 32 bits", word);
    }
    if (float real = 0; wanted != ValueType::I32 && reads(word, real))
      return std::bit_cast<std::uint32_t>(real);
    throw UserError("expected a, b, c, a call or {}, and found '{}'",
                    wanted == ValueType::I32 ? "a whole number" : "a number", word);
  }

  const Operation& row_named(const std::string& name) const {
    std::vector<std::string> known = {"a", "b", "c"};
    for (const Operation& row : rows_) {
      if (row.name == name && !can_be_called(row))
        throw UserError("{} cannot be a part of another operation", name);
      if (row.name == name) return row;
      if (can_be_called(row)) known.emplace_back(row.name);
    }
    throw UserError("'{}' is no operand or earlier operation; {}", name, suggest(name, known));
  }

  int call(const Operation& row) {
    const auto expect = [&](std::string_view sign) {
      if (token() == sign) return;
      throw UserError("expected {}({})", row.name,
                      std::string_view("x, y, z").substr(0, 3 * row.operands - 2));
    };
    std::array<int, 3> inputs{};
    for (int at = 0; at < row.operands; ++at) {
      expect(at == 0 ? "(" : ",");
      inputs[at] = term(row.takes[at]);
    }
    expect(")");
    const auto plain_call = [&](Opcode opcode, const std::array<int, 3>& given) {
      const int count = rows_[static_cast<int>(opcode)].operands;
      return add({Term::Kind::Call, 0, opcode, {given.begin(), given.begin() + count}});
    };
    if (row.expression.empty()) return plain_call(row.opcode, inputs);
    const auto same_literal = [&](std::uint32_t bits) { return add({Term::Kind::Literal, bits}); };
    return evaluate(row.expression, inputs, same_literal, plain_call);
  }

  std::string_view rest_;
  std::span<const Operation> rows_;
  Expression terms_;
};

}  // namespace

Expression parse_expression(std::string_view text, std::span<const Operation> rows) {
  if (text.size() > kMaxExpressionLength)
    throw UserError("it is longer than {} characters", kMaxExpressionLength);
  return ExpressionParser(text, rows).parse();
}

}  // namespace synapse::arch
