#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <mlir/IR/Matchers.h>

#include "compiler/frontend/mlir/scalar/emitter.h"
#include "compiler/frontend/mlir/scalar/steps.h"

namespace synapse::frontend::scalar {
namespace {

/// By the name without its dialect: the operations of `arith` that are applied in turn, for
/// integers and for floats.
const llvm::StringMap<std::pair<llvm::StringRef, llvm::StringRef>>& arithmetic() {
  static const llvm::StringMap<std::pair<llvm::StringRef, llvm::StringRef>> table = {
      {"add", {"addi", "addf"}},
      {"sub", {"subi", "subf"}},
      {"mul", {"muli", "mulf"}},
      {"div", {"divsi", "divf"}},
      {"rem", {"remsi", "remf"}},
      {"sdiv", {"divsi", ""}},
      {"udiv", {"divui", ""}},
      {"srem", {"remsi", ""}},
      {"urem", {"remui", ""}},
      {"and", {"andi", ""}},
      {"or", {"ori", ""}},
      {"xor", {"xori", ""}},
      {"shl", {"shli", ""}},
      {"ashr", {"shrsi", ""}},
      {"lshr", {"shrui", ""}},
      {"fadd", {"", "addf"}},
      {"fsub", {"", "subf"}},
      {"fmul", {"", "mulf"}},
      {"fdiv", {"", "divf"}},
      {"frem", {"", "remf"}},
      {"mul_add", {"muli addi", ""}},
      {"fadd_fadd", {"", "addf addf"}},
      {"fmul_fadd", {"", "mulf addf"}}};
  return table;
}

bool is_one_of(llvm::StringRef word, llvm::StringRef words) {
  return llvm::is_contained(llvm::split(words, ' '), word);
}

std::string text_attribute(mlir::Operation* op, llvm::StringRef name) {
  const auto text = llvm::dyn_cast_if_present<mlir::StringAttr>(op->getAttr(name));
  return text ? text.str() : "";
}

/// Which blocks branch to each block that has a `phi` of as many inputs, the last one first. Such a
/// block gets one more argument, which says by which of them it was entered.
using Entrances = llvm::DenseMap<mlir::Block*, llvm::SmallVector<mlir::Block*>>;

Entrances number_entrances(mlir::Operation* function) {
  Entrances entrances;
  for (mlir::Operation* phi : operations_named(function, {"neura.phi"})) {
    mlir::Block* block = phi->getBlock();
    llvm::SmallVector<mlir::Block*> sources;
    for (mlir::Block& other : llvm::reverse(*block->getParent())) {
      if (llvm::is_contained(block->getPredecessors(), &other)) sources.push_back(&other);
    }
    if (sources.size() == phi->getNumOperands() && entrances.try_emplace(block, sources).second)
      block->addArgument(mlir::IntegerType::get(phi->getContext(), 32), phi->getLoc());
  }
  return entrances;
}

/// The predicate of each value that is not always valid.
using Predicates = llvm::DenseMap<mlir::Value, mlir::Value>;

class Replacement {
 public:
  Replacement(mlir::Operation* op, Predicates& predicates, const Entrances& entrances,
              bool is_lowered)
      : op_(op),
        emit_(op),
        name_(op->getName().stripDialect()),
        predicates_(predicates),
        entrances_(entrances),
        is_lowered_(is_lowered) {
    for (const mlir::Value operand : op->getOperands()) require(predicates.lookup(operand));
  }

  void make() {
    if (op_->getNumSuccessors() > 0 && is_one_of(name_, "br cond_br")) {
      branch();
    } else if (name_ == "return") {
      emit_.add("func.return", op_->getOperands(), {});
    } else if (name_of(op_) == "neura.store" || name_ == "store_indexed") {
      access(1);
    } else {
      if (op_->getNumResults() != 1) refuse();
      mlir::Value result = emit_.cast(value(), type());
      // A value that is only passed on may have another predicate here than elsewhere.
      if (predicates_.lookup(result) != valid_)
        result = emit_.select(emit_.truth(true), result, result);
      if (valid_) predicates_[result] = valid_;
      op_->getResult(0).replaceAllUsesWith(result);
    }
    op_->erase();
  }

 private:
  [[noreturn]] void refuse() const {
    fail(op_, "{} is not read{}; docs/neura-ir.md lists the operations that are", name_of(op_),
         name_of(op_).starts_with("llvm.") ? " outside an llvm.func" : "");
  }

  mlir::Type type() const { return op_->getResult(0).getType(); }

  mlir::Value operand(unsigned position) const {
    if (position >= op_->getNumOperands()) fail(op_, "{} lacks an operand", name_of(op_));
    return op_->getOperand(position);
  }

