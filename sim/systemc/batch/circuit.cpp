#include <algorithm>
#include <map>
#include <memory_resource>
#include <unordered_map>
#include <utility>

#include "sim/systemc/batch/graph.h"

namespace synapse::sim::model {
namespace {

using arch::Opcode;
using SourceKind = arch::Source::Kind;

enum class Half : std::uint8_t { Value, Predicate };

/// One half of a word that a tile has in one slot. The registers are those at the step's end.
struct Signal {
  enum class Wire : std::uint8_t { Unit, Stationary, Shadow, Captured, Tap, Output, FileRead };
  arch::TileId tile{};
  int slot = 0;
  Half half = Half::Value;
  Wire wire = Wire::Unit;
  /// The output port or the file. A unit's word is of the step in which it has all its operands,
  /// and this is how many steps earlier it was issued.
  int index = 0;

  std::uint64_t key() const {
    const auto bits = [](auto field) { return static_cast<std::uint64_t>(field); };
    return bits(tile) << 40 | bits(slot) << 24 | bits(index) << 8 | bits(wire) << 1 | bits(half);
  }

  Signal on(Wire other, int number = 0) const { return {tile, slot, half, other, number}; }
  Signal with(Half other) const { return {tile, slot, other, wire, index}; }
};
using Wire = Signal::Wire;

/// Works back from the stores. A signal gets a negative number first, and is defined later, which
/// lets signals refer to each other in cycles.
class CircuitTracer {
 public:
  CircuitTracer(const arch::Architecture& arch, const ArrayProgram& program)
      : arch_(arch),
        program_(program),
        nodes_(1),
        true_(add({.value = 1})),
        words_(std::size_t{1} * arch.tile_id_count() * program.ii) {
    for (const auto& [tile, configuration] : *program.configuration) {
      for (const auto& [slot, word] : configuration.words) {
        if (slot < program.ii) words_[arch::index(tile) * program.ii + slot] = &word;
      }
    }
  }

  std::vector<CircuitNode> trace() {
    for (int number = 0; number < std::ssize(program_.streams); ++number) add_stream(number);
    while (!undefined_.empty()) {
      const auto [signal, node] = undefined_.back();
      undefined_.pop_back();
      const Ref definition = define(signal);
      definitions_[~node] = definition;
    }
    for (CircuitNode& node : nodes_) {
      if (node.kind == NodeKind::Load && indices_.contains(node.stream))
        node.inputs = {indices_[node.stream]};
    }
    for (int gate : gates_) drop_if_idle(gate);
    for (CircuitNode& node : nodes_) {
      if (node.kind == NodeKind::Alias) continue;
      for (Ref& input : node.inputs) input = resolve(input);
    }
    return std::move(nodes_);
  }

 private:
  Ref add(CircuitNode node) {
    nodes_.push_back(std::move(node));
    return {static_cast<int>(nodes_.size()) - 1};
  }

  Ref operate(Opcode opcode, Ref a, Ref b, Ref c = {}) {
    return add({.kind = NodeKind::Operation, .opcode = opcode, .inputs = {a, b, c}});
  }

  static bool can_fire(arch::Trigger trigger) {
    return trigger.threshold != 0 && trigger.threshold <= arch::kStepEnd;
  }

  Ref choose(arch::Trigger trigger, Ref fired, Ref otherwise) {
    Ref& fire = fires_[trigger.threshold];
    if (fire.node == 0) fire = add({.kind = NodeKind::Fire, .triggers = {{trigger.threshold}}});
    return operate(Opcode::Select, fired, otherwise, fire.delayed(trigger.stage));
  }

  void add_stream(int number) {
    const Stream& stream = program_.streams[number];
    const Signal here{stream.tile, stream.slot};
    if (stream.indexed) {
      const Ref index = read(here, word(here).streams[stream.port].index);
      indices_[number] = index;
      add({.kind = NodeKind::Index, .inputs = {index}, .stream = number});
    }
    if (!stream.stores()) return;
    CircuitNode store{
        .kind = NodeKind::Store, .inputs = {read(here, word(here).stored)}, .stream = number};
    if (stream.descriptor.predicated) {
      store.inputs.push_back(read(here.with(Half::Predicate), word(here).stored));
    }
    add(std::move(store));
  }

