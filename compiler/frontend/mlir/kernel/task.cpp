#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

#include <algorithm>
#include <map>

#include "compiler/frontend/mlir/dialect/taskflow.h"
#include "compiler/frontend/mlir/kernel/writer.h"
#include "compiler/ir/query.h"

namespace synapse::frontend {
namespace {

mlir::DenseElementsAttr constant_elements(const ir::Buffer& buffer, mlir::MemRefType memref) {
  const auto type = mlir::RankedTensorType::get(memref.getShape(), memref.getElementType());
  const llvm::ArrayRef bytes(reinterpret_cast<const char*>(buffer.contents.data()),
                             buffer.contents.size());
  return dense_elements(type, bytes);
}

class FunctionWriter {
 public:
  FunctionWriter(mlir::ModuleOp module, std::string name)
      : builder(module.getContext()), module_(module), name_(std::move(name)) {
    builder.getContext()->getOrLoadDialect("func");
    builder.setInsertionPointToEnd(&body_->emplaceBlock());
  }

  mlir::Value argument(const tilearray::Tensor& tensor) {
    return builder.getBlock()->addArgument(memref_type(tensor.type, tensor.shape),
                                           module_.getLoc());
  }

  mlir::Value temporary(const tilearray::Tensor& tensor) {
    builder.getContext()->getOrLoadDialect("memref");
    return builder.create<mlir::memref::AllocOp>(module_.getLoc(),
                                                 memref_type(tensor.type, tensor.shape));
  }

  mlir::Value buffer(const ir::Buffer& buffer) {
    const ir::Shape shape = ir::static_shape(buffer);
    if (buffer.role == ir::Buffer::Role::Argument) return argument({"", buffer.type, shape});
    if (buffer.role != ir::Buffer::Role::Constant) return temporary({"", buffer.type, shape});
    builder.getContext()->getOrLoadDialect("memref");
    const mlir::MemRefType type = memref_type(buffer.type, shape);
    const mlir::Location location = module_.getLoc();
    const std::string name = fmt::format("{}.{}", name_, buffer.name);
    mlir::OpBuilder::atBlockEnd(module_.getBody())
        .create<mlir::memref::GlobalOp>(location, name, builder.getStringAttr("private"), type,
                                        constant_elements(buffer, type), true, nullptr);
    return builder.create<mlir::memref::GetGlobalOp>(location, type, name);
  }

  mlir::FunctionOpInterface finish(mlir::ValueRange results) {
    builder.create(module_.getLoc(), builder.getStringAttr("func.return"), results);
    const auto type = builder.getFunctionType(builder.getBlock()->getArgumentTypes(), results);
    mlir::OperationState function(module_.getLoc(), "func.func");
    function.addAttribute("sym_name", builder.getStringAttr(name_));
    function.addAttribute("function_type", mlir::TypeAttr::get(type));
    function.addRegion(std::move(body_));
    module_.push_back(mlir::Operation::create(function));
    return llvm::cast<mlir::FunctionOpInterface>(module_.getBody()->back());
  }

  mlir::OpBuilder builder;

 private:
  mlir::MemRefType memref_type(ir::Type element, const ir::Shape& shape) {
    return mlir::MemRefType::get(shape, mlir_type(element, builder.getContext()));
  }

  mlir::ModuleOp module_;
  std::string name_;
  std::unique_ptr<mlir::Region> body_ = std::make_unique<mlir::Region>();
};

}  // namespace

mlir::Operation* lower_to_task(mlir::OpBuilder& builder, mlir::Location location,
                               const StatedProgram& sketch, mlir::ValueRange inputs,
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

void lower_to_function(mlir::ModuleOp module, const StatedProgram& sketch) {
  FunctionWriter writer(module, sketch.program.name);
  std::vector<mlir::Value> inputs;
  for (const tilearray::Tensor& tensor : sketch.program.tensors) {
    if (std::ssize(inputs) != sketch.memory) inputs.push_back(writer.argument(tensor));
  }
  writer.finish(lower_to_task(writer.builder, module.getLoc(), sketch, inputs)->getResults());
}

mlir::Operation* lower_to_function(mlir::ModuleOp module, const Function& source,
                                   std::span<const StatedProgram> sketches,
                                   const arch::Architecture& arch) {
  FunctionWriter writer(module, source.name);
  std::map<std::string, mlir::Value> newest;
  for (const ir::Buffer& buffer : source.buffers) newest[buffer.name] = writer.buffer(buffer);
  for (const StatedProgram& sketch : sketches) {
    std::vector<mlir::Value> inputs;
    for (const tilearray::Tensor& tensor : sketch.program.tensors) {
      // The compiler has temporaries of its own, between the phases of a statement.
      if (!newest.contains(tensor.name)) newest[tensor.name] = writer.temporary(tensor);
      inputs.push_back(newest.at(tensor.name));
    }
    auto task = llvm::cast<taskflow::TaskOp>(
        lower_to_task(writer.builder, module.getLoc(), sketch, inputs, &arch));
    for (const auto [before, after] : llvm::zip(task.getWillWrites(), task.getResults())) {
      for (auto& [unused, value] : newest) {
        if (value == before) value = after;
      }
    }
  }
  std::vector<mlir::Value> results;
  for (const int result : source.results) results.push_back(newest.at(source.buffers[result].name));
  mlir::FunctionOpInterface function = writer.finish(results);
  for (const auto& [argument, limit] : source.index_limits) {
    function.setArgAttr(argument, kLimitAttribute, writer.builder.getI64IntegerAttr(limit));
  }
  return function;
}

}  // namespace synapse::frontend
