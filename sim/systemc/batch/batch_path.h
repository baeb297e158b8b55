#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sim/systemc/array/stream_spans.h"
#include "sim/systemc/array/survey.h"
#include "sim/systemc/batch/graph.h"
#include "sim/systemc/batch/kernels.h"
#include "sim/systemc/batch/signals.h"

namespace synapse::sim::model {

/// Evaluates one program's graph, each node over a chunk of waves at a time.
class BatchPath {
 public:
  /// Keeps a reference to the program.
  BatchPath(const arch::Architecture& arch, const ArrayProgram& program);

  void run(const Launch& launch, const Survey& survey, const ConfigurationMemory& configuration,
           Scratchpad scratchpad, RunContext& context);

 private:
  /// What a node keeps while it runs.
  struct State {
    Track track;
    int column = 0;  ///< Of a `Hold`, in `held_`.
    std::vector<Term> terms;
    int cursor = 0;
  };

  void allocate();
  void start(const Launch& launch, const ConfigurationMemory& configuration);
  void evaluate(const Node& node, State& state, int waves, Scratchpad scratchpad);
  void load(const Node& node, State& state, int waves, const Scratchpad& scratchpad);
  void store(const Node& node, const State& state, int waves, Scratchpad scratchpad);
  void hold(const Node& node, State& state, int waves);
  void overlay(const Node& node, State& state, int waves);
  void run_recurrence(const Stage& stage, int waves);

  const std::uint32_t* read(Ref ref) const { return states_[ref.node].track.waves() - ref.delay; }
  Operands operands(const Node& node) const {
    return {read(node.inputs[0]), read(node.inputs[1]), read(node.inputs[2])};
  }
  const Firings& firings(arch::Trigger trigger) const { return *firings_[trigger.threshold]; }
  /// The values that every `Hold` took at its event of this number.
  std::uint32_t* held(std::uint32_t event) const { return &held_[(event & ring_mask_) * holds_]; }
  /// Calls `visit` with a function from a wave to the value of `ref`.
  template <typename Visit>
  void with_sampler(Ref ref, Visit visit) const;

  const ArrayProgram* program_;
  Graph graph_;
  std::vector<int> live_;
  std::vector<State> states_;
  std::vector<Track*> sliding_;                                     ///< Those with a history.
  std::array<std::optional<Firings>, arch::kStepEnd + 2> firings_;  ///< By threshold.
  std::vector<SpanCursor> cursors_;
  int chunk_ = 0;
  std::size_t holds_ = 0;
  std::uint32_t ring_mask_ = 0;
  std::unique_ptr<std::uint32_t[]> held_;
};

}  // namespace synapse::sim::model
