#include <llvm/ADT/SetVector.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

#include "compiler/frontend/mlir/dialect/neura.h"
#include "compiler/frontend/mlir/scalar/emitter.h"
#include "compiler/frontend/mlir/scalar/steps.h"

namespace synapse::frontend::scalar {
namespace {

/// A variable, and whether it holds a valid value.
struct Slot {
  mlir::Value value;
  mlir::Value is_valid;

  Slot(Emitter& emit, mlir::Type type)
      : value(emit.variable(emit.zero(type))), is_valid(emit.variable(emit.truth(false))) {}

  mlir::Value take(Emitter& emit) const {
    const mlir::Value held = emit.read(value);
    return emit.add("neura.grant_predicate", {held, emit.read(is_valid)}, held.getType())
        ->getResult(0);
  }

  void put(Emitter& emit, mlir::Value given) const {
    const mlir::Value valid =
        emit.add("neura.extract_predicate", given, emit.getI1Type())->getResult(0);
    const mlir::Value held = emit.read(value);
    emit.write(emit.select(valid, emit.cast(given, held.getType()), held), value);
    emit.write(emit.apply("arith.ori", {valid, emit.read(is_valid)}), is_valid);
  }
};

/// Makes a slot at the emitter for a `reserve`, and writes it at each `ctrl_mov`.
Slot slot_for(Emitter& outside, mlir::Operation* reserve) {
  mlir::Value reserved = reserve->getResult(0);
  const Slot slot(outside, reserved.getType());
  for (mlir::Operation* user :
       llvm::SetVector<mlir::Operation*>(reserved.user_begin(), reserved.user_end())) {
    if (name_of(user) != "neura.ctrl_mov" || user->getOperand(1) != reserved) continue;
    Emitter emit(user);
    slot.put(emit, user->getOperand(0));
    user->erase();
  }
  return slot;
}

/// Among branches, a reserved value is a variable.
void replace_reserve(mlir::Operation* reserve) {
  if (!reserve->use_empty()) {
    Emitter here(reserve);
    const Slot slot = slot_for(here, reserve);
    for (mlir::OpOperand& use : llvm::make_early_inc_range(reserve->getUses())) {
      Emitter emit(use.getOwner());
      use.set(slot.take(emit));
    }
  }
  reserve->erase();
}

/// Opens a loop over a counter's last three operands, and gives its index.
mlir::Value enter_counted_loop(Emitter& emit, mlir::Operation* counter) {
  if (counter->getNumOperands() < 3) fail(counter, "a counter needs its bounds and its step");
  llvm::SmallVector<mlir::Value> bounds;
  for (mlir::Value bound : counter->getOperands().take_back(3)) {
    mlir::Operation* source = bound.getDefiningOp();
    const bool is_constant = source != nullptr && name_of(source) == "arith.constant";
    if (!is_constant && source != nullptr && name_of(counter) != "taskflow.counter" &&
        counter->getParentOp()->isAncestor(source))
      fail(counter, "a counter's bounds must be constants or inputs");
    bounds.push_back(is_constant ? emit.constant(source->getAttr("value"), emit.getIndexType())
                                 : emit.cast(bound, emit.getIndexType()));
  }
  mlir::Operation* loop = emit.enter("scf.for", bounds, {}, 1, emit.getIndexType());
  emit.setInsertionPoint(emit.add("scf.yield", {}, {}));
  return loop->getRegion(0).getArgument(0);
}

/// A block that runs in waves: once for each value of its counters, or else until it returns. What
/// a `ctrl_mov` sends arrives in the next wave. The block ends with the next values of its last
/// arguments, and then its results.
class Waves {
 public:
  Waves(Emitter& outside, mlir::Block& body, mlir::TypeRange results)
      : emit_(outside), body_(body), holder_(body.getParentOp()) {
    for (const mlir::Type type : results) results_.emplace_back(emit_, type);
  }

  llvm::SmallVector<mlir::Value> run(mlir::ValueRange initial,
                                     const std::vector<mlir::Operation*>& counters) {
    carry(initial);
    for (mlir::Operation* op : operations_named(holder_, {"neura.reserve"})) send_back(op);
    for (mlir::Operation* op : operations_named(holder_, {"neura.grant_once"})) grant_once(op);
    const auto returns = operations_named(holder_, {"neura.return_value", "neura.return_void"});
    for (mlir::Operation* op : returns) give_results(op);

    if (!counters.empty()) {
      count(counters);
      if (!returns.empty() && !results_.empty()) run_with_spent_counters(counters);
    } else if (!sent_.empty()) {
      if (returns.empty()) fail(holder_, "a graph with back edges needs a counter or a return");
      repeat();
    } else {
      wave({});
    }
    llvm::SmallVector<mlir::Value> values;
    for (const Slot& result : results_) values.push_back(emit_.read(result.value));
    return values;
  }

