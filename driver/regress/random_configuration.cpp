#include <bit>

#include "arch/encoding.h"
#include "driver/regress/stimulus.h"

namespace synapse::regress {
namespace {

using Kind = arch::Source::Kind;

class Configurer {
 public:
  Configurer(const arch::Architecture& arch, Random& random) : arch_(arch), random_(random) {}

  arch::ControlWord control_word() {
    arch::ControlWord word{.immediate = random_.word(), .opcode = opcode()};
    for (arch::Source* sink : {&word.operands[0], &word.operands[1], &word.operands[2],
                               &word.initial, &word.captured, &word.tapped}) {
      *sink = source();
    }
    word.stored = late_source();
    for (arch::Trigger* target : {&word.restart, &word.capture, &word.swap}) *target = trigger();
    for (arch::PortControl& port : word.streams) {
      port.enable = !random_.one_in(4);
      port.context = random_.below(std::bit_ceil<unsigned>(std::max(2, arch_.stream_contexts())));
      if (!random_.one_in(8)) port.context %= arch_.stream_contexts();
      if (random_.one_in(4)) port.index = source();
    }
    for (int port = 0; port < arch_.ports(); ++port) word.outputs.push_back(late_source());
    for (int file = 0; file < arch_.register_files(); ++file) {
      word.files.push_back({late_source(), register_index(), register_index()});
    }
    return word;
  }

  arch::StreamDescriptor descriptor() {
    arch::StreamDescriptor stream{.address = function(arch_.banks() * 2), .stage = stage()};
    for (arch::StreamRange& range : stream.ranges) {
      if (!random_.one_in(3)) continue;
      range.value = function(2);
      range.last = random_.one_in(4) ? random_.word() : random_.below(12);
    }
    stream.banks.first = random_.below(arch_.banks());
    stream.banks.log2_size =
        random_.below(random_.one_in(8) ? 16 : std::bit_width<unsigned>(arch_.banks()));
    if (random_.one_in(2))
      stream.banks.element = static_cast<arch::Element>(random_.below(1 << arch::kElementBits));
    stream.mode = static_cast<arch::StreamMode>(random_.below(4));
    stream.predicated = random_.one_in(2);
    return stream;
  }

 private:
  /// Reserved codes too.
  arch::Opcode opcode() {
    if (random_.one_in(10)) return static_cast<arch::Opcode>(random_.below(1 << arch::kOpcodeBits));
    return random_.pick(arch_.operations()).opcode;
  }

  /// Now and then the first reserved code, where there is one.
  arch::Source source() {
    const arch::Source reserved = arch::reserved_source(arch_);
    const bool fits = arch::source_code(arch_, reserved) >> arch::source_bits(arch_) == 0;
    if (fits && random_.one_in(30)) return reserved;
    const int delayed = static_cast<int>(arch_.delayed_latencies().size());
    if (delayed > 0 && random_.one_in(6)) return {Kind::Delayed, random_.below(delayed)};
    switch (random_.below(6)) {
      case 0:
        return {Kind::Input, random_.below(arch_.ports())};
      case 1:
        return {Kind::File, random_.below(arch_.register_files())};
      case 2:
        return {random_.pick({Kind::Immediate, Kind::Load0, Kind::Load1})};
      default:
        return {static_cast<Kind>(random_.below(static_cast<int>(Kind::Input)))};
    }
  }

  /// For a sink after the unit, whose result would otherwise seldom go anywhere.
  arch::Source late_source() { return random_.one_in(3) ? arch::Source{Kind::Result} : source(); }

  int register_index() { return random_.below(random_.one_in(2) ? 2 : arch::kMaxFileDepth); }
  int stage() { return random_.below(random_.one_in(12) ? arch_.stages() : 4); }

  arch::Trigger trigger() {
    if (random_.one_in(3)) return {};
    return {random_.below(random_.pick({3, arch::kStepEnd + 1, 1 << arch::kStepBits})), stage()};
  }

  arch::LoopFunction function(int largest_base) {
    arch::LoopFunction function{.base = near(0, largest_base)};
    if (random_.one_in(2)) function.parameter = random_.below(arch::kLaunchParameters);
    for (std::int32_t& stride : function.strides) stride = near(-1, 4);
    return function;
  }

  /// Now and then any word at all.
  std::int32_t near(int low, int high) {
    return random_.one_in(50) ? static_cast<std::int32_t>(random_.word())
                              : random_.between(low, high);
  }

  const arch::Architecture& arch_;
  Random& random_;
};

}  // namespace

arch::Configuration random_configuration(const arch::Architecture& arch, int ii, Random& random) {
  Configurer configurer(arch, random);
  arch::Configuration config;
  for (const arch::Tile& tile : arch.tiles()) {
    if (random.one_in(10)) continue;
    arch::TileConfiguration& entry = config[tile.id];
    for (int slot = 0; slot < ii; ++slot) {
      const arch::ControlWord& word = entry.words[slot] = configurer.control_word();
      for (int port = 0; port < arch::kStreamPorts && tile.has_memory(); ++port) {
        if (random.one_in(10)) continue;
        entry.streams[port][word.streams[port].context] = configurer.descriptor();
      }
    }
  }
  return config;
}

}  // namespace synapse::regress
