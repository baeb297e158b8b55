include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/RegionKindInterface.td"

def Neura_Dialect : Dialect {
  let name = "neura";
  let cppNamespace = "::synapse::neura";
  let summary = "Dataflow graphs on the tile array; docs/neura-ir.md lists their attributes";
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
    std::optional<ParseOpHook> getParseOperationHook(llvm::StringRef name) const override;
  }];
}

def Neura_Data : TypeDef<Neura_Dialect, "Data"> {
  let mnemonic = "data";
  let summary = "a value with its predicate";
  let parameters = (ins "::mlir::Type":$payload, "::mlir::Type":$predicate);
  let assemblyFormat = "`<` $payload `,` $predicate `>`";
}

def Neura_Word : Type<CPred<"::synapse::neura::payload($_self).isIntOrFloat()">,
                      "a number, plain or predicated">;

def Neura_KernelOp : Op<Neura_Dialect, "kernel", [
    AffineScope, AttrSizedOperandSegments, IsolatedFromAbove, RegionKindInterface, HasOnlyGraphRegion,
    SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "A graph that runs once for each iteration of a loop nest";
  let arguments = (ins Variadic<AnyType>:$inputs, Variadic<AnyType>:$iter_args_init);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$content);
  let assemblyFormat = [{
    (`inputs` `(` $inputs^ `:` type($inputs) `)`)?
    (`iter_args_init` `(` $iter_args_init^ `:` type($iter_args_init) `)`)?
    attr-dict-with-keyword $content (`:` type($outputs)^)?
  }];
  let hasRegionVerifier = 1;
}

def Neura_YieldOp : Op<Neura_Dialect, "yield", [
    AttrSizedOperandSegments, HasParent<"KernelOp">, Terminator]> {
  let summary = "Ends a kernel";
  let arguments = (ins Variadic<AnyType>:$iter_args_next, Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{
    build($_builder, $_state, ::mlir::ValueRange(), ::mlir::ValueRange());
  }]>];
  let assemblyFormat = [{
    (`iter_args_next` `(` $iter_args_next^ `:` type($iter_args_next) `)`)?
    (`results` `(` $values^ `:` type($values) `)`)? attr-dict
  }];
}

// The graph's operations have no custom syntax: like Neura's, they print in generic form.
class Neura_Node<string mnemonic, string text, list<Trait> traits = []>
    : Op<Neura_Dialect, mnemonic, traits # [HasParent<"KernelOp">]> {
  let summary = text;
  let arguments = (ins Variadic<Neura_Word>:$inputs);
  let results = (outs Neura_Word:$result);
}

class Neura_Binary<string mnemonic, string text>
    : Neura_Node<mnemonic, text, [AllTypesMatch<["lhs", "rhs", "result"]>]> {
  let arguments = (ins Neura_Word:$lhs, Neura_Word:$rhs);
}

def Neura_ConstantOp : Neura_Node<"constant", "The same value in every iteration"> {
  let arguments = (ins TypedAttrInterface:$value);
  let hasVerifier = 1;
}
def Neura_AddOp : Neura_Binary<"add", "Integer or float sum">;
def Neura_SubOp : Neura_Binary<"sub", "Integer or float difference">;
def Neura_MulOp : Neura_Binary<"mul", "Integer or float product">;
def Neura_ComputeOp : Neura_Node<"compute", "Any operation of a tile's unit, by its name"> {
  let arguments = (ins Variadic<Neura_Word>:$inputs, StrAttr:$opcode);
}
def Neura_MacOp : Neura_Node<"mac", "input0 * stationary [+ input1], and input0 passed on"> {
  let results = (outs Neura_Word:$result, Neura_Word:$forwarded);
  let hasVerifier = 1;
}
def Neura_LoadOp : Neura_Node<"load", "A stream of a buffer's elements, or a raw address"> {
  let arguments = (ins Variadic<AnyType>:$inputs);
  let hasVerifier = 1;
}
def Neura_StoreOp : Neura_Node<"store", "Writes a value to such a stream or address"> {
  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs);
  let hasVerifier = 1;
}
def Neura_CountOp : Neura_Node<"count", "An affine function of the loop counters">;
def Neura_ForwardOp : Neura_Node<"forward", "Passes a value through a tile's crossbar">;
def Neura_HoldOp : Neura_Node<"hold", "Keeps one value of each period stationary">;
def Neura_DrainOp : Neura_Node<"drain", "Inserts a period's last value into a chain">;
def Neura_DataMovOp
    : Neura_Node<"data_mov", "The route of one operand", [AllTypesMatch<["input", "result"]>]> {
  let arguments = (ins Neura_Word:$input);
}