 private:
  void carry(mlir::ValueRange initial) {
    mlir::Operation* end = &body_.back();
    Emitter start(&body_.front());
    Emitter finish(end);
    const mlir::OperandRange yielded = end->getOperands();
    const bool yields_next = yielded.size() >= initial.size() + results_.size();
    for (auto [at, argument] : llvm::enumerate(body_.getArguments().take_back(initial.size()))) {
      const mlir::Value variable = emit_.variable(initial[at]);
      mlir::Value(argument).replaceAllUsesWith(start.read(variable));
      if (yields_next) finish.write(yielded[at], variable);
      if (yields_next && at < results_.size()) emit_.write(initial[at], results_[at].value);
    }
    if (yielded.size() < results_.size()) return;
    for (const auto [result, value] : llvm::zip(results_, yielded.take_back(results_.size())))
      finish.write(value, result.value);
  }

  void send_back(mlir::Operation* reserve) {
    const Slot& slot = sent_.emplace_back(slot_for(emit_, reserve));
    Emitter here(reserve);
    const mlir::Value arrived = slot.take(here);
    here.write(here.truth(false), slot.is_valid);
    here.replaceOp(reserve, arrived);
  }

  void grant_once(mlir::Operation* op) {
    if (!is_first_) is_first_ = emit_.variable(emit_.truth(true));
    Emitter here(op);
    here.replaceOp(op, here.add("neura.grant_predicate", {op->getOperand(0), here.read(is_first_)},
                                op->getResultTypes()));
  }

  void give_results(mlir::Operation* op) {
    Emitter here(op);
    if (name_of(op) == "neura.return_value") {
      if (op->getNumOperands() != results_.size())
        fail(op, "{} values are returned, and {} expected", op->getNumOperands(), results_.size());
      for (const auto [result, value] : llvm::zip(results_, op->getOperands()))
        result.put(here, value);
    }
    if (!returned_) returned_.emplace(emit_, emit_.getI1Type());
    returned_->put(here, op->getNumOperands() > 0 ? op->getOperand(0) : here.truth(true));
    op->erase();
  }

  void wave(mlir::IRMapping values) {
    for (mlir::Operation& op : llvm::drop_end(body_)) {
      if (op.getNumResults() == 0 || !values.contains(op.getResult(0))) emit_.clone(op, values);
    }
    if (is_first_) emit_.write(emit_.truth(false), is_first_);
  }

  void count(const std::vector<mlir::Operation*>& counters) {
    const mlir::OpBuilder::InsertionGuard after(emit_);
    mlir::IRMapping values;
    for (mlir::Operation* counter : counters) {
      const mlir::Value index = enter_counted_loop(emit_, counter);
      values.map(counter->getResult(0), emit_.cast(index, counter->getResult(0).getType()));
      if (counter->getNumResults() > 1) values.map(counter->getResult(1), emit_.truth(true));
    }
    wave(values);
  }

  void run_with_spent_counters(const std::vector<mlir::Operation*>& counters) {
    mlir::IRMapping values;
    for (mlir::Operation* counter : counters) {
      const mlir::Type type = counter->getResult(0).getType();
      values.map(counter->getResult(0),
                 emit_.add("neura.grant_predicate", {emit_.zero(type), emit_.truth(false)}, type)
                     ->getResult(0));
      if (counter->getNumResults() > 1) values.map(counter->getResult(1), emit_.truth(false));
    }
    wave(values);
  }

  void repeat() {
    mlir::Operation* loop = emit_.enter("scf.while", {}, {}, 2);
    wave({});
    mlir::Value is_alive = emit_.truth(false);
    for (const Slot& slot : sent_)
      is_alive = emit_.apply("arith.ori", {is_alive, emit_.read(slot.is_valid)});
    const mlir::Value goes_on =
        emit_.select(emit_.read(returned_->is_valid), emit_.truth(false), is_alive);
    emit_.add("scf.condition", goes_on, {});
    emit_.setInsertionPointToEnd(&loop->getRegion(1).front());
    emit_.add("scf.yield", {}, {});
    emit_.setInsertionPointAfter(loop);
    emit_.assert_that(emit_.read(returned_->is_valid), "a valid value reaches the graph's return");
  }

