#include "compiler/frontend/mlir/input/counting_while.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/IRMapping.h>

#include <optional>
#include <utility>

#include "compiler/frontend/mlir/input/inserter.h"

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

/// The bound that the loop stays below, and the counter's first value that fails the test.
/// Asserts that neither wraps around, as the source's counter would then go on from below.
std::pair<mlir::Value, mlir::Value> loop_ends(mlir::Operation* op, mlir::Value start,
                                              const Counting& counting) {
  Inserter inserter(op);
  const mlir::Type own = start.getType();
  const int bits = own.isIndex() ? 32 : 8 * ir::byte_size(scalar_type(own, op));
  // In a wider type, the distance between narrow bounds stays affine.
  const mlir::Type type = bits < 32 ? inserter.getI32Type() : own;
  const auto wide = [&](mlir::Value value) { return inserter.convert("arith.extsi", value, type); };
  const auto add_without_wrapping = [&](mlir::Value value, mlir::Value more) {
    const mlir::Value room =
        inserter.apply("arith.subi", {inserter.integer(llvm::maxIntN(bits), type), more});
    inserter.assert_that(
        inserter.create<arith::CmpIOp>(op->getLoc(), arith::CmpIPredicate::sle, value, room),
        "the counter of this scf.while does not wrap around");
    return inserter.apply("arith.addi", {value, more});
  };
  mlir::Value bound = wide(counting.bound);
  if (counting.includes_bound) bound = add_without_wrapping(bound, inserter.integer(1, type));
  const mlir::Value step = wide(counting.step);
  const mlir::Value end = inserter.apply("arith.maxsi", {wide(start), bound});
  const mlir::Value length = inserter.apply("arith.subi", {end, wide(start)});
  const mlir::Value to_next =
      inserter.apply("arith.subi", {step, inserter.apply("arith.remui", {length, step})});
  const mlir::Value last =
      add_without_wrapping(end, inserter.apply("arith.remui", {to_next, step}));
  return {inserter.convert("arith.trunci", bound, own),
          inserter.convert("arith.trunci", last, own)};
}

void replace_if_counting(scf::WhileOp loop) {
  mlir::Operation* op = loop;
  hoist_constants(loop);
  const std::optional<Counting> counting = find_counting(loop);
  if (!counting) return;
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

  const mlir::Value start = loop.getInits()[counting->counter];
  const auto [bound, final_count] = loop_ends(op, start, *counting);
  auto counted = mlir::OpBuilder(op).create<scf::ForOp>(op->getLoc(), start, bound, counting->step,
                                                        without_counter(loop.getInits()), fill);
  op->replaceAllUsesWith(passed(final_count, counted.getResults()));
  op->erase();
}

}  // namespace

void replace_counting_whiles(mlir::Operation* function) { function->walk(replace_if_counting); }

}  // namespace synapse::frontend
