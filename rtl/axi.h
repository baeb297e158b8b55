#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "rtl/design.h"

// `synapse_axi`, the array as a block of an SoC, and what goes with it.
namespace synapse::rtl {

inline constexpr const char* kAxiModule = "synapse_axi";

class AxiBus {
 public:
  /// Sized for the main memory that is described. Throws UserError for a width that AXI lacks.
  explicit AxiBus(const arch::Architecture& arch, std::optional<std::int64_t> data_bits = {});
  int data_bits() const { return data_bits_; }
  int beats_in_flight() const { return beats_in_flight_; }

 private:
  int data_bits_;
  int beats_in_flight_;
};

/// Those of `generate_sources`, and then the wrapper's.
std::vector<SourceFile> axi_sources(const arch::Architecture& arch, const AxiBus& bus);

/// The C driver and its header of registers, which are the same for every architecture.
std::vector<SourceFile> driver_files();

/// The timing constraints, and a FuseSoC core that lists the sources.
std::vector<SourceFile> flow_files(const std::vector<SourceFile>& sources);

/// `write_rtl`, with all of the above.
void write_axi_rtl(const arch::Architecture& arch, const AxiBus& bus,
                   const std::filesystem::path& folder, bool overwrite = false);

}  // namespace synapse::rtl
