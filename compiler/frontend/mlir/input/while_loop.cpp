#include "compiler/frontend/mlir/input/while_loop.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/IRMapping.h>

#include <optional>

namespace synapse::frontend {
namespace {

namespace arith = mlir::arith;
namespace scf = mlir::scf;

struct Counting {
  unsigned counter = 0;  ///< Its position among the carried values.
  mlir::Value bound;
  mlir::Value step;
  bool includes_bound = false;
};

void hoist_constants(scf::WhileOp loop) {
  for (mlir::Region& region : loop->getRegions()) {
    for (auto constant : llvm::make_early_inc_range(region.getOps<arith::ConstantOp>())) {
      constant->moveBefore(loop);
    }
  }
}

std::optional<Counting> find_counting(scf::WhileOp loop) {
  mlir::Block* before = loop.getBeforeBody();
  const auto is_carried = [&](mlir::Value value) {
    return llvm::is_contained(before->getArguments(), value);
  };
  const auto is_fixed = [&](mlir::Value value) {
    return !loop->isAncestor(value.getParentBlock()->getParentOp());
  };
  const mlir::OperandRange passed = loop.getConditionOp().getArgs();
  auto test = loop.getConditionOp().getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || before->getOperations().size() != 2 || !llvm::all_of(passed, is_carried)) return {};
  using enum arith::CmpIPredicate;
  const arith::CmpIPredicate order = test.getPredicate();
  if (order != slt && order != sle && order != sgt && order != sge) return {};
  const bool is_mirrored = order == sgt || order == sge;
  const mlir::Value counter = test.getOperand(is_mirrored ? 1 : 0);
  const mlir::Value bound = test.getOperand(is_mirrored ? 0 : 1);
  if (!is_carried(counter) || !is_fixed(bound)) return {};
  const unsigned position = llvm::cast<mlir::BlockArgument>(counter).getArgNumber();
  auto next = loop.getYieldOp().getOperand(position).getDefiningOp<arith::AddIOp>();
  for (const auto [source, inside] : llvm::zip(passed, loop.getAfterArguments())) {
    for (int side = 0; next && source == counter && side < 2; ++side) {
      if (next.getOperand(side) != inside || !is_fixed(next.getOperand(1 - side))) continue;
      return Counting{position, bound, next.getOperand(1 - side), order == sle || order == sge};
    }
  }
  return {};
}

/// The counter's first value that fails the test.
mlir::Value final_count(mlir::OpBuilder& builder, scf::ForOp loop) {
  const mlir::Location at = loop.getLoc();
  const mlir::Value start = loop.getLowerBound();
  const mlir::Value end = builder.create<arith::MaxSIOp>(at, start, loop.getUpperBound());
  const mlir::Value length = builder.create<arith::SubIOp>(at, end, start);
  const mlir::Value trips = builder.create<arith::CeilDivSIOp>(at, length, loop.getStep());
  return builder.create<arith::AddIOp>(at, start,
                                       builder.create<arith::MulIOp>(at, trips, loop.getStep()));
}

}  // namespace

void replace_with_counted_loop(mlir::Operation* op) {
  auto loop = llvm::cast<scf::WhileOp>(op);
  hoist_constants(loop);
  const std::optional<Counting> counting = find_counting(loop);
  if (!counting) {
    fail(op, "an scf.while must count up to a bound; loop to a limit, and guard with scf.if");
  }
  const auto without_counter = [&](mlir::ValueRange values) {
    llvm::SmallVector<mlir::Value> others(values);
    others.erase(others.begin() + counting->counter);
    return others;
  };
  // What the condition passes on, where the counter and the other carried values are these.
  const auto passed = [&](mlir::Value counter, mlir::ValueRange others) {
    llvm::SmallVector<mlir::Value> carried(others);
    carried.insert(carried.begin() + counting->counter, counter);
    return llvm::map_to_vector(loop.getConditionOp().getArgs(), [&](mlir::Value value) {
      return carried[llvm::cast<mlir::BlockArgument>(value).getArgNumber()];
    });
  };
  const auto fill = [&](mlir::OpBuilder& inside, mlir::Location at, mlir::Value counter,
                        mlir::ValueRange others) {
    mlir::IRMapping values;
    values.map(loop.getAfterArguments(), passed(counter, others));
    for (mlir::Operation& inner : loop.getAfterBody()->without_terminator()) {
      inside.clone(inner, values);
    }
    llvm::SmallVector<mlir::Value> next = without_counter(loop.getYieldOp().getOperands());
    for (mlir::Value& value : next) value = values.lookupOrDefault(value);
    inside.create<scf::YieldOp>(at, next);
  };

  mlir::OpBuilder builder(op);
  mlir::Value bound = counting->bound;
  if (counting->includes_bound) {
    const mlir::Value one =
        builder.create<arith::ConstantOp>(op->getLoc(), builder.getIntegerAttr(bound.getType(), 1));
    bound = builder.create<arith::AddIOp>(op->getLoc(), bound, one);
  }
  auto counted = builder.create<scf::ForOp>(op->getLoc(), loop.getInits()[counting->counter], bound,
                                            counting->step, without_counter(loop.getInits()), fill);
  op->replaceAllUsesWith(passed(final_count(builder, counted), counted.getResults()));
  op->erase();
}

}  // namespace synapse::frontend
