#include "driver/evaluation.h"

#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/tilearray/interpreter.h"
#include "support/error.h"

namespace synapse::driver {

std::size_t buffer_position(const frontend::Function& function, const std::string& name) {
  const auto found = std::ranges::find(function.buffers, name, &ir::Buffer::name);
  if (found == function.buffers.end()) throw InternalError("the function has no buffer {}", name);
  return found - function.buffers.begin();
}

std::vector<Tensor> evaluate_parts(const frontend::Function& function,
                                   std::span<const ir::TensorView> inputs,
                                   const KernelEvaluator& evaluate,
                                   const std::function<void()>& poll) {
  std::vector<Tensor> tensors = copies_of(inputs);
  for (const ir::Buffer& buffer : std::span(function.buffers).subspan(inputs.size())) {
    tensors.push_back(zeros(buffer.type, ir::static_shape(buffer)));
    std::ranges::copy(buffer.contents, tensors.back().bytes.begin());
  }
  const auto named = [&](const std::string& name) {
    return tensors[buffer_position(function, name)].view();
  };
  for (int part = 0; part < std::ssize(function.parts); ++part) {
    std::vector<ir::TensorView> views;
    if (const auto* kernel = std::get_if<ir::Kernel>(&function.parts[part])) {
      for (const ir::Buffer& buffer : kernel->buffers) views.push_back(named(buffer.name));
      evaluate(part, *kernel, views);
      continue;
    }
    const tilearray::Program& program = std::get<mapper::Mapped>(function.parts[part]).program;
    for (const tilearray::Tensor& tensor : program.tensors) {
      views.push_back({tensor.type, tensor.shape, named(tensor.name).data});
    }
    tilearray::interpret(program, views, poll);
  }
  return tensors;
}

}  // namespace synapse::driver
