#include "sim/systemc/array/wiring.h"

#include <algorithm>
#include <bit>

namespace synapse::sim::model {
namespace {

using SourceKind = arch::Source::Kind;

/// After the shared places come the links, and then each tile's loads, quotient and delayed
/// results.
int link_place(const arch::Architecture& arch, int link) {
  return kFirstFile + arch.register_files() + link;
}

int tile_place(const arch::Architecture& arch, int position) {
  const int places = arch::kLoadPorts + 1 + static_cast<int>(arch.delayed_latencies().size());
  return link_place(arch, static_cast<int>(arch.links().size())) + position * places;
}

/// A source that nothing drives in this slot becomes `kEmpty`, so that no frame needs clearing.
class TileWirer {
 public:
  TileWirer(const arch::Architecture& arch, const ArrayProgram& program, int position, int slot,
            const arch::ControlWord& word)
      : arch_(arch),
        program_(program),
        tile_(arch.tiles()[position]),
        slot_(slot),
        word_(word),
        first_place_(tile_place(arch, position)),
        step_{.tile = &tile_, .word = &word, .position = position} {}

  TileStep wire() {
    wire_unit();
    wire_late_operands();
    step_.captured = place(word_.captured);
    step_.tapped = word_.tapped.kind == SourceKind::Tap ? kEmpty : operand(word_.tapped);
    step_.stored = place(word_.stored);
    step_.loaded = {loaded(0), loaded(1)};
    wire_outputs();
    wire_files();
    wire_ports();
    return std::move(step_);
  }

 private:
  void wire_unit() {
    const arch::Operation& operation = executed_operation(arch_, tile_, word_);
    step_.opcode = operation.opcode;
    step_.divides = operation.divides;
    for (int i = 0; i < std::ssize(step_.operands); ++i) {
      step_.operands[i] = i < operation.operands ? operand(word_.operands[i]) : kTrueZero;
    }
    step_.initial = operand(word_.initial);
    step_.delay = arch_.latency(operation.opcode) - 1;
    step_.quotient_out = result_place(arch::result_source(arch_, operation.opcode));
    step_.finishes_late = arch_.operand_delay(operation.opcode, 0) > 0;
    step_.quotient_in = earlier_result({SourceKind::Quotient});
    for (int index = 0; index < std::ssize(arch_.delayed_latencies()); ++index) {
      step_.delayed_in.push_back(earlier_result({SourceKind::Delayed, index}));
    }
  }

  void wire_late_operands() {
    const int steps = arch_.unit_depths().late;
    const arch::ControlWord* issuer = program_.word(tile_.id, earlier_slot(steps));
    if (issuer == nullptr) return;
    const arch::Opcode opcode = executed_operation(arch_, tile_, *issuer).opcode;
    const auto late_operand = [&](arch::Source source) {
      return source.kind == SourceKind::Immediate ? kOwnImmediate : operand(source);
    };
    LateOperands& late = step_.late;
    for (; arch_.operand_delay(opcode, late.count) > 0; ++late.count) {
      late.operands[late.count] = late_operand(issuer->operands[late.count]);
    }
    if (late.count == 0) return;
    late.initial = late_operand(issuer->initial);
    late.delay = arch_.latency(opcode) - 1 - steps;
    late.out = result_place(arch::result_source(arch_, opcode));
  }

  void wire_outputs() {
    for (std::size_t port = 0; port < std::min(word_.outputs.size(), tile_.outputs.size());
         ++port) {
      if (word_.outputs[port].kind == SourceKind::None) continue;
      const arch::LinkId link = tile_.outputs[port];
      step_.sends.push_back({place(word_.outputs[port]), link_place(arch_, arch::index(link)),
                             arch_.link(link).latency, static_cast<int>(port)});
    }
  }

  void wire_files() {
    for (int file = 0; file < std::min<int>(word_.files.size(), tile_.register_files); ++file) {
      const arch::FileControl& control = word_.files[file];
      if (control.write.kind != SourceKind::None && control.write_index < tile_.file_depth) {
        step_.writes.push_back({place(control.write), file, control.write_index});
      }
    }
  }