  const arch::ControlWord& word(const Signal& signal) const {
    static const arch::ControlWord kIdle;
    const arch::ControlWord* word = words_[arch::index(signal.tile) * program_.ii + signal.slot];
    return word != nullptr ? *word : kIdle;
  }

  const arch::Operation& operation(const Signal& issuer) const {
    return executed_operation(arch_, arch_.tile(issuer.tile), word(issuer));
  }

  struct Earlier {
    Signal signal;
    int waves_ago = 0;
  };

  Earlier earlier(Signal signal, int steps) const {
    const Origin made = origin(signal.slot, steps, program_.ii);
    signal.slot = made.slot;
    return {signal, made.waves_ago};
  }

  Ref refer(const Signal& here, int steps_ago = 0) {
    const auto [signal, waves_ago] = earlier(here, steps_ago);
    const auto [entry, fresh] = signals_.try_emplace(signal.key());
    if (fresh) {
      entry->second = {~static_cast<int>(definitions_.size())};
      definitions_.emplace_back();
      undefined_.emplace_back(signal, entry->second.node);
    }
    return entry->second.delayed(waves_ago);
  }

  /// The tile, slot and half are those of `here`.
  Ref read(const Signal& here, arch::Source source) {
    const bool value = here.half == Half::Value;
    switch (source.kind) {
      case SourceKind::None:
        return {};
      case SourceKind::Zero:
        return value ? Ref{} : true_;
      case SourceKind::Immediate:
        if (!value) return true_;
        return add({.kind = NodeKind::Immediate,
                    .value = word(here).immediate,
                    .tile = here.tile,
                    .slot = here.slot});
      case SourceKind::Result:
      case SourceKind::Quotient:
      case SourceKind::Delayed:
        return read_result(here, source);
      case SourceKind::Stationary:
        return refer(here.on(Wire::Stationary));
      case SourceKind::Tap:
        return refer(here.on(Wire::Tap));
      case SourceKind::Load0:
      case SourceKind::Load1:
        return read_load(here, source.kind == SourceKind::Load0 ? 0 : 1);
      case SourceKind::Input:
        return read_input(here, source.index);
      case SourceKind::File:
        return refer(here.on(Wire::FileRead, source.index));
    }
    return {};
  }

  Ref read_operand(const Signal& here, arch::Source source) {
    return source.kind == SourceKind::Result ? Ref{} : read(here, source);
  }

  Ref read_result(const Signal& here, arch::Source source) {
    if (!has_result(arch_, program_, arch_.tile(here.tile), here.slot, source)) return {};
    const int steps = arch::result_latency(arch_, source) - 1;
    const int late = arch_.operand_delay(operation(earlier(here, steps).signal).opcode, 0);
    return refer(here.on(Wire::Unit, late), steps - late);
  }

  Ref read_load(const Signal& here, int port) {
    const Origin made = origin(here.slot, arch_.load_latency(), program_.ii);
    const int stream = program_.find_stream(here.tile, made.slot, port);
    if (stream < 0) return {};
    const NodeKind kind = here.half == Half::Value ? NodeKind::Load : NodeKind::InRange;
    Ref& load = loads_[{stream, kind}];
    if (load.node == 0) load = add({.kind = kind, .stream = stream});
    return load.delayed(made.waves_ago);
  }

  Ref read_input(const Signal& here, int port) {
    const std::vector<arch::LinkId>& inputs = arch_.tile(here.tile).inputs;
    if (port >= std::ssize(inputs)) return {};
    const arch::Link& link = arch_.link(inputs[port]);
    return refer({link.from, here.slot, here.half, Wire::Output, link.from_port}, link.latency);
  }

