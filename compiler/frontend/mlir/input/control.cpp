#include "compiler/frontend/mlir/input/control.h"

#include <llvm/Support/SaveAndRestore.h>
#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/IntegerSet.h>

#include <map>
#include <utility>

namespace synapse::frontend {
namespace {

namespace affine = mlir::affine;
namespace scf = mlir::scf;
using ir::OpKind;

/// The most iterations that a function's unrolled loops have together. Each is mapped apart.
constexpr std::int64_t kMaxUnrolled = 64;

struct Range {
  Scalar lower;
  Scalar upper;
  std::int64_t step;
};

/// For each subscript of an access, the value that it is but for a cast, or else null.
std::vector<mlir::Value> plain_subscripts(mlir::Operation* op) {
  std::vector<mlir::Value> values;
  const auto indices = [&] { return op->getOperands().drop_front(2 - op->getNumResults()); };
  if (llvm::isa<mlir::memref::LoadOp, mlir::memref::StoreOp>(op)) {
    llvm::append_range(values, indices());
  } else if (llvm::isa<affine::AffineLoadOp, affine::AffineStoreOp>(op)) {
    for (auto result : op->getAttrOfType<mlir::AffineMapAttr>("map").getValue().getResults()) {
      const auto dimension = llvm::dyn_cast<mlir::AffineDimExpr>(result);
      values.push_back(dimension ? indices()[dimension.getPosition()] : mlir::Value());
    }
  }
  for (mlir::Value& value : values) {
    if (auto cast = value ? value.getDefiningOp<mlir::arith::IndexCastOp>() : nullptr) {
      value = cast.getIn();
    }
  }
  return values;
}

class ControlImporter {
 public:
  ControlImporter(Scope& scope, const OtherOperation& other)
      : scope_(scope), body_(scope.body), graph_(scope.body.graph), other_(other) {}

  /// Returns what the block yields.
  mlir::ValueRange block(mlir::Block& content) {
    for (mlir::Operation& op : content.without_terminator()) {
      at_line_of(body_, &op, [&] {
        if (import_arithmetic(scope_, &op) || import_memory(scope_, &op) || affine_value(&op) ||
            control(&op) || other_(&op)) {
          return;
        }
        throw Refusal("{} is not supported; docs/mlir.md lists the operations that are",
                      name_of(&op));
      });
    }
    return content.getTerminator()->getOperands();
  }

 private:
  Scalar reduce(OpKind kind, const Subscripts& values) {
    if (values.empty()) throw Refusal("the affine map has no result");
    Scalar result = values.front();
    for (const Scalar value : llvm::drop_begin(values)) result = graph_.apply(kind, result, value);
    return result;
  }

  std::int64_t step(mlir::Value value) {
    const std::optional<std::int64_t> constant = graph_.constant(scope_.scalar(value));
    if (constant <= 0) throw Refusal("a loop's step must be a positive constant");
    return *constant;
  }

  bool affine_value(mlir::Operation* op) {
    const auto define = [&](Scalar value) { scope_.scalars[op->getResult(0)] = value; };
    if (auto load = llvm::dyn_cast<affine::AffineLoadOp>(op)) {
      define(read(body_, scope_.view(load.getMemRef()),
                  scope_.evaluate(load.getAffineMap(), load.getMapOperands())));
    } else if (auto store = llvm::dyn_cast<affine::AffineStoreOp>(op)) {
      write(body_, scope_.view(store.getMemRef()),
            scope_.evaluate(store.getAffineMap(), store.getMapOperands()),
            scope_.scalar(store.getValue()));
    } else if (llvm::isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op)) {
      const mlir::AffineMap map = op->getAttrOfType<mlir::AffineMapAttr>("map").getValue();
      define(reduce(llvm::isa<affine::AffineMinOp>(op) ? OpKind::Min : OpKind::Max,
                    scope_.evaluate(map, op->getOperands())));
    } else {
      return llvm::isa<affine::AffinePrefetchOp>(op);
    }
    return true;
  }

  Range affine_range(mlir::AffineMap lower, mlir::ValueRange lower_operands, mlir::AffineMap upper,
                     mlir::ValueRange upper_operands, std::int64_t stride) {
    if (stride <= 0) throw Refusal("a loop's step must be a positive constant");
    return {reduce(OpKind::Max, scope_.evaluate(lower, lower_operands)),
            reduce(OpKind::Min, scope_.evaluate(upper, upper_operands)), stride};
  }

