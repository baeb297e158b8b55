#include "sim/systemc/batch/batch_path.h"

#include <algorithm>
#include <bit>

#include "sim/systemc/array/units.h"

namespace synapse::sim::model {
namespace {

/// A chunk is as long as lets all tracks stay in the second-level cache.
constexpr int kCachedWords = 1 << 16;
constexpr int kShortestChunk = 256;
constexpr int kLongestChunk = 1024;

bool has_track(const Node& node) {
  return node.kind != NodeKind::Store && !(node.kind == NodeKind::Hold && node.sparse);
}

}  // namespace

BatchPath::BatchPath(const arch::Architecture& arch, const ArrayProgram& program)
    : program_(&program),
      graph_(optimise(trace_circuit(arch, program))),
      states_(graph_.nodes.size()) {
  for (const Stage& stage : graph_.stages) {
    live_.insert(live_.end(), stage.nodes.begin(), stage.nodes.end());
  }
  allocate();
  for (int number : live_) {
    const Node& node = graph_.nodes[number];
    if (node.kind != NodeKind::Products) continue;
    for (std::size_t i = 1; i < node.inputs.size(); i += 2) {
      states_[number].terms.push_back(
          {read(node.inputs[i]), states_[node.inputs[i + 1].node].column});
    }
  }
}

void BatchPath::allocate() {
  std::vector<int> histories(graph_.nodes.size());
  int tracks = 1;
  for (int number : live_) {
    const Node& node = graph_.nodes[number];
    for (Ref ref : node.inputs) histories[ref.node] = std::max(histories[ref.node], ref.delay);
    if (node.kind == NodeKind::Reduction) histories[number] = std::max(histories[number], 1);
    if (node.kind == NodeKind::Hold) states_[number].column = holds_++;
    tracks += has_track(node);
  }
  chunk_ = std::clamp<int>(std::bit_floor<unsigned>(kCachedWords / tracks), kShortestChunk,
                           kLongestChunk);

  int lag = 0;
  for (int number : live_) {
    for (arch::Trigger trigger : graph_.nodes[number].triggers) {
      lag = std::max(lag, trigger.stage + histories[number] + 1);
    }
  }
  const int ring = std::bit_ceil<unsigned>(chunk_ + lag + 1);
  ring_mask_ = ring - 1;
  held_ = std::make_unique_for_overwrite<std::uint32_t[]>(ring * holds_ + 1);

  for (int number : live_) {
    const Node& node = graph_.nodes[number];
    for (arch::Trigger trigger : node.triggers) {
      std::optional<Firings>& firings = firings_[trigger.threshold];
      if (!firings) firings.emplace(trigger.threshold, lag, chunk_, ring);
    }
    if (!has_track(node)) continue;
    states_[number].track = Track(histories[number], chunk_);
    if (histories[number] != 0) sliding_.push_back(&states_[number].track);
  }
}

void BatchPath::start(const Launch& launch, const ConfigurationMemory& configuration) {
  for (Track* track : sliding_) track->clear_history();
  for (std::optional<Firings>& firings : firings_) {
    if (firings) firings->start(launch);
  }
  std::fill_n(held(0), holds_, 0);
  cursors_.clear();
  const LevelValues bounds = counter_bounds(launch);
  for (int number : live_) {
    const Node& node = graph_.nodes[number];
    State& state = states_[number];
    if (node.kind == NodeKind::Constant || node.kind == NodeKind::Immediate) {
      const std::uint32_t value = node.kind == NodeKind::Constant
                                      ? node.value
                                      : configuration.immediate(node.tile, node.slot, node.value);
      if (*state.track.waves() != value) std::fill_n(state.track.waves(), chunk_, value);
    } else if (node.kind == NodeKind::Load || node.kind == NodeKind::InRange ||
               node.kind == NodeKind::Store) {
      state.cursor = static_cast<int>(cursors_.size());
      cursors_.emplace_back(program_->streams[node.stream], launch, bounds);
    }
  }
}

void BatchPath::run(const Launch& launch, const Survey& survey,
                    const ConfigurationMemory& configuration, Scratchpad scratchpad,
                    RunContext& context) {
  start(launch, configuration);
  for (std::uint64_t left = survey.cost.waves(launch); left != 0;) {
    const int waves = std::min<std::uint64_t>({left, survey.safe_waves, std::uint64_t(chunk_)});
    for (std::optional<Firings>& firings : firings_) {
      if (firings) firings->fill(waves);
    }
    for (const Stage& stage : graph_.stages) {
      const int number = stage.nodes.front();
      if (stage.recurrent) {
        run_recurrence(stage, waves);
      } else {
        evaluate(graph_.nodes[number], states_[number], waves, scratchpad);
      }
    }
    for (Track* track : sliding_) track->slide(waves);
    for (std::optional<Firings>& firings : firings_) {
      if (firings) firings->slide(waves);
    }
    left -= waves;
    context.spend((waves / 8 + 1) * (live_.size() + 1));
  }
}

void BatchPath::evaluate(const Node& node, State& state, int waves, Scratchpad scratchpad) {
  std::uint32_t* const out = state.track.waves();
  const arch::Trigger trigger = node.triggers.empty() ? arch::Trigger{} : node.triggers.front();
  switch (node.kind) {
    case NodeKind::Constant:
    case NodeKind::Immediate:
    case NodeKind::Alias:
      break;
    case NodeKind::Fire:
      std::fill_n(out, waves, 0);
      firings(trigger).for_each_event(0, waves, [&](std::uint32_t, int wave) { out[wave] = 1; });
      break;
    case NodeKind::Load:
    case NodeKind::InRange:
      load(node, state, waves, scratchpad);
      break;
    case NodeKind::Store:
      store(node, state, waves, scratchpad);
      break;
    case NodeKind::Operation:
      map_operation(node.opcode, out, operands(node), waves);
      break;
    case NodeKind::Hold:
      hold(node, state, waves);
      break;
    case NodeKind::Reduction:
      firings(trigger).for_each_part(
          trigger.stage, waves,
          [&, in = operands(node)](std::uint32_t, int begin, int end, bool fresh) {
            reduce(node.opcode, out, fresh ? in.a[begin] : out[-1], in, begin, end, node.sparse);
          });
      break;
    case NodeKind::Products:
      firings(trigger).for_each_part(trigger.stage, waves,
                                     [&](std::uint32_t event, int begin, int end, bool) {
                                       add_products(node.opcode, out, read(node.inputs[0]),
                                                    state.terms, held(event), begin, end);
                                     });
      break;
    case NodeKind::Overlay:
      overlay(node, state, waves);
      break;
  }
}

void BatchPath::load(const Node& node, State& state, int waves, const Scratchpad& scratchpad) {
  std::uint32_t* const out = state.track.waves();
  std::uint32_t* unwritten = out;
  cursors_[state.cursor].take(waves, [&](const StreamSpan& span) {
    const Stripe& stripe = span.stripe;
    std::uint32_t* const words = out + span.first;
    std::fill(unwritten, words, 0);
    unwritten = words + stripe.count;
    if (node.kind == NodeKind::InRange) {
      std::fill(words, unwritten, 1);
    } else if (program_->streams[node.stream].counts) {
      for (std::uint32_t i = 0; i < stripe.count; ++i)
        words[i] = stripe.address + i * stripe.stride;
    } else {
      scratchpad.read(stripe, words);
    }
  });
  std::fill(unwritten, out + waves, 0);
}

void BatchPath::store(const Node& node, const State& state, int waves, Scratchpad scratchpad) {
  const std::uint32_t* const values = read(node.inputs[0]);
  const std::uint32_t* const enables = node.inputs.size() > 1 ? read(node.inputs[1]) : nullptr;
  cursors_[state.cursor].take(waves, [&](const StreamSpan& span) {
    scratchpad.write(span.stripe, values + span.first, span.update,
                     enables != nullptr ? enables + span.first : nullptr);
  });
}

template <typename Visit>
void BatchPath::with_sampler(Ref ref, Visit visit) const {
  const Node& node = graph_.nodes[ref.node];
  if (node.kind != NodeKind::Hold) {
    visit([values = read(ref)](int wave) { return values[wave]; });
    return;
  }
  const arch::Trigger trigger = node.triggers.front();
  visit([this, &events = firings(trigger), lag = trigger.stage + ref.delay,
         column = states_[ref.node].column](int wave) {
    return held(events.latest(wave - lag))[column];
  });
}

void BatchPath::hold(const Node& node, State& state, int waves) {
  const arch::Trigger trigger = node.triggers.front();
  const int column = state.column;
  with_sampler(node.inputs.front(), [&](auto sample) {
    firings(trigger).for_each_event(trigger.stage, waves, [&](std::uint32_t event, int wave) {
      held(event)[column] = sample(wave);
    });
  });
  if (node.sparse) return;
  firings(trigger).for_each_part(
      trigger.stage, waves, [&](std::uint32_t event, int begin, int end, bool) {
        std::fill_n(state.track.waves() + begin, end - begin, std::uint32_t{held(event)[column]});
      });
}

void BatchPath::overlay(const Node& node, State& state, int waves) {
  std::uint32_t* const out = state.track.waves();
  std::copy_n(read(node.inputs.front()), waves, out);
  for (std::size_t i = 0; i < node.triggers.size(); ++i) {
    const arch::Trigger trigger = node.triggers[i];
    with_sampler(node.inputs[i + 1], [&](auto sample) {
      firings(trigger).for_each_event(trigger.stage, waves,
                                      [&](std::uint32_t, int wave) { out[wave] = sample(wave); });
    });
  }
}

void BatchPath::run_recurrence(const Stage& stage, int waves) {
  struct Step {
    arch::Opcode opcode;
    std::uint32_t* out;
    Operands in;
  };
  std::vector<Step> steps;
  steps.reserve(stage.nodes.size());
  for (int number : stage.nodes) {
    const Node& node = graph_.nodes[number];
    steps.push_back({node.opcode, states_[number].track.waves(), operands(node)});
  }
  for (int wave = 0; wave < waves; ++wave) {
    for (const auto& [opcode, out, in] : steps) {
      out[wave] = compute(opcode, in.a[wave], in.b[wave], in.c[wave]);
    }
  }
}

}  // namespace synapse::sim::model
