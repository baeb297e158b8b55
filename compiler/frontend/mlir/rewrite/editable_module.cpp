#include "compiler/frontend/mlir/editable_module.h"

#include <mlir/AsmParser/AsmParser.h>
#include <mlir/Interfaces/DestinationStyleOpInterface.h>

#include "compiler/frontend/mlir/kernel/reader.h"
#include "compiler/frontend/mlir/kernel/writer.h"
#include "compiler/frontend/mlir/rewrite/aliasing.h"
#include "compiler/frontend/mlir/rewrite/state.h"

namespace synapse::frontend {
namespace {

std::optional<tilearray::Tensor> as_tensor(mlir::Type type) {
  const auto memref = llvm::dyn_cast<mlir::MemRefType>(type);
  if (!memref || !memref.hasStaticShape() || !memref.getLayout().isIdentity() ||
      !has_usable_size(memref)) {
    return std::nullopt;
  }
  const mlir::Type element = memref.getElementType();
  if (!element.isSignlessInteger(32) && !element.isF32()) return std::nullopt;
  return tilearray::Tensor{"", element.isF32() ? ir::Type::F32 : ir::Type::I32,
                           memref.getShape().vec()};
}

Refused check_accesses(const StatedProgram& sketch, mlir::ValueRange arguments,
                       mlir::Operation* parent) {
  if (sketch.memory) return "the program uses raw addresses";
  const std::vector<bool> read = read_tensors(sketch.program);
  const std::vector<bool> written = written_tensors(sketch.program);
  for (const auto [i, argument] : llvm::enumerate(arguments)) {
    const std::string& name = sketch.program.tensors[i].name;
    if (name_of(parent) == "taskflow.task") {
      const Intent intent = declared_intent(llvm::cast<mlir::BlockArgument>(argument));
      if (read[i] && intent != Intent::Read) return name + " is not in the task's will_reads";
      if (written[i] && intent != Intent::Write) return name + " is not in the task's will_writes";
    }
    for (const auto [j, other] : llvm::enumerate(arguments)) {
      if (written[i] && i != j && (read[j] || written[j]) && !are_distinct(argument, other)) {
        return fmt::format("{} may overlap {}; a buffer from memref.alloc would not", name,
                           sketch.program.tensors[j].name);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void EditableModule::State::erase(mlir::Operation* op) {
  op->walk([&](mlir::Operation* inner) {
    ops.forget(inner);
    for (const mlir::Value result : inner->getResults()) values.forget(result);
  });
  op->walk([&](mlir::Block* block) {
    for (const mlir::Value argument : block->getArguments()) values.forget(argument);
  });
  op->erase();
}

EditableModule::EditableModule(const Source& source) : state_(std::make_unique<State>(source)) {
  state_->module.op().walk([&](mlir::Operation* op) {
    if (name_of(op) != "taskflow.task") return;
    while ((op = op->getParentOp()) != nullptr) state_->functions_with_tasks.insert(op);
  });
}

EditableModule::EditableModule(const StatedProgram& sketch)
    : EditableModule(Source{"", sketch.program.name}) {
  lower_to_function(state_->module.op(), sketch);
}

EditableModule::~EditableModule() = default;

std::string EditableModule::text(bool locations) {
  state_->module.verify(state_->module.op());
  return to_text(state_->module.op(), locations);
}

void EditableModule::map_kernels(const arch::Architecture& arch,
                                 const mapper::MapOptions& options) {
  state_->module.verify(state_->module.op());
  std::vector<mlir::Operation*> kernels;
  state_->module.op().walk([&](mlir::Operation* op) {
    if (is_graph(op)) kernels.push_back(op);
  });
  for (mlir::Operation* kernel : kernels) {
    StatedProgram sketch = read_kernel(kernel, arch);
    if (sketch.mapping) continue;
    tilearray::Program program = resolve(sketch);
    if (program.nodes.size() != sketch.program.nodes.size()) sketch.walks.clear();
    mapper::Mapped mapped = mapper::map(std::move(program), arch, options);
    sketch.program = std::move(mapped.program);
    sketch.mapping = std::move(mapped.mapping);
    mlir::OpBuilder builder(kernel);
    lower_to_kernel(builder, kernel->getLoc(), sketch, kernel->getOperands(), &arch);
    state_->erase(kernel);
  }
}

OpId EditableModule::root() { return state_->ops.id(state_->module.op()); }

bool EditableModule::exists(OpId op) const { return state_->ops.contains(op); }

OpInfo EditableModule::describe(OpId id) {
  mlir::Operation* op = state_->ops[id];
  const auto ids = [&](mlir::ValueRange values) {
    std::vector<ValueId> all;
    for (const mlir::Value value : values) all.push_back(state_->values.id(value));
    return all;
  };
  OpInfo info{std::string(name_of(op)), position(op->getLoc()), std::nullopt,
              ids(op->getOperands()), ids(op->getResults())};
  if (auto structured = llvm::dyn_cast<mlir::DestinationStyleOpInterface>(op)) {
    info.outputs = static_cast<int>(structured.getNumDpsInits());
  }
  if (op->getParentOp() != nullptr) info.parent = state_->ops.id(op->getParentOp());
  for (mlir::Region& region : op->getRegions()) {
    for (mlir::Block& block : region) {
      info.blocks.push_back({ids(block.getArguments())});
      for (mlir::Operation& inner : block) {
        info.blocks.back().operations.push_back(state_->ops.id(&inner));
      }
    }
  }
  return info;
}

ValueInfo EditableModule::describe(ValueId id) {
  const mlir::Value value = state_->values[id];
  ValueInfo info{to_text(value.getType()), as_tensor(value.getType())};
  if (value.getDefiningOp() != nullptr) info.producer = state_->ops.id(value.getDefiningOp());
  for (mlir::Operation* user : value.getUsers()) info.users.push_back(state_->ops.id(user));
  return info;
}

std::map<std::string, std::string> EditableModule::attributes(OpId op) {
  std::map<std::string, std::string> texts;
  for (const mlir::NamedAttribute entry : state_->ops[op]->getAttrDictionary()) {
    texts[entry.getName().str()] = to_text(entry.getValue());
  }
  return texts;
}

std::string EditableModule::text(OpId op) { return to_text(state_->ops[op]); }

OpId EditableModule::insert(OpId before, const std::string& name,
                            const std::vector<ValueId>& operands,
                            const std::vector<std::string>& result_types,
                            const std::map<std::string, std::string>& attributes) {
  mlir::Operation* next = state_->ops[before];
  mlir::MLIRContext* context = state_->module.context();
  context->getOrLoadDialect(llvm::StringRef(name).split('.').first);
  if (!context->isOperationRegistered(name)) fail(next, "there is no operation {}", name);
  if (next->getBlock() == nullptr) fail(next, "nothing can precede the module");
  mlir::OperationState state(next->getLoc(), name);
  for (const ValueId operand : operands) state.addOperands(state_->values[operand]);
  for (const std::string& text : result_types) {
    state.addTypes(mlir::parseType(text, context));
    state_->module.check(mlir::success(static_cast<bool>(state.types.back())));
  }
  for (const auto& [key, text] : attributes) {
    const mlir::Attribute value = mlir::parseAttribute(text, context);
    state_->module.check(mlir::success(static_cast<bool>(value)));
    state.addAttribute(key, value);
  }
  mlir::OwningOpRef<mlir::Operation*> made = mlir::OpBuilder(next).create(state);
  state_->module.verify(*made);
  return state_->ops.id(made.release());
}

void EditableModule::replace(OpId id, const std::vector<ValueId>& values) {
  mlir::Operation* op = state_->ops[id];
  if (op->getBlock() == nullptr) fail(op, "the module cannot be erased");
  if (values.size() != op->getNumResults() && !(values.empty() && op->use_empty())) {
    fail(op, "the {} results of {} are used, and {} values replace them", op->getNumResults(),
         name_of(op), values.size());
  }
  std::vector<mlir::Value> replacements;
  for (const ValueId value : values) {
    mlir::Value replacement = state_->values[value];
    if (replacement.getDefiningOp() == op ||
        op->isAncestor(replacement.getParentBlock()->getParentOp())) {
      fail(op, "{} cannot be replaced by a value of its own", name_of(op));
    }
    replacements.push_back(replacement);
  }
  if (!replacements.empty()) op->replaceAllUsesWith(replacements);
  state_->erase(op);
}

Refused EditableModule::check_site(OpId id, const std::vector<ValueId>& arguments) {
  mlir::Operation* op = state_->ops[id];
  mlir::Operation* parent = op->getParentOp();
  if (op->getNumResults() > 0) return "it has results, and a kernel works on buffers";
  const bool in_task = parent != nullptr && name_of(parent) == "taskflow.task";
  if (!in_task && (parent == nullptr || name_of(parent) != "func.func" ||
                   state_->functions_with_tasks.contains(parent))) {
    return "it is not directly inside a task, or a function that has none";
  }
  for (const ValueId argument : arguments) {
    mlir::Value value = state_->values[argument];
    if (!as_tensor(value.getType())) {
      return to_text(value.getType()) + " is no static, default-layout memref of i32 or f32";
    }
    if (value.getParentBlock() != op->getBlock() || (in_task && value.getDefiningOp() != nullptr)) {
      return "a buffer is not an argument of the task";
    }
  }
  return std::nullopt;
}

Refused EditableModule::replace_with_kernel(OpId id, const StatedProgram& sketch,
                                            const std::vector<ValueId>& arguments) {
  if (Refused reason = check_site(id, arguments)) return reason;
  mlir::Operation* op = state_->ops[id];
  std::vector<mlir::Value> inputs;
  for (const ValueId argument : arguments) inputs.push_back(state_->values[argument]);
  if (std::ssize(inputs) != sketch.memory.value_or(std::ssize(sketch.program.tensors))) {
    throw InternalError("a kernel needs an argument for each of its tensors");
  }
  if (Refused reason = check_accesses(sketch, inputs, op->getParentOp())) return reason;
  resolve(sketch);
  mlir::OpBuilder builder(op);
  const auto lower = name_of(op->getParentOp()) == "func.func" ? lower_to_task : lower_to_kernel;
  mlir::OwningOpRef<mlir::Operation*> made = lower(builder, op->getLoc(), sketch, inputs, nullptr);
  state_->module.verify(*made);
  if (name_of(*made) == "taskflow.task") thread_results(*made);
  made.release();
  state_->erase(op);
  return std::nullopt;
}

}  // namespace synapse::frontend
