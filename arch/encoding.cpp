#include "arch/encoding.h"

#include <algorithm>
#include <bit>

#include "arch/command.h"
#include "support/error.h"

namespace synapse::arch {
namespace {

constexpr int kFirstInputCode = static_cast<int>(Source::Kind::Input);

/// The bits that tell `count` things apart; at least one, so that no field is empty.
int index_bits(int count) {
  return std::max(1, static_cast<int>(std::bit_width(static_cast<unsigned>(count - 1))));
}

// Each `fields` is the one statement of a record's layout. Packing, unpacking and the RTL's
// typedefs are three visitors of it.

template <typename V>
void fields(V& v, Trigger& r) {
  v.number("threshold", r.threshold, kStepBits);
  v.number("stage", r.stage, index_bits(v.arch->stages()));
}

template <typename V>
void fields(V& v, FileControl& r) {
  v.source("write", r.write);
  v.number("write_index", r.write_index, index_bits(kMaxFileDepth));
  v.number("read_index", r.read_index, index_bits(kMaxFileDepth));
}

template <typename V>
void fields(V& v, PortControl& r) {
  v.number("enable", r.enable, 1);
  v.number("context", r.context, index_bits(v.arch->stream_contexts()));
  v.source("index", r.index);
}

template <typename V>
void fields(V& v, ControlWord& r) {
  r.outputs.resize(v.arch->ports());
  r.files.resize(v.arch->register_files());
  v.number("immediate", r.immediate, 32);
  v.number("opcode", r.opcode, kOpcodeBits);
  v.each(r.operands, [&](Source& source) { v.source("operands", source); });
  v.record("restart", r.restart, "trigger");
  v.source("initial", r.initial);
  v.record("capture", r.capture, "trigger");
  v.source("captured", r.captured);
  v.record("swap", r.swap, "trigger");
  v.source("tapped", r.tapped);
  v.each(r.streams, [&](PortControl& port) { v.record("streams", port, "port_control"); });
  v.source("stored", r.stored);
  v.each(r.outputs, [&](Source& source) { v.source("outputs", source); });
  v.each(r.files, [&](FileControl& file) { v.record("files", file, "file_control"); });
}

template <typename V>
void fields(V& v, LoopFunction& r) {
  v.number("base", r.base, 32);
  v.number("parameter", r.parameter, index_bits(kLaunchParameters));
  v.each(r.strides, [&](std::int32_t& stride) { v.number("strides", stride, 32); });
}

template <typename V>
void fields(V& v, StreamRange& r) {
  v.record("value", r.value, "loop_function");
  v.number("last", r.last, 32);
}

template <typename V>
void fields(V& v, BankGroup& r) {
  v.number("first", r.first, index_bits(v.arch->banks()));
  v.number("log2_size", r.log2_size, 4);
}

template <typename V>
void fields(V& v, StreamDescriptor& r) {
  v.record("address", r.address, "loop_function");
  v.each(r.ranges, [&](StreamRange& range) { v.record("ranges", range, "stream_range"); });
  v.record("banks", r.banks, "bank_group");
  v.number("stage", r.stage, index_bits(v.arch->stages()));
  v.number("mode", r.mode, 2);
  v.number("predicated", r.predicated, 1);
  v.number("element", r.banks.element, kElementBits);
}

template <typename V>
void fields(V& v, PacketHeader& r) {
  v.number("tile", r.tile, 16);
  v.number("index", r.index, 8);
  v.number("record", r.record, 2);
  v.number("part", r.part, 6);
}

template <typename V>
void fields(V& v, Command& r) {
  v.number("kind", r.kind, 8);
  v.number("result", r.result, 8);
  v.number("a", r.a, 8);
  v.number("b", r.b, 8);
  v.number("immediate", r.immediate, 32);
}

Source decode_source(const Architecture& arch, int code) {
  if (code < kFirstInputCode) return {static_cast<Source::Kind>(code)};
  const int input = code - kFirstInputCode;
  if (input < arch.ports()) return {Source::Kind::Input, input};
  const int file = input - arch.ports();
  if (file < arch.register_files()) return {Source::Kind::File, file};
  const int delayed = file - arch.register_files();
  return delayed < std::ssize(arch.delayed_latencies()) ? Source{Source::Kind::Delayed, delayed}
                                                        : Source{};
}

/// What packing and unpacking share: both walk every element, in order.
template <typename Derived>
struct BitWalker {
  const Architecture* arch = nullptr;
  int position = 0;

