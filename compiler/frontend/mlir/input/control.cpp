#include "compiler/frontend/mlir/input/control.h"

#include <llvm/Support/SaveAndRestore.h>
#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/IntegerSet.h>

#include <map>
#include <utility>

#include "compiler/frontend/mlir/input/uses.h"
#include "compiler/frontend/mlir/input/while_loops.h"

namespace synapse::frontend {
namespace {

namespace affine = mlir::affine;
namespace scf = mlir::scf;
using ir::OpKind;

/// The most iterations that a function's unrolled loops have together. Each is mapped apart.
constexpr std::int64_t kMaxUnrolled = 64;

constexpr std::string_view kNotUnrolled = "it cannot be unrolled";

using Way = std::function<OrRefusal<void>()>;

struct Range {
  Scalar lower;
  Scalar upper;
  Scalar step;
};

Scalar reduce(Graph& graph, OpKind kind, const Subscripts& values) {
  if (values.empty()) throw InputError("the affine map has no result");
  Scalar result = values.front();
  for (const Scalar value : llvm::drop_begin(values)) result = graph.apply(kind, result, value);
  return result;
}

OrRefusal<Range> range_of(Scope& scope, mlir::Value lower, mlir::Value upper, mlir::Value step) {
  if (scope.body.graph.constant(scope.scalar(step)).value_or(1) <= 0)
    return refuse("a loop's step must be positive");
  return Range{scope.scalar(lower), scope.scalar(upper), scope.scalar(step)};
}

OrRefusal<Range> range_of(Scope& scope, mlir::AffineMap lower, mlir::ValueRange lower_operands,
                          mlir::AffineMap upper, mlir::ValueRange upper_operands,
                          std::int64_t step) {
  const OrRefusal<Subscripts> starts = scope.evaluate(lower, lower_operands);
  if (!starts) return pass_on(starts);
  const OrRefusal<Subscripts> ends = scope.evaluate(upper, upper_operands);
  if (!ends) return pass_on(ends);
  Graph& graph = scope.body.graph;
  return Range{reduce(graph, OpKind::Max, *starts), reduce(graph, OpKind::Min, *ends),
               graph.integer(step)};
}

/// One for each variable of a `for` or a `parallel`.
OrRefusal<std::vector<Range>> loop_ranges(Scope& scope, mlir::Operation* op) {
  std::vector<OrRefusal<Range>> found;
  if (auto loop = llvm::dyn_cast<affine::AffineForOp>(op)) {
    found.push_back(range_of(scope, loop.getLowerBoundMap(), loop.getLowerBoundOperands(),
                             loop.getUpperBoundMap(), loop.getUpperBoundOperands(),
                             loop.getStepAsInt()));
  } else if (auto plain = llvm::dyn_cast<scf::ForOp>(op)) {
    found.push_back(range_of(scope, plain.getLowerBound(), plain.getUpperBound(), plain.getStep()));
  } else if (auto nest = llvm::dyn_cast<affine::AffineParallelOp>(op)) {
    for (const auto [i, step] : llvm::enumerate(nest.getSteps())) {
      found.push_back(range_of(scope, nest.getLowerBoundMap(i), nest.getLowerBoundsOperands(),
                               nest.getUpperBoundMap(i), nest.getUpperBoundsOperands(), step));
    }
  } else {
    auto box = llvm::cast<scf::ParallelOp>(op);
    for (auto [lower, upper, step] :
         llvm::zip(box.getLowerBound(), box.getUpperBound(), box.getStep())) {
      found.push_back(range_of(scope, lower, upper, step));
    }
  }
  std::vector<Range> ranges;
  for (const OrRefusal<Range>& range : found) {
    if (!range) return pass_on(range);
    ranges.push_back(*range);
  }
  return ranges;
}

class ControlImporter {
 public:
  ControlImporter(Scope& scope, const OtherOperation& other, bool has_exits)
      : scope_(scope),
        body_(scope.body),
        graph_(scope.body.graph),
        other_(other),
        has_exits_(has_exits) {}

  void run(mlir::Block& content) {
    if (const OrRefusal<void> done = block(content); !done) fail_at(refused_, done.error().reason);
  }

 private:
  static mlir::ValueRange yielded(mlir::Block& content) {
    return content.getTerminator()->getOperands();
  }

