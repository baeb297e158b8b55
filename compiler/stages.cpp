#include "compiler/stages.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "compiler/backend/array/useful_macs.h"
#include "compiler/ir/keys.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/dependence.h"
#include "compiler/schedule/grid/distribution.h"
#include "compiler/schedule/nests/split.h"
#include "compiler/schedule/search/cost.h"
#include "compiler/schedule/search/planner.h"
#include "compiler/tilearray/keys.h"

namespace synapse::compiler {
namespace {

OrRefusal<std::vector<loops::Item>> split_kernel(const Expansion& expansion, int part,
                                                 const Target& target) {
  const auto& kernel = std::get<ir::Kernel>(expansion.function().parts[part]);
  if (const std::optional<isl::schedule>& users = target.options.schedule) {
    poly::check_schedule(kernel, *users);
    return loops::split_as_scheduled(kernel, *users, &target.arch);
  }
  const loops::SplitTarget machine{
      target.arch,
      [&](const loops::Nest& nest) { return loops::comfortable_ii(kernel, nest, target.arch); },
      expansion.phases(part)};
  constexpr std::size_t kRememberedKernels = 16;
  static poly::Memo<std::vector<loops::Item>> memo(kRememberedKernels);
  const arch::Architecture& arch = target.arch;
  return memo.find_or(
      poly::Key(kernel, machine.phases, tilearray::array_identity(arch.description()), arch.banks(),
                arch.bank_rows(), arch.main_memory().latency),
      [&] { return loops::split_by_dependences(kernel, &machine); });
}

OrRefusal<void> add(OrRefusal<ArraySchedule> schedule, ScheduledFunction& function) {
  if (!schedule) return pass_on(schedule);
  if (!schedule->nests.empty()) function.pieces.emplace_back(*std::move(schedule));
  return {};
}

std::string host_reason(const Expansion& expansion, const loops::HostPart& host, int part) {
  for (const std::string& statement : host.statements) {
    if (const std::optional<Refusal> refusal = expansion.refusal(part, statement))
      return fmt::format("{}, and the array cannot run its expansion: {}", host.reason,
                         refusal->reason);
  }
  return host.reason;
}

/// The host runs the source's statements, so it cannot take a phase of one.
OrRefusal<void> add(const Expansion& expansion, const loops::HostPart& host, int part,
                    ScheduledFunction& function) {
  const auto is_phase = [&](const std::string& name) { return expansion.is_phase(part, name); };
  if (std::ranges::any_of(host.statements, is_phase))
    return refuse("it is in a cycle of dependences with the host's work");
  // Its cycles are not counted, so its work would inflate the utilization.
  ir::Kernel on_host = std::get<ir::Kernel>(expansion.source().parts[part]);
  std::erase_if(on_host.statements, [&](const ir::Statement& statement) {
    return std::ranges::count(host.statements, statement.name) == 0;
  });
  function.macs -= ir::count_macs(on_host);
  function.pieces.emplace_back(HostWork{{host.statements, part},
                                        {.name = host.statements.front(),
                                         .on_array = false,
                                         .reason = host_reason(expansion, host, part),
                                         .source = on_host.statements.back().source}});
  return {};
}

void add_statements(const loops::Item& item, std::set<std::string>& names) {
  if (const auto* host = std::get_if<loops::HostPart>(&item.content)) {
    names.insert(host->statements.begin(), host->statements.end());
  } else if (const auto* serial = std::get_if<loops::Serial>(&item.content)) {
    for (const loops::Item& inner : serial->body) add_statements(inner, names);
  } else {
    // A piece of a statement has a number after its name.
    for (const ir::Statement& piece : std::get<loops::Nest>(item.content).statements)
      names.insert(piece.name.substr(0, piece.name.find('.')));
  }
}

OrRefusal<void> schedule_kernel(const SplitFunction& split, int part, const Target& target,
                                ScheduledFunction& function, Culprits& culprits) {
  const auto& kernel = std::get<ir::Kernel>(split.expansion.function().parts[part]);
  const std::vector<loops::Item>& items = split.items[part];
  function.macs += ir::count_macs(std::get<ir::Kernel>(split.expansion.source().parts[part]));
  for (auto first = items.begin();;) {
    const auto host = std::find_if(first, items.end(), [](const loops::Item& item) {
      return std::holds_alternative<loops::HostPart>(item.content);
    });
    const loops::Item* last_tried = nullptr;
    OrRefusal<void> added =
        add(schedule_items(kernel, {first, host}, target, &last_tried), function);
    if (added && host != items.end()) {
      last_tried = &*host;
      added = add(split.expansion, std::get<loops::HostPart>(host->content), part, function);
    }
    if (!added) {
      culprits.part = part;
      add_statements(*last_tried, culprits.statements);
    }
    if (!added || host == items.end()) return added;
    first = host + 1;
  }
}

/// The loops that `--block` and `--order` name must be those of some program.
OrRefusal<void> check_loop_names(const ScheduledFunction& function, const CompileOptions& options) {
  std::set<std::string> known;
  for (const auto& piece : function.pieces) {
    const auto* array = std::get_if<ArraySchedule>(&piece);
    if (array == nullptr) continue;
    for (const ScheduledNest& nest : array->nests) {
      for (const tilearray::Loop& loop : nest.program.program().loops) known.insert(loop.name);
    }
  }
  std::vector<std::string> asked = options.order;
  for (const auto& [name, size] : options.blocks) asked.push_back(name);
  for (const std::string& name : asked) {
    if (!known.contains(name))
      return refuse("the kernel has no loop `{}`; its loops are {}", name, fmt::join(known, ", "));
  }
  return {};
}

/// Gives the work between each two of the host's pieces to the grid.
OrRefusal<void> distribute(ScheduledFunction& function, const Function& whole,
                           const Target& target) {
  const auto is_host = [](const auto& piece) { return std::holds_alternative<HostWork>(piece); };
  std::set<std::string> temporaries;
  for (const ir::Buffer& buffer : whole.buffers) {
    if (buffer.role == ir::Buffer::Role::Temporary) temporaries.insert(buffer.name);
  }
  if (std::ranges::any_of(function.pieces, is_host)) temporaries.clear();
  Distribution distribution(target, std::move(temporaries));
  if (target.arch.cgras() > 1) {
    auto pieces = std::exchange(function.pieces, {});
    for (auto first = pieces.begin(); first != pieces.end();) {
      std::vector<ArraySchedule> run;
      for (; first != pieces.end() && !is_host(*first); ++first)
        run.push_back(std::get<ArraySchedule>(std::move(*first)));
      OrRefusal<std::vector<ArraySchedule>> seated = distribution.distribute(run);
      if (!seated) return pass_on(seated);
      std::ranges::move(*seated, std::back_inserter(function.pieces));
      if (first != pieces.end()) function.pieces.push_back(std::move(*first++));
    }
  }
  function.warnings = distribution.warnings();
  return {};
}

using Replacements = std::map<const mapper::Mapped*, std::shared_ptr<const mapper::Mapped>>;

void replace_programs(std::vector<codegen::Step>& steps, const Replacements& replacements) {
  for (codegen::Step& step : steps) {
    if (auto* repeat = std::get_if<codegen::Repeat>(&step.content)) {
      replace_programs(repeat->body, replacements);
      continue;
    }
    for (codegen::Launch& launch : std::get<codegen::Region>(step.content).launches)
      launch.mapped = replacements.at(launch.mapped.get());
  }
}

class Emitter {
 public:
  Emitter(codegen::Executable& executable, const Target& target)
      : executable_(executable), target_(target) {
    executable.memory_words = target.image_address;
  }