  void wire_ports() {
    for (int port = 0; port < arch::kStreamPorts; ++port) {
      const int stream = program_.find_stream(tile_.id, slot_, port);
      if (stream < 0) continue;
      step_.ports.push_back(
          {stream, program_.streams[stream].indexed ? place(word_.streams[port].index) : kEmpty,
           port == arch::kStorePort ? step_.stored : first_place_ + port});
    }
  }

  int operand(arch::Source source) {
    return source.kind == SourceKind::Result ? kEmpty : place(source);
  }

  int place(arch::Source source) {
    // clang-format off
    switch (source.kind) {
      case SourceKind::None: return kEmpty;
      case SourceKind::Zero: return kTrueZero;
      case SourceKind::Immediate: return kImmediate;
      case SourceKind::Result: return kResult;
      case SourceKind::Quotient:
      case SourceKind::Delayed: return earlier_result(source);
      case SourceKind::Stationary: return kStationary;
      case SourceKind::Tap: return kTap;
      case SourceKind::Load0: return loaded(0);
      case SourceKind::Load1: return loaded(1);
      case SourceKind::Input: return input(source.index);
      case SourceKind::File: return read_file(source.index);
    }
    // clang-format on
    return kEmpty;
  }

  int earlier_slot(int steps) const { return origin(slot_, steps, program_.ii).slot; }

  int result_place(arch::Source source) const {
    return first_place_ + arch::kLoadPorts +
           (source.kind == SourceKind::Delayed ? 1 + source.index : 0);
  }

  int earlier_result(arch::Source source) const {
    const bool arrives = has_result(arch_, program_, tile_, slot_, source);
    return arrives ? result_place(source) : kEmpty;
  }

  int loaded(int port) const {
    const int stream = program_.find_stream(tile_.id, earlier_slot(arch_.load_latency()), port);
    return stream < 0 ? kEmpty : first_place_ + port;
  }

  int input(int port) const {
    if (port >= std::ssize(tile_.inputs)) return kEmpty;
    const arch::Link& link = arch_.link(tile_.inputs[port]);
    const arch::ControlWord* sender = program_.word(link.from, earlier_slot(link.latency));
    const bool sent = sender != nullptr && sender->outputs[link.from_port].kind != SourceKind::None;
    return sent ? link_place(arch_, arch::index(tile_.inputs[port])) : kEmpty;
  }

  int read_file(int file) {
    if (file >= tile_.register_files) return kEmpty;
    const int index = file < std::ssize(word_.files) ? word_.files[file].read_index : 0;
    if (index >= tile_.file_depth) return kEmpty;
    if (std::ranges::count(step_.reads, file, &RegisterAccess::file) == 0) {
      step_.reads.push_back({kFirstFile + file, file, index});
    }
    return kFirstFile + file;
  }

  const arch::Architecture& arch_;
  const ArrayProgram& program_;
  const arch::Tile& tile_;
  int slot_;
  const arch::ControlWord& word_;
  int first_place_;
  TileStep step_;
};

}  // namespace

Wiring wire(const arch::Architecture& arch, const ArrayProgram& program, bool idle_tiles) {
  static const arch::ControlWord kIdle;
  const int tiles = static_cast<int>(arch.tiles().size());
  int slowest = arch.load_latency();
  for (const arch::Operation& row : arch.operations())
    slowest = std::max(slowest, arch.latency(row.opcode) - 1);
  for (const arch::Link& link : arch.links()) slowest = std::max(slowest, link.latency);

  Wiring wiring{tile_place(arch, tiles), static_cast<int>(std::bit_ceil(slowest + 1U))};
  for (int slot = 0; slot < program.ii; ++slot) {
    std::vector<TileStep>& steps = wiring.slots.emplace_back();
    for (int position = 0; position < tiles; ++position) {
      const arch::ControlWord* word = program.word(arch.tiles()[position].id, slot);
      if (!idle_tiles && !program.configuration->contains(arch.tiles()[position].id)) continue;
      TileStep step = TileWirer(arch, program, position, slot, word ? *word : kIdle).wire();
      if (idle_tiles || word != nullptr || step.late.count > 0) steps.push_back(std::move(step));
    }
  }
  return wiring;
}

}  // namespace synapse::sim::model