  Emitter& emit_;
  mlir::Block& body_;
  mlir::Operation* holder_;
  std::vector<Slot> results_;
  std::vector<Slot> sent_;
  std::optional<Slot> returned_;
  mlir::Value is_first_;
};

/// Outermost first.
std::vector<mlir::Operation*> counters_in(mlir::Operation* holder) {
  auto counters = operations_named(holder, {"neura.counter", "neura.loop_control"});
  std::ranges::stable_sort(counters, {}, [](mlir::Operation* counter) {
    const auto id = llvm::dyn_cast_if_present<mlir::IntegerAttr>(counter->getAttr("counter_id"));
    return id ? id.getInt() : 0;
  });
  for (mlir::Operation* control : operations_named(holder, {"neura.loop_control"})) {
    mlir::Operation* parent = control->getOperand(0).getDefiningOp();
    if (counters.size() > 1 || parent == nullptr || name_of(parent) != "neura.grant_always")
      fail(control, "neura.loop_control is read for a graph's only loop");
  }
  return counters;
}

void replace_hyperblock(mlir::Operation* op) {
  mlir::Block& body = op->getRegion(0).front();
  const auto is_counter = [](mlir::Value value) {
    return value.getDefiningOp() != nullptr && name_of(value.getDefiningOp()) == "taskflow.counter";
  };
  llvm::SetVector<mlir::Operation*> counters;
  unsigned indices = 0;
  for (; indices < op->getNumOperands() && is_counter(op->getOperand(indices)); ++indices) {
    body.getArgument(indices).replaceAllUsesWith(op->getOperand(indices));
    for (mlir::Value index = op->getOperand(indices); is_counter(index);
         index = index.getDefiningOp()->getOperand(0))
      counters.insert(index.getDefiningOp());
  }
  std::vector<mlir::Operation*> nest(counters.begin(), counters.end());
  std::ranges::sort(nest, &mlir::Operation::isBeforeInBlock);
  Emitter emit(op);
  emit.replaceOp(
      op, Waves(emit, body, op->getResultTypes()).run(op->getOperands().drop_front(indices), nest));
  for (mlir::Operation* counter : llvm::reverse(nest)) {
    if (!counter->use_empty()) fail(counter, "a counter may drive one hyperblock only");
    counter->erase();
  }
}

/// Leaves the kernel one block, which holds its counters and an operation with its branches.
void wrap_branches(neura::KernelOp kernel) {
  mlir::Region& content = kernel.getContent();
  // The parser ends the last block with a yield, even after a branch.
  mlir::Operation* last_branch = content.back().back().getPrevNode();
  if (last_branch != nullptr && last_branch->getNumSuccessors() > 0) content.back().back().erase();
  llvm::SmallVector<mlir::Type> types;
  for (mlir::Operation* yield : operations_named(kernel, {"neura.yield"})) {
    types = llvm::to_vector(yield->getOperandTypes());
    Emitter(yield).add("scf.yield", yield->getOperands(), {});
    yield->erase();
  }
  const std::vector<mlir::Operation*> counters = counters_in(kernel);
  mlir::Block& entry = content.front();
  mlir::Block* first = entry.splitBlock(entry.begin());
  Emitter emit(kernel);
  emit.setInsertionPointToEnd(&entry);
  mlir::Operation* wrapper = emit.enter("scf.execute_region", {}, types, 1);
  auto& blocks = wrapper->getRegion(0).getBlocks();
  blocks.clear();
  blocks.splice(blocks.end(), content.getBlocks(), first->getIterator(), content.end());
  for (mlir::Operation* counter : counters) counter->moveBefore(wrapper);
  emit.setInsertionPointToEnd(&entry);
  emit.add("scf.yield", wrapper->getResults(), {});
}

void replace_kernel(neura::KernelOp kernel) {
  if (!kernel.getContent().hasOneBlock()) wrap_branches(kernel);
  Emitter emit(kernel);
  emit.replaceOp(kernel, Waves(emit, kernel.getContent().front(), kernel.getResultTypes())
                             .run(kernel.getIterArgsInit(), counters_in(kernel)));
}

/// A function that ends with `neura.yield` is one graph.
void replace_graph_body(mlir::Operation* function) {
  mlir::Block& entry = function->getRegion(0).front();
  if (entry.empty() || name_of(&entry.back()) != "neura.yield") return;
  Emitter emit(&entry.front());
  emit.setInsertionPointToStart(&entry);
  mlir::Operation* holder = emit.enter("scf.execute_region", {}, {}, 1);
  mlir::Block& graph = holder->getRegion(0).front();
  graph.getOperations().splice(graph.end(), entry.getOperations(), std::next(entry.begin()),
                               entry.end());
  Emitter outside(holder);
  const auto results = llvm::cast<mlir::FunctionOpInterface>(function).getResultTypes();
  outside.add("func.return", Waves(outside, graph, results).run({}, counters_in(holder)), {});
  holder->erase();
}

}  // namespace

void build_loops(mlir::Operation* function) {
  for (mlir::Operation* op : operations_named(function, {"neura.kernel"})) {
    if (const mlir::Attribute mark = op->getAttr("accelerator"))
      function->setAttr("accelerator", mark);
    replace_kernel(llvm::cast<neura::KernelOp>(op));
  }
  for (mlir::Operation* op : operations_named(function, {"taskflow.hyperblock"}))
    replace_hyperblock(op);
  replace_graph_body(function);
  for (mlir::Operation* op : operations_named(function, {"neura.reserve"})) replace_reserve(op);
  // Beside a kernel, these only repeat the kernel's own.
  const auto counters = operations_named(function, {"taskflow.counter"});
  for (mlir::Operation* op : llvm::reverse(counters)) {
    if (op->use_empty()) op->erase();
  }
}

}  // namespace synapse::frontend::scalar
