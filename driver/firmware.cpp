#include "driver/firmware.h"

#include <fmt/format.h>

#include <algorithm>

#include "driver/memory.h"
#include "driver/nests.h"
#include "rtl/kernel_header.h"

namespace synapse::driver {
namespace {

/// An element of two words is declared as such, as it need not be aligned to its size.
std::string member_declaration(const codegen::Allocation& allocation, const std::string& name) {
  const bool is_wide = ir::byte_size(allocation.type) > 4;
  const char* type = ir::is_float(allocation.type) ? "float" : "int32_t";
  std::string text = fmt::format("{} {}", is_wide ? "uint32_t" : type, name);
  for (const std::int64_t extent : allocation.shape) text += fmt::format("[{}]", extent);
  return is_wide ? text + "[2]" : text;
}

std::vector<rtl::Member> members_of(const Compiled& compiled) {
  std::vector<rtl::Member> members;
  const std::vector<int>& results = compiled.source.function.results;
  for (const Parameter& parameter : parameters(compiled.source)) {
    const int buffer = static_cast<int>(members.size());
    const codegen::Allocation& allocation = compiled.executable.allocations[buffer];
    const std::string name =
        parameter.is_result
            ? fmt::format("result{}", std::ranges::find(results, buffer) - results.begin())
            : fmt::format("arg{}", buffer);
    members.push_back({member_declaration(allocation, name),
                       fmt::format("{}: {}, which the kernel {}", parameter.name,
                                   describe(parameter.type, parameter.shape),
                                   parameter.written ? "writes" : "only reads"),
                       allocation.address, end_of(allocation) - allocation.address});
  }
  return members;
}

}  // namespace

std::string to_header(const Compiled& compiled, const std::string& name) {
  const codegen::Executable& executable = compiled.executable;
  refuse_host_stages(executable, compiled.source, "a header holds only what runs on the array");
  rtl::FirmwareKernel kernel{
      .name = name, .memory_words = executable.memory_words, .members = members_of(compiled)};
  for (const codegen::Stage& stage : executable.stages) {
    kernel.images.push_back(std::get<arch::Image>(stage));
  }
  const Memory memory = lay_out(executable, compiled.source.function, {});
  for (const auto& allocation : std::span(executable.allocations).subspan(kernel.members.size())) {
    std::vector words(memory.data() + allocation.address, memory.data() + end_of(allocation));
    const std::uint64_t count = words.size();
    if (std::ranges::count(words, 0U) == std::ssize(words)) words.clear();
    kernel.data.push_back({allocation.address, count, std::move(words)});
  }
  return rtl::kernel_header(compiled.arch, kernel);
}

}  // namespace synapse::driver
