#include <mlir/Interfaces/FunctionInterfaces.h>

#include <map>

#include "compiler/frontend/mlir/dialect/neura.h"
#include "compiler/frontend/mlir/scalar/emitter.h"
#include "compiler/frontend/mlir/scalar/steps.h"

namespace synapse::frontend::scalar {
namespace {

constexpr unsigned kMostFoldedOperands = 8;

/// The value that `%arg0`, `%input0` or `%iter_arg_init0` stands for at `op`.
mlir::Value named_value(mlir::Operation* op, mlir::Operation* function, llvm::StringRef name) {
  auto kernel = op->getParentOfType<neura::KernelOp>();
  mlir::ValueRange values;
  llvm::StringRef rest = name;
  if (rest.consume_front("%arg")) {
    values = kernel ? mlir::ValueRange(kernel->getOperands())
                    : mlir::ValueRange(function->getRegion(0).getArguments());
  } else if (kernel && rest.consume_front("%input")) {
    values = kernel.getInputs();
  } else if (kernel && rest.consume_front("%iter_arg_init")) {
    values = kernel.getIterArgsInit();
  }
  unsigned position = 0;
  if (rest.getAsInteger(10, position) || position >= values.size())
    fail(op, "'{}' names no argument", name.str());
  return values[position];
}

mlir::Value folded_value(mlir::Operation* op, mlir::Operation* function, mlir::Attribute folded,
                         mlir::Type type = {}) {
  if (const auto name = llvm::dyn_cast_if_present<mlir::StringAttr>(folded))
    return named_value(op, function, name);
  const auto typed = llvm::dyn_cast_if_present<mlir::TypedAttr>(folded);
  if (!typed) fail(op, "{} needs a number, or an argument's name", name_of(op));
  return Emitter(op).constant(folded, type ? type : typed.getType());
}

/// By the position of the operand that each stands for.
std::map<unsigned, mlir::Attribute> folded_operands(mlir::Operation* op) {
  static const std::map<std::string, unsigned> named = {
      {"constant_value", 0},    {"lhs_value", 0},         {"rhs_value", 1},
      {"lower_bound_value", 0}, {"upper_bound_value", 1}, {"step_value", 2}};
  std::map<unsigned, mlir::Attribute> found;
  const auto note = [&](const std::string& name, unsigned position) {
    if (const mlir::Attribute value = op->getAttr(name)) found[position] = value;
  };
  // These two have the counter or the predicate of the loop around them first.
  if (name_of(op) == "neura.loop_control" || name_of(op) == "taskflow.counter") {
    for (const char* name : {"start", "lower_bound", "end", "upper_bound", "step"})
      note(name, op->getNumOperands() + found.size());
    return found;
  }
  for (const auto& [name, position] : named) note(name, position);
  for (unsigned position = 0; position < kMostFoldedOperands; ++position)
    note(fmt::format("operand_{}_value", position), position);
  return found;
}

void unfold(mlir::Operation* op, mlir::Operation* function) {
  // A copy of an operation with no class would lose its properties.
  const auto properties =
      llvm::dyn_cast_if_present<mlir::DictionaryAttr>(op->getPropertiesAsAttribute());
  if (properties && !op->isRegistered()) {
    for (const mlir::NamedAttribute property : properties)
      op->setDiscardableAttr(property.getName(), property.getValue());
  }
  if (name_of(op) == "neura.constant") {
    mlir::Value result = op->getResult(0);
    result.replaceAllUsesWith(folded_value(op, function, op->getAttr("value"), result.getType()));
    op->erase();
    return;
  }
  for (const auto& [position, folded] : folded_operands(op)) {
    op->insertOperands(std::min(position, op->getNumOperands()),
                       folded_value(op, function, folded));
  }
}

void drop_predicates(mlir::ValueRange values) {
  for (mlir::Value value : values) value.setType(neura::payload(value.getType()));
}

}  // namespace

void unfold_operands(mlir::Operation* function) {
  auto signature = llvm::cast<mlir::FunctionOpInterface>(function);
  if (signature.getNumResults() == 1 && to_text(signature.getResultTypes()[0]) == "!llvm.void")
    signature.eraseResult(0);
  function->walk([](mlir::Block* block) { drop_predicates(block->getArguments()); });
  function->walk([](mlir::Operation* op) { drop_predicates(op->getResults()); });
  function->walk([&](mlir::Operation* op) {
    if (name_of(op).starts_with("neura.") || name_of(op) == "taskflow.counter")
      unfold(op, function);
  });
  function->walk([](neura::KernelOp kernel) {
    mlir::Block& entry = kernel.getContent().front();
    if (entry.getArgumentTypes() != kernel.getOperandTypes())
      fail(kernel, "a kernel needs a block argument for each input, of the same type");
    for (auto [argument, input] : llvm::zip(entry.getArguments(), kernel.getInputs()))
      argument.replaceAllUsesWith(input);
    entry.eraseArguments(0, kernel.getInputs().size());
  });
}

}  // namespace synapse::frontend::scalar
