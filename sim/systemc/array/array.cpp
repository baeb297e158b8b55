#include "sim/systemc/array/array.h"

namespace synapse::sim::model {
namespace {

constexpr std::size_t kMaxPrograms = 64;

bool meets_rivals(const ArrayProgram& program, const Launch& launch, const LaunchAccesses& accesses,
                  BankLayout layout) {
  for (const ScheduledTransfer& transfer : launch.rivals) {
    const Footprint moved = transfer.footprint(layout);
    for (std::size_t number = 0; number < program.streams.size(); ++number) {
      if (program.streams[number].uses_port(moved.writes) &&
          (moved.banks & accesses.footprints[number].banks).any())
        return true;
    }
  }
  return false;
}

}  // namespace

std::optional<Array::Batch> Array::as_batch(const std::shared_ptr<const ArrayProgram>& program,
                                            const Launch& launch, const Surroundings& around) {
  const ModelOptions& options = around.context.model;
  if (options.path == Path::Step || options.probe || program->exits || program->shares_contexts) {
    return std::nullopt;
  }
  const LaunchAccesses& accesses = analyzer_.survey(program, launch, around.context);
  if (program->indexed) {
    around.context.require_cycles(accesses.cost.end(launch));
    // Its stalls are not yet known, and so neither is its end.
    if (accesses.safe_waves == 0 || around.dma.races(accesses.footprints, ~Cycles{0}) ||
        meets_rivals(*program, launch, accesses, around.scratchpad.layout())) {
      return std::nullopt;
    }
    return Batch{&accesses, accesses.cost};
  }
  const LaunchCost cost =
      launch.rivals.empty() ? accesses.cost : analyzer_.cost(program, launch, around.context);
  const Cycles end = cost.end(launch);
  around.context.require_cycles(end);
  if (accesses.safe_waves == 0 || around.dma.races(accesses.footprints, end)) return std::nullopt;
  return Batch{&accesses, cost};
}

std::optional<Cycles> Array::run_as_batch(Paths& paths, const ArrayProgram& program,
                                          const Launch& launch, const LaunchAccesses& accesses,
                                          const Surroundings& around) {
  if (!paths.graph) {
    paths.graph = optimise(trace_circuit(*arch_, program));
    paths.chases_pointers = chases_pointers(*paths.graph);
    if (std::optional<ProductForm> form = find_product(*paths.graph, program))
      paths.product = ProductPlan{*std::move(form)};
  }
  if (paths.chases_pointers) return std::nullopt;
  const BatchSurroundings batch{program, configuration_, around.scratchpad, around.context};
  if (paths.product && run_products(*paths.product, launch, accesses, batch)) {
    ++around.context.launches.multiplied;
    return 0;
  }
  std::optional<BatchPlan>& plan = paths.batches[accesses.independent];
  if (!plan) {
    Graph graph = *paths.graph;
    if (accesses.independent) retime(graph, program);
    plan = plan_batch(std::move(graph));
  }
  return run_batch(*plan, launch, accesses, batch);
}

LaunchOutcome Array::run(const Launch& launch, Surroundings around) {
  const std::shared_ptr<const ArrayProgram> program =
      configuration_.program(launch.ii, launch.cleared);
  if (paths_.size() >= kMaxPrograms && !paths_.contains(program)) paths_.clear();
  Paths& paths = paths_[program];

  if (const std::optional<Batch> batch = as_batch(program, launch, around)) {
    auto [accesses, cost] = *batch;
    if (const auto stalls = run_as_batch(paths, *program, launch, *accesses, around)) {
      ++around.context.launches.batched;
      cost.stalls += *stalls;
      return {program, cost};
    }
  }
  ++around.context.launches.stepped;
  const bool probed = static_cast<bool>(around.context.model.probe);
  if (!probed && around.context.model.path == Path::Auto) {
    if (!paths.waves) paths.waves = plan_waves(trace_circuit(*arch_, *program), *program);
    return {program, run_waves(*arch_, *program, *paths.waves, configuration_, launch, around)};
  }
  std::optional<Wiring>& wiring = paths.wirings[probed];
  if (!wiring) wiring = wire(*arch_, *program, probed);
  for (int slot = 0; slot < launch.ii; ++slot) {
    for (TileStep& step : wiring->slots[slot]) {
      step.immediate =
          configuration_.immediate(step.tile->id, slot, step.word->immediate, launch.cleared);
    }
  }
  return {program, run_steps(*arch_, *program, *wiring, launch, around)};
}

}  // namespace synapse::sim::model
