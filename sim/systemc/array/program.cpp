#include "sim/systemc/array/program.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "arch/command.h"

namespace synapse::sim::model {
namespace {

constexpr std::size_t kMaxContents = 256;

std::tuple<int, arch::TileId, int> order(const Stream& stream) {
  return {stream.slot, stream.tile, stream.port};
}

Stream make_stream(const arch::Architecture& arch, const arch::Tile& tile,
                   const arch::TileConfiguration& config, int slot, int port) {
  using arch::StreamMode;
  const arch::PortControl& control = config.words.at(slot).streams[port];
  Stream stream{.tile = tile.id, .slot = slot, .port = port};
  if (config.streams[port].contains(control.context)) {
    stream.descriptor = config.streams[port].at(control.context);
  }
  arch::BankGroup& banks = stream.descriptor.banks;
  stream.indexed = tile.has_indexed_memory() && control.index.kind != arch::Source::Kind::None &&
                   control.index.kind != arch::Source::Kind::Zero;
  const StreamMode mode = stream.descriptor.mode;
  stream.counts = !stream.stores() && mode == StreamMode::Count;
  stream.exits = stream.stores() && mode == StreamMode::Exit && arch.description().exits;
  if (stream.stores() && mode == StreamMode::AddInt) stream.update = Update::AddInt;
  if (stream.stores() && mode == StreamMode::AddFloat)
    stream.update = arch.description().float_sums ? Update::AddFloat : Update::AddInt;
  const bool moves_words = !arch.is_packed() || stream.update == Update::AddFloat;
  banks = arch::with_packing(BankLayout(arch).group(banks.first, banks.log2_size),
                             moves_words ? 0 : arch::encode_packing(banks));
  return stream;
}

void find_streams(const arch::Architecture& arch, ArrayProgram& program) {
  for (const auto& [id, config] : *program.configuration) {
    const arch::Tile& tile = arch.tile(id);
    for (const auto& [slot, word] : config.words) {
      if (slot >= program.ii || !tile.has_memory()) break;
      for (int port = 0; port < arch::kStreamPorts; ++port) {
        if (word.streams[port].enable && word.streams[port].context < arch.stream_contexts()) {
          program.streams.push_back(make_stream(arch, tile, config, slot, port));
        }
      }
    }
  }
  std::ranges::sort(program.streams, {}, order);

  std::map<std::tuple<arch::TileId, int, int>, int> first_users;
  for (int number = 0; number < std::ssize(program.streams); ++number) {
    Stream& stream = program.streams[number];
    const int context = program.word(stream.tile, stream.slot)->streams[stream.port].context;
    stream.sums =
        first_users.try_emplace({stream.tile, stream.port, context}, number).first->second;
    program.shares_contexts |= stream.sums != number;
    program.indexed |= stream.indexed;
    program.exits |= stream.exits;
  }
}

void find_float_sums(const arch::Architecture& arch, ArrayProgram& program) {
  const auto banks_of = [&](const Stream& stream) {
    Footprint footprint{.group = stream.descriptor.banks};
    BankLayout(arch).cover_banks(footprint);
    return footprint.banks;
  };
  std::bitset<arch::kMaxBanks> summed;
  for (const Stream& stream : program.streams) {
    if (stream.update == Update::AddFloat) summed |= banks_of(stream);
  }
  program.waits_for_sums = summed.any();
  for (Stream& stream : program.streams) {
    stream.meets_float_sums = stream.reads() && (banks_of(stream) & summed).any();
  }
}

}  // namespace

const arch::ControlWord* ArrayProgram::word(arch::TileId tile, int slot) const {
  const auto config = configuration->find(tile);
  if (config == configuration->end()) return nullptr;
  const auto found = config->second.words.find(slot);
  return found == config->second.words.end() ? nullptr : &found->second;
}

int ArrayProgram::find_stream(arch::TileId tile, int slot, int port) const {
  const std::tuple key{slot, tile, port};
  const auto found = std::ranges::lower_bound(streams, key, {}, order);
  return found != streams.end() && order(*found) == key ? found - streams.begin() : -1;
}

Origin origin(int slot, int steps_ago, int ii) {
  const int waves = (steps_ago - slot + ii - 1) / ii;
  return {slot - steps_ago + waves * ii, waves};
}

const arch::Operation& executed_operation(const arch::Tile& tile, const arch::ControlWord& word) {
  return arch::operation(tile.supports(word.opcode) ? word.opcode : arch::Opcode::Nop);
}

const arch::Operation& executed_operation(const arch::Architecture& arch, const arch::Tile& tile,
                                          const arch::ControlWord& word) {
  return arch.operation(tile.supports(word.opcode) ? word.opcode : arch::Opcode::Nop);
}

bool has_result(const arch::Architecture& arch, const ArrayProgram& program, const arch::Tile& tile,
                int slot, arch::Source source) {
  const int latency = arch::result_latency(arch, source);
  const arch::ControlWord* issuer =
      program.word(tile.id, origin(slot, latency - 1, program.ii).slot);
  return issuer != nullptr &&
         arch.latency(executed_operation(arch, tile, *issuer).opcode) == latency;
}

void ConfigurationMemory::clear() { banks_[1] = std::exchange(banks_[0], {}); }

void ConfigurationMemory::write(std::span<const std::uint32_t> packets) {
  Bank& bank = banks_[0];
  for (; !packets.empty(); packets = packets.subspan(arch::kPacketWords)) {
    std::copy_n(packets.begin(), arch::kPacketWords, bank.packets[packets.front()].begin());
    bank.bound.erase(packets.front());
  }
  bank.content = nullptr;
}

void ConfigurationMemory::bind(std::uint32_t header, std::uint32_t value) {
  const arch::PacketHeader target = arch::decode_header(header);
  banks_[0].bound[arch::encode(arch::PacketHeader{target.tile, target.index})] = value;
}

std::uint32_t ConfigurationMemory::immediate(arch::TileId tile, int slot, std::uint32_t configured,
                                             bool cleared) const {
  const auto& bound = banks_[cleared].bound;
  if (bound.empty()) return configured;
  const auto found = bound.find(arch::encode(arch::PacketHeader{arch::index(tile), slot}));
  return found == bound.end() ? configured : found->second;
}

ConfigurationMemory::Content& ConfigurationMemory::content(Bank& bank) {
  if (bank.content == nullptr) {
    if (contents_.size() >= kMaxContents) {
      contents_.clear();
      for (Bank& each : banks_) each.content = nullptr;
    }
    bank.content = &contents_[bank.packets];
    if (bank.content->identity == 0) bank.content->identity = ++identities_;
  }
  return *bank.content;
}

std::shared_ptr<const ArrayProgram> ConfigurationMemory::program(int ii, bool cleared) {
  Content& current = content(banks_[cleared]);
  if (!current.configuration) {
    arch::ConfigurationStore store(*arch_);
    for (const auto& [header, packet] : banks_[cleared].packets) store.write(packet);
    current.configuration = std::make_shared<arch::Configuration>(store.decode());
  }
  std::shared_ptr<const ArrayProgram>& cached = current.programs[ii];
  if (!cached) {
    ArrayProgram program{current.configuration, ii};
    find_streams(*arch_, program);
    if (arch_->pipeline().scratchpad) find_float_sums(*arch_, program);
    cached = std::make_shared<ArrayProgram>(std::move(program));
  }
  return cached;
}

}  // namespace synapse::sim::model
