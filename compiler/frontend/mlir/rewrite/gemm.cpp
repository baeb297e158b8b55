#include <mlir/IR/Builders.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/Transforms/RegionUtils.h>

#include <algorithm>

#include "compiler/frontend/mlir/input/function.h"
#include "compiler/frontend/mlir/input/prepare.h"
#include "compiler/frontend/mlir/patterns.h"
#include "compiler/frontend/mlir/rewrite/aliasing.h"
#include "compiler/frontend/mlir/rewrite/matrix_product.h"
#include "compiler/frontend/mlir/rewrite/state.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/nests/split.h"

// A candidate is copied to a function of its own and imported, so every spelling of a product
// becomes the same statement.
namespace synapse::frontend {
namespace {

llvm::SetVector<mlir::Value> inputs_of(mlir::Operation* op) {
  llvm::SetVector<mlir::Value> values(op->operand_begin(), op->operand_end());
  mlir::getUsedValuesDefinedAbove(op->getRegions(), values);
  return values;
}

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

/// A module may hold code that we cannot import, and the rest of it is still worth rewriting.
OrRefusal<ImportedCode> import_candidate(Module& owner, mlir::Operation* function,
                                         const arch::Architecture& arch) try {
  lower_to_loops(owner, function);
  return import_code(function, {}, arch);
} catch (const UserError& unreadable) {
  return refuse("{}", unreadable.what());
}

/// The operations, one after the other, as a kernel of `buffers`. Refuses those that use anything
/// else but constants.
OrRefusal<ir::Kernel> extract(Module& owner, llvm::ArrayRef<mlir::Operation*> ops,
                              const std::vector<mlir::Value>& buffers,
                              const arch::Architecture& arch) {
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
        return refuse("it uses a value from outside that is no constant");
      }
    }
    builder.clone(*op, values);
  }
  builder.create(location, builder.getStringAttr("func.return"), {});
  return import_candidate(owner, function, arch)
      .and_then([&](const ImportedCode& code) -> OrRefusal<ir::Kernel> {
        if (!code.graphs.empty() || code.statements.buffers.size() != buffers.size())
          return refuse("it needs more than its operands");
        return code.statements.kernels.front();
      });
}

/// The contraction of a kernel's last nest. It starts at zero only where that nest is the only one.
OrRefusal<loops::Contraction> last_contraction(const ir::Kernel& kernel) {
  const bool few = kernel.statements.size() <= 2;
  const auto items =
      few ? loops::split_by_dependences(kernel, nullptr) : std::vector<loops::Item>{};
  const auto* nest = items.empty() ? nullptr : std::get_if<loops::Nest>(&items.back().content);
  if (nest == nullptr) {
    return refuse(
        "it does not make one sum of products{}",
        kernel.statements.size() == 2 ? ", or C is not provably zero before it" : " in i32 or f32");
  }
  OrRefusal<loops::Contraction> contraction = loops::find_contraction(kernel, *nest);
  if (contraction &&
      ir::byte_size(contraction->left.tensor.type) + ir::byte_size(contraction->right.tensor.type) <
          8)
    return refuse("its factors are narrower than its sum");
  if (contraction && items.size() > 1) contraction->starts_at_zero = false;
  return contraction;
}

/// `op` with the zeroing of its result, which it does itself or something before it does.
std::optional<ir::Kernel> with_zeroing(Module& owner, mlir::Operation* op, const ir::Kernel& alone,
                                       const std::vector<mlir::Value>& buffers, int result,
                                       const arch::Architecture& arch) {
  OrRefusal<ir::Kernel> kernel = alone;
  if (alone.statements.size() == 1) {
    mlir::Operation* writer = last_writer(op, buffers[result]);
    if (writer == nullptr) return std::nullopt;
    kernel = extract(owner, {writer, op}, buffers, arch);
  }
  const OrRefusal<loops::Contraction> contraction = kernel.and_then(last_contraction);
  return contraction && contraction->starts_at_zero ? std::optional(*kernel) : std::nullopt;
}

StatedProgram with_tiles(const mapper::Mapped& mapped, const arch::Architecture& arch) {
  StatedProgram stated{mapped.program};
  for (const auto [node, placement] : llvm::zip(stated.program.nodes, mapped.mapping.placements)) {
    node.tile = arch.tile(placement.tile).at;
  }
  return stated;
}

struct Replacement {
  StatedProgram stated;
  std::vector<mlir::Value> arguments;
};

OrRefusal<Replacement> find_replacement(Module& owner, mlir::Operation* op,
                                        const std::vector<mlir::Value>& buffers, GemmStart start,
                                        const arch::Architecture& arch,
                                        const Dataflows& dataflows) {
  const OrRefusal<ir::Kernel> alone = extract(owner, op, buffers, arch);
  const OrRefusal<MatrixProduct> product =
      alone.and_then(last_contraction).and_then(as_matrix_product);
  if (!product) return pass_on(product);
  const int left = ir::buffer_index(*alone, product->contraction.left.tensor.name);
  const int result = ir::buffer_index(*alone, product->contraction.output.tensor.name);
  const bool overwrites = start == GemmStart::Zero || alone->statements.size() == 2;
  const std::optional<ir::Kernel> kernel =
      overwrites ? with_zeroing(owner, op, *alone, buffers, result, arch) : *alone;
  if (!kernel) return refuse("C is not provably zero before it");

  std::optional<StatedProgram> stated;
  if (overwrites) stated = resident_product(*kernel, *product, arch);
  if (!stated || !mapper::try_map(resolve(*stated), arch, {.max_ii = 1})) {
    const std::optional<mapper::Mapped> mapped = dataflows(*kernel, arch);
    if (!mapped) return refuse("no program for its loops maps on this architecture");
    stated = with_tiles(*mapped, arch);
  }
  Replacement found{*stated};
  found.stated.program.name = "gemm";
  for (tilearray::Tensor& tensor : found.stated.program.tensors) {
    const int buffer = ir::buffer_index(*kernel, tensor.name);
    found.arguments.push_back(buffers[buffer]);
    tensor.name = buffer == result ? "C" : (buffer == left ? "A" : "B");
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
  const auto found = find_replacement(state.module, op, buffers, start, arch, dataflows);
  if (!found) return found.error().reason;
  return document.replace_with_kernel(id, found->stated, ids(found->arguments));
}

}  // namespace synapse::frontend