  OrRefusal<void> operator()(const HostWork& host) {
    executable_.kernels.push_back(host.summary);
    executable_.kernels.back().stage = static_cast<int>(executable_.stages.size());
    executable_.stages.emplace_back(host.stage);
    return {};
  }

  OrRefusal<void> operator()(const ArrayWork& array) {
    for (std::size_t at = 0; at < array.nests.size(); ++at) {
      const ScheduledNest& nest = array.nests[at];
      codegen::KernelSummary summary = summary_of(nest);
      for (const auto& [cgra, program] : array.seats[at]) {
        summaries_[program.get()] = executable_.kernels.size();
        if (target_.arch.cgras() > 1) summary.cgras.push_back(cgra);
      }
      executable_.kernels.push_back(std::move(summary));
      executable_.mapped.push_back(nest.listed ? *nest.listed : *nest.program.mapped);
      if (nest.program.regrouped) executable_.regrouped->insert(*nest.program.regrouped);
    }
    return add_image(array.steps);
  }

 private:
  /// One CGRA's steps that its sequencer cannot hold together become several images.
  OrRefusal<void> add_image(const std::map<int, std::vector<codegen::Step>>& steps) {
    std::map<int, codegen::CgraSteps> programs;
    for (const auto& [cgra, own] : steps) {
      const int kind = target_.arch.first_alike(cgra);
      if (!kinds_.contains(kind)) kinds_.emplace(kind, target_.arch.cgra(kind));
      programs[cgra] = {&kinds_.at(kind), own};
    }
    auto generated = codegen::try_generate(programs, target_.allocations,
                                           static_cast<arch::Address>(executable_.memory_words));
    if (!generated) {
      const auto& [cgra, own] = *steps.begin();
      if (steps.size() > 1 || own.size() <= 1) return pass_on(generated);
      const auto middle = own.begin() + std::ssize(own) / 2;
      return add_image({{cgra, {own.begin(), middle}}}).and_then([&] {
        return add_image({{cgra, {middle, own.end()}}});
      });
    }
    for (const auto& [program, command] : generated->launch_commands) {
      codegen::KernelSummary& summary = executable_.kernels[summaries_.at(program)];
      summary.stage = static_cast<int>(executable_.stages.size());
      if (summary.launch_command >= 0) summary.further_launches.push_back(summary.launch_command);
      summary.launch_command = command;
    }
    for (const auto& [program, command] : generated->further_launches)
      executable_.kernels[summaries_.at(program)].further_launches.push_back(command);
    executable_.memory_words = generated->image.memory_words;
    executable_.stages.emplace_back(std::move(generated->image));
    return {};
  }

