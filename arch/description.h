#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "arch/operation.h"

namespace synapse::arch {

/// (0, 0) is the south-west corner; x grows east and y grows north.
struct Coord {
  int x = 0;
  int y = 0;
  auto operator<=>(const Coord&) const = default;
};

enum class Topology : std::uint8_t { Mesh, KingMesh, Ring, Torus, OneHop };

/// Which tiles get `mem` and `mem_indexed` by position, beside those whose `fu_types` name them.
enum class MemoryTiles : std::uint8_t { Listed, WestSouth, Edges, All };

struct TileOverride {
  Coord at;
  std::optional<UnitSet> units;
  std::optional<int> registers;
  bool exists = true;
  std::optional<Coord> cgra;  ///< With none, it applies to every CGRA.
  bool operator==(const TileOverride&) const = default;
};

struct LinkOverride {
  Coord from;
  Coord to;
  std::optional<int> latency;
  bool exists = true;
  std::optional<Coord> cgra;  ///< With none, it applies to every CGRA.
  bool operator==(const LinkOverride&) const = default;
};

/// The CGRAs of a machine. Each has its own tiles, sequencer, DMA and scratchpad.
struct Grid {
  int columns = 1;
  int rows = 1;
  Topology topology = Topology::Mesh;
  int link_latency = 4;
  int link_bits = 256;  ///< In each cycle and direction.

  int size() const { return columns * rows; }
  bool operator==(const Grid&) const = default;
};

/// Inputs of a simulation, not of the hardware: changing them rebuilds nothing.
struct MainMemory {
  int bytes_per_cycle = 32;
  int latency = 50;
  bool operator==(const MainMemory&) const = default;
};

/// The registers that cut the machine's long paths. The defaults are none.
struct Pipeline {
  int control = 0;  ///< Cycles by which a launch's control runs ahead of the tiles.
  bool units = false;
  bool scratchpad = false;
  bool sequencer = false;
  bool operator==(const Pipeline&) const = default;
};

/// An operation of the user's own. Its position gives it an opcode and a unit.
struct DescribedOperation {
  std::string name;
  std::string computes;
  bool operator==(const DescribedOperation&) const = default;
};

/// The units of an interior tile of Neura's reference array.
UnitSet reference_units();

/// What an architecture file says. The defaults are Neura's reference 4x4.
struct Description {
  std::string name = "neura";
  int columns = 4;
  int rows = 4;
  Topology topology = Topology::Mesh;
  int control_words = 20;
  UnitSet units = reference_units();
  int registers = 32;
  int stream_contexts = 8;
  int divide_latency = operation(Opcode::Div).latency;
  int link_latency = 1;
  std::vector<TileOverride> tile_overrides;
  std::vector<LinkOverride> link_overrides;
  MemoryTiles memory_tiles = MemoryTiles::WestSouth;
  int scratchpad_kib = 256;
  std::optional<int> banks;
  MainMemory main_memory;
  std::map<Opcode, int> latencies;  ///< Only those that the file names.
  int load_latency = 1;
  Pipeline pipeline;
  int config_banks = 1;
  std::vector<DescribedOperation> operations;
  bool packed = true;      ///< Narrow elements share words.
  bool float_sums = true;  ///< The scratchpad has f32 adders.
  bool fuses_sums = true;  ///< The unit `fadd_fadd` builds its operation, and not only `fadd`.
  bool exits = true;       ///< Data can end a launch, and a loop of the sequencer.
  bool gathers = true;     ///< The DMA can take addresses from a list.
  Grid grid;
  int focus = 0;  ///< The CGRA whose tiles an `Architecture` lists. No file has it.
  bool operator==(const Description&) const = default;
};

/// What the tiles' programs and their mappings depend on.
inline Description without_memories(Description description) {
  description.scratchpad_kib = 0;
  description.banks.reset();
  description.main_memory = {};
  return description;
}

}  // namespace synapse::arch
