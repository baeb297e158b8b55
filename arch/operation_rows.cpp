#include "arch/operation_rows.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "support/error.h"

namespace synapse::arch {
namespace {

constexpr std::size_t kMaxNameLength = 32;

void check_name(const std::string& name, std::span<const Operation> rows) {
  const auto is_plain = [](unsigned char letter) {
    return std::islower(letter) != 0 || std::isdigit(letter) != 0 || letter == '_';
  };
  if (name.empty() || name.size() > kMaxNameLength || name[0] < 'a' ||
      !std::ranges::all_of(name, is_plain)) {
    throw UserError("operations.{} needs a name of up to {} letters, digits and _, a letter first",
                    name, kMaxNameLength);
  }
  const bool is_reserved = name == "a" || name == "b" || name == "c" || name == "load" ||
                           name == "vector_reduce" || find_unit(name);
  if (is_reserved || std::ranges::count(rows, name, &Operation::name) > 0)
    throw UserError("operations.{} has a name that is built in; choose another", name);
}

/// An operand has the type that its first typed use takes.
std::vector<ValueType> operand_types(const Expression& expression) {
  std::array<std::optional<ValueType>, 3> types;
  for (const Term& term : expression) {
    for (std::size_t at = 0; at < term.inputs.size(); ++at) {
      const Term& input = expression[term.inputs[at]];
      if (input.kind != Term::Kind::Operand) continue;
      if (types[input.value].value_or(ValueType::Any) == ValueType::Any)
        types[input.value] = operation(term.opcode).takes[at];
    }
  }
  std::vector<ValueType> takes;
  for (std::size_t at = 0; at < types.size(); ++at) {
    if (!types[at]) continue;
    if (takes.size() < at) throw UserError("it uses {} and not {}", "abc"[at], "abc"[takes.size()]);
    takes.push_back(*types[at]);
  }
  if (takes.empty()) throw UserError("it must use the operand a");
  return takes;
}

/// A value that is only passed on has the type of what it was chosen from.
ValueType result_type(const Expression& expression, const Term& term,
                      std::span<const ValueType> takes) {
  if (term.kind == Term::Kind::Operand) return takes[term.value];
  if (term.kind == Term::Kind::Literal) return ValueType::Any;
  const Operation& row = operation(term.opcode);
  ValueType gives = row.gives;
  for (int at = 0; at < row.operands && gives == ValueType::Any; ++at) {
    if (row.takes[at] == ValueType::Any)
      gives = result_type(expression, expression[term.inputs[at]], takes);
  }
  return gives;
}

Operation make_row(const DescribedOperation& described, int number,
                   std::span<const Operation> earlier) try {
  Operation row{.opcode = described_opcode(number),
                .name = described.name,
                .units = {described_unit(number)},
                .meaning = described.computes,
                .computes = described.computes,
                .expression = parse_expression(described.computes, earlier)};
  row.takes = operand_types(row.expression);
  row.operands = static_cast<int>(row.takes.size());
  row.gives = result_type(row.expression, row.expression.back(), row.takes);
  for (const Term& term : row.expression) {
    if (term.kind == Term::Kind::Call)
      std::ranges::copy(operation(term.opcode).energy, std::back_inserter(row.energy));
  }
  return row;
} catch (const UserError& error) {
  throw UserError("operations.{}.computes cannot be read: {}", described.name, error.what());
}

}  // namespace

std::shared_ptr<const std::vector<Operation>> operation_rows(
    std::span<const DescribedOperation> described) {
  struct Table {
    std::vector<DescribedOperation> texts;
    std::vector<Operation> rows = {operations().begin(), operations().end()};
  };
  static const auto kBuiltInTable = std::make_shared<const Table>();
  if (described.empty()) return {kBuiltInTable, &kBuiltInTable->rows};
  if (described.size() > kMaxDescribedOperations) {
    throw UserError("operations has {} of your own, and a control word has room for {}",
                    described.size(), kMaxDescribedOperations);
  }
  const auto table = std::make_shared<Table>();
  table->texts.assign(described.begin(), described.end());
  for (int number = 0; number < std::ssize(described); ++number) {
    check_name(table->texts[number].name, table->rows);
    table->rows.push_back(make_row(table->texts[number], number, table->rows));
  }
  return {table, &table->rows};
}

}  // namespace synapse::arch