  Ref define(const Signal& signal) {
    const arch::ControlWord& control = word(signal);
    switch (signal.wire) {
      case Wire::Unit:
        return define_unit(signal);
      case Wire::Stationary:
        return on_swap(signal, refer(signal, 1));
      case Wire::Shadow:
        if (!can_fire(control.capture)) return refer(signal, 1);
        return choose(control.capture, read(signal, control.captured), refer(signal, 1));
      case Wire::Captured:
        return choose(control.capture, read(signal, control.captured), refer(signal, program_.ii));
      case Wire::Tap:
        return on_swap(signal, control.tapped.kind == SourceKind::Tap
                                   ? Ref{}
                                   : read_operand(signal, control.tapped));
      case Wire::Output:
        return control.outputs.empty() ? Ref{} : read(signal, control.outputs[signal.index]);
      case Wire::FileRead:
        return define_file_read(signal);
    }
    return {};
  }

  Ref on_swap(const Signal& here, Ref otherwise) {
    const arch::Trigger swap = word(here).swap;
    if (!can_fire(swap)) return otherwise;
    // A swap that always follows a capture sees only what that word took, whatever the others do.
    const Earlier before = earlier(here, 1);
    const arch::Trigger capture = word(before.signal).capture;
    const bool follows = program_.ii > 1 && capture.threshold == swap.threshold &&
                         capture.stage + before.waves_ago == swap.stage;
    return choose(swap, refer(here.on(follows ? Wire::Captured : Wire::Shadow), 1), otherwise);
  }

  /// Finds the latest write to the cell, which is at most one rotation ago.
  Ref define_file_read(const Signal& signal) {
    const arch::Tile& tile = arch_.tile(signal.tile);
    const int depth = tile.file_depth;
    const std::vector<arch::FileControl>& files = word(signal).files;
    const int index = files.empty() ? 0 : files[signal.index].read_index;
    if (signal.index >= tile.register_files || index >= depth) return {};
    for (int steps = 1; steps <= depth * program_.ii; ++steps) {
      const Origin made = origin(signal.slot, steps, program_.ii);
      const Signal writer{signal.tile, made.slot, signal.half};
      if (word(writer).files.empty()) continue;
      const arch::FileControl& file = word(writer).files[signal.index];
      if (file.write.kind != SourceKind::None &&
          file.write_index == (index + made.waves_ago) % depth) {
        return read(writer, file.write).delayed(made.waves_ago);
      }
    }
    return {};
  }

  Ref operand(const Signal& unit, int number, Half half) {
    const Earlier issue = earlier(unit.with(half), unit.index);
    const arch::ControlWord& control = word(issue.signal);
    const bool late = arch_.operand_delay(operation(issue.signal).opcode, number) > 0;
    const auto fetch = [&](arch::Source source) {
      if (late && source.kind != SourceKind::Immediate)
        return read_operand(unit.with(half), source);
      return read_operand(issue.signal, source).delayed(issue.waves_ago);
    };
    Ref plain = fetch(control.operands[number]);
    if (late) plain = gate(plain, issue.waves_ago);
    if (number != 0 || !can_fire(control.restart)) return plain;
    return choose({control.restart.threshold, control.restart.stage + issue.waves_ago},
                  fetch(control.initial), plain);
  }

  /// Nothing was issued before the launch, so a late operand is 0 in that many first waves.
  Ref gate(Ref operand, int waves) {
    const Ref gated = operate(Opcode::Select, operand, {}, true_.delayed(waves));
    gates_.push_back(gated.node);
    return gated;
  }

  /// Most operands are 0 in those waves anyway, and a gate would hide the patterns of sums.
  void drop_if_idle(int gate) {
    const Ref operand = resolve(nodes_[gate].inputs[0]);
    const int silent = operand.delay + silent_waves_[operand.node];
    if (operand.node != 0 && silent < nodes_[gate].inputs[2].delay) return;
    nodes_[gate] = {.kind = NodeKind::Alias, .inputs = {operand}};
  }