  template <typename Record>
  void record(const char* /*name*/, Record& record, const char* /*type*/) {
    fields(static_cast<Derived&>(*this), record);
  }
  template <typename Range, typename Visit>
  void each(Range& range, Visit visit) {
    for (auto& element : range) visit(element);
  }

 private:
  explicit BitWalker(const Architecture* described) : arch(described) {}
  friend Derived;
};

struct Packer : BitWalker<Packer> {
  explicit Packer(const Architecture* described) : BitWalker(described) {}

  std::vector<std::uint32_t> words;

  template <typename T>
  void number(const char* name, T value, int bits) {
    const std::uint64_t raw = static_cast<std::uint32_t>(value);
    if (raw >> bits != 0) throw InternalError("{} = {} does not fit in {} bits", name, raw, bits);
    words.resize((position + bits + 31) / 32);
    const std::uint64_t shifted = raw << (position % 32);
    words[position / 32] |= static_cast<std::uint32_t>(shifted);
    if (shifted >> 32 != 0) words.back() |= static_cast<std::uint32_t>(shifted >> 32);
    position += bits;
  }
  void source(const char* name, Source source) {
    number(name, source_code(*arch, source), source_bits(*arch));
  }
};

struct Unpacker : BitWalker<Unpacker> {
  Unpacker(const Architecture* described, std::span<const std::uint32_t> packed)
      : BitWalker(described), words(packed) {}

  std::span<const std::uint32_t> words;

  std::uint64_t word(std::size_t at) const { return at < words.size() ? words[at] : 0; }
  template <typename T>
  void number(const char* /*name*/, T& value, int bits) {
    const std::uint64_t pair = word(position / 32) | word(position / 32 + 1) << 32;
    value = static_cast<T>(pair >> (position % 32) & ((std::uint64_t{1} << bits) - 1));
    position += bits;
  }
  void source(const char* name, Source& source) {
    int code = 0;
    number(name, code, source_bits(*arch));
    source = decode_source(*arch, code);
  }
};

struct Describer {
  const Architecture* arch = nullptr;
  RecordLayout layout;

