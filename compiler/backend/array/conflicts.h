#pragma once

#include <cstdint>
#include <vector>

#include "compiler/backend/array/buffer.h"
#include "compiler/backend/array/layout.h"

namespace synapse::codegen {

/// The accesses of a buffer's streams in a sample of a block's steps, by which layouts are
/// compared.
class ConflictSample {
 public:
  ConflictSample(const Blocks& blocks, const Buffer& buffer);

  /// The stall cycles to expect over the whole region. It stops counting at `enough`.
  double stalls(const Layout& layout, double enough) const;

 private:
  struct Access {
    bool reads = false;
    bool writes = false;
  };
  struct Step {
    double weight = 0;    ///< How many steps it stands for.
    std::size_t end = 0;  ///< Of its accesses, which follow those of the step before.
  };

  std::vector<Step> steps_;
  std::vector<Access> accesses_;
  std::vector<std::uint32_t>
      subscripts_;  ///< By access and dimension. Banks need only the low bits.
};

}  // namespace synapse::codegen
