include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"

def Taskflow_Dialect : Dialect {
  let name = "taskflow";
  let cppNamespace = "::synapse::taskflow";
  let summary = "Tasks, and the buffers through which they depend on one another";
  let extraClassDeclaration = [{
    std::optional<ParseOpHook> getParseOperationHook(llvm::StringRef name) const override;
  }];
}

def Taskflow_TaskOp : Op<Taskflow_Dialect, "task", [
    AffineScope, AttrSizedOperandSegments, AutomaticAllocationScope, IsolatedFromAbove,
    SingleBlockImplicitTerminator<"YieldOp">,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "A region with declared reads and writes";
  let description = [{
    The block's arguments are the reads, the writes and the values, in that order. The results
    mirror the yield; a later task that takes one depends on this task. The `original` lists only
    record where the buffers came from.
  }];
  let arguments = (ins
    Variadic<AnyMemRef>:$will_reads, Variadic<AnyMemRef>:$will_writes,
    Variadic<AnyType>:$value_inputs, StrAttr:$task_name,
    Variadic<AnyMemRef>:$original_read_memrefs, Variadic<AnyMemRef>:$original_write_memrefs);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$content);
  let extraClassDeclaration = [{
    /// The operands that the block's arguments stand for.
    ::mlir::OperandRange getInputs() {
      return getOperands().take_front(
          getWillReads().size() + getWillWrites().size() + getValueInputs().size());
    }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Taskflow_YieldOp : Op<Taskflow_Dialect, "yield", [
    AttrSizedOperandSegments, HasParent<"TaskOp">, Terminator]> {
  let summary = "Ends a task, and says which buffers it is done with";
  let arguments = (ins
    Variadic<AnyMemRef>:$done_reads, Variadic<AnyMemRef>:$done_writes, Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{
    build($_builder, $_state, ::mlir::ValueRange(), {}, {});
  }]>];
  let hasCustomAssemblyFormat = 1;
}
