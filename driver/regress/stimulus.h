#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "arch/architecture.h"
#include "arch/control.h"
#include "arch/image.h"
#include "driver/regress/random.h"

// Images that no compiler would write. None depends on what the machine held before it.
namespace synapse::regress {

struct Stimulus {
  arch::Image image;
  std::vector<std::uint32_t> memory;  ///< `image.memory_words` words.
};

/// Random configurations, launches, transfers and sequencer arithmetic that overlap freely. The
/// scratchpad is stored at the end. The program always halts.
Stimulus random_image(const arch::Architecture& arch, Random& random);

/// A short random program that ends in a hang or in one of the faults.
Stimulus failing_image(const arch::Architecture& arch, Random& random);

struct Operands {
  std::vector<std::uint32_t> a, b;
};
/// Every pair of special values, if they fit in half of `count`. Then corner cases of each operand,
/// of each pair, and of `a` against the next product.
Operands random_operands(int count, Random& random);

/// Streams a[i], b[i] and c = a[i - 1] (0 at first) through one operation of a memory tile. The
/// results replace `a`, at the start of main memory. Both arrays together must fit the scratchpad.
Stimulus operation_image(const arch::Architecture& arch, const arch::Tile& tile,
                         arch::Opcode opcode, std::span<const std::uint32_t> a,
                         std::span<const std::uint32_t> b);

/// Control words for the first `ii` slots, and descriptors, on most tiles.
arch::Configuration random_configuration(const arch::Architecture& arch, int ii, Random& random);

}  // namespace synapse::regress