  OrRefusal<void> block(mlir::Block& content) {
    OrRefusal<void> done;
    for (mlir::Operation& op : content.without_terminator()) {
      at_line_of(body_, &op, [&] { done = operation(&op); });
      if (done) continue;
      if (refused_ == nullptr) refused_ = &op;
      break;
    }
    return done;
  }

  OrRefusal<void> operation(mlir::Operation* op) {
    if (import_arithmetic(scope_, op) || llvm::isa<affine::AffinePrefetchOp>(op)) return {};
    const OrRefusal<bool> is_memory = import_memory(scope_, op);
    if (!is_memory) return pass_on(is_memory);
    if (*is_memory || other_(op)) return {};
    if (llvm::isa<affine::AffineLoadOp, affine::AffineStoreOp, affine::AffineApplyOp,
                  affine::AffineMinOp, affine::AffineMaxOp>(op)) {
      return affine_value(op);
    }
    if (llvm::isa<affine::AffineForOp, scf::ForOp, affine::AffineParallelOp, scf::ParallelOp>(op)) {
      const OrRefusal<std::vector<Range>> ranges = loop_ranges(scope_, op);
      if (!ranges) return pass_on(ranges);
      return llvm::isa<affine::AffineForOp, scf::ForOp>(op)
                 ? counted(op, ranges->front(), op->getOperands().take_back(op->getNumResults()))
                 : parallel(op, *ranges);
    }
    if (auto loop = llvm::dyn_cast<scf::WhileOp>(op)) return while_loop(loop);
    if (auto test = llvm::dyn_cast<affine::AffineIfOp>(op)) {
      return membership(test).and_then([&](Scalar holds) { return branch(op, holds); });
    }
    if (auto choice = llvm::dyn_cast<scf::IfOp>(op)) {
      return branch(op, scope_.scalar(choice.getCondition()));
    }
    if (llvm::isa<scf::ExecuteRegionOp>(op)) {
      mlir::Block& content = op->getRegion(0).front();
      return block(content).map([&] { scope_.pass(yielded(content), op->getResults()); });
    }
    throw InputError("{} is not supported; docs/mlir.md lists the operations that are",
                     name_of(op));
  }

  OrRefusal<void> affine_value(mlir::Operation* op) {
    const mlir::AffineMap map = op->getAttrOfType<mlir::AffineMapAttr>("map").getValue();
    const OrRefusal<Subscripts> values =
        scope_.evaluate(map, op->getOperands().take_back(map.getNumInputs()));
    if (!values) return pass_on(values);
    if (auto store = llvm::dyn_cast<affine::AffineStoreOp>(op)) {
      write(body_, scope_.view(store.getMemRef()), *values, scope_.scalar(store.getValue()));
      return {};
    }
    const OpKind kind = llvm::isa<affine::AffineMinOp>(op) ? OpKind::Min : OpKind::Max;
    const Scalar value = llvm::isa<affine::AffineLoadOp>(op)
                             ? read(body_, scope_.view(op->getOperand(0)), *values)
                             : reduce(graph_, kind, *values);
    scope_.scalars[op->getResult(0)] = value;
    return {};
  }

  OrRefusal<Scalar> membership(affine::AffineIfOp op) {
    const mlir::IntegerSet set = op.getIntegerSet();
    const Subscripts operands = scope_.list(op.getOperands());
    Subscripts tests;
    for (const auto [constraint, is_equality] : llvm::zip(set.getConstraints(), set.getEqFlags())) {
      const OrRefusal<Scalar> value = scope_.evaluate(constraint, operands, set.getNumDims());
      if (!value) return pass_on(value);
      tests.push_back(
          graph_.apply(is_equality ? OpKind::Eq : OpKind::Le, graph_.integer(0), *value));
    }
    return reduce(graph_, OpKind::And, tests);
  }

