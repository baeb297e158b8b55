#include "compiler/frontend/mlir/reference/harness.h"

#include <fmt/format.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/IR/TypeUtilities.h>
#include <mlir/Interfaces/FunctionInterfaces.h>
#include <mlir/Interfaces/ViewLikeInterface.h>

#include <map>

namespace synapse::frontend {
namespace {

using namespace fmt::literals;

constexpr std::string_view kHost = R"(
func.func private @synapse_fault(i32, index, index)
func.func private @synapse_poll()
func.func private @synapse_bind(index)
func.func private @synapse_program(i32)
func.func private @log1p(f64) -> f64
func.func private @log1pf(f32) -> f32
func.func private @expm1(f64) -> f64
func.func private @expm1f(f32) -> f32
)";

// The bodies below see their operands as %a0, %a1 and %a2, and leave their result in %r.
constexpr std::string_view kDivide = R"(
  %zero = arith.constant 0 : {T}
  %one = arith.constant 1 : {T}
  %ones = arith.constant -1 : {T}
  %by_zero = arith.cmpi eq, %a1, %zero : {T}
  %by_ones = arith.cmpi eq, %a1, %ones : {T}
  %signed = arith.constant {signed}
  %negates = arith.andi %by_ones, %signed : i1
  %special = arith.ori %by_zero, %negates : i1
  %divisor = arith.select %special, %one, %a1 : {T}
  %plain = {op} %a0, %divisor : {T}
  %negated = arith.subi %zero, %plain : {T}
  %defined = arith.select %negates, %negated, %plain : {T}
  {result} = arith.select %by_zero, {by_zero}, %defined : {T})";

// Follows a division of %a0 by %a1, whose result is %quotient.
constexpr std::string_view kRound = R"(
  %product = arith.muli %quotient, %a1 : {T}
  %inexact = arith.cmpi ne, %product, %a0 : {T}
  %signs = arith.xori %a0, %a1 : {T}
  %rounds = arith.cmpi {when}, %signs, %zero : {T}
  %moves = arith.andi %inexact, %rounds : i1
  %moved = arith.addi %quotient, {by} : {T}
  %r = arith.select %moves, %moved, %quotient : {T})";

constexpr std::string_view kShift = R"(
  %mask = arith.constant {mask} : i64
  %value = {extend} %a0 : {T} to i128
  %count = arith.extsi %a1 : {T} to i128
  %wide_mask = arith.extui %mask : i64 to i128
  %amount = arith.andi %count, %wide_mask : i128
  %shifted = {op} %value, %amount : i128
  %r = arith.trunci %shifted : i128 to {T})";

constexpr std::string_view kSaturate = R"(
  %r = llvm.call_intrinsic "llvm.{op}.sat"(%a0) : ({F}) -> {T})";

constexpr std::string_view kPickNumber = R"(
  %picked = {op} %a0, %a1 : {T}
  %nan0 = arith.cmpf uno, %a0, %a0 : {T}
  %nan1 = arith.cmpf uno, %a1, %a1 : {T}
  %unless1 = arith.select %nan1, %a0, %picked : {T}
  %r = arith.select %nan0, %a1, %unless1 : {T})";

constexpr std::string_view kMultiplyAdd = R"(
  %product = arith.mulf %a0, %a1 : {T}
  %r = arith.addf %product, %a2 : {T})";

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

std::string division(std::string_view name, const std::string& type, std::string_view result) {
  return fmt::format(kDivide, "T"_a = type, "op"_a = name, "signed"_a = name.ends_with("si"),
                     "by_zero"_a = name.starts_with("arith.div") ? "%ones" : "%a0",
                     "result"_a = result);
}

/// A body that gives `op` a value for all operands, or nothing where it already has one.
std::string defined_form(mlir::Operation* op) {
  const std::string_view name = name_of(op);
  if (op->getNumResults() != 1 || op->getNumOperands() == 0) return {};
  const mlir::Type type = op->getResult(0).getType();
  const std::string text = to_text(type);
  if (name == "arith.divsi" || name == "arith.divui" || name == "arith.remsi" ||
      name == "arith.remui") {
    return division(name, text, "%r");
  }
  if (name == "arith.floordivsi" || name == "arith.ceildivsi" || name == "arith.ceildivui") {
    const bool down = name == "arith.floordivsi";
    const bool is_signed = name.ends_with("si");
    return division(is_signed ? "arith.divsi" : "arith.divui", text, "%quotient") +
           fmt::format(kRound, "T"_a = text, "by"_a = down ? "%ones" : "%one",
                       "when"_a = down ? "slt" : (is_signed ? "sge" : "uge"));
  }
  if (name == "arith.shli" || name == "arith.shrsi" || name == "arith.shrui") {
    return fmt::format(kShift, "T"_a = text, "op"_a = name, "mask"_a = type.isInteger(64) ? 63 : 31,
                       "extend"_a = name == "arith.shrsi" ? "arith.extsi" : "arith.extui");
  }
  if (name == "arith.fptosi" || name == "arith.fptoui") {
    return fmt::format(kSaturate, "T"_a = text, "op"_a = name.substr(name.find('.') + 1),
                       "F"_a = to_text(op->getOperand(0).getType()));
  }
  if (name == "arith.minnumf" || name == "arith.maxnumf") {
    return fmt::format(kPickNumber, "T"_a = text,
                       "op"_a = name == "arith.minnumf" ? "arith.minimumf" : "arith.maximumf");
  }
  // MLIR's lowering of these adds or subtracts 1, which loses a small operand.
  if (name == "math.log1p" || name == "math.expm1") {
    return fmt::format("%r = func.call @{0}{1}(%a0) : ({2}) -> {2}",
                       name.substr(name.find('.') + 1), type.isF32() ? "f" : "", text);
  }
  return name == "math.fma" ? fmt::format(kMultiplyAdd, "T"_a = text) : std::string();
}

bool computes_with_index(mlir::Operation* op) {
  const auto is_index = [](mlir::Type type) { return type.isIndex(); };
  return name_of(op).starts_with("arith.") && op->getNumOperands() > 0 &&
         (llvm::any_of(op->getOperandTypes(), is_index) || is_index(op->getResultTypes()[0]));
}

/// Whether a buffer that is allocated in the block may outlive it.
bool yields_own_buffer(mlir::Block* block) {
  return llvm::any_of(block->getTerminator()->getOperands(), [&](mlir::Value value) {
    return llvm::isa<mlir::BaseMemRefType>(value.getType()) && value.getDefiningOp() != nullptr &&
           value.getParentBlock() == block;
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
  explicit HarnessWriter(mlir::MLIRContext* context) : builder_(context), text_(kHost) {}

  void guard(mlir::Operation* op) {
    builder_.setInsertionPoint(op);
    const std::string_view name = name_of(op);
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
};

}  // namespace

Harness add_harness(Module& owner, mlir::ModuleOp module, std::span<const ir::Shape> shapes) {
  owner.run_passes(module, "lower-affine");
  auto function = *module.getOps<mlir::FunctionOpInterface>().begin();
  mlir::SymbolTable::setSymbolName(function, "synapse_source");
  std::vector<mlir::Operation*> ops;
  function->walk([&](mlir::Operation* op) {
    if (name_of(op->getParentOp()) != "neura.kernel") ops.push_back(op);
  });
  HarnessWriter writer(owner.context());
  for (mlir::Operation* op : ops) writer.guard(op);
  writer.add_entry(llvm::cast<mlir::FunctionType>(function.getFunctionType()), shapes);
  owner.append(module, writer.text());
  return writer.harness();
}

}  // namespace synapse::frontend
