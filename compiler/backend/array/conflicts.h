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
    std::vector<std::int64_t> subscripts;
  };
  struct Step {
    double weight = 0;  ///< How many steps it stands for.
    std::vector<Access> accesses;
  };

  std::vector<Step> steps_;
};

}  // namespace synapse::codegen
