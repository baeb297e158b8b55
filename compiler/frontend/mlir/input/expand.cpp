#include "compiler/frontend/mlir/input/expand.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Linalg/IR/LinalgInterfaces.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Tensor/Transforms/Transforms.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

#include <map>

#include "compiler/frontend/mlir/input/inserter.h"
#include "compiler/frontend/mlir/input/library.h"
#include "compiler/frontend/mlir/input/rounding.h"

namespace synapse::frontend {
namespace {

struct LibraryFunction {
  std::string_view operation;
  unsigned operands = 1;
};

// clang-format off
const std::map<std::string_view, LibraryFunction> kLibraryFunctions = {
    {"acos", {"math.acos"}}, {"acosh", {"math.acosh"}}, {"asin", {"math.asin"}},
    {"asinh", {"math.asinh"}}, {"atan", {"math.atan"}}, {"atan2", {"math.atan2", 2}},
    {"atanh", {"math.atanh"}}, {"cbrt", {"math.cbrt"}}, {"ceil", {"math.ceil"}},
    {"copysign", {"math.copysign", 2}}, {"cos", {"math.cos"}}, {"cosh", {"math.cosh"}},
    {"erf", {"math.erf"}}, {"exp", {"math.exp"}}, {"exp2", {"math.exp2"}},
    {"expm1", {"math.expm1"}}, {"fabs", {"math.absf"}}, {"floor", {"math.floor"}},
    {"fmax", {"arith.maxnumf", 2}}, {"fmin", {"arith.minnumf", 2}}, {"fmod", {"arith.remf", 2}},
    {"log", {"math.log"}}, {"log10", {"math.log10"}}, {"log1p", {"math.log1p"}},
    {"log2", {"math.log2"}}, {"pow", {"math.powf", 2}}, {"round", {"math.round"}},
    {"sin", {"math.sin"}}, {"sinh", {"math.sinh"}}, {"sqrt", {"math.sqrt"}}, {"tan", {"math.tan"}},
    {"fma", {"math.fma", 3}}, {"nearbyint", {"math.roundeven"}}, {"rint", {"math.roundeven"}},
    {"tanh", {"math.tanh"}}, {"trunc", {"math.trunc"}},
};
// clang-format on

void expand_update(Inserter& inserter, mlir::memref::AtomicRMWOp update) {
  const mlir::Location location = update.getLoc();
  const mlir::Value old =
      inserter.create<mlir::memref::LoadOp>(location, update.getMemref(), update.getIndices());
  mlir::Value value = update.getValue();
  if (update.getKind() != mlir::arith::AtomicRMWKind::assign) {
    value = mlir::arith::getReductionOp(update.getKind(), inserter, location, old, value);
  }
  if (!value) fail(update, "write this update as a load and a store");
  inserter.create<mlir::memref::StoreOp>(location, value, update.getMemref(), update.getIndices());
  inserter.replaceOp(update, old);
}

/// Replaces an operation that writes its last buffer by the same on tensors, which it returns.
mlir::Operation* on_tensors(Inserter& inserter, mlir::Operation* op) {
  const auto flag = [&](llvm::StringRef key) {
    return inserter.getNamedAttr(key, inserter.getUnitAttr());
  };
  llvm::SmallVector<mlir::Value> tensors;
  for (const mlir::Value buffer : op->getOperands()) {
    const mlir::Type type = mlir::memref::getTensorTypeFromMemRefType(buffer.getType());
    tensors.push_back(
        inserter.add("bufferization.to_tensor", buffer, type, flag("restrict"))->getResult(0));
  }
  mlir::Operation* made =
      inserter.add(op->getName().getStringRef(), tensors, tensors.back().getType(),
                   op->getAttrDictionary().getValue());
  inserter.add("bufferization.materialize_in_destination",
               {made->getResult(0), op->getOperands().back()}, {}, flag("writable"));
  op->erase();
  inserter.setInsertionPoint(made);
  return made;
}

void decompose(Inserter& inserter, mlir::Operation* op) {
  inserter.load({"math", "tensor"});
  const auto parts =
      llvm::cast<mlir::linalg::AggregatedOpInterface>(op).decomposeOperation(inserter);
  if (mlir::succeeded(parts)) inserter.replaceOp(op, *parts);
}

/// The buffer that loops only hand on.
mlir::Value before_loops(mlir::Value buffer) {
  while (auto loop = buffer.getDefiningOp<mlir::scf::ForOp>()) {
    buffer = loop.getTiedLoopInit(llvm::cast<mlir::OpResult>(buffer))->get();
  }
  return buffer;
}

void carry_by_copy(mlir::scf::ForOp loop) {
  mlir::Operation* yield = loop.getBody()->getTerminator();
  for (auto [given, next] : llvm::zip(loop.getRegionIterArgs(), yield->getOpOperands())) {
    if (!llvm::isa<mlir::MemRefType>(given.getType())) continue;
    const mlir::Value source = before_loops(next.get());
    if (source != given) Inserter(yield).add("memref.copy", {source, given}, {});
    next.set(given);
  }
}

void carry_by_copy(mlir::scf::WhileOp loop) {
  for (auto [passed, given] :
       llvm::zip(loop.getConditionOp().getArgs(), loop.getAfterArguments())) {
    const auto carried = llvm::dyn_cast<mlir::BlockArgument>(passed);
    if (!llvm::isa<mlir::MemRefType>(given.getType()) || !carried ||
        carried.getOwner() != loop.getBeforeBody())
      continue;
    mlir::OpOperand& next = loop.getYieldOp()->getOpOperand(carried.getArgNumber());
    const mlir::Value source = before_loops(next.get());
    if (source != given) Inserter(loop.getYieldOp()).add("memref.copy", {source, given}, {});
    next.set(given);
  }
}

void choose_by_copy(mlir::scf::IfOp choice) {
  for (mlir::OpResult result : choice.getResults()) {
    const auto type = llvm::dyn_cast<mlir::MemRefType>(result.getType());
    if (!type) continue;
    const unsigned i = result.getResultNumber();
    mlir::Operation* const yields[] = {choice.thenYield(), choice.elseYield()};
    mlir::Value chosen = before_loops(yields[0]->getOperand(i));
    if (chosen != before_loops(yields[1]->getOperand(i))) {
      if (!type.hasStaticShape()) continue;
      Inserter inserter(choice);
      const mlir::Value fresh = inserter.create<mlir::memref::AllocOp>(
          choice.getLoc(), mlir::MemRefType::get(type.getShape(), type.getElementType()));
      chosen = inserter.createOrFold<mlir::memref::CastOp>(choice.getLoc(), type, fresh);
      for (mlir::Operation* yield : yields) {
        Inserter(yield).add("memref.copy", {yield->getOperand(i), fresh}, {});
      }
    }
    result.replaceAllUsesWith(chosen);
  }
}

mlir::scf::IfOp as_branch(mlir::arith::SelectOp select) {
  Inserter inserter(select);
  inserter.load({"scf"});
  const auto giving = [](mlir::Value value) {
    return [value](mlir::OpBuilder& builder, mlir::Location location) {
      builder.create<mlir::scf::YieldOp>(location, value);
    };
  };
  auto choice = inserter.create<mlir::scf::IfOp>(select.getLoc(), select.getCondition(),
                                                 giving(select.getTrueValue()),
                                                 giving(select.getFalseValue()));
  inserter.replaceOp(select, choice);
  return choice;
}

/// The results of the cases from this one on.
llvm::SmallVector<mlir::Value> as_branches(Inserter& inserter, mlir::scf::IndexSwitchOp choice,
                                           unsigned first) {
  const auto take = [&](mlir::Region& region) {
    mlir::Operation* yield = region.front().getTerminator();
    llvm::SmallVector<mlir::Value> values(yield->getOperands());
    yield->erase();
    inserter.getInsertionBlock()->getOperations().splice(inserter.getInsertionPoint(),
                                                         region.front().getOperations());
    return values;
  };
  if (first == choice.getNumCases()) return take(choice.getDefaultRegion());
  const mlir::Location at = choice.getLoc();
  const mlir::Value matches = inserter.create<mlir::arith::CmpIOp>(
      at, mlir::arith::CmpIPredicate::eq, choice.getArg(),
      inserter.integer(choice.getCases()[first], inserter.getIndexType()));
  auto branch = inserter.create<mlir::scf::IfOp>(at, choice.getResultTypes(), matches, true, true);
  inserter.setInsertionPointToEnd(branch.thenBlock());
  inserter.create<mlir::scf::YieldOp>(at, take(choice.getCaseRegions()[first]));
  inserter.setInsertionPointToEnd(branch.elseBlock());
  const llvm::SmallVector<mlir::Value> others = as_branches(inserter, choice, first + 1);
  inserter.setInsertionPointToEnd(branch.elseBlock());
  inserter.create<mlir::scf::YieldOp>(at, others);
  return branch.getResults();
}

void expand_operation(mlir::Operation* op) {
  Inserter inserter(op);
  const std::string_view name = name_of(op);
  const mlir::TypeRange types = op->getResultTypes();
  if (llvm::isa<mlir::linalg::AggregatedOpInterface>(op)) {
    decompose(inserter, types.empty() ? on_tensors(inserter, op) : op);
  } else if (name == "tensor.concat") {
    mlir::RewritePatternSet patterns(op->getContext());
    mlir::tensor::populateDecomposeTensorConcatPatterns(patterns);
    // By default the driver goes on to the users, and would erase them under the walk.
    mlir::GreedyRewriteConfig only_this;
    only_this.strictMode = mlir::GreedyRewriteStrictness::ExistingOps;
    (void)mlir::applyOpPatternsAndFold(op, std::move(patterns), only_this);
  } else if (name == "arith.select" && llvm::isa<mlir::MemRefType>(types[0])) {
    as_branch(llvm::cast<mlir::arith::SelectOp>(op));
  } else if (auto choice = llvm::dyn_cast<mlir::scf::IndexSwitchOp>(op)) {
    inserter.replaceOp(op, as_branches(inserter, choice, 0));
  } else if (auto update = llvm::dyn_cast<mlir::memref::AtomicRMWOp>(op)) {
    expand_update(inserter, update);
  } else if (name == "math.fpowi") {
    expand_power_if_exact(op);
  } else if ((name == "llvm.mlir.undef" || name == "ub.poison") && types[0].isIntOrIndexOrFloat()) {
    const mlir::NamedAttribute zero =
        inserter.getNamedAttr("value", inserter.getZeroAttr(types[0]));
    inserter.replaceOp(op, inserter.add("arith.constant", {}, types, zero));
  }
}

}  // namespace

bool is_library_function(std::string_view name) { return kLibraryFunctions.contains(name); }

void replace_library_calls(mlir::Operation* function) {
  function->walk([](mlir::Operation* op) {
    if (name_of(op) != "func.call" || op->getNumResults() != 1) return;
    const auto callee = op->getAttrOfType<mlir::FlatSymbolRefAttr>("callee");
    if (!mlir::SymbolTable::lookupNearestSymbolFrom(op, callee)->getRegion(0).empty()) return;
    const mlir::Type type = op->getResult(0).getType();
    llvm::StringRef name = callee.getValue();
    if (!type.isF64() && !(type.isF32() && name.consume_back("f"))) return;
    const auto known = kLibraryFunctions.find(name);
    if (known == kLibraryFunctions.end() ||
        !llvm::equal(op->getOperandTypes(), std::vector(known->second.operands, type))) {
      return;
    }
    Inserter inserter(op);
    inserter.replaceOp(op, inserter.add(known->second.operation, op->getOperands(), type));
  });
}

void expand_operations(mlir::Operation* function) { function->walk(expand_operation); }

void pass_buffers_by_copy(mlir::Operation* function) {
  function->walk([](mlir::Operation* op) {
    if (auto loop = llvm::dyn_cast<mlir::scf::ForOp>(op)) {
      carry_by_copy(loop);
    } else if (auto tested = llvm::dyn_cast<mlir::scf::WhileOp>(op)) {
      carry_by_copy(tested);
    } else if (auto choice = llvm::dyn_cast<mlir::scf::IfOp>(op)) {
      choose_by_copy(choice);
    } else if (auto select = llvm::dyn_cast<mlir::arith::SelectOp>(op);
               select && llvm::isa<mlir::MemRefType>(select.getType())) {
      choose_by_copy(as_branch(select));
    }
  });
}

void narrow_extreme_indices(mlir::Operation* function) {
  function->walk([](mlir::arith::ConstantIndexOp constant) {
    if (constant.value() != INT64_MAX && constant.value() != INT64_MIN) return;
    constant.setValueAttr(
        mlir::IntegerAttr::get(constant.getType(), constant.value() > 0 ? INT32_MAX : INT32_MIN));
  });
}

void assert_equal_sizes(mlir::Operation* function) {
  function->walk([](mlir::linalg::LinalgOp op) {
    if (!op.hasDynamicShape() || !op.hasPureBufferSemantics()) return;
    Inserter inserter(op);
    std::map<unsigned, mlir::Value> sizes;
    for (mlir::OpOperand& operand : op->getOpOperands()) {
      for (const auto [i, result] :
           llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults())) {
        const auto loop = llvm::dyn_cast<mlir::AffineDimExpr>(result);
        if (!loop) continue;
        const mlir::Value size =
            inserter.create<mlir::memref::DimOp>(op.getLoc(), operand.get(), i);
        const auto [first, is_new] = sizes.try_emplace(loop.getPosition(), size);
        if (is_new) continue;
        const mlir::Value equal = inserter.create<mlir::arith::CmpIOp>(
            op.getLoc(), mlir::arith::CmpIPredicate::eq, first->second, size);
        inserter.assert_that(equal, fmt::format("dimension {} of operand {} fits the others of {}",
                                                i, operand.getOperandNumber(), name_of(op)));
      }
    }
  });
}

}  // namespace synapse::frontend
