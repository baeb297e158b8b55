#include "driver/memory.h"

#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/ir/reference.h"
#include "driver/tensor.h"
#include "support/error.h"

namespace synapse::driver {
namespace {

using codegen::Allocation;

constexpr std::uint32_t kUntouched = 0x5eadbeef;
constexpr std::uint64_t kMaxMemoryWords = std::uint64_t{1} << 30;

std::int64_t byte_count(const Allocation& allocation) {
  return ir::element_count(allocation.shape) * allocation.element_bytes();
}

std::span<std::byte> bytes_in(const Allocation& allocation, Memory& memory) {
  return std::as_writable_bytes(std::span(memory).subspan(allocation.address))
      .first(byte_count(allocation));
}

const std::byte* first_byte(const Allocation& allocation, const Memory& memory) {
  return reinterpret_cast<const std::byte*>(memory.data() + allocation.address);
}

/// Copies elements between their own size and that of a word.
void convert(const ir::TensorView& from, const ir::TensorView& to) {
  for (std::int64_t at = 0, count = ir::element_count(from.shape); at < count; ++at) {
    if (from.type != ir::Type::I32) {
      set_element(to, at, element(from, at));
    } else {
      std::copy_n(from.data + 4 * at, byte_size(to.type), to.data + at * byte_size(to.type));
    }
  }
}

/// For `convert`, which writes to one of its views only.
ir::TensorView view_of(ir::Type type, const Allocation& allocation, const std::byte* data) {
  return {type, allocation.shape, const_cast<std::byte*>(data)};
}

ir::TensorView words_of(const Allocation& allocation, const Memory& memory) {
  return view_of(ir::is_float(allocation.type) ? ir::Type::F32 : ir::Type::I32, allocation,
                 first_byte(allocation, memory));
}

void store(const Allocation& allocation, const std::byte* data, Memory& memory) {
  if (allocation.element_bytes() != ir::byte_size(allocation.type))
    return convert(view_of(allocation.type, allocation, data), words_of(allocation, memory));
  std::copy_n(data, byte_count(allocation), bytes_in(allocation, memory).data());
}

void fetch(const Allocation& allocation, const Memory& memory, std::byte* data) {
  if (allocation.element_bytes() != ir::byte_size(allocation.type))
    return convert(words_of(allocation, memory), view_of(allocation.type, allocation, data));
  std::copy_n(first_byte(allocation, memory), byte_count(allocation), data);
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
  return allocation.address + (byte_count(allocation) + 3) / 4;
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
    } else if (!allocation.folded.empty()) {
      store(allocation, allocation.folded.data(), memory);
    } else if (is_constant(function, buffer)) {
      store(allocation, function.buffers[buffer].contents.data(), memory);
    } else {
      std::ranges::fill(bytes_in(allocation, memory), std::byte{0});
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
    if (is_constant(function, buffer) || !allocation.folded.empty()) continue;
    const std::span<std::byte> bytes = bytes_in(allocation, expected);
    std::copy_n(first_byte(allocation, memory), bytes.size(), bytes.begin());
  }
  const auto [got, wanted] = std::ranges::mismatch(memory, expected);
  if (got == memory.end()) return std::nullopt;
  return fmt::format("a stray store changed {} from {:#010x} to {:#010x}",
                     describe_word(executable, got - memory.begin()), *wanted, *got);
}

std::string describe_word(const codegen::Executable& executable, std::uint64_t address) {
  for (const Allocation& allocation : executable.allocations) {
    if (address < allocation.address || address >= end_of(allocation)) continue;
    const auto offset = (address - allocation.address) * 4 / allocation.element_bytes();
    return fmt::format("word {} ({}{})", address, allocation.name,
                       subscripts(allocation.shape, static_cast<std::int64_t>(offset)));
  }
  return fmt::format("word {} (in no buffer)", address);
}

}  // namespace synapse::driver