  mlir::Value typed(unsigned position) { return emit_.cast(operand(position), type()); }

  void require(mlir::Value holds) {
    if (holds && holds != valid_)
      valid_ = valid_ ? emit_.apply("arith.andi", {valid_, holds}) : holds;
  }

  mlir::Value value() {
    if (name_ == "or" && !is_lowered_ && name_of(op_) == "neura.or")
      return emit_.apply("arith.ori", {emit_.is_true(operand(0)), emit_.is_true(operand(1))});
    if (arithmetic().contains(name_)) return computed();
    if (name_ == "mlir.constant") return emit_.constant(op_->getAttr("value"), type());
    if (is_one_of(name_, "data_mov grant_once")) return operand(0);
    if (is_one_of(name_, "grant_always grant_predicate extract_predicate")) return granted();
    if (is_one_of(name_, "phi phi_start")) return merged();
    if (is_one_of(name_, "icmp fcmp")) return compared();
    if (is_one_of(name_, "sel select"))
      return emit_.select(emit_.is_true(operand(0)), typed(1), typed(2));
    if (name_ == "not") return emit_.compare("eq", operand(0), emit_.zero(operand(0).getType()));
    if (name_ == "fneg") return emit_.apply("arith.negf", typed(0));
    if (is_one_of(name_, "fmax fmin")) {
      const bool keeps_nan = is_one_of(text_attribute(op_, "nan_semantic"), "maximum minimum");
      return emit_.apply(
          fmt::format("arith.{}{}", name_.drop_front().str(), keeps_nan ? "imumf" : "numf"),
          {typed(0), typed(1)});
    }
    if (name_ == "gep") return address();
    if (name_of(op_) == "neura.load" || name_ == "load_indexed") return access(0);
    if (name_ == "cast") return converted(text_attribute(op_, "cast_type"));
    if (!is_one_of(name_, "sext zext trunc sitofp uitofp fptosi fptoui fpext fptrunc")) refuse();
    return converted(name_);
  }

  mlir::Value computed() {
    const auto [for_integers, for_floats] = arithmetic().at(name_);
    mlir::Value result = typed(0);
    const llvm::StringRef steps = llvm::isa<mlir::FloatType>(type()) ? for_floats : for_integers;
    if (steps.empty()) fail(op_, "{} cannot give {}", name_of(op_), to_text(type()));
    unsigned next = 1;
    for (const llvm::StringRef step : llvm::split(steps, ' '))
      result = emit_.apply("arith." + step.str(), {result, typed(next++)});
    return result;
  }

  mlir::Value granted() {
    if (name_ == "grant_predicate") {
      require(emit_.is_true(operand(1)));
      return operand(0);
    }
    const mlir::Value valid = std::exchange(valid_, {});
    if (name_ == "grant_always") return operand(0);
    return valid ? valid : emit_.truth(true);
  }

  /// The input of the branch that was taken, or without branches the first that is valid.
  mlir::Value merged() {
    const auto entrance = entrances_.find(op_->getBlock());
    const bool by_branch =
        entrance != entrances_.end() && entrance->second.size() == op_->getNumOperands();
    mlir::Value result = emit_.zero(type());
    mlir::Value any = emit_.truth(false);
    for (int input = static_cast<int>(op_->getNumOperands()) - 1; input >= 0; --input) {
      mlir::Value chosen = predicates_.lookup(operand(input));
      if (by_branch) {
        const mlir::Value taken = op_->getBlock()->getArguments().back();
        chosen = emit_.compare("eq", taken, emit_.integer(input, taken.getType()));
      }
      if (!chosen) chosen = emit_.truth(true);
      result = emit_.select(chosen, typed(input), result);
      any = emit_.apply("arith.ori", {any, chosen});
    }
    valid_ = by_branch ? mlir::Value() : any;
    return result;
  }

  mlir::Value compared() {
    if (name_of(op_).starts_with("neura."))
      return emit_.compare(text_attribute(op_, "cmpType"), operand(0), operand(1));
    // The two dialects number their comparisons alike.
    const auto number = llvm::cast<mlir::IntegerAttr>(op_->getAttr("predicate")).getInt();
    return emit_
        .add(name_ == "icmp" ? "arith.cmpi" : "arith.cmpf", op_->getOperands(), type(),
             emit_.getNamedAttr("predicate", emit_.getI64IntegerAttr(number)))
        ->getResult(0);
  }