  OrRefusal<void> loop(const Range& range, const std::function<OrRefusal<void>(Scalar)>& content) {
    const std::optional<std::int64_t> step = graph_.constant(range.step);
    if (!step) return refuse("the step of this loop must be a constant");
    OrRefusal<void> done = body_.check_bounds(range.lower, range.upper);
    if (done)
      body_.loop(range.lower, range.upper, *step,
                 [&](Scalar variable) { done = content(variable); });
    return done;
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
  OrRefusal<void> parallel(mlir::Operation* op, llvm::ArrayRef<Range> ranges) {
    std::vector<Element> homes;
    for (const mlir::Value initial : op->getOperands().take_back(op->getNumResults())) {
      homes.push_back(new_home(op, initial));
    }
    return parallel_loops(op->getRegion(0).front(), ranges, homes).map([&] {
      for (const auto [home, result] : llvm::zip(homes, op->getResults())) leave_home(home, result);
    });
  }

  OrRefusal<void> parallel_loops(mlir::Block& content, llvm::ArrayRef<Range> ranges,
                                 const std::vector<Element>& homes) {
    if (!ranges.empty()) {
      return loop(ranges[0], [&](Scalar variable) {
        scope_.scalars[content.getArgument(content.getNumArguments() - ranges.size())] = variable;
        return parallel_loops(content, ranges.drop_front(), homes);
      });
    }
    if (const OrRefusal<void> done = block(content); !done) return pass_on(done);
    const Subscripts terms = scope_.list(yielded(content));
    for (const auto [i, home] : llvm::enumerate(homes)) {
      mlir::Block& combine = content.getTerminator()->getRegion(i).front();
      scope_.scalars[combine.getArgument(0)] = body_.load(home);
      scope_.scalars[combine.getArgument(1)] = terms[i];
      if (const OrRefusal<void> done = block(combine); !done) return pass_on(done);
      body_.store_private(home, scope_.scalar(yielded(combine).front()));
    }
    return {};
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

  /// Tells made-up data to stay within the dimension that the loop walks, and gives its size.
  std::optional<Scalar> note_bounds(const Range& range, mlir::Block& inside) {
    const std::optional<Scalar> size = subscripted_size(inside);
    for (const Scalar bound : {range.lower, range.upper}) {
      if (size) body_.data_bounds.push_back({bound, *size, graph_.domain});
    }
    return size;
  }

  /// On a machine without exits, a loop whose bounds come from data runs over all that its
  /// variable can subscript. `content` gets the variable, and whether it is within the bounds.
  OrRefusal<void> covering_loop(const Range& range, mlir::Block& inside,
                                const std::function<OrRefusal<void>(Scalar, Scalar)>& content) {
    Range cover = range;
    const ir::Type type = graph_[range.lower].type;
    if (const std::optional<Scalar> size = note_bounds(range, inside)) {
      if (!graph_[range.lower].affine && graph_.constant(range.step) == 1)
        cover.lower = graph_.integer(0, type);
      if (!graph_[range.upper].affine) cover.upper = graph_.cast(*size, type, OpKind::Cast);
    }
    return loop(cover, [&](Scalar variable) {
      Subscripts tests;
      if (cover.lower != range.lower)
        tests.push_back(graph_.apply(OpKind::Le, range.lower, variable));
      if (cover.upper != range.upper)
        tests.push_back(graph_.apply(OpKind::Lt, variable, range.upper));
      return content(variable, tests.empty() ? graph_.integer(1, ir::Type::I1)
                                             : reduce(graph_, OpKind::And, tests));
    });
  }

  /// A short loop is unrolled where its body needs constants, as the stages of an FFT do. Only
  /// where that does not help either may data end a loop.
  OrRefusal<void> first_of(const Way& roll, const Way& unroll) {
    const llvm::SaveAndRestore deeper(source_depth_, source_depth_ + 1);
    check_loop_depth(source_depth_);
    const auto attempt = [&](const Way& way, bool is_strict) {
      const llvm::SaveAndRestore mode(is_strict_, is_strict);
      const std::int64_t unrolled = unrolled_;
      refused_ = nullptr;
      OrRefusal<void> done = body_.attempt(way);
      if (!done) unrolled_ = unrolled;
      return done;
    };
    OrRefusal<void> done;
    for (const bool is_strict : {true, false}) {
      needs_data_ = meets_open_loop_ = false;
      done = attempt(roll, is_strict);
      const bool wants_open_loop = meets_open_loop_;
      if (!done && !(is_strict && needs_data_)) {
        mlir::Operation* const first = refused_;
        const OrRefusal<void> copies = attempt(unroll, is_strict);
        if (copies || copies.error().reason != kNotUnrolled) done = copies;
        if (!done && refused_ == nullptr) refused_ = first;
      }
      meets_open_loop_ = !done && (meets_open_loop_ || wants_open_loop);
      if (done || is_strict_ || !meets_open_loop_) break;
    }
    return done;
  }

  /// Whether the next loop may be an open one.
  OrRefusal<void> may_open(bool needs_data) {
    meets_open_loop_ = true;
    needs_data_ = needs_data;
    if (!is_strict_ && has_exits_) return {};
    return refuse("data ends this loop, which needs a machine with data_dependent.exits");
  }

  OrRefusal<void> while_loop(scf::WhileOp loop) {
    const Induction induction = find_induction(scope_, loop);
    const auto roll = [&]() -> OrRefusal<void> {
      if (induction.trips) {
        const OrRefusal<bool> counts = import_while(scope_, loop, induction, importer_);
        if (!counts || *counts) return counts.map([](bool) {});
      }
      return may_open(induction.tests_data).and_then([&] {
        return import_while(scope_, loop, {}, importer_).map([](bool) {});
      });
    };
    return first_of(roll, [&] { return unrolled(loop); });
  }

  OrRefusal<void> unrolled(scf::WhileOp loop) {
    for (mlir::ValueRange carried = loop.getInits();; carried = loop.getYieldOp().getOperands()) {
      if (++unrolled_ > kMaxUnrolled) return refuse("{}", kNotUnrolled);
      scope_.pass(carried, loop.getBeforeArguments());
      if (const OrRefusal<void> done = block(*loop.getBeforeBody()); !done) return done;
      const std::optional<bool> holds =
          graph_.truth(scope_.scalar(loop.getConditionOp().getCondition()));
      if (!holds) return refuse("{}", kNotUnrolled);
      if (!*holds || graph_.domain.is_empty()) break;
      scope_.pass(loop.getConditionOp().getArgs(), loop.getAfterArguments());
      if (const OrRefusal<void> done = block(*loop.getAfterBody()); !done) return done;
    }
    scope_.pass(loop.getConditionOp().getArgs(), loop.getResults());
    return {};
  }

  OrRefusal<void> counted(mlir::Operation* op, const Range& range, mlir::ValueRange initial) {
    const auto roll = [&]() -> OrRefusal<void> {
      const bool is_affine =
          graph_.constant(range.step) && body_.check_bounds(range.lower, range.upper);
      if (is_affine || !has_exits_) return rolled(op, range, initial);
      const auto is_data = [&](Scalar value) { return needs_data(body_, value); };
      return may_open(
                 std::ranges::any_of(Subscripts{range.lower, range.upper, range.step}, is_data))
          .and_then([&] {
            note_bounds(range, op->getRegion(0).front());
            return import_open_for(scope_, op, range.lower, range.upper, range.step, importer_);
          });
    };
    return first_of(roll, [&]() -> OrRefusal<void> {
      const std::optional<std::int64_t> trips = unrollable_trips(range);
      return trips ? unrolled(op, range, *trips, initial) : refuse("{}", kNotUnrolled);
    });
  }

  std::optional<std::int64_t> unrollable_trips(const Range& range) const {
    const std::optional<std::int64_t> lower = graph_.constant(range.lower);
    const std::optional<std::int64_t> upper = graph_.constant(range.upper);
    const std::optional<std::int64_t> step = graph_.constant(range.step);
    if (!lower || !upper || !step) return std::nullopt;
    if (*upper <= *lower) return 0;
    const std::uint64_t last = (static_cast<std::uint64_t>(*upper) - *lower - 1) / *step;
    if (std::cmp_greater_equal(last, kMaxUnrolled - unrolled_)) return std::nullopt;
    return last + 1;
  }

  OrRefusal<void> unrolled(mlir::Operation* op, const Range& range, std::int64_t trips,
                           mlir::ValueRange initial) {
    mlir::Block& content = op->getRegion(0).front();
    std::int64_t variable = *graph_.constant(range.lower);
    for (std::int64_t i = 0; i < trips; ++i) {
      ++unrolled_;
      if (i > 0) variable += *graph_.constant(range.step);
      scope_.scalars[content.getArgument(0)] = graph_.integer(variable, graph_[range.lower].type);
      scope_.pass(initial, content.getArguments().drop_front());
      if (const OrRefusal<void> done = block(content); !done) return pass_on(done);
      initial = yielded(content);
    }
    scope_.pass(initial, op->getResults());
    return {};
  }

  OrRefusal<void> rolled(mlir::Operation* op, const Range& range, mlir::ValueRange initial) {
    mlir::Block& content = op->getRegion(0).front();
    std::map<std::size_t, Element> homes;
    for (const auto [i, value] : llvm::enumerate(initial)) {
      if (is_buffer(value)) {
        // Bufferisation threads a buffer through the loops that update it in place.
        if (content.getTerminator()->getOperand(i) != content.getArgument(i + 1)) {
          return refuse(
              "a loop that swaps buffers can run a fixed {} times at most; swap by copying",
              kMaxUnrolled);
        }
        scope_.pass({value, value}, {content.getArgument(i + 1), op->getResult(i)});
        continue;
      }
      homes[i] = new_home(op, value);
    }
    const auto iteration = [&](Scalar variable, Scalar runs) {
      scope_.scalars[content.getArgument(0)] = variable;
      for (const auto& [i, home] : homes) {
        scope_.scalars[content.getArgument(i + 1)] = body_.load(home);
      }
      OrRefusal<void> done;
      body_.branch(runs, [&] { done = block(content); }, [] {});
      if (!done) return done;
      for (const auto& [i, home] : homes) {
        const Scalar old = scope_.scalar(content.getArgument(i + 1));
        body_.store_private(home, graph_.select(runs, scope_.scalar(yielded(content)[i]), old));
      }
      return done;
    };
    return covering_loop(range, content, iteration).map([&] {
      for (const auto& [i, home] : homes) leave_home(home, op->getResult(i));
    });
  }

  OrRefusal<void> branch(mlir::Operation* op, Scalar condition) {
    OrRefusal<void> done;
    const auto side = [&](int region) {
      return [&, region] {
        if (done && !op->getRegion(region).empty()) done = block(op->getRegion(region).front());
      };
    };
    body_.branch(condition, side(0), side(1));
    if (!done || op->getNumResults() == 0) return done;
    if (const std::optional<mlir::ValueRange> values = guarded_values(op)) {
      scope_.pass(*values, op->getResults());
      return {};
    }
    const mlir::ValueRange if_true = yielded(op->getRegion(0).front());
    const mlir::ValueRange if_false = yielded(op->getRegion(1).front());
    if (const std::optional<bool> holds = graph_.truth(condition)) {
      scope_.pass(*holds ? if_true : if_false, op->getResults());
      return {};
    }
    for (const auto [i, result] : llvm::enumerate(op->getResults())) {
      if (result.use_empty()) continue;
      if (is_buffer(result)) {
        return refuse("a value of type {} cannot be chosen or carried; only scalars can",
                      to_text(result.getType()));
      }
      const Subscripts sides = scope_.list({if_true[i], if_false[i]});
      scope_.scalars[result] = graph_.select(condition, sides[0], sides[1]);
    }
    return {};
  }

  Scope& scope_;
  Body& body_;
  Graph& graph_;
  const OtherOperation& other_;
  bool has_exits_;
  BlockImporter importer_ = [this](mlir::Block& content) { return block(content); };
  bool is_strict_ = false;  ///< No open loop is allowed, as an outer loop may yet be unrolled.
  bool meets_open_loop_ = false;        ///< That is why the latest attempt has failed.
  bool needs_data_ = false;             ///< And no unrolling would help.
  mlir::Operation* refused_ = nullptr;  ///< Where the refusal that is being returned arose.
  std::int64_t unrolled_ = 0;
  std::size_t source_depth_ = 0;  ///< Of the open loops, unrolled ones included.
};

}  // namespace

void at_line_of(Body& body, mlir::Operation* op, const std::function<void()>& work) {
  const std::string own = position(op->getLoc());
  const llvm::SaveAndRestore line(body.source, own.empty() ? body.source : own);
  try {
    work();
  } catch (const InputError& error) {
    fail_at(op, error.what());
  }
}

void import_block(Scope& scope, mlir::Block& block, const OtherOperation& other, bool has_exits) {
  ControlImporter(scope, other, has_exits).run(block);
}

}  // namespace synapse::frontend
