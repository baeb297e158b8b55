#include <algorithm>

#include "arch/encoding.h"

namespace synapse::arch {
namespace {

/// A cleared record is all zero, so its zero parts need no packet.
void append_record(std::vector<std::uint32_t>& packets, PacketHeader header,
                   std::vector<std::uint32_t> record) {
  record.resize((record.size() + kPayloadWords - 1) / kPayloadWords * kPayloadWords);
  for (auto part = record.begin(); part != record.end(); part += kPayloadWords, ++header.part) {
    if (std::count(part, part + kPayloadWords, 0U) == kPayloadWords) continue;
    packets.push_back(encode(header));
    packets.insert(packets.end(), part, part + kPayloadWords);
  }
}

}  // namespace

std::vector<std::uint32_t> encode_packets(const Architecture& arch, const Configuration& config) {
  std::vector<std::uint32_t> packets;
  for (const auto& [tile, entry] : config) {
    for (const auto& [slot, word] : entry.words) {
      append_record(packets, {index(tile), slot}, encode(arch, word));
    }
    for (int port = 0; port < kStreamPorts; ++port) {
      for (const auto& [context, stream] : entry.streams[port]) {
        append_record(packets, {index(tile), context, 1 + port}, encode(arch, stream));
      }
    }
  }
  return packets;
}

std::vector<std::uint32_t>* ConfigurationStore::find_record(PacketHeader header) {
  const Tile* tile = arch_->find_tile(TileId{header.tile});
  if (tile == nullptr) return nullptr;
  const bool exists = header.record == 0
                          ? header.index < arch_->control_words()
                          : tile->has_memory() && header.index < arch_->stream_contexts();
  if (!exists) return nullptr;
  header.part = 0;
  return &records_[encode(header)];
}

void ConfigurationStore::write(std::span<const std::uint32_t> packets) {
  for (; packets.size() >= kPacketWords; packets = packets.subspan(kPacketWords)) {
    const PacketHeader header = decode_header(packets.front());
    std::vector<std::uint32_t>* record = find_record(header);
    if (record == nullptr) continue;
    // Decoding ignores a part past the record's end.
    const std::size_t start = header.part * kPayloadWords;
    record->resize(std::max(record->size(), start + kPayloadWords));
    std::copy_n(packets.begin() + 1, kPayloadWords, record->begin() + start);
  }
}

void ConfigurationStore::bind(std::uint32_t header, std::uint32_t value) {
  const PacketHeader target = decode_header(header);
  std::vector<std::uint32_t>* record = find_record({target.tile, target.index});
  if (record == nullptr) return;
  if (record->empty()) record->resize(1);
  record->front() = value;
}

Configuration ConfigurationStore::decode() const {
  Configuration config;
  for (const auto& [key, record] : records_) {
    const PacketHeader header = decode_header(key);
    TileConfiguration& tile = config[TileId{header.tile}];
    if (header.record == 0) {
      tile.words[header.index] = decode_control_word(*arch_, record);
    } else {
      tile.streams[header.record - 1][header.index] = decode_stream(*arch_, record);
    }
  }
  return config;
}

}  // namespace synapse::arch
