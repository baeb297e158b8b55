#include <algorithm>
#include <map>

#include "compiler/mlir/dialect/taskflow.h"
#include "compiler/mlir/kernel/writer.h"

namespace synapse::frontend {

mlir::Operation* lower_to_task(mlir::OpBuilder& builder, mlir::Location location,
                               const Sketch& sketch, mlir::ValueRange inputs,
                               const arch::Architecture* arch) {
  const std::vector<bool> read = read_tensors(sketch.program);
  const std::vector<bool> written = written_tensors(sketch.program);
  std::vector<mlir::Value> reads;
  std::vector<mlir::Value> writes;
  std::vector<mlir::Value> unused;
  for (const auto [i, input] : llvm::enumerate(inputs)) {
    if (read[i] || sketch.memory) reads.push_back(input);
    if (written[i] || sketch.memory) writes.push_back(input);
    if (!read[i] && !written[i] && !sketch.memory) unused.push_back(input);
  }
  auto task = builder.create<taskflow::TaskOp>(location, mlir::ValueRange(writes).getTypes(), reads,
                                               writes, unused, sketch.program.name, reads, writes);
  mlir::Block& body = task.getContent().emplaceBlock();
  // What is both read and written is listed twice, and the kernel takes the write.
  llvm::DenseMap<mlir::Value, mlir::Value> inside;
  for (const mlir::Value input : task.getInputs()) {
    inside[input] = body.addArgument(input.getType(), location);
  }
  std::vector<mlir::Value> arguments;
  for (const mlir::Value input : inputs) arguments.push_back(inside[input]);
  auto inner = mlir::OpBuilder::atBlockEnd(&body);
  lower_to_kernel(inner, location, sketch, arguments, arch);
  inner.create<taskflow::YieldOp>(location, mlir::ValueRange(),
                                  body.getArguments().slice(reads.size(), writes.size()),
                                  mlir::ValueRange());
  return task;
}

void lower_to_function(mlir::ModuleOp module, const std::string& name,
                       std::span<const tilearray::Tensor> arguments,
                       std::span<const Sketch> sketches, const arch::Architecture* arch) {
  mlir::MLIRContext* context = module.getContext();
  context->getOrLoadDialect("func");
  const mlir::Location location = module.getLoc();
  mlir::OperationState function(location, "func.func");
  mlir::Block& body = function.addRegion()->emplaceBlock();
  std::map<std::string, mlir::Value> newest;
  for (const tilearray::Tensor& tensor : arguments) {
    const auto type = mlir::MemRefType::get(tensor.shape, mlir_type(tensor.type, context));
    newest[tensor.name] = body.addArgument(type, location);
  }
  mlir::OpBuilder builder(context);
  builder.setInsertionPointToEnd(&body);
  for (const Sketch& sketch : sketches) {
    std::vector<mlir::Value> inputs;
    for (const tilearray::Tensor& tensor : sketch.program.tensors) {
      if (std::ssize(inputs) != sketch.memory) inputs.push_back(newest.at(tensor.name));
    }
    auto task =
        llvm::cast<taskflow::TaskOp>(lower_to_task(builder, location, sketch, inputs, arch));
    for (const auto [before, after] : llvm::zip(task.getWillWrites(), task.getResults())) {
      for (auto& [unused, value] : newest) {
        if (value == before) value = after;
      }
    }
  }
  std::vector<mlir::Value> results;
  for (const tilearray::Tensor& tensor : arguments) {
    if (llvm::isa<mlir::OpResult>(newest[tensor.name])) results.push_back(newest[tensor.name]);
  }
  builder.create(location, builder.getStringAttr("func.return"), results);
  const auto type = builder.getFunctionType(body.getArgumentTypes(), mlir::ValueRange(results));
  function.addAttribute("sym_name", builder.getStringAttr(name));
  function.addAttribute("function_type", mlir::TypeAttr::get(type));
  module.push_back(mlir::Operation::create(function));
}

}  // namespace synapse::frontend