  Ref define_unit(const Signal& unit) {
    const Earlier issue = earlier(unit, unit.index);
    const arch::Operation& issued = operation(issue.signal);
    const Ref result =
        unit.half == Half::Value ? define_value(unit, issued) : define_predicate(unit, issued);
    if (issue.waves_ago > 0) silent_waves_[result.node] = issue.waves_ago;
    return result;
  }

  Ref define_value(const Signal& unit, const arch::Operation& operation) {
    std::array<Ref, 3> values;
    for (int i = 0; i < operation.operands; ++i) values[i] = operand(unit, i, Half::Value);
    const Opcode opcode = operation.opcode;
    if (opcode == Opcode::Nop || opcode == Opcode::Mov || opcode == Opcode::Grant) return values[0];
    if (opcode == Opcode::Phi) values[2] = operand(unit, 0, Half::Predicate);
    const auto call = [&](Opcode called, const std::array<Ref, 3>& inputs) {
      return operate(called, inputs[0], inputs[1], inputs[2]);
    };
    if (!arch::described_number(opcode)) return call(opcode, values);
    const auto literal = [&](std::uint32_t bits) {
      return add({.kind = NodeKind::Constant, .value = bits});
    };
    return arch::evaluate(operation.expression, values, literal, call);
  }

  Ref define_predicate(const Signal& unit, const arch::Operation& operation) {
    std::array<Ref, 3> truths;
    for (int i = 0; i < operation.operands; ++i) truths[i] = operand(unit, i, Half::Predicate);
    const auto [a, b, c] = truths;
    switch (operation.opcode) {
      case Opcode::Phi:
        return operate(Opcode::Or, a, b);
      case Opcode::Select:
        return operate(Opcode::And, operate(Opcode::Select, a, b, operand(unit, 2, Half::Value)),
                       c);
      case Opcode::Grant:
        return operate(Opcode::And, a,
                       operate(Opcode::Select, b, {}, operand(unit, 1, Half::Value)));
      default:
        if (operation.operands < 2) return a;
        return operate(Opcode::And, a, operation.operands == 2 ? b : operate(Opcode::And, b, c));
    }
  }

  /// Follows aliases, and shortens them on the way. A ring of them only carries the empty word.
  Ref resolve(Ref ref) {
    path_.clear();
    int node = ref.node;
    while (node < 0 || nodes_[node].kind == NodeKind::Alias) {
      Ref& alias = node < 0 ? definitions_[~node] : nodes_[node].inputs.front();
      path_.emplace_back(&alias, alias.delay);
      node = std::exchange(alias, Ref{}).node;
    }
    Ref target{node};
    for (auto link = path_.rbegin(); link != path_.rend() && node != 0; ++link)
      *link->first = target = target.delayed(link->second);
    return node == 0 ? Ref{} : target.delayed(ref.delay);
  }

  const arch::Architecture& arch_;
  const ArrayProgram& program_;
  std::vector<CircuitNode> nodes_;
  Ref true_;
  std::vector<const arch::ControlWord*> words_;  ///< By tile and slot.
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<std::uint64_t, Ref> signals_{&arena_};
  std::vector<Ref> definitions_;            ///< By the complement of a signal's number.
  std::vector<std::pair<Ref*, int>> path_;  ///< Of `resolve`, with each alias's own delay.
  std::vector<std::pair<Signal, int>> undefined_;
  std::vector<int> gates_;
  /// By node: how many of its first waves are known to be 0.
  std::pmr::unordered_map<int, int> silent_waves_{&arena_};
  std::map<int, Ref> fires_;
  std::map<int, Ref> indices_;  ///< By stream.
  std::map<std::pair<int, NodeKind>, Ref> loads_;
};

}  // namespace

std::vector<CircuitNode> trace_circuit(const arch::Architecture& arch,
                                       const ArrayProgram& program) {
  return CircuitTracer(arch, program).trace();
}

}  // namespace synapse::sim::model
