#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arch/description.h"
#include "driver/regress/random.h"

namespace synapse::regress {

enum class StimulusKind : std::uint8_t { Image, Operation, Failure, Gemm, Loops, TileArray };
inline constexpr std::array<std::string_view, 6> kStimulusNames = {
    "image", "operation", "failure", "gemm", "loops", "tilearray"};

/// An entry of a test list.
struct Suite {
  std::string name;
  std::int64_t cases = 200;
  std::vector<arch::Description> architectures;
  int random_architectures = 0;
  /// How often each kind is drawn, by kind.
  std::array<int, kStimulusNames.size()> weights = {8, 6, 2, 2, 1, 1};
};

/// With no file, from the built-in list. Throws UserError with the line and key at fault.
Suite load_suite(const std::optional<std::filesystem::path>& file, const std::string& name);

/// A small array with any topology, latencies, depths and units, and perhaps a missing tile.
arch::Description random_architecture(Random& random);

}  // namespace synapse::regress
