#include "mappings/compile.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "support/error.h"

#include "compiler/ir/query.h"
#include "compiler/schedule/dependence.h"
#include "mappings/planner.h"
#include "mappings/useful_macs.h"

// The array's pipeline: split a kernel into loop nests, map and tile each, then write the images.
namespace synapse::mappings {
namespace {

using Part = std::variant<ir::Kernel, mapper::Mapped>;

class Compilation {
 public:
  Compilation(std::vector<codegen::Allocation> allocations, const arch::Architecture& arch,
              const CompileOptions& options)
      : executable_{.allocations = std::move(allocations), .regrouped = std::set<std::string>{}},
        target_{arch, options, executable_.allocations,
                codegen::allocate(executable_.allocations)} {}

  void add(const mapper::Mapped& mapped, int /*part*/) {
    executable_.macs += useful_macs(mapped.program);
    pending_.append(plan_program(mapped, target_));
  }

  void add(const ir::Kernel& kernel, int part) {
    const std::optional<isl::schedule>& schedule = target_.options.schedule;
    if (schedule) poly::check_schedule(kernel, *schedule);
    executable_.macs += ir::count_macs(kernel);
    const std::vector<loops::Item> items = loops::split_into_nests(kernel, schedule, &target_.arch);
    for (auto first = items.begin(); first != items.end();) {
      const auto host = std::find_if(first, items.end(), [](const loops::Item& item) {
        return std::holds_alternative<loops::HostPart>(item.content);
      });
      pending_.append(plan_items(kernel, {first, host}, target_));
      if (host == items.end()) break;
      add_host_stage(kernel, std::get<loops::HostPart>(host->content), part);
      first = host + 1;
    }
  }

  codegen::Executable finish() {
    write_image();
    check_loop_names();
    executable_.memory_words = target_.image_address;
    for (codegen::Stage& stage : executable_.stages) {
      if (auto* image = std::get_if<arch::Image>(&stage))
        image->memory_words = executable_.memory_words;
    }
    return std::move(executable_);
  }

 private:
  void add_host_stage(const ir::Kernel& kernel, const loops::HostPart& host, int part) {
    write_image();
    // Its cycles are not counted, so its work would inflate the utilization.
    ir::Kernel on_host = kernel;
    std::erase_if(on_host.statements, [&](const ir::Statement& statement) {
      return std::ranges::count(host.statements, statement.name) == 0;
    });
    executable_.macs -= ir::count_macs(on_host);
    executable_.stages.emplace_back(codegen::HostStage{host.statements, part});
    executable_.kernels.push_back({.name = host.statements.front(),
                                   .on_array = false,
                                   .reason = host.reason,
                                   .source = on_host.statements.back().source,
                                   .stage = static_cast<int>(executable_.stages.size()) - 1});
  }

  void write_image() {
    Plan plan = std::exchange(pending_, {});
    if (plan.steps.empty()) return;
    if (target_.options.remap) {
      for (const auto& mapped : plan.mapped)
        *std::const_pointer_cast<mapper::Mapped>(mapped) = target_.options.remap(*mapped);
    }
    add_images(plan.steps, plan);
    executable_.regrouped->merge(plan.regrouped);
    std::ranges::move(plan.kernels, std::back_inserter(executable_.kernels));
    for (const auto& mapped : plan.mapped) executable_.mapped.push_back(*mapped);
    executable_.schedule += plan.schedule;
  }

  /// Steps that the sequencer cannot hold together become several images.
  void add_images(std::span<const codegen::Step> steps, Plan& plan) try {
    auto [image, traffic, launch_commands] = target_.generate(steps);
    for (std::size_t at = 0; at < plan.mapped.size(); ++at) {
      const auto launch = launch_commands.find(plan.mapped[at].get());
      if (launch == launch_commands.end()) continue;
      plan.kernels[at].stage = static_cast<int>(executable_.stages.size());
      plan.kernels[at].launch_command = launch->second;
    }
    target_.image_address = static_cast<arch::Address>(image.memory_words);
    executable_.stages.emplace_back(std::move(image));
  } catch (const UserError&) {
    if (steps.size() == 1) throw;
    add_images(steps.first(steps.size() / 2), plan);
    add_images(steps.subspan(steps.size() / 2), plan);
  }

  void check_loop_names() const {
    std::set<std::string> known;
    for (const mapper::Mapped& mapped : executable_.mapped) {
      for (const tilearray::Loop& loop : mapped.program.loops) known.insert(loop.name);
    }
    std::vector<std::string> asked = target_.options.order;
    for (const auto& [name, size] : target_.options.blocks) asked.push_back(name);
    for (const std::string& name : asked) {
      if (!known.contains(name))
        throw UserError("the kernel has no loop `{}`; its loops are {}", name,
                        fmt::join(known, ", "));
    }
  }

  codegen::Executable executable_;
  Target target_;
  Plan pending_;
};

std::vector<codegen::Allocation> allocations_of(std::span<const ir::Buffer> buffers) {
  std::vector<codegen::Allocation> allocations;
  for (const ir::Buffer& buffer : buffers)
    allocations.push_back({buffer.name, buffer.type, ir::static_shape(buffer)});
  return allocations;
}

}  // namespace

codegen::Executable compile(std::span<const ir::Buffer> buffers, std::span<const Part> parts,
                            const arch::Architecture& arch, const CompileOptions& options) {
  Compilation compilation(allocations_of(buffers), arch, options);
  for (int part = 0; part < std::ssize(parts); ++part) {
    std::visit([&](const auto& content) { compilation.add(content, part); }, parts[part]);
  }
  return compilation.finish();
}

codegen::Executable compile(const ir::Kernel& kernel, const arch::Architecture& arch,
                            const CompileOptions& options) {
  const Part part = kernel;
  return compile(kernel.buffers, {&part, 1}, arch, options);
}

codegen::Executable compile(const mapper::Mapped& mapped, const arch::Architecture& arch,
                            const CompileOptions& options) {
  std::vector<codegen::Allocation> allocations;
  allocations.reserve(mapped.program.tensors.size());
  for (const tilearray::Tensor& tensor : mapped.program.tensors)
    allocations.push_back({tensor.name, tensor.type, tensor.shape});
  Compilation compilation(std::move(allocations), arch, options);
  compilation.add(mapped, 0);
  return compilation.finish();
}

}  // namespace synapse::mappings
