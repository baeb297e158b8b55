#include "compiler/frontend/mlir/input/prepare.h"

#include <mlir/IR/Builders.h>
#include <mlir/IR/DialectResourceBlobManager.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

#include <random>

#include "compiler/frontend/mlir/dialect/neura.h"
#include "compiler/frontend/mlir/input/counting_while.h"
#include "compiler/frontend/mlir/input/depth.h"
#include "compiler/frontend/mlir/input/element_types.h"
#include "compiler/frontend/mlir/input/expand.h"
#include "compiler/frontend/mlir/input/folders.h"
#include "compiler/frontend/mlir/input/narrow.h"
#include "compiler/frontend/mlir/input/rounding.h"
#include "compiler/frontend/mlir/input/snapshots.h"
#include "compiler/frontend/mlir/kernel/reader.h"
#include "compiler/frontend/mlir/scalar/lower.h"
#include "compiler/frontend/mlir/tosa/lower.h"
#include "compiler/ir/narrow_float.h"

namespace synapse::frontend {
namespace {

constexpr int kMaxCallDepth = 32;
constexpr int kMaxInlined = 1'000'000;
constexpr std::int64_t kMaxWeights = std::int64_t{1} << 28;

bool is_definition(mlir::Operation* op) {
  return name_of(op) == "func.func" && !op->getRegion(0).empty();
}

std::string symbol(mlir::Operation* op) { return mlir::SymbolTable::getSymbolName(op).str(); }

/// Small enough that the sums of a deep network stay finite.
mlir::Attribute seeded_weights(mlir::ShapedType type, mlir::Operation* op,
                               std::mt19937_64& random) {
  const ir::Type element = scalar_type(type.getElementType(), op);
  if (type.getNumElements() > kMaxWeights) fail(op, "a constant can have 2^28 elements at most");
  std::vector<char> bytes;
  const auto push = [&](auto value, std::size_t size) {
    const char* start = reinterpret_cast<const char*>(&value);
    bytes.insert(bytes.end(), start, start + size);
  };
  const std::size_t size = type.getElementType().isIndex() ? 8 : ir::byte_size(element);
  const std::int64_t count =
      element == ir::Type::I1 ? (type.getNumElements() + 7) / 8 : type.getNumElements();
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t draw = static_cast<std::int64_t>(random() % 257) - 128;
    if (element == ir::Type::F32) {
      push(static_cast<float>(draw) / 256, size);
    } else if (ir::is_narrow_float(element)) {
      push(ir::to_narrow_bits(element, static_cast<float>(draw) / 256), size);
    } else if (element == ir::Type::F64) {
      push(static_cast<double>(draw) / 256, size);
    } else {
      push(element == ir::Type::I1 ? draw : draw / 16, size);
    }
  }
  return mlir::DenseElementsAttr::getFromRawBuffer(type, bytes);
}

mlir::Attribute stored_weights(mlir::ShapedType type, mlir::Operation* op,
                               llvm::ArrayRef<char> bytes) {
  scalar_type(type.getElementType(), op);
  if (const mlir::Attribute weights = dense_elements(type, bytes)) return weights;
  fail(op, "the resource has {} bytes, which is not the size of {}", bytes.size(), to_text(type));
}

/// The region whose operations `op` merely runs, if it is such a wrapper.
mlir::Region* wrapped_region(mlir::Operation* op) {
  if (name_of(op) == "taskflow.task" || name_of(op) == "scf.execute_region") {
    return &op->getRegion(0);
  }
  if (name_of(op) == "neura.kernel" && !is_graph(op)) {
    if (!llvm::cast<neura::KernelOp>(op).getIterArgsInit().empty()) {
      fail(op, "a kernel's iter_args are not supported; use those of a loop");
    }
    return &op->getRegion(0);
  }
  if (name_of(op) != "func.call") return nullptr;
  const auto callee = op->getAttrOfType<mlir::FlatSymbolRefAttr>("callee");
  mlir::Operation* function = mlir::SymbolTable::lookupNearestSymbolFrom(op, callee);
  if (!is_definition(function)) fail(op, "@{} has no body to compile", symbol(function));
  return &function->getRegion(0);
}

/// Inlines every wrapper in or at `op`, which may thus be erased. `op` lies in `calls` wrappers and
/// `regions` other regions, and `inlined` counts the copies.
void flatten(mlir::Operation* op, int calls, int regions, int& inlined) {
  if (regions > kMaxNesting)
    fail(op, "with calls inlined, regions nest more than {} deep", kMaxNesting);
  mlir::Region* region = wrapped_region(op);
  if (region == nullptr) {
    for (mlir::Region& inner : op->getRegions()) {
      for (mlir::Operation& child : llvm::make_early_inc_range(inner.getOps())) {
        flatten(&child, calls, regions + 1, inlined);
      }
    }
    return;
  }
  if (calls > kMaxCallDepth) fail(op, "calls recurse, or nest more than {} deep", kMaxCallDepth);
  if (!region->hasOneBlock()) fail(op, "these branches cannot be made into conditions and loops");
  refuse_unread(region->front().getTerminator());
  mlir::IRMapping values;
  values.map(region->getArguments(), op->getOperands());
  mlir::OpBuilder builder(op);
  std::vector<mlir::Operation*> copies;
  for (mlir::Operation& inner : region->front().without_terminator()) {
    // Only a kernel's graph region can use a value before its definition.
    for (mlir::Value operand : inner.getOperands()) {
      if (operand.getParentRegion() == region && !values.contains(operand)) {
        fail(&inner, "a value is used before it is defined");
      }
    }
    inner.walk([&](mlir::Operation*) { ++inlined; });
    if (inlined > kMaxInlined)
      fail(op, "inlining calls makes more than {} operations; use loops", kMaxInlined);
    copies.push_back(builder.clone(inner, values));
  }
  const mlir::OperandRange yielded = region->front().getTerminator()->getOperands();
  for (auto [result, value] : llvm::zip(op->getResults(), yielded.take_back(op->getNumResults()))) {
    result.replaceAllUsesWith(values.lookupOrDefault(value));
  }
  op->erase();
  for (mlir::Operation* copy : copies) flatten(copy, calls + 1, regions, inlined);
}

bool is_tensor(mlir::Type type) { return llvm::isa<mlir::TensorType>(type); }

void rewrite_as_loops(Module& owner, mlir::Operation* function, bool f64_as_f32, bool has_exits) {
  auto module = function->getParentOfType<mlir::ModuleOp>();
  lift_branches(owner, module);
  replace_library_calls(module);
  int inlined = 0;
  flatten(function, 0, 0, inlined);
  refuse_unread(function);
  check_chains(function);
  for (mlir::Operation& op : llvm::make_early_inc_range(module.getOps())) {
    if (&op != function && name_of(&op) != "memref.global") op.erase();
  }
  drop_signs(module);
  if (f64_as_f32) narrow_floats(module);

  erase_empty_loops(function);
  protect_snapshots(function);
  if (!has_exits) replace_counting_whiles(function);
  expand_operations(function);

  bool tensors = false;
  bool lower_affine = false;
  bool passes_memref = false;
  function->walk([&](mlir::Operation* op) {
    lower_affine |=
        name_of(op) == "affine.delinearize_index" ||
        (name_of(op) == "affine.parallel" && op->getNumResults() > 0) ||
        (name_of(op).starts_with("affine.") && llvm::any_of(op->getResultTypes(), is_tensor));
    passes_memref |= op->getNumRegions() > 0 &&
                     llvm::any_of(op->getResultTypes(), llvm::IsaPred<mlir::MemRefType>);
    tensors |= llvm::any_of(op->getResultTypes(), is_tensor);
    // The array wraps and rounds strictly, so the reference may not assume otherwise.
    mlir::NamedAttrList attributes(op->getAttrDictionary());
    if (attributes.erase("fastmath") || attributes.erase("overflowFlags")) {
      mlir::OperationState plain(op->getLoc(), op->getName(), op->getOperands(),
                                 op->getResultTypes(), attributes);
      op->replaceAllUsesWith(mlir::OpBuilder(op).create(plain));
      op->erase();
    }
  });
  auto signature = llvm::cast<mlir::FunctionOpInterface>(function);
  for (const mlir::BlockArgument argument : signature.getArguments()) {
    if (!is_tensor(argument.getType())) continue;
    tensors = true;
    signature.setArgAttr(argument.getArgNumber(), "bufferization.writable",
                         mlir::BoolAttr::get(owner.context(), false));
  }
  hide_from_folders(function);
  if (lower_affine) owner.run_passes(module, "affine-expand-index-ops,lower-affine");
  lower_tosa(owner, function);
  if (tensors) {
    owner.run_passes(
        module,
        "convert-elementwise-to-linalg,empty-tensor-to-alloc-tensor,"
        "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "
        "function-boundary-type-conversion=identity-layout-map}");
    // A copy keeps the meaning of a tensor, but not of a memref that others can see.
    if (!passes_memref) pass_buffers_by_copy(function);
  }
  assert_equal_sizes(function);
  owner.run_passes(module,
                   "convert-bufferization-to-memref,scf-forall-to-for,convert-linalg-to-loops");
  erase_empty_loops(function);
  expand_roundings(function);
  compute_in_f32(function);
  narrow_extreme_indices(function);
}

}  // namespace

