#include "compiler/frontend/mlir/reference/harness.h"

#include <fmt/format.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/Matchers.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/IR/TypeUtilities.h>
#include <mlir/Interfaces/FunctionInterfaces.h>
#include <mlir/Interfaces/ViewLikeInterface.h>

#include <map>

#include "compiler/frontend/mlir/reference/defined_forms.h"
#include "compiler/frontend/mlir/reference/narrow_floats.h"

namespace synapse::frontend {
namespace {

using namespace fmt::literals;

constexpr std::string_view kHost = R"(
func.func private @synapse_fault(i32, index, index)
func.func private @synapse_poll()
func.func private @synapse_bind(index)
func.func private @synapse_program(i32)
)";

constexpr std::string_view kCheckIndex = R"(
  %dimension = arith.constant {dimension} : index
  %size = memref.dim %a0, %dimension : {M}
  %reach = arith.constant {reach} : index
  %index = arith.addi %a1, %reach : index
  %outside = arith.cmpi uge, %index, %size : index
  scf.if %outside {{
    func.call @synapse_fault(%a2, %index, %size) : (i32, index, index) -> ()
  }})";

constexpr std::string_view kAssert = R"(
  scf.if %a0 {} else {
    %none = arith.constant -1 : index
    func.call @synapse_fault(%a1, %none, %none) : (i32, index, index) -> ()
  })";

constexpr std::string_view kRestart = R"(
  %zero = arith.constant 0 : i32
  memref.store %zero, %a0[] : memref<i32>
  func.call @synapse_poll() : () -> ())";

constexpr std::string_view kCountIteration = R"(
  %one = arith.constant 1 : i32
  %old = memref.load %a0[] : memref<i32>
  %count = arith.addi %old, %one : i32
  memref.store %count, %a0[] : memref<i32>
  %period = arith.constant 1024 : i32
  %phase = arith.remui %count, %period : i32
  %polls = arith.cmpi ult, %phase, %one : i32
  scf.if %polls {{
    func.call @synapse_poll() : () -> ()
    %limit = arith.constant {} : i32
    %endless = arith.cmpi uge, %count, %limit : i32
    scf.if %endless {{
      %none = arith.constant -1 : index
      func.call @synapse_fault(%a1, %none, %none) : (i32, index, index) -> ()
    }}
  }})";

/// Of one run of a loop that may never end.
constexpr int kMostIterations = 1 << 28;

bool computes_with_index(mlir::Operation* op) {
  const auto is_index = [](mlir::Type type) { return type.isIndex(); };
  return name_of(op).starts_with("arith.") && op->getNumOperands() > 0 &&
         (llvm::any_of(op->getOperandTypes(), is_index) || is_index(op->getResultTypes()[0]));
}

bool reads_float_bits(mlir::Operation* op) {
  return name_of(op) == "arith.bitcast" || name_of(op) == "math.copysign" ||
         name_of(op) == "memref.view";
}

/// Whether a buffer that is allocated in the block may outlive it.
bool yields_own_buffer(mlir::Block* block) {
  return llvm::any_of(block->getTerminator()->getOperands(), [&](mlir::Value value) {
    return is_buffer(value) && value.getDefiningOp() != nullptr && value.getParentBlock() == block;
  });
}

