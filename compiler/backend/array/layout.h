#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "arch/architecture.h"
#include "arch/control.h"
#include "compiler/backend/array/buffer.h"
#include "support/refusal.h"

namespace synapse::codegen {

/// Where a buffer lies in the scratchpad, in addresses of its bank group.
struct Layout {
  arch::BankGroup banks;
  std::int64_t base = 0;
  std::vector<std::int64_t> pitches;  ///< By dimension of the tensor.
  std::int64_t words = 0;             ///< Of one copy.
  bool doubled = false;               ///< A second copy follows, for the DMA to use meanwhile.
  /// The copies take turns word by word, so that each has every other bank to itself.
  bool interleaved = false;

  std::int64_t copy_offset() const { return interleaved ? 1 : words; }
};

/// Gives each buffer banks and pitches with which its streams rarely meet and the DMA runs fast.
/// Refuses buffers that do not fit.
OrRefusal<std::vector<Layout>> try_lay_out(const Blocks& blocks, std::span<const Buffer> buffers,
                                           const arch::Architecture& arch);

}  // namespace synapse::codegen
