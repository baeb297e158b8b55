#include "driver/firmware.h"

#include <fmt/format.h>

#include <span>

#include "driver/footprint.h"
#include "driver/memory.h"
#include "driver/nests.h"
#include "rtl/kernel_header.h"

namespace synapse::driver {
namespace {

/// A narrow float is declared as its bits.
std::string element_type(const codegen::Allocation& allocation, bool is_unsigned) {
  const int bytes = allocation.element_bytes();
  if (ir::is_float(allocation.type)) return bytes == 4 ? "float" : "uint16_t";
  return fmt::format("{}int{}_t", is_unsigned ? "u" : "", 8 * bytes);
}

/// An element of two words is declared as such, as it need not be aligned to its size.
std::string member_declaration(const codegen::Allocation& allocation, bool is_unsigned,
                               const std::string& name) {
  const bool is_wide = ir::byte_size(allocation.type) > 4;
  std::string text =
      fmt::format("{} {}", is_wide ? "uint32_t" : element_type(allocation, is_unsigned), name);
  for (const std::int64_t extent : allocation.shape) text += fmt::format("[{}]", extent);
  if (allocation.element_bytes() < 4) text += " __attribute__((aligned(4)))";
  return is_wide ? text + "[2]" : text;
}

std::vector<rtl::Member> members_of(const Compiled& compiled) {
  std::vector<rtl::Member> members;
  const std::vector<int>& results = compiled.source.function.results;
  for (const Parameter& parameter : parameters(compiled.source)) {
    const int buffer = static_cast<int>(members.size());
    const codegen::Allocation& allocation = compiled.executable.allocations[buffer];
    std::vector<std::string> names;
    if (!parameter.is_result) names.push_back(fmt::format("arg{}", buffer));
    for (std::size_t at = 0; at < results.size(); ++at) {
      if (results[at] == buffer) names.push_back(fmt::format("result{}", at));
    }
    std::string remark = fmt::format("{}: {}, which the kernel {}", parameter.name,
                                     describe(parameter.type, parameter.shape),
                                     parameter.written ? "writes" : "only reads");
    if (parameter.type == ir::Type::I1) remark += "; 0 or 1";
    for (const std::string& name : std::span(names).subspan(1)) remark += "; also " + name;
    members.push_back({member_declaration(allocation, parameter.is_unsigned, names.front()), remark,
                       allocation.address, end_of(allocation) - allocation.address});
  }
  return members;
}

std::vector<rtl::Segment> constants_and_zeros(const Compiled& compiled) {
  const frontend::Function& function = compiled.source.function;
  const Memory memory = lay_out(compiled.executable, function, {});
  std::vector<rtl::Segment> segments;
  for (std::size_t at = 0; at < compiled.executable.allocations.size(); ++at) {
    const codegen::Allocation& allocation = compiled.executable.allocations[at];
    const arch::Address first = allocation.address;
    const std::uint64_t end = end_of(allocation);
    if (allocation.folded.empty() && at >= function.buffers.size()) continue;
    if (!allocation.folded.empty() || function.buffers[at].role == ir::Buffer::Role::Constant) {
      segments.push_back({first, end - first, {memory.data() + first, memory.data() + end}});
    } else if (needs_zeros(function, function.buffers[at])) {
      segments.push_back({first, end - first});
    }
  }
  return segments;
}

}  // namespace

std::string to_header(const Compiled& compiled, const std::string& name) {
  const codegen::Executable& executable = compiled.executable;
  refuse_host_stages(executable, compiled.source, "a header holds only what runs on the array");
  rtl::FirmwareKernel kernel{.name = name,
                             .memory_words = executable.memory_words,
                             .data = constants_and_zeros(compiled),
                             .members = members_of(compiled)};
  for (const codegen::Stage& stage : executable.stages) {
    kernel.images.push_back(std::get<arch::Image>(stage));
  }
  // A kernel with no work still runs, so that it ends with an interrupt like any other.
  if (kernel.images.empty()) {
    kernel.images.push_back({{arch::Command{}}, static_cast<arch::Address>(kernel.memory_words)});
    kernel.memory_words += arch::kCommandWords;
  }
  return rtl::kernel_header(compiled.arch, kernel);
}

}  // namespace synapse::driver
