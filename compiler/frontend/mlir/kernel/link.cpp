#include "compiler/frontend/mlir/kernel/link.h"

#include <algorithm>
#include <cstring>

#include "compiler/tilearray/interpreter.h"
#include "support/error.h"

namespace synapse::frontend {
namespace {

using tilearray::Operand;

struct Place {
  int tensor = 0;
  std::int64_t base = 0;
};

void relocate(tilearray::Program& program, const std::vector<Place>& places) {
  const auto move = [&](Operand& operand) {
    if (operand.kind != Operand::Kind::Element) return;
    operand.offset += places[operand.tensor].base;
    operand.tensor = places[operand.tensor].tensor;
  };
  for (tilearray::Node& node : program.nodes) {
    std::ranges::for_each(node.operands, move);
    move(node.initial);
    if (!accesses_memory(node)) continue;
    const Place place = places[node.stream.tensor];
    if (place.base != 0) node.stream.subscripts.front().constant += place.base;
    node.stream.tensor = place.tensor;
  }
}

void join_inputs(KernelGraph& graph, int memory) {
  tilearray::Program& program = graph.program;
  std::vector<Place> places(program.tensors.size());
  std::vector<int>& pieces = graph.inputs.emplace_back();
  std::int64_t total = 0;
  for (int input = 0; input < memory; ++input) {
    if (graph.input_sizes[input] == 0) continue;
    if (ir::byte_size(program.tensors[input].type) != sizeof(std::int32_t)) {
      throw UserError("raw addresses need every input to be i32 or f32, and {} is not",
                      program.tensors[input].name);
    }
    flatten_tensor(program, input);
    places[input].base = total;
    total += graph.input_sizes[input];
    pieces.push_back(input);
  }
  if (pieces.empty()) throw UserError("raw addresses count through the inputs, and there is none");
  relocate(program, places);
  program.tensors = {{"memory", program.tensors[pieces.front()].type, {total}}};
}

void drop_unused_inputs(KernelGraph& graph) {
  const std::vector<bool> read = read_tensors(graph.program);
  const std::vector<bool> written = written_tensors(graph.program);
  std::vector<Place> places(read.size());
  std::vector<tilearray::Tensor> used;
  for (int input = 0; input < std::ssize(read); ++input) {
    if (!read[input] && !written[input]) continue;
    places[input].tensor = static_cast<int>(used.size());
    used.push_back(graph.program.tensors[input]);
    graph.inputs.push_back({input});
  }
  relocate(graph.program, places);
  graph.program.tensors = used;
}

}  // namespace

KernelGraph link(const StatedProgram& sketch) {
  KernelGraph graph{resolve(sketch), sketch.mapping};
  for (const tilearray::Tensor& tensor : graph.program.tensors) {
    graph.input_sizes.push_back(ir::element_count(tensor.shape));
  }
  if (sketch.memory) {
    join_inputs(graph, *sketch.memory);
  } else {
    drop_unused_inputs(graph);
  }
  return graph;
}

void run_on_host(const KernelGraph& graph, const std::vector<std::byte*>& inputs,
                 const std::function<void()>& poll) {
  std::vector<ir::TensorView> views;
  std::vector<std::byte> joined;
  const auto for_each_piece = [&](const auto& visit) {
    std::size_t offset = 0;
    for (const int input : graph.inputs.front()) {
      const std::size_t size = graph.input_sizes[input] * sizeof(std::int32_t);
      visit(inputs[input], joined.data() + offset, size);
      offset += size;
    }
  };
  for (const tilearray::Tensor& tensor : graph.program.tensors) {
    views.push_back({tensor.type, tensor.shape, inputs[graph.inputs[views.size()].front()]});
  }
  const bool is_joined = graph.joins_inputs();
  if (is_joined) {
    joined.resize(ir::element_count(views.front().shape) * sizeof(std::int32_t));
    views.front().data = joined.data();
    for_each_piece([](auto* input, auto* piece, auto size) { std::memcpy(piece, input, size); });
  }
  tilearray::interpret(graph.program, views, poll);
  if (is_joined && written_tensors(graph.program).front()) {
    for_each_piece([](auto* input, auto* piece, auto size) {
      // A constant lies in read-only memory.
      if (std::memcmp(input, piece, size) != 0) std::memcpy(input, piece, size);
    });
  }
}

}  // namespace synapse::frontend
