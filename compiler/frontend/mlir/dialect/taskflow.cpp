#include "compiler/frontend/mlir/dialect/taskflow.h"

#include "compiler/frontend/mlir/dialect/syntax.h"

#include <taskflow_dialect.cpp.inc>
#define GET_OP_CLASSES
#include <taskflow_op.cpp.inc>

namespace synapse::taskflow {
namespace {

using mlir::failure;
using mlir::ParseResult;
using mlir::success;

/// Reads operand lists of the form `keyword(%a, %b : type, type)`, and records their sizes.
class ClauseParser {
 public:
  ClauseParser(mlir::OpAsmParser& parser, mlir::OperationState& state)
      : parser_(parser), state_(state) {}

  /// An absent clause is an empty list.
  ParseResult clause(llvm::ArrayRef<llvm::StringRef> spellings) {
    llvm::StringRef keyword;
    llvm::SmallVector<mlir::OpAsmParser::UnresolvedOperand> operands;
    llvm::SmallVector<mlir::Type> types;
    const llvm::SMLoc start = parser_.getCurrentLocation();
    if (mlir::succeeded(parser_.parseOptionalKeyword(&keyword, spellings)) &&
        (parser_.parseLParen() || parser_.parseOperandList(operands) ||
         parser_.parseOptionalColonTypeList(types) || parser_.parseRParen())) {
      return failure();
    }
    sizes_.push_back(static_cast<std::int32_t>(operands.size()));
    return parser_.resolveOperands(operands, types, start, state_.operands);
  }

  template <typename Op>
  void record_sizes() {
    auto& segments = state_.getOrAddProperties<typename Op::Properties>().operandSegmentSizes;
    llvm::copy(sizes_, segments.begin());
  }

 private:
  mlir::OpAsmParser& parser_;
  mlir::OperationState& state_;
  llvm::SmallVector<std::int32_t> sizes_;
};

void print_clause(mlir::OpAsmPrinter& printer, llvm::StringRef opening, mlir::OperandRange list) {
  if (!list.empty()) printer << opening << '(' << list << " : " << list.getTypes() << ')';
}

}  // namespace

void TaskflowDialect::initialize() {
  addOperations<TaskOp, YieldOp>();
  allowUnknownOperations();
}

std::optional<mlir::Dialect::ParseOpHook> TaskflowDialect::getParseOperationHook(
    llvm::StringRef /*name*/) const {
  return ParseOpHook(neura::parse_short_form);
}

ParseResult TaskOp::parse(mlir::OpAsmParser& parser, mlir::OperationState& state) {
  ClauseParser lists(parser, state);
  if (parser.parseSymbolName(state.getOrAddProperties<Properties>().task_name) ||
      lists.clause({"will_reads", "dependency_read_in", "read_memrefs"}) ||
      lists.clause({"will_writes", "dependency_write_in", "write_memrefs"}) ||
      lists.clause({"value_inputs"})) {
    return failure();
  }
  const auto inputs = llvm::to_vector(mlir::ValueRange(state.operands).getTypes());

  const bool bracketed = mlir::succeeded(parser.parseOptionalLSquare());
  if (lists.clause({"original_read_memrefs"})) return failure();
  (void)parser.parseOptionalComma();
  if (lists.clause({"original_write_memrefs"}) || (bracketed && parser.parseRSquare())) {
    return failure();
  }
  lists.record_sizes<TaskOp>();

  mlir::FunctionType type;
  mlir::Region& body = *state.addRegion();
  if (parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(type) ||
      parser.parseRegion(body, {}, /*enableNameShadowing=*/true)) {
    return failure();
  }
  if (type.getInputs() != llvm::ArrayRef(inputs)) {
    return parser.emitError(parser.getNameLoc(),
                            "the task's input types must be those of its reads, writes and values");
  }
  state.addTypes(type.getResults());
  ensureTerminator(body, parser.getBuilder(), state.location);
  return success();
}

void TaskOp::print(mlir::OpAsmPrinter& printer) {
  printer << ' ';
  printer.printSymbolName(getTaskName());
  print_clause(printer, " will_reads", getWillReads());
  print_clause(printer, " will_writes", getWillWrites());
  print_clause(printer, " value_inputs", getValueInputs());
  const mlir::OperandRange reads = getOriginalReadMemrefs();
  const mlir::OperandRange writes = getOriginalWriteMemrefs();
  if (!reads.empty() || !writes.empty()) {
    printer << " [";
    print_clause(printer, "original_read_memrefs", reads);
    if (!reads.empty() && !writes.empty()) printer << ", ";
    print_clause(printer, "original_write_memrefs", writes);
    printer << ']';
  }
  printer.printOptionalAttrDict((*this)->getDiscardableAttrDictionary().getValue());
  printer << " : (" << getInputs().getTypes() << ") -> (" << getResultTypes() << ") ";
  printer.printRegion(getContent());
}

mlir::LogicalResult TaskOp::verifyRegions() {
  if (!llvm::equal(getBody()->getArgumentTypes(), getInputs().getTypes())) {
    return emitOpError("needs a block argument for each read, write and value, of the same type");
  }
  if (!llvm::equal(getBody()->getTerminator()->getOperandTypes(), getResultTypes())) {
    return emitOpError("must have a result for each operand of its yield, of the same type");
  }
  return success();
}

void TaskOp::getAsmResultNames(mlir::OpAsmSetValueNameFn name) {
  auto yield = llvm::cast<YieldOp>(getBody()->getTerminator());
  const std::size_t reads = yield.getDoneReads().size();
  const std::size_t writes = yield.getDoneWrites().size();
  if (reads > 0) name(getResult(0), "done_reads");
  if (writes > 0) name(getResult(reads), "done_writes");
  if (!yield.getValues().empty()) name(getResult(reads + writes), "value_outputs");
}

ParseResult YieldOp::parse(mlir::OpAsmParser& parser, mlir::OperationState& state) {
  ClauseParser lists(parser, state);
  if (lists.clause({"done_reads", "reads"}) || lists.clause({"done_writes", "writes"}) ||
      lists.clause({"values"})) {
    return failure();
  }
  lists.record_sizes<YieldOp>();
  return parser.parseOptionalAttrDict(state.attributes);
}

void YieldOp::print(mlir::OpAsmPrinter& printer) {
  print_clause(printer, " done_reads", getDoneReads());
  print_clause(printer, " done_writes", getDoneWrites());
  print_clause(printer, " values", getValues());
  printer.printOptionalAttrDict((*this)->getDiscardableAttrDictionary().getValue());
}

}  // namespace synapse::taskflow
