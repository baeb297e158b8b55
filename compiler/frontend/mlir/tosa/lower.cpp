#include "compiler/frontend/mlir/tosa/lower.h"

#include <mlir/IR/TypeUtilities.h>

#include <map>

#include "compiler/frontend/mlir/tosa/operator.h"

namespace synapse::frontend {
namespace tosa {
namespace {

const Rule& rule_for(mlir::Operation* op) {
  static const std::map<std::string_view, Rule> rules = [] {
    std::map<std::string_view, Rule> all;
    for (const std::vector<Rule>& group :
         {elementwise_rules(), layout_rules(), product_rules(), reduction_rules(), image_rules()}) {
      for (const Rule& rule : group) all.emplace(rule.name, rule);
    }
    return all;
  }();
  const auto found = rules.find(op->getName().stripDialect());
  if (found == rules.end()) {
    fail(op, "{} is not supported; docs/tosa.md lists the operators that are", name_of(op));
  }
  return found->second;
}

void check_signature(const Operator& source, const Rule& rule) {
  mlir::Operation* op = source.operation();
  for (const mlir::NamedAttribute attribute : op->getAttrDictionary()) {
    const std::string_view name = attribute.getName().getValue();
    // A name with a dialect's prefix is a note for some other tool.
    if (name.find('.') == std::string_view::npos && !llvm::is_contained(rule.attributes, name)) {
      source.refuse("the attribute {} is not supported; docs/tosa.md lists those that are", name);
    }
  }
  llvm::SmallVector<mlir::Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (const mlir::Type type : types) {
    scalar_type(llvm::isa<mlir::TensorType>(type) ? mlir::getElementTypeOrSelf(type) : type, op);
  }
  const mlir::Type element = mlir::getElementTypeOrSelf(types.front());
  if ((kind_of(element) & rule.elements) == 0) {
    source.refuse("it is not defined on {}; convert the operands with tosa.cast", to_text(element));
  }
}

}  // namespace
}  // namespace tosa

void lower_tosa(Module& owner, mlir::Operation* function) {
  std::vector<mlir::Operation*> operators;
  function->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* op) {
    if (name_of(op).starts_with("tosa.")) operators.push_back(op);
  });
  if (operators.empty()) return;
  for (const char* dialect : {"arith", "cf", "linalg", "math", "tensor"}) {
    owner.context()->getOrLoadDialect(dialect);
  }
  for (mlir::Operation* op : operators) {
    const tosa::Rule& rule = tosa::rule_for(op);
    tosa::Operator source(op);
    tosa::check_signature(source, rule);
    const tosa::Tensors results = rule.lower(source);
    if (!results.empty()) source.replace(results);
  }
  // Only constants and reshapes are left, so no folder of MLIR's can compute a value.
  owner.run_passes(function->getParentOfType<mlir::ModuleOp>(),
                   "func.func(tosa-to-tensor,tosa-to-arith)");
}

}  // namespace synapse::frontend
