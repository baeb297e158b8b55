#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "arch/architecture.h"
#include "arch/control.h"

// The bit layout of control words and stream descriptors, and the packets that carry them.
namespace synapse::arch {

/// A member of a record: a number, a nested record, or an array of either.
struct Field {
  std::string name;
  int bits = 0;      ///< Of one element.
  int count = 0;     ///< Elements of an array, or 0 for a single one.
  std::string type;  ///< A nested record's name, or empty for a number.
};

/// Fields, and the elements of an array, fill a record from its least significant bit.
struct RecordLayout {
  std::string name;
  std::vector<Field> fields;
  int bits() const;
};

/// Every record, each after those that it contains: `trigger`, `file_control`, `port_control`,
/// `control_word`, `loop_function`, `stream_range`, `bank_group`, `stream_descriptor`,
/// `packet_header` and `command`. Field names are those of the C++ structs.
std::vector<RecordLayout> record_layouts(const Architecture& arch);

int source_bits(const Architecture& arch);
int source_code(const Architecture& arch, Source source);
/// The source of the first code that stands for nothing.
Source reserved_source(const Architecture& arch);

/// Where an operation's value appears on its own tile. Each latency has one such source, so two
/// values that finish in one step never meet.
Source result_source(const Architecture& arch, Opcode opcode);
/// The latency of the values on a `Result`, `Quotient` or `Delayed` source.
int result_latency(const Architecture& arch, Source source);

inline constexpr int kPacketWords = 8;  ///< A header, then the payload.
inline constexpr int kPayloadWords = kPacketWords - 1;

struct PacketHeader {
  int tile = 0;
  int index = 0;   ///< The slot, or the context.
  int record = 0;  ///< 0 for a control word; 1 + port for a stream descriptor.
  int part = 0;    ///< Which `kPayloadWords` words of the record.
};
std::uint32_t encode(const PacketHeader& header);
PacketHeader decode_header(std::uint32_t word);

/// How many packets carry a whole record.
int control_word_parts(const Architecture& arch);
int stream_descriptor_parts(const Architecture& arch);

std::vector<std::uint32_t> encode(const Architecture& arch, const ControlWord& word);
std::vector<std::uint32_t> encode(const Architecture& arch, const StreamDescriptor& stream);
/// Any bits decode, and words past the span's end read as zero. A source code that is out of range
/// gives `None`, and a reserved opcode `Nop`. `outputs` and `files` get the architecture's sizes.
ControlWord decode_control_word(const Architecture& arch, std::span<const std::uint32_t> words);
StreamDescriptor decode_stream(const Architecture& arch, std::span<const std::uint32_t> words);

/// The packets that take a cleared array to this configuration.
std::vector<std::uint32_t> encode_packets(const Architecture& arch, const Configuration& config);

/// The configuration memories of every tile, as packets and bindings leave them.
class ConfigurationStore {
 public:
  /// Keeps a reference to the architecture.
  explicit ConfigurationStore(const Architecture& arch) : arch_(&arch) {}

  void clear() { records_.clear(); }
  /// Takes whole packets; those addressed to something that does not exist are dropped.
  void write(std::span<const std::uint32_t> packets);
  /// Sets the immediate of the control word that the header's tile and index name.
  void bind(std::uint32_t header, std::uint32_t value);
  Configuration decode() const;

 private:
  std::vector<std::uint32_t>* find_record(PacketHeader header);

  const Architecture* arch_;
  std::map<std::uint32_t, std::vector<std::uint32_t>> records_;  ///< By the header of part 0.
};

}  // namespace synapse::arch