  template <typename T>
  void number(const char* name, T /*value*/, int bits) {
    layout.fields.push_back({.name = name, .bits = bits});
  }
  void source(const char* name, Source /*source*/) { number(name, 0, source_bits(*arch)); }
  template <typename Record>
  void record(const char* name, Record& record, const char* type) {
    Describer nested{arch};
    fields(nested, record);
    layout.fields.push_back({.name = name, .bits = nested.layout.bits(), .type = type});
  }
  template <typename Range, typename Visit>
  void each(Range& range, Visit visit) {
    visit(range.front());
    layout.fields.back().count = static_cast<int>(range.size());
  }
};

template <typename Record>
RecordLayout describe(const Architecture& arch, const char* name) {
  Describer describer{&arch, {name}};
  Record record;
  fields(describer, record);
  return describer.layout;
}

template <typename Record>
std::vector<std::uint32_t> pack(const Architecture* arch, Record record) {
  Packer packer(arch);
  fields(packer, record);
  return packer.words;
}

template <typename Record>
Record unpack(const Architecture* arch, std::span<const std::uint32_t> words) {
  Unpacker unpacker(arch, words);
  Record record;
  fields(unpacker, record);
  return record;
}

template <typename Record>
int parts(const Architecture& arch) {
  return (static_cast<int>(pack(&arch, Record{}).size()) + kPayloadWords - 1) / kPayloadWords;
}

}  // namespace

int RecordLayout::bits() const {
  int total = 0;
  for (const Field& field : fields) total += field.bits * std::max(1, field.count);
  return total;
}

std::vector<RecordLayout> record_layouts(const Architecture& arch) {
  return {describe<Trigger>(arch, "trigger"),
          describe<FileControl>(arch, "file_control"),
          describe<PortControl>(arch, "port_control"),
          describe<ControlWord>(arch, "control_word"),
          describe<LoopFunction>(arch, "loop_function"),
          describe<StreamRange>(arch, "stream_range"),
          describe<BankGroup>(arch, "bank_group"),
          describe<StreamDescriptor>(arch, "stream_descriptor"),
          describe<PacketHeader>(arch, "packet_header"),
          describe<Command>(arch, "command")};
}

int source_bits(const Architecture& arch) {
  return index_bits(source_code(arch, reserved_source(arch)));
}

int source_code(const Architecture& arch, Source source) {
  const int first_file = kFirstInputCode + arch.ports();
  if (source.kind == Source::Kind::Delayed)
    return first_file + arch.register_files() + source.index;
  if (source.kind == Source::Kind::File) return first_file + source.index;
  if (source.kind == Source::Kind::Input) return kFirstInputCode + source.index;
  return static_cast<int>(source.kind);
}

Source reserved_source(const Architecture& arch) {
  return {Source::Kind::Delayed, static_cast<int>(arch.delayed_latencies().size())};
}

Source result_source(const Architecture& arch, Opcode opcode) {
  const int latency = arch.latency(opcode);
  if (latency == 1) return {Source::Kind::Result};
  if (latency == arch.divide_latency()) return {Source::Kind::Quotient};
  const std::span<const int> delayed = arch.delayed_latencies();
  return {Source::Kind::Delayed,
          static_cast<int>(std::ranges::find(delayed, latency) - delayed.begin())};
}

int result_latency(const Architecture& arch, Source source) {
  if (source.kind == Source::Kind::Delayed) return arch.delayed_latencies()[source.index];
  return source.kind == Source::Kind::Quotient ? arch.divide_latency() : 1;
}

std::uint32_t encode(const PacketHeader& header) { return pack(nullptr, header).front(); }

PacketHeader decode_header(std::uint32_t word) { return unpack<PacketHeader>(nullptr, {&word, 1}); }

std::uint64_t encode(const Command& command) {
  const std::vector<std::uint32_t> words = pack(nullptr, command);
  return words[0] | std::uint64_t{words[1]} << 32;
}

Command decode_command(std::uint64_t bits) {
  const std::uint32_t words[] = {static_cast<std::uint32_t>(bits),
                                 static_cast<std::uint32_t>(bits >> 32)};
  return unpack<Command>(nullptr, words);
}

int control_word_parts(const Architecture& arch) { return parts<ControlWord>(arch); }

int stream_descriptor_parts(const Architecture& arch) { return parts<StreamDescriptor>(arch); }

std::vector<std::uint32_t> encode(const Architecture& arch, const ControlWord& word) {
  return pack(&arch, word);
}

std::vector<std::uint32_t> encode(const Architecture& arch, const StreamDescriptor& stream) {
  return pack(&arch, stream);
}

ControlWord decode_control_word(const Architecture& arch, std::span<const std::uint32_t> words) {
  auto word = unpack<ControlWord>(&arch, words);
  word.opcode = arch.operation(word.opcode).opcode;
  return word;
}

StreamDescriptor decode_stream(const Architecture& arch, std::span<const std::uint32_t> words) {
  return unpack<StreamDescriptor>(&arch, words);
}

}  // namespace synapse::arch
