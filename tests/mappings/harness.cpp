#include "tests/mappings/harness.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "compiler/ir/reference.h"
#include "mappings/dataflow.h"
#include "sim/systemc/model.h"

namespace synapse::mappings {

codegen::Executable compile_timed(const ir::Kernel& kernel, const arch::Architecture& arch,
                                  CompileOptions options) {
  options.judge = [&](const arch::Image& image) { return sim::count_cycles(image, arch); };
  return value_or_throw(compiler::compile({kernel.buffers, {kernel}}, arch, map_dataflow, options));
}

std::uint64_t cycles(const codegen::Executable& executable, const arch::Architecture& arch) {
  return sim::count_cycles(std::get<arch::Image>(executable.stages.at(0)), arch).value();
}

Outcome run(const ir::Kernel& kernel, const arch::Architecture& arch,
            const CompileOptions& options) {
  Outcome outcome{compile_timed(kernel, arch, options)};
  const auto& image = std::get<arch::Image>(outcome.executable.stages.at(0));
  std::vector<std::uint32_t> memory(image.memory_words);
  std::ranges::generate(memory, std::mt19937(1));
  arch::place_in_memory(image, memory);

  std::vector<std::uint32_t> expected = memory;
  std::vector<ir::TensorView> views;
  for (std::size_t at = 0; at < kernel.buffers.size(); ++at) {
    const codegen::Allocation& buffer = outcome.executable.allocations[at];
    if (kernel.buffers[at].role == ir::Buffer::Role::Temporary) continue;
    views.push_back(
        {buffer.type, buffer.shape, reinterpret_cast<std::byte*>(&expected[buffer.address])});
  }
  ir::evaluate(kernel, views);

  const sim::RunResult result = sim::make_systemc_engine(arch)->run(image, memory, {});
  outcome.counters = result.counters;
  for (std::size_t at = views.size(); at < kernel.buffers.size(); ++at) {
    const codegen::Allocation& temporary = outcome.executable.allocations[at];
    std::copy_n(&memory[temporary.address], ir::element_count(temporary.shape),
                &expected[temporary.address]);
  }
  const auto [got, wanted] = std::ranges::mismatch(memory, expected);
  if (got != memory.end())
    outcome.mismatch = fmt::format("word {} is {}, not {}", got - memory.begin(), *got, *wanted);
  outcome.mismatch = result.failure.value_or(outcome.mismatch);
  return outcome;
}

}  // namespace synapse::mappings
