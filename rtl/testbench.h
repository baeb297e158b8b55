#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "arch/architecture.h"
#include "arch/image.h"

namespace synapse::rtl {

struct ExpectedRun {
  std::span<const std::uint32_t> memory_before;  ///< With the image in its place.
  std::span<const std::uint32_t> memory_after;
  std::uint64_t cycles = 0;
};

/// Adds a self-checking testbench for one image to a folder that `write_rtl` wrote: synapse_tb.sv,
/// memory.hex, expected.hex, and testbench.f, which lists every source.
void write_testbench(const arch::Architecture& arch, const arch::Image& image,
                     const ExpectedRun& run, const std::filesystem::path& folder);

}  // namespace synapse::rtl