std::string type_list(mlir::TypeRange types) {
  std::vector<std::string> texts;
  for (const mlir::Type type : types) texts.push_back(to_text(type));
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::string parameters(mlir::TypeRange types) {
  std::vector<std::string> texts;
  for (const auto [i, type] : llvm::enumerate(types)) {
    texts.push_back(fmt::format("%a{}: {}", i, to_text(type)));
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

class HarnessWriter {
 public:
  HarnessWriter(mlir::MLIRContext* context, bool shows_nan_bits)
      : builder_(context), text_(kHost), shows_nan_bits_(shows_nan_bits) {
    for (const HostFunction& function : host_functions()) {
      text_ += fmt::format("func.func private @{}{}\n", function.name, function.type);
    }
  }

  void guard(mlir::Operation* op) {
    const std::string_view name = name_of(op);
    if (name == "math.fma" || (shows_nan_bits_ && makes_nan(op))) make_nan_canonical(op);
    if (name == "scf.while" ||
        (name == "scf.for" && !mlir::matchPattern(op->getOperand(2), mlir::m_Constant())))
      limit_iterations(op);
    if (name == "scf.for") widen_counter(op);
    builder_.setInsertionPoint(op);
    if (name == "memref.load" || name == "memref.store") {
      check_indices(op, op->getOperands().drop_front(name == "memref.store" ? 1 : 0));
    } else if (name == "memref.subview") {
      check_offsets(op);
    } else if (computes_with_index(op)) {
      narrow(op);
    } else if (name == "memref.copy") {
      replace(
          op, op->getOperands(),
          fmt::format("linalg.copy ins(%a0 : {}) outs(%a1 : {})",
                      to_text(op->getOperand(0).getType()), to_text(op->getOperand(1).getType())));
    } else if (name == "cf.assert") {
      const std::string what = fmt::format("the assertion {} fails", to_text(op->getAttr("msg")));
      replace(op, {op->getOperand(0), site(op, what)}, kAssert);
    } else if (name == "memref.prefetch") {
      op->erase();
    } else if (name == "neura.kernel") {
      replace(op, op->getOperands(), program_call(op));
    } else if (name == "memref.alloca" || name == "memref.alloc" || name == "memref.dealloc") {
      scope_allocation(op);
    } else if (name == "scf.for" && name_of(op->getParentOp()) != "func.func") {
      call(op, {}, {}, "func.call @synapse_poll() : () -> ()");
    } else if (const std::string body = defined_form(op); !body.empty()) {
      replace(op, op->getOperands(), body);
    }
  }

  void add_entry(mlir::FunctionType type, std::span<const ir::Shape> shapes) {
    std::vector<mlir::Type> buffers;
    std::vector<std::string> arguments;
    std::string before;
    std::string after;
    for (const mlir::Type inner :
         llvm::concat<const mlir::Type>(type.getInputs(), type.getResults())) {
      const std::size_t i = buffers.size();
      const auto memref = llvm::dyn_cast<mlir::MemRefType>(inner);
      const mlir::Type element = mlir::getElementTypeOrSelf(inner);
      buffers.push_back(mlir::MemRefType::get(shapes[i], element, mlir::AffineMap(),
                                              memref ? memref.getMemorySpace() : nullptr));
      harness_.is_index.push_back(element.isIndex());
      const std::string outer = to_text(buffers.back());
      if (i < type.getNumInputs()) {
        arguments.push_back(fmt::format("%v{}", i));
        before += memref ? fmt::format("%v{0} = memref.cast %a{0} : {1} to {2}\n", i, outer,
                                       to_text(inner))
                         : fmt::format("%v{0} = memref.load %a{0}[] : {1}\n", i, outer);
        continue;
      }
      const std::size_t result = i - type.getNumInputs();
      after += memref ? fmt::format("linalg.copy ins(%r#{} : {}) outs(%a{} : {})\n", result,
                                    to_text(inner), i, outer)
                      : fmt::format("memref.store %r#{}, %a{}[] : {}\n", result, i, outer);
    }
    if (type.getNumResults() > 0) before += fmt::format("%r:{} = ", type.getNumResults());
    text_ += fmt::format(
        "func.func @synapse_entry({}) {{\n{}func.call @synapse_source({}) : {}\n{}return\n}}\n",
        parameters(buffers), before, fmt::join(arguments, ", "), to_text(type), after);
  }

  const std::string& text() const { return text_; }
  const Harness& harness() const { return harness_; }

 private:
  mlir::Operation* create(mlir::Operation* near, llvm::StringRef name, mlir::ValueRange operands,
                          mlir::TypeRange results,
                          llvm::ArrayRef<mlir::NamedAttribute> attributes) {
    return builder_.create(near->getLoc(), builder_.getStringAttr(name), operands, results,
                           attributes);
  }

  mlir::Operation* call(mlir::Operation* near, mlir::ValueRange operands, mlir::TypeRange results,
                        std::string_view body) {
    const std::string definition = fmt::format("({0}) -> ({1}) {{\n{2}\n  return {3}{1}\n}}\n",
                                               parameters(operands.getTypes()), type_list(results),
                                               body, results.empty() ? "" : "%r : ");
    const auto [helper, is_new] =
        helpers_.try_emplace(definition, fmt::format("synapse_helper{}", helpers_.size()));
    if (is_new) text_ += fmt::format("func.func private @{}{}", helper->second, definition);
    const auto callee = mlir::FlatSymbolRefAttr::get(builder_.getContext(), helper->second);
    return create(near, "func.call", operands, results, builder_.getNamedAttr("callee", callee));
  }

  void replace(mlir::Operation* op, mlir::ValueRange operands, std::string_view body) {
    op->replaceAllUsesWith(call(op, operands, op->getResultTypes(), body));
    op->erase();
  }

  mlir::Value site(mlir::Operation* op, const std::string& what) {
    const mlir::IntegerAttr number =
        builder_.getI32IntegerAttr(static_cast<int>(harness_.sites.size()));
    harness_.sites.push_back(fmt::format("{}: {}", position(op->getLoc()), what));
    return create(op, "arith.constant", {}, number.getType(),
                  builder_.getNamedAttr("value", number))
        ->getResult(0);
  }

  void check_indices(mlir::Operation* op, mlir::ValueRange access) {
    for (const auto [i, index] : llvm::enumerate(access.drop_front())) {
      check_index(op, access.front(), i, index, 0);
    }
  }

  void check_index(mlir::Operation* op, mlir::Value buffer, std::size_t dimension,
                   mlir::Value index, std::int64_t reach) {
    const mlir::Value where = site(op, fmt::format("out of bounds: subscript {}", dimension));
    call(op, {buffer, index, where}, {},
         fmt::format(kCheckIndex, "dimension"_a = dimension, "reach"_a = reach,
                     "M"_a = to_text(buffer.getType())));
  }

  /// The importer has checked every window but those whose offsets may come from data.
  void check_offsets(mlir::Operation* op) {
    auto window = llvm::cast<mlir::OffsetSizeAndStrideOpInterface>(op);
    for (unsigned i = 0; i < window.getStaticSizes().size(); ++i) {
      if (!window.isDynamicOffset(i) || window.isDynamicSize(i) || window.isDynamicStride(i) ||
          window.getStaticSize(i) == 0) {
        continue;
      }
      for (const std::int64_t last : {std::int64_t{0}, window.getStaticSize(i) - 1}) {
        check_index(op, op->getOperand(0), i, window.getDynamicOffset(i),
                    last * window.getStaticStride(i));
      }
    }
  }

  mlir::Value cast(mlir::Operation* near, llvm::StringRef name, mlir::Value value, mlir::Type to) {
    return value.getType() == to ? value : create(near, name, value, to, {})->getResult(0);
  }

  void make_nan_canonical(mlir::Operation* op) {
    builder_.setInsertionPointAfter(op);
    mlir::Value result = op->getResult(0);
    mlir::Operation* made = call(op, result, result.getType(), canonical_nan(result.getType()));
    result.replaceAllUsesExcept(made->getResult(0), made);
  }

  void limit_iterations(mlir::Operation* loop) {
    builder_.setInsertionPointToStart(&loop->getParentOfType<mlir::FunctionOpInterface>().front());
    builder_.getContext()->getOrLoadDialect("memref");
    const mlir::Value count =
        create(loop, "memref.alloca", {}, mlir::MemRefType::get({}, builder_.getI32Type()), {})
            ->getResult(0);
    builder_.setInsertionPoint(loop);
    call(loop, count, {}, kRestart);
    builder_.setInsertionPointToStart(&loop->getRegion(0).front());
    const mlir::Value where =
        site(loop, fmt::format("this loop has not ended after {} iterations, which is the limit",
                               kMostIterations));
    call(loop, {count, where}, {}, fmt::format(kCountIteration, kMostIterations));
  }

  /// MLIR's lowering adds the step before it tests the bound, so a last step that wraps would go
  /// on.
  void widen_counter(mlir::Operation* loop) {
    mlir::BlockArgument counter = loop->getRegion(0).getArgument(0);
    const mlir::Type own = counter.getType();
    if (own.isIndex()) return;
    const mlir::Type wide = builder_.getIntegerType(own.isInteger(64) ? 128 : 64);
    builder_.setInsertionPoint(loop);
    for (mlir::OpOperand& bound : loop->getOpOperands().take_front(3)) {
      bound.set(cast(loop, "arith.extsi", bound.get(), wide));
    }
    counter.setType(wide);
    builder_.setInsertionPointToStart(counter.getOwner());
    const mlir::Value narrow = cast(loop, "arith.trunci", counter, own);
    counter.replaceAllUsesExcept(narrow, narrow.getDefiningOp());
  }

  /// The host's index has 64 bits, so this does the operation in i32 as the array would.
  void narrow(mlir::Operation* op) {
    const auto word = [&](mlir::Type type) -> mlir::Type {
      return type.isIndex() ? builder_.getI32Type() : type;
    };
    llvm::SmallVector<mlir::Value> operands;
    for (const mlir::Value operand : op->getOperands()) {
      operands.push_back(cast(op, "arith.index_cast", operand, word(operand.getType())));
    }
    const mlir::Type type = op->getResult(0).getType();
    mlir::Operation* made = nullptr;
    mlir::Value result;
    if (name_of(op).starts_with("arith.index_cast")) {
      const bool widens =
          operands[0].getType().getIntOrFloatBitWidth() < word(type).getIntOrFloatBitWidth();
      const char* extend = name_of(op).ends_with("ui") ? "arith.extui" : "arith.extsi";
      result = cast(op, widens ? extend : "arith.trunci", operands[0], word(type));
    } else {
      made = create(op, name_of(op), operands, word(type), op->getAttrDictionary().getValue());
      result = made->getResult(0);
    }
    op->getResult(0).replaceAllUsesWith(cast(op, "arith.index_cast", result, type));
    op->erase();
    if (made != nullptr) guard(made);
  }

  std::string program_call(mlir::Operation* op) {
    std::string body;
    for (const auto [i, type] : llvm::enumerate(op->getOperandTypes())) {
      body += llvm::isa<mlir::MemRefType>(type)
                  ? fmt::format(
                        "%p{0} = memref.extract_aligned_pointer_as_index %a{0} : {1} -> "
                        "index\n",
                        i, to_text(type))
                  : fmt::format("%p{} = arith.constant 0 : index\n", i);
      body += fmt::format("func.call @synapse_bind(%p{}) : (index) -> ()\n", i);
    }
    return body + fmt::format(
                      "%n = arith.constant {} : i32\n"
                      "func.call @synapse_program(%n) : (i32) -> ()",
                      programs_++);
  }

  /// Every local buffer comes from the heap, and lives to the end of its block or of the run.
  void scope_allocation(mlir::Operation* op) {
    if (op->getNumResults() == 1) {
      mlir::Operation* heap = create(op, "memref.alloc", op->getOperands(), op->getResultTypes(),
                                     op->getAttrDictionary().getValue());
      op->replaceAllUsesWith(heap);
      if (name_of(op->getParentOp()) != "func.func" && !yields_own_buffer(op->getBlock())) {
        builder_.setInsertionPoint(op->getBlock()->getTerminator());
        create(op, "memref.dealloc", heap->getResults(), {}, {});
      }
    }
    op->erase();
  }

  mlir::OpBuilder builder_;
  std::string text_;
  std::map<std::string, std::string> helpers_;
  Harness harness_;
  int programs_ = 0;
  bool shows_nan_bits_;
};

}  // namespace

Harness add_harness(Module& owner, mlir::ModuleOp module, std::span<const ir::Shape> shapes) {
  owner.run_passes(module, "lower-affine");
  hold_narrow_floats_as_bits(module);
  auto function = *module.getOps<mlir::FunctionOpInterface>().begin();
  mlir::SymbolTable::setSymbolName(function, "synapse_source");
  std::vector<mlir::Operation*> ops;
  function->walk([&](mlir::Operation* op) {
    if (name_of(op->getParentOp()) != "neura.kernel") ops.push_back(op);
  });
  HarnessWriter writer(owner.context(), llvm::any_of(ops, reads_float_bits));
  for (mlir::Operation* op : ops) writer.guard(op);
  writer.add_entry(llvm::cast<mlir::FunctionType>(function.getFunctionType()), shapes);
  owner.append(module, writer.text());
  return writer.harness();
}

}  // namespace synapse::frontend