  Scalar membership(affine::AffineIfOp op) {
    const mlir::IntegerSet set = op.getIntegerSet();
    const Subscripts operands = scope_.list(op.getOperands());
    Subscripts tests;
    for (const auto [constraint, is_equality] : llvm::zip(set.getConstraints(), set.getEqFlags())) {
      tests.push_back(graph_.apply(is_equality ? OpKind::Eq : OpKind::Le, graph_.integer(0),
                                   scope_.evaluate(constraint, operands, set.getNumDims())));
    }
    return reduce(OpKind::And, tests);
  }

  bool control(mlir::Operation* op) {
    std::vector<Range> ranges;
    if (auto loop = llvm::dyn_cast<affine::AffineForOp>(op)) {
      counted(
          op,
          affine_range(loop.getLowerBoundMap(), loop.getLowerBoundOperands(),
                       loop.getUpperBoundMap(), loop.getUpperBoundOperands(), loop.getStepAsInt()),
          loop.getInits());
    } else if (auto plain = llvm::dyn_cast<scf::ForOp>(op)) {
      counted(op,
              {scope_.scalar(plain.getLowerBound()), scope_.scalar(plain.getUpperBound()),
               step(plain.getStep())},
              plain.getInitArgs());
    } else if (auto nest = llvm::dyn_cast<affine::AffineParallelOp>(op)) {
      for (const auto [i, stride] : llvm::enumerate(nest.getSteps())) {
        ranges.push_back(affine_range(nest.getLowerBoundMap(i), nest.getLowerBoundsOperands(),
                                      nest.getUpperBoundMap(i), nest.getUpperBoundsOperands(),
                                      stride));
      }
      parallel(op, ranges);
    } else if (auto box = llvm::dyn_cast<scf::ParallelOp>(op)) {
      for (auto [low, high, by] :
           llvm::zip(box.getLowerBound(), box.getUpperBound(), box.getStep())) {
        ranges.push_back({scope_.scalar(low), scope_.scalar(high), step(by)});
      }
      parallel(op, ranges);
    } else if (auto test = llvm::dyn_cast<affine::AffineIfOp>(op)) {
      branch(op, membership(test));
    } else if (auto choice = llvm::dyn_cast<scf::IfOp>(op)) {
      branch(op, scope_.scalar(choice.getCondition()));
    } else {
      return false;
    }
    return true;
  }

  Element new_home(mlir::Operation* loop, mlir::Value initial) {
    const Element home =
        body_.add_private(scalar_type(initial.getType(), loop), {}, body_.depth(), graph_.domain);
    body_.store_private(home, scope_.scalar(initial));
    return home;
  }

  void leave_home(const Element& home, mlir::Value result) {
    body_.carried.push_back({home.buffer, body_.load(home)});
    scope_.scalars[result] = body_.carried.back().result;
  }

  /// Its last operands start its reductions.
  void parallel(mlir::Operation* op, llvm::ArrayRef<Range> ranges) {
    std::vector<Element> homes;
    for (const mlir::Value initial : op->getOperands().take_back(op->getNumResults())) {
      homes.push_back(new_home(op, initial));
    }
    parallel_loops(op->getRegion(0).front(), ranges, homes);
    for (const auto [home, result] : llvm::zip(homes, op->getResults())) leave_home(home, result);
  }

  void parallel_loops(mlir::Block& content, llvm::ArrayRef<Range> ranges,
                      const std::vector<Element>& homes) {
    if (!ranges.empty()) {
      body_.loop(ranges[0].lower, ranges[0].upper, ranges[0].step, [&](Scalar variable) {
        scope_.scalars[content.getArgument(content.getNumArguments() - ranges.size())] = variable;
        parallel_loops(content, ranges.drop_front(), homes);
      });
      return;
    }
    const Subscripts terms = scope_.list(block(content));
    for (const auto [i, home] : llvm::enumerate(homes)) {
      mlir::Block& combine = content.getTerminator()->getRegion(i).front();
      scope_.scalars[combine.getArgument(0)] = body_.load(home);
      scope_.scalars[combine.getArgument(1)] = terms[i];
      body_.store_private(home, scope_.scalar(block(combine).front()));
    }
  }

