#pragma once

#include <cstdint>

#include "bridge.h"

// The boundary to a Verilated `synapse_soc`.
namespace synapse::sim {

struct AddressPins {
  const std::uint8_t* valid;
  const std::uint32_t* address;
  const std::uint8_t* length;
  const std::uint8_t* size;
};

/// The array's bus. Memory takes every address at once, and the array every write's response.
struct AxiPins {
  AddressPins ar, aw;
  const std::uint8_t* wvalid;
  std::uint8_t* wready;
  const std::uint32_t* wdata;
  const std::uint32_t* wstrb;
  std::uint8_t* bvalid;
  std::uint8_t* bresp;
  std::uint8_t* rvalid;
  const std::uint8_t* rready;
  std::uint32_t* rdata;
  std::uint8_t* rresp;
  std::uint8_t* rlast;
};

/// An access that is not to the array's registers, which is answered in its first cycle.
struct CpuPins {
  std::uint8_t* rst_n;
  const std::uint8_t* trap;
  const std::uint8_t* valid;
  const std::uint32_t* address;
  const std::uint32_t* wdata;
  const std::uint8_t* wstrb;
  std::uint32_t* rdata;
};

struct SocPins {
  std::uint8_t* rst_n;
  CpuPins cpu;
  AxiPins axi;
  /// Those of `synapse_top`, and its count of cycles.
  const std::uint8_t* executes;
  const std::uint32_t* position;
  const std::uint64_t* cycles;
};

class SocBridge : public Simulation {
 public:
  virtual SocPins pins() = 0;
};

using MakeSocBridge = SocBridge*(std::uint32_t power_up_seed);

}  // namespace synapse::sim