  codegen::Executable& executable_;
  const Target& target_;
  std::map<const mapper::Mapped*, std::size_t> summaries_;
  std::map<int, arch::Architecture> kinds_;
};

}  // namespace

OrRefusal<SplitFunction> split(Expansion expansion, const Target& target) {
  SplitFunction result{std::move(expansion)};
  const std::vector<Part>& parts = result.expansion.function().parts;
  for (int part = 0; part < std::ssize(parts); ++part) {
    auto items = std::holds_alternative<ir::Kernel>(parts[part])
                     ? split_kernel(result.expansion, part, target)
                     : std::vector<loops::Item>{};
    if (!items) return pass_on(items);
    result.items.push_back(*std::move(items));
  }
  return result;
}

OrRefusal<ScheduledFunction> schedule(const SplitFunction& function, const Target& target,
                                      Culprits& culprits) {
  ScheduledFunction result{.grid = target.arch.grid()};
  for (int at = 0; at < std::ssize(function.items); ++at) {
    const Part& part = function.expansion.function().parts[at];
    const auto* program = std::get_if<mapper::Mapped>(&part);
    if (program != nullptr) result.macs += codegen::useful_macs(program->program);
    const OrRefusal<void> added = program != nullptr
                                      ? add(schedule_program(*program, target), result)
                                      : schedule_kernel(function, at, target, result, culprits);
    if (!added) return pass_on(added);
  }
  return check_loop_names(result, target.options)
      .and_then([&] { return distribute(result, function.expansion.function(), target); })
      .map([&] { return std::move(result); });
}

LoweredFunction lower(const ScheduledFunction& function) {
  LoweredFunction result{.macs = function.macs,
                         .schedule = to_string(function),
                         .warnings = function.warnings,
                         .grid = function.grid};
  int phase = 0;
  for (const auto& piece : function.pieces) {
    const auto* array = std::get_if<ArraySchedule>(&piece);
    if (array == nullptr) {
      result.pieces.emplace_back(std::get<HostWork>(piece));
      continue;
    }
    const Seat& seat = array->seat;
    if (std::exchange(phase, seat.phase) != seat.phase || result.pieces.empty() ||
        !std::holds_alternative<ArrayWork>(result.pieces.back()))
      result.pieces.emplace_back(ArrayWork{});
    auto& work = std::get<ArrayWork>(result.pieces.back());
    const int cgra = seat.cgra.value_or(0);
    std::ranges::move(steps_of(*array), std::back_inserter(work.steps[cgra]));
    // The shares of a step follow each other, and have the same nests.
    if (seat.rank == 0) std::ranges::copy(array->nests, std::back_inserter(work.nests));
    work.seats.resize(work.nests.size());
    auto seats = work.seats.end() - std::ssize(array->nests);
    const isl::union_set all = poly::instances(array->tree);
    const poly::TreeNode own = poly::leaf(all.intersect(seat.instances.value_or(all)));
    for (const ScheduledNest& nest : array->nests) {
      if (seat.rank == 0 || !poly::instances(own, nest.program.program().name).is_empty())
        (*seats)[cgra] = nest.program.mapped;
      ++seats;
    }
  }
  return result;
}

OrRefusal<MappedFunction> map(const LoweredFunction& function, const Target& target) {
  MappedFunction result{function, &target.arch};
  for (auto& piece : result.pieces) {
    auto* array = std::get_if<ArrayWork>(&piece);
    if (array == nullptr || !target.options.remap) continue;
    Replacements replacements;
    for (ScheduledNest& nest : array->nests) {
      std::shared_ptr<const mapper::Mapped>& mapped = nest.program.mapped;
      auto& replacement = replacements[mapped.get()];
      mapped = replacement = std::make_shared<const mapper::Mapped>(target.options.remap(*mapped));
    }
    for (auto& [cgra, steps] : array->steps) replace_programs(steps, replacements);
    for (auto& [cgra, program] : array->seats | std::views::join)
      program = replacements.at(program.get());
  }
  return result;
}

OrRefusal<codegen::Executable> emit(const MappedFunction& function, const Target& target) {
  codegen::Executable executable{
      .allocations = {target.allocations.begin(), target.allocations.end()},
      .macs = function.macs,
      .schedule = function.schedule,
      .regrouped = std::set<std::string>{},
      .mapped_cgra = target.arch.description().focus,
      .warnings = function.warnings};
  Emitter emitter(executable, target);
  for (const auto& piece : function.pieces) {
    if (const OrRefusal<void> emitted = std::visit(emitter, piece); !emitted)
      return pass_on(emitted);
  }
  for (codegen::Stage& stage : executable.stages) {
    if (auto* image = std::get_if<arch::Image>(&stage))
      image->memory_words = executable.memory_words;
  }
  return executable;
}

}  // namespace synapse::compiler