  /// The size of a dimension that the loop's variable subscripts in every iteration.
  std::optional<Scalar> subscripted_size(mlir::Block& content) {
    for (mlir::Operation& op : content) {
      for (const auto [i, index] : llvm::enumerate(plain_subscripts(&op))) {
        const mlir::Value buffer = op.getOperand(op.getNumResults() > 0 ? 0 : 1);
        if (index == content.getArgument(0) && scope_.views.contains(buffer)) {
          return scope_.view(buffer).shape[i];
        }
      }
    }
    return std::nullopt;
  }

  /// Counters cannot follow bounds that come from data, so such a loop runs over all that its
  /// variable can subscript. `content` gets the variable, and whether it is within the bounds.
  void covering_loop(const Range& range, mlir::Block& inside,
                     const std::function<void(Scalar, Scalar)>& content) {
    Range cover = range;
    const ir::Type type = graph_[range.lower].type;
    if (const std::optional<Scalar> size = subscripted_size(inside)) {
      if (!graph_[range.lower].affine && range.step == 1) cover.lower = graph_.integer(0, type);
      if (!graph_[range.upper].affine) cover.upper = graph_.cast(*size, type, OpKind::Cast);
      for (const Scalar bound : {range.lower, range.upper}) {
        body_.data_bounds.push_back({bound, *size, graph_.domain});
      }
    }
    body_.loop(cover.lower, cover.upper, cover.step, [&](Scalar variable) {
      Subscripts tests;
      if (cover.lower != range.lower)
        tests.push_back(graph_.apply(OpKind::Le, range.lower, variable));
      if (cover.upper != range.upper)
        tests.push_back(graph_.apply(OpKind::Lt, variable, range.upper));
      content(variable,
              tests.empty() ? graph_.integer(1, ir::Type::I1) : reduce(OpKind::And, tests));
    });
  }

  /// A short loop is unrolled where its body needs constants, as the stages of an FFT do.
  void counted(mlir::Operation* op, const Range& range, mlir::ValueRange initial) {
    const llvm::SaveAndRestore deeper(source_depth_, source_depth_ + 1);
    check_loop_depth(source_depth_);
    try {
      body_.all_or_nothing([&] { rolled(op, range, initial); });
    } catch (const UserError&) {
      if (!unroll(op, range, initial)) throw;
    }
  }

  bool unroll(mlir::Operation* op, const Range& range, mlir::ValueRange initial) {
    const std::optional<std::int64_t> lower = graph_.constant(range.lower);
    const std::optional<std::int64_t> upper = graph_.constant(range.upper);
    if (!lower || !upper || *upper <= *lower) return false;
    const std::uint64_t last = (static_cast<std::uint64_t>(*upper) - *lower - 1) / range.step;
    if (std::cmp_greater_equal(last, kMaxUnrolled - unrolled_)) return false;
    mlir::Block& content = op->getRegion(0).front();
    for (std::int64_t i = 0; std::cmp_less_equal(i, last); ++i) {
      ++unrolled_;
      scope_.scalars[content.getArgument(0)] =
          graph_.integer(*lower + i * range.step, graph_[range.lower].type);
      pass(initial, content.getArguments().drop_front());
      initial = block(content);
    }
    pass(initial, op->getResults());
    return true;
  }

  /// Makes each of `to` stand for what its partner does, all at once.
  void pass(mlir::ValueRange from, mlir::ValueRange to) {
    std::vector<std::pair<mlir::Value, View>> views;
    std::vector<std::pair<mlir::Value, Scalar>> scalars;
    for (const auto [source, target] : llvm::zip(from, to)) {
      if (llvm::isa<mlir::BaseMemRefType>(source.getType())) {
        views.emplace_back(target, scope_.view(source));
      } else {
        scalars.emplace_back(target, scope_.scalar(source));
      }
    }
    for (const auto& [target, view] : views) scope_.views[target] = view;
    for (const auto& [target, scalar] : scalars) scope_.scalars[target] = scalar;
  }

