#include <mlir/IR/Builders.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/Transforms/RegionUtils.h>

#include <algorithm>

#include "compiler/frontend/mlir/input/function.h"
#include "compiler/frontend/mlir/input/prepare.h"
#include "compiler/frontend/mlir/patterns.h"
#include "compiler/frontend/mlir/rewrite/aliasing.h"
#include "compiler/frontend/mlir/rewrite/product.h"
#include "compiler/frontend/mlir/rewrite/state.h"
#include "compiler/ir/query.h"

// A candidate is copied to a function of its own and imported, so every spelling of a product
// becomes the same statement.
namespace synapse::frontend {
namespace {

llvm::SetVector<mlir::Value> inputs_of(mlir::Operation* op) {
  llvm::SetVector<mlir::Value> values(op->operand_begin(), op->operand_end());
  mlir::getUsedValuesDefinedAbove(op->getRegions(), values);
  return values;
}

bool is_buffer(mlir::Value value) { return llvm::isa<mlir::BaseMemRefType>(value.getType()); }

bool has_intent(mlir::Value value, Intent intent) {
  const auto argument = llvm::dyn_cast<mlir::BlockArgument>(value);
  return argument && name_of(argument.getOwner()->getParentOp()) == "taskflow.task" &&
         declared_intent(argument) == intent;
}

/// The constant behind a value, which a task may have been given.
mlir::Operation* constant_of(mlir::Value value) {
  mlir::Operation* producer = passed_value(value).getDefiningOp();
  return producer != nullptr && name_of(producer) == "arith.constant" ? producer : nullptr;
}

/// The operations, one after the other, as a kernel of `buffers`. Throws UserError where they use
/// anything else but constants.
ir::Kernel extract(Module& owner, llvm::ArrayRef<mlir::Operation*> ops,
                   const std::vector<mlir::Value>& buffers, const arch::Architecture& arch) {
  const mlir::Location location = mlir::UnknownLoc::get(owner.context());
  mlir::OwningOpRef<mlir::ModuleOp> module = mlir::ModuleOp::create(location);
  auto builder = mlir::OpBuilder::atBlockEnd(module->getBody());
  const auto types = mlir::ValueRange(buffers).getTypes();
  mlir::OperationState state(location, "func.func");
  state.addAttribute("sym_name", builder.getStringAttr("gemm"));
  state.addAttribute("function_type", mlir::TypeAttr::get(builder.getFunctionType(types, {})));
  state.addRegion();
  mlir::Operation* function = builder.create(state);
  mlir::Block* body = builder.createBlock(&function->getRegion(0), {}, types,
                                          std::vector(buffers.size(), location));
  for (mlir::Operation* op : ops) {
    mlir::IRMapping values;
    for (const mlir::Value input : inputs_of(op)) {
      auto buffer = std::ranges::find(buffers, input);
      if (buffer == buffers.end()) {
        buffer = std::ranges::find_if(buffers, [&](auto b) { return are_identical(b, input); });
      }
      if (buffer != buffers.end()) {
        values.map(input, body->getArgument(buffer - buffers.begin()));
      } else if (mlir::Operation* constant = constant_of(input)) {
        values.map(input, builder.clone(*constant)->getResult(0));
      } else {
        throw UserError("it uses a value from outside that is no constant");
      }
    }
    builder.clone(*op, values);
  }
  builder.create(location, builder.getStringAttr("func.return"), {});
  lower_to_loops(owner, function);
  const ImportedCode code = import_code(function, {}, arch);
  if (!code.graphs.empty() || code.statements.buffers.size() != buffers.size()) {
    throw UserError("it needs more than its operands");
  }
  return code.statements.kernels.front();
}

/// `op` with the zeroing of its result, which it does itself or something before it does.
std::optional<ir::Kernel> with_zeroing(Module& owner, mlir::Operation* op, const ir::Kernel& alone,
                                       const std::vector<mlir::Value>& buffers, int result,
                                       const arch::Architecture& arch) {
  ir::Kernel kernel = alone;
  if (alone.statements.size() == 1) {
    mlir::Operation* writer = last_writer(op, buffers[result]);
    if (writer == nullptr) return std::nullopt;
    try {
      kernel = extract(owner, {writer, op}, buffers, arch);
    } catch (const UserError&) {
      return std::nullopt;
    }
  }
  return clears_first(kernel, result) ? std::optional(kernel) : std::nullopt;
}

bool maps_in_one_step(const StatedProgram& sketch, const arch::Architecture& arch) {
  try {
    mapper::map(resolve(sketch), arch, {.max_ii = 1});
    return true;
  } catch (const UserError&) {
    return false;
  }
}

StatedProgram library_product(const ir::Kernel& kernel, const arch::Architecture& arch,
                              const Dataflows& dataflows) {
  const std::optional<mapper::Mapped> mapped = dataflows(kernel, arch);
  if (!mapped) throw UserError("the dataflow library has no program for its loops");
  StatedProgram sketch{mapped->program};
  for (const auto [node, placement] : llvm::zip(sketch.program.nodes, mapped->mapping.placements)) {
    node.tile = arch.tile(placement.tile).at;
  }
  return sketch;
}

struct Replacement {
  StatedProgram sketch;
  std::vector<mlir::Value> arguments;
};

/// Throws UserError, with the reason, where there is none.
Replacement find_replacement(Module& owner, mlir::Operation* op,
                             const std::vector<mlir::Value>& buffers, GemmStart start,
                             const arch::Architecture& arch, const Dataflows& dataflows) {
  std::optional<ir::Kernel> kernel = extract(owner, op, buffers, arch);
  if (kernel->statements.empty() || kernel->statements.size() > 2) {
    throw UserError("it does not make one sum of products");
  }
  const Product product = match_product(*kernel, kernel->statements.back());
  const bool overwrites = start == GemmStart::Zero || kernel->statements.size() == 2;
  if (overwrites) {
    kernel = with_zeroing(owner, op, *kernel, buffers, product.c.buffer, arch);
    if (!kernel) throw UserError("C is not provably zero before it");
  }
  std::optional<StatedProgram> sketch;
  if (overwrites) sketch = resident_product(*kernel, product, arch);
  if (!sketch || !maps_in_one_step(*sketch, arch))
    sketch = library_product(*kernel, arch, dataflows);
  Replacement found{*sketch};
  found.sketch.program.name = "gemm";
  for (tilearray::Tensor& tensor : found.sketch.program.tensors) {
    const int buffer = ir::buffer_index(*kernel, tensor.name);
    found.arguments.push_back(buffers[buffer]);
    tensor.name = buffer == product.c.buffer ? "C" : (buffer == product.a.buffer ? "A" : "B");
  }
  return found;
}

}  // namespace

Refused rewrite_gemm(EditableModule& document, OpId id, GemmStart start,
                     const arch::Architecture& arch, const Dataflows& dataflows) {
  EditableModule::State& state = document.state();
  mlir::Operation* op = state.ops[id];
  const auto ids = [&](const std::vector<mlir::Value>& values) {
    std::vector<ValueId> all;
    for (const mlir::Value value : values) all.push_back(state.values.id(value));
    return all;
  };
  std::vector<mlir::Value> buffers;
  llvm::copy_if(inputs_of(op), std::back_inserter(buffers), is_buffer);
  // A task lists an accumulated C twice, and the kernel takes the write.
  std::erase_if(buffers, [all = buffers](mlir::Value read) {
    return has_intent(read, Intent::Read) && llvm::any_of(all, [&](mlir::Value other) {
             return has_intent(other, Intent::Write) && are_identical(read, other);
           });
  });
  // An inner loop, or a fill, is not worth a remark.
  if (op->getParentOp() == nullptr || op->getName() == op->getParentOp()->getName() ||
      (buffers.size() < 2 && op->getNumResults() == 0)) {
    return "";
  }
  if (Refused reason = document.check_site(id, ids(buffers))) return reason;
  Replacement found;
  try {
    found = find_replacement(state.module, op, buffers, start, arch, dataflows);
  } catch (const UserError& mismatch) {
    return mismatch.what();
  }
  return document.replace_with_kernel(id, found.sketch, ids(found.arguments));
}

}  // namespace synapse::frontend