mlir::Operation* entry_function(mlir::ModuleOp module, const std::string& name) {
  std::vector<mlir::Operation*> candidates;
  std::string names;
  module.walk([&](mlir::Operation* op) {
    if (!is_definition(op)) return;
    names += (names.empty() ? "" : ", ") + symbol(op);
    const bool called = !mlir::SymbolTable::symbolKnownUseEmpty(op, op->getParentOp());
    if (name.empty() ? !called : name == symbol(op) || name == "@" + symbol(op)) {
      candidates.push_back(op);
    }
  });
  if (names.empty()) fail(module, "there is no func.func with a body");
  if (candidates.size() > 1) {
    std::erase_if(candidates, [](mlir::Operation* op) {
      return mlir::SymbolTable::getSymbolVisibility(op) != mlir::SymbolTable::Visibility::Public;
    });
  }
  if (candidates.size() == 1) return candidates.front();
  if (name.empty()) fail(module, "choose a function with --function: {}", names);
  fail(module, "there is no function {}; --function can be {}", name, names);
}

std::vector<std::string> resolve_weights(mlir::Operation* root, std::uint64_t seed) {
  std::vector<std::string> warnings;
  std::mt19937_64 random(seed);
  root->walk([&](mlir::Operation* op) {
    for (const char* key : {"value", "initial_value"}) {
      const auto resource = op->getAttrOfType<mlir::DenseResourceElementsAttr>(key);
      if (!resource) continue;
      if (const mlir::AsmResourceBlob* blob = resource.getRawHandle().getBlob()) {
        op->setAttr(key, stored_weights(resource.getType(), op, blob->getData()));
        continue;
      }
      op->setAttr(key, seeded_weights(resource.getType(), op, random));
      warnings.push_back(fmt::format("{}: the weights of {} are elided; using seeded data",
                                     position(op->getLoc()), to_text(resource.getType())));
    }
  });
  return warnings;
}

void lower_to_loops(Module& owner, mlir::Operation* function, bool f64_as_f32, bool has_exits) {
  owner.guarded([&] { rewrite_as_loops(owner, function, f64_as_f32, has_exits); });
}

}  // namespace synapse::frontend
