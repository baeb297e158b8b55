#include "driver/rendered.h"

#include <chrono>

#include "compiler/backend/source/render.h"
#include "driver/verdict.h"
#include "driver/workload.h"
#include "runtime/program.h"
#include "support/error.h"

namespace synapse::driver {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

const ir::Kernel& kernel_of(const Source& source) {
  const std::vector<frontend::Part>& parts = source.function.parts;
  if (parts.size() == 1 && std::holds_alternative<ir::Kernel>(parts[0]))
    return std::get<ir::Kernel>(parts[0]);
  throw UserError(
      "{} holds a TileArray program, which only the array runs; for the CPU or a GPU, give its "
      "loops as they were before rewriting",
      source.function.name);
}

}  // namespace

std::string render_source(const Source& source, const std::string& language) {
  const ir::Kernel& kernel = kernel_of(source);
  return render::render(kernel, render::default_schedule(kernel), render::parse_language(language))
      .source;
}

Report run_rendered(const Source& source, std::span<const ir::TensorView> tensors,
                    const RunSettings& settings) {
  const std::string& engine = engine_names()[static_cast<int>(settings.engine)];
  if (settings.trace || settings.profile || settings.energy_table) {
    throw UserError(
        "the engine {} has no trace, report page or energy; those need an array's engine", engine);
  }
  const ir::Kernel& kernel = kernel_of(source);
  const Clock::time_point start = Clock::now();
  const runtime::Program program(
      kernel, render::default_schedule(kernel),
      settings.engine == EngineKind::Cpu ? runtime::Device::Cpu : runtime::Device::Cuda);
  Report report{.kernel = source.text ? source.text->path : kernel.name,
                .architecture = engine,
                .compile_seconds = seconds_since(start),
                .kernels = {{.name = kernel.name, .on_array = false}}};
  report.kernels[0].source = report.kernel;
  count_rendered_work(source, tensors, settings.poll, report);

  std::vector<Tensor> inputs = settings.check ? copies_of(tensors) : std::vector<Tensor>{};
  const std::vector<ir::TensorView> before = views_of(inputs);
  std::optional<RunCheck> check;
  if (settings.check) {
    // Both keep the order of each sum, but fuse multiply-adds. A GPU has its own maths library.
    const ir::Latitude latitude{.contracted = true,
                                .approximated = settings.engine == EngineKind::Cuda};
    check.emplace(source, before, latitude, settings.poll);
    check->spoil_outputs(tensors);
  }
  const Clock::time_point launch = Clock::now();
  program.run(tensors);
  report.engines.push_back({.name = engine, .seconds = seconds_since(launch)});
  if (check) {
    report.failures = check->faults(tensors, [&](std::span<const ir::TensorView> others) {
      program.run(others);
      return std::optional<std::string>();
    });
    check->conclude(report);
  }
  return report;
}

}  // namespace synapse::driver
