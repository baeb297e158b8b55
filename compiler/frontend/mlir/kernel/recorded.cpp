#include "compiler/frontend/mlir/kernel/recorded.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "compiler/frontend/mlir/kernel/link.h"
#include "compiler/ir/builder.h"

namespace synapse::frontend {
namespace {

using tilearray::Tensor;

/// A buffer's name is a C identifier that no other has. A user's stays where it is one.
void add_tensor(std::vector<Tensor>& tensors, Tensor tensor) {
  const auto is_plain = [](unsigned char letter) {
    return letter == '_' || (letter < 0x80 && std::isalnum(letter) != 0);
  };
  if (tensor.name.empty() || !std::ranges::all_of(tensor.name, is_plain)) {
    tensor.name = fmt::format("arg{}", tensors.size());
  }
  while (std::ranges::count(tensors, tensor.name, &Tensor::name) > 0) tensor.name += '_';
  tensors.push_back(std::move(tensor));
}

void declare_arguments(ir::KernelBuilder& kernel, const std::vector<Tensor>& tensors) {
  for (const Tensor& tensor : tensors) {
    kernel.argument(tensor.name, tensor.type, {tensor.shape.begin(), tensor.shape.end()});
  }
}

enum class CopyDirection : std::uint8_t { In, Back };

/// Copies between the inputs and the last tensor, in which they lie end to end.
ir::Kernel staging_kernel(const KernelGraph& graph, const std::vector<Tensor>& tensors,
                          CopyDirection direction) {
  ir::KernelBuilder kernel(graph.program.name);
  declare_arguments(kernel, tensors);
  const std::vector<int>& inputs = graph.inputs.front();
  std::int64_t base = 0;
  int number = direction == CopyDirection::In ? 0 : static_cast<int>(inputs.size());
  for (const int input : inputs) {
    const Tensor& piece = tensors[input];
    std::vector<std::string> indices;
    std::vector<std::string> bounds;
    std::string offset = "0";
    for (const std::int64_t size : piece.shape) {
      const std::string& name = indices.emplace_back(fmt::format("i{}", indices.size()));
      bounds.push_back(fmt::format("0 <= {} < {}", name, size));
      offset = fmt::format("{} * ({}) + {}", size, offset, name);
    }
    ir::StatementBuilder& copy = kernel.statement(fmt::format(
        "S{}[{}] : {}", number++, fmt::join(indices, ", "), fmt::join(bounds, " and ")));
    std::pair from(&piece, ir::Subscripts(indices.begin(), indices.end()));
    std::pair to(&tensors.back(), ir::Subscripts{fmt::format("{} + {}", base, offset)});
    if (direction == CopyDirection::Back) std::swap(from, to);
    ir::Value value = copy.read(from.first->name, from.second);
    if (from.first->type != to.first->type) {
      value = copy.cast(value, to.first->type, ir::OpKind::Bitcast);
    }
    copy.write(to.first->name, to.second, value);
    base += graph.input_sizes[input];
  }
  return kernel.build();
}

}  // namespace

Function function_of(const StatedProgram& stated) {
  KernelGraph graph = link(stated);
  const std::vector<Tensor>& given = stated.program.tensors;
  std::vector<Tensor> tensors;
  for (const Tensor& input : std::span(given).first(stated.memory.value_or(std::ssize(given)))) {
    add_tensor(tensors, input);
  }
  const bool is_staged = graph.joins_inputs();
  if (is_staged) add_tensor(tensors, graph.program.tensors.front());

  mapper::Mapped part{graph.program, graph.mapping.value_or(mapper::Mapping{})};
  for (std::size_t at = 0; at < graph.inputs.size(); ++at) {
    part.program.tensors[at].name =
        (is_staged ? tensors.back() : tensors[graph.inputs[at].front()]).name;
  }
  ir::KernelBuilder signature(graph.program.name);
  declare_arguments(signature, tensors);
  Function function{.name = graph.program.name, .buffers = signature.build().buffers};
  if (is_staged) {
    function.buffers.back().role = ir::Buffer::Role::Temporary;
    function.parts.emplace_back(staging_kernel(graph, tensors, CopyDirection::In));
  }
  function.parts.emplace_back(std::move(part));
  if (is_staged && written_tensors(graph.program).front()) {
    function.parts.emplace_back(staging_kernel(graph, tensors, CopyDirection::Back));
  }
  // As the program's task does, it returns what it may write.
  const std::vector<bool> written = written_tensors(stated.program);
  for (int input = 0; input < std::ssize(tensors) - is_staged; ++input) {
    if (written[input] || stated.memory) function.results.push_back(input);
  }
  function.reference = [graph = std::move(graph)](std::span<const ir::TensorView> buffers,
                                                  const std::function<void()>& poll) {
    std::vector<std::byte*> inputs;
    for (const ir::TensorView& buffer : buffers) inputs.push_back(buffer.data);
    run_on_host(graph, inputs, poll);
  };
  return function;
}

}  // namespace synapse::frontend