  void rolled(mlir::Operation* op, const Range& range, mlir::ValueRange initial) {
    mlir::Block& content = op->getRegion(0).front();
    std::map<std::size_t, Element> homes;
    for (const auto [i, value] : llvm::enumerate(initial)) {
      if (llvm::isa<mlir::BaseMemRefType>(value.getType())) {
        // Bufferisation threads a buffer through the loops that update it in place.
        if (content.getTerminator()->getOperand(i) != content.getArgument(i + 1)) {
          throw Refusal(
              "a loop that swaps buffers can run a fixed {} times at most; swap by copying",
              kMaxUnrolled);
        }
        pass({value, value}, {content.getArgument(i + 1), op->getResult(i)});
        continue;
      }
      homes[i] = new_home(op, value);
    }
    covering_loop(range, content, [&](Scalar variable, Scalar runs) {
      scope_.scalars[content.getArgument(0)] = variable;
      for (const auto& [i, home] : homes) {
        scope_.scalars[content.getArgument(i + 1)] = body_.load(home);
      }
      mlir::ValueRange next;
      body_.branch(runs, [&] { next = block(content); }, [] {});
      for (const auto& [i, home] : homes) {
        const Scalar old = scope_.scalar(content.getArgument(i + 1));
        body_.store_private(home, graph_.select(runs, scope_.scalar(next[i]), old));
      }
    });
    for (const auto& [i, home] : homes) leave_home(home, op->getResult(i));
  }

  void branch(mlir::Operation* op, Scalar condition) {
    mlir::ValueRange yielded[2];
    const auto side = [&](int region) {
      return [&, region] {
        if (!op->getRegion(region).empty()) yielded[region] = block(op->getRegion(region).front());
      };
    };
    body_.branch(condition, side(0), side(1));
    if (const std::optional<bool> holds = graph_.truth(condition)) {
      pass(yielded[*holds ? 0 : 1], op->getResults());
      return;
    }
    for (const auto [i, result] : llvm::enumerate(op->getResults())) {
      if (result.use_empty()) continue;
      const Subscripts sides = scope_.list({yielded[0][i], yielded[1][i]});
      scope_.scalars[result] = graph_.select(condition, sides[0], sides[1]);
    }
  }

  Scope& scope_;
  Body& body_;
  Graph& graph_;
  const OtherOperation& other_;
  std::int64_t unrolled_ = 0;
  std::size_t source_depth_ = 0;  ///< Of the open loops, unrolled ones included.
};

bool is_extent(mlir::OpOperand& use) {
  mlir::Operation* user = use.getOwner();
  if (llvm::isa<scf::IfOp>(user)) return false;
  if (llvm::isa<affine::AffineForOp, scf::ForOp>(user)) {
    return use.getOperandNumber() + user->getNumResults() < user->getNumOperands();
  }
  return llvm::isa<affine::AffineParallelOp, scf::ParallelOp>(user) ||
         (user->getNumResults() == 1 && llvm::isa<mlir::MemRefType>(user->getResult(0).getType()));
}

bool is_subscript(mlir::OpOperand& use) {
  return use.get().getType().isIndex() &&
         llvm::isa<affine::AffineLoadOp, affine::AffineStoreOp, affine::AffineIfOp,
                   mlir::memref::LoadOp, mlir::memref::StoreOp>(use.getOwner());
}

bool reaches(mlir::Value value, bool (*is_wanted)(mlir::OpOperand&)) {
  llvm::SetVector<mlir::Value> reached;
  reached.insert(value);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (mlir::OpOperand& use : reached[i].getUses()) {
      if (is_wanted(use)) return true;
      mlir::Operation* user = use.getOwner();
      if (mlir::isPure(user)) reached.insert(user->result_begin(), user->result_end());
    }
  }
  return false;
}

}  // namespace

void at_line_of(Body& body, mlir::Operation* op, const std::function<void()>& work) {
  const std::string own = position(op->getLoc());
  const llvm::SaveAndRestore line(body.source, own.empty() ? body.source : own);
  try {
    work();
  } catch (const Refusal& refusal) {
    fail_at(op, refusal.what());
  }
}

void import_block(Scope& scope, mlir::Block& block, const OtherOperation& other) {
  ControlImporter(scope, other).block(block);
}

bool sets_extent(mlir::Value value) { return reaches(value, is_extent); }
bool sets_subscript(mlir::Value value) { return reaches(value, is_subscript); }

}  // namespace synapse::frontend