  mlir::Value converted(llvm::StringRef kind) {
    if (kind.ends_with("2bool")) return emit_.is_true(operand(0));
    if (kind == "bitcast") return emit_.convert("arith.bitcast", operand(0), type());
    return emit_.cast(kind == "f2i" ? emit_.apply("math.round", operand(0)) : operand(0), type(),
                      is_one_of(kind, "zext extui uitofp fptoui"));
  }

  /// Without strides, only the last index may be other than 0, and it counts elements.
  mlir::Value address() {
    const auto strides = llvm::dyn_cast_if_present<mlir::ArrayAttr>(op_->getAttr("strides"));
    mlir::Value result = typed(0);
    for (unsigned at = 1; at < op_->getNumOperands(); ++at) {
      mlir::Value step = typed(at);
      if (strides && at <= strides.size()) {
        step = emit_.apply("arith.muli", {step, emit_.constant(strides[at - 1], type())});
      } else if (at + 1 < op_->getNumOperands() &&
                 !mlir::matchPattern(operand(at), mlir::m_Zero())) {
        fail(op_, "neura.gep needs its `strides` for more than one index");
      }
      result = emit_.apply("arith.addi", {result, step});
    }
    return result;
  }

  /// The buffer is the operand at `position`. Nothing is touched unless all operands are valid.
  mlir::Value access(unsigned position) {
    const mlir::Value buffer = operand(position);
    const auto rank = llvm::cast<mlir::MemRefType>(buffer.getType()).getRank();
    const mlir::ValueRange rest = op_->getOperands().drop_front(position + 1);
    if (std::ssize(rest) - (name_.ends_with("indexed") ? 1 : 0) != rank)
      fail(op_, "{} needs {} subscripts", name_of(op_), rank);
    const mlir::OpBuilder::InsertionGuard after(emit_);
    mlir::Operation* guard =
        valid_ ? emit_.enter("scf.if", valid_, op_->getResultTypes(), 2) : nullptr;
    mlir::Value loaded;
    if (position == 0) {
      loaded = emit_.read(buffer, rest.take_front(rank));
    } else {
      emit_.write(operand(0), buffer, rest.take_front(rank));
    }
    if (guard == nullptr) return loaded;
    const auto yield = [&](mlir::Value result) {
      emit_.add("scf.yield", result ? mlir::ValueRange(result) : mlir::ValueRange(), {});
    };
    yield(loaded);
    emit_.setInsertionPointToEnd(&guard->getRegion(1).front());
    yield(loaded ? emit_.zero(type()) : loaded);
    return loaded ? guard->getResult(0) : loaded;
  }

  void branch() {
    const bool has_condition = op_->getNumSuccessors() == 2;
    emit_.load({"cf"});
    mlir::OperationState state(op_->getLoc(), has_condition ? "cf.cond_br" : "cf.br");
    llvm::SmallVector<std::int32_t> sizes{1};
    unsigned next = 0;
    if (has_condition) state.addOperands(emit_.is_true(operand(next++)));
    for (mlir::Block* successor : op_->getSuccessors()) {
      const auto entrance = entrances_.find(successor);
      const bool is_numbered = entrance != entrances_.end();
      for (unsigned at = is_numbered ? 1 : 0; at < successor->getNumArguments(); ++at)
        state.addOperands(operand(next++));
      if (is_numbered) {
        const auto number =
            llvm::find(entrance->second, op_->getBlock()) - entrance->second.begin();
        state.addOperands(emit_.integer(number, emit_.getI32Type()));
      }
      state.addSuccessors(successor);
      sizes.push_back(static_cast<std::int32_t>(successor->getNumArguments()));
    }
    if (next != op_->getNumOperands())
      fail(op_, "{} passes more values than its blocks take", name_of(op_));
    if (has_condition) state.addAttribute("operandSegmentSizes", emit_.getDenseI32ArrayAttr(sizes));
    emit_.create(state);
  }

  mlir::Operation* op_;
  Emitter emit_;
  llvm::StringRef name_;
  Predicates& predicates_;
  const Entrances& entrances_;
  /// Neura's lowering means a bitwise `or`, and its interpreter a logical one.
  bool is_lowered_;
  mlir::Value valid_;  ///< Null while it always is.
};

}  // namespace

void replace_operations(mlir::Operation* function) {
  const Entrances entrances = number_entrances(function);
  Predicates predicates;
  std::vector<mlir::Operation*> pending;
  function->walk([&](mlir::Operation* op) {
    const std::string_view name = name_of(op);
    if (name.starts_with("neura.") || name.starts_with("llvm.") || !op->isRegistered())
      pending.push_back(op);
  });
  const bool is_lowered = function->hasAttr("accelerator");
  for (mlir::Operation* op : pending) Replacement(op, predicates, entrances, is_lowered).make();
}

}  // namespace synapse::frontend::scalar
