#include "driver/memory.h"

#include <algorithm>
#include <cstring>

#include "compiler/ir/query.h"
#include "compiler/ir/reference.h"
#include "driver/tensor.h"
#include "support/error.h"

namespace synapse::driver {
namespace {

using codegen::Allocation;

constexpr std::uint32_t kUntouched = 0x5eadbeef;
constexpr std::uint64_t kMaxMemoryWords = std::uint64_t{1} << 30;

int element_words(ir::Type type) { return (ir::byte_size(type) + 3) / 4; }

std::span<std::uint32_t> words_of(const Allocation& allocation, Memory& memory) {
  return std::span(memory).subspan(allocation.address, end_of(allocation) - allocation.address);
}

void store(const Allocation& allocation, const std::byte* data, Memory& memory) {
  const std::span<std::uint32_t> words = words_of(allocation, memory);
  with_element_type(allocation.type, [&](auto value) {
    if constexpr (sizeof value >= 4) {
      std::copy_n(data, words.size_bytes(), std::as_writable_bytes(words).data());
    } else {
      for (std::size_t at = 0; at < words.size(); ++at) {
        std::memcpy(&value, data + at * sizeof value, sizeof value);
        words[at] = static_cast<std::uint32_t>(std::int64_t{value});
      }
    }
  });
}

void fetch(const Allocation& allocation, const Memory& memory, std::byte* data) {
  const std::int64_t size = ir::byte_size(allocation.type);
  const std::int64_t count = ir::element_count(allocation.shape);
  const auto* words = reinterpret_cast<const std::byte*>(memory.data() + allocation.address);
  if (size >= 4) {
    std::copy_n(words, count * size, data);
    return;
  }
  for (std::int64_t at = 0; at < count; ++at) std::copy_n(words + at * 4, size, data + at * size);
}

const Allocation& allocation_named(const codegen::Executable& executable, const std::string& name) {
  const auto found = std::ranges::find(executable.allocations, name, &Allocation::name);
  if (found == executable.allocations.end()) throw InternalError("{} has no allocation", name);
  return *found;
}

bool is_constant(const frontend::Function& function, std::size_t buffer) {
  return buffer < function.buffers.size() &&
         function.buffers[buffer].role == ir::Buffer::Role::Constant;
}

}  // namespace

std::uint64_t end_of(const Allocation& allocation) {
  return allocation.address + ir::element_count(allocation.shape) * element_words(allocation.type);
}

Memory lay_out(const codegen::Executable& executable, const frontend::Function& function,
               std::span<const ir::TensorView> tensors) {
  if (executable.memory_words > kMaxMemoryWords) {
    throw UserError("the run needs {} words of main memory, and the limit with data is {}",
                    executable.memory_words, kMaxMemoryWords);
  }
  Memory memory(executable.memory_words, kUntouched);
  for (std::size_t buffer = 0; buffer < executable.allocations.size(); ++buffer) {
    const Allocation& allocation = executable.allocations[buffer];
    if (buffer < tensors.size()) {
      store(allocation, tensors[buffer].data, memory);
    } else if (is_constant(function, buffer)) {
      store(allocation, function.buffers[buffer].contents.data(), memory);
    } else {
      std::ranges::fill(words_of(allocation, memory), 0);
    }
  }
  return memory;
}

void read_back(const codegen::Executable& executable, const Memory& memory,
               std::span<const ir::TensorView> tensors) {
  for (std::size_t buffer = 0; buffer < tensors.size(); ++buffer) {
    fetch(executable.allocations[buffer], memory, tensors[buffer].data);
  }
}

void run_host_stage(const codegen::HostStage& stage, const codegen::Executable& executable,
                    const frontend::Function& function, Memory& memory,
                    const std::function<void()>& poll) {
  const auto& kernel = std::get<ir::Kernel>(function.parts.at(stage.part));
  std::vector<Tensor> tensors;
  for (const ir::Buffer& buffer : kernel.buffers) {
    tensors.push_back(zeros(buffer.type, ir::static_shape(buffer)));
    fetch(allocation_named(executable, buffer.name), memory, tensors.back().bytes.data());
  }
  ir::evaluate(kernel, views_of(tensors), {stage.statements, poll});
  for (const std::string& statement : stage.statements) {
    const int target = kernel.statements[ir::statement_index(kernel, statement)].target.buffer;
    store(allocation_named(executable, kernel.buffers[target].name), tensors[target].bytes.data(),
          memory);
  }
}

std::optional<std::string> find_stray_store(const codegen::Executable& executable,
                                            const frontend::Function& function,
                                            const Memory& memory) {
  Memory expected = lay_out(executable, function, {});
  for (const codegen::Stage& stage : executable.stages) {
    if (const auto* image = std::get_if<arch::Image>(&stage)) place_in_memory(*image, expected);
  }
  for (std::size_t buffer = 0; buffer < executable.allocations.size(); ++buffer) {
    const Allocation& allocation = executable.allocations[buffer];
    if (is_constant(function, buffer)) continue;
    const std::span<std::uint32_t> words = words_of(allocation, expected);
    std::copy_n(memory.begin() + allocation.address, words.size(), words.begin());
  }
  const auto [got, wanted] = std::ranges::mismatch(memory, expected);
  if (got == memory.end()) return std::nullopt;
  return fmt::format("a stray store changed {} from {:#010x} to {:#010x}",
                     describe_word(executable, got - memory.begin()), *wanted, *got);
}

std::string describe_word(const codegen::Executable& executable, std::uint64_t address) {
  for (const Allocation& allocation : executable.allocations) {
    if (address < allocation.address || address >= end_of(allocation)) continue;
    const auto offset = (address - allocation.address) / element_words(allocation.type);
    return fmt::format("word {} ({}{})", address, allocation.name,
                       subscripts(allocation.shape, static_cast<std::int64_t>(offset)));
  }
  return fmt::format("word {} (in no buffer)", address);
}

}  // namespace synapse::driver
