#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/schedule/nests/nest.h"
#include "support/refusal.h"

namespace synapse::loops {

/// The machine that the nests are for.
struct SplitTarget {
  const arch::Architecture& arch;
  /// A nest's lower bound on II; nothing unless it leaves the mapper room to spare.
  std::function<std::optional<int>(const Nest&)> comfortable_ii;
  /// The phase that writes each temporary of a statement that was cut. The statements of a phase
  /// share their arithmetic, and so a nest; those that read its temporaries have another.
  std::map<int, int> phases;
};

/// Distributes the statements over nests, as far as the dependences allow. With a target,
/// statements stay together where they fit it and that pays.
std::vector<Item> split_by_dependences(const ir::Kernel& kernel, const SplitTarget* target);

/// The nests of a user's legal schedule, with every loop and every fusion as written. Refuses a
/// schedule in which the host and the array share a loop.
OrRefusal<std::vector<Item>> split_as_scheduled(const ir::Kernel& kernel,
                                                const isl::schedule& schedule,
                                                const arch::Architecture* arch);

/// About the cycles of the item's launches in one iteration of the `shared` loops around it.
double serial_cycles(const Item& item, int shared, const arch::MainMemory& memory);

/// For people: each nest's loops and statements, and the serial loops around them.
std::string to_string(const std::vector<Item>& items);

}  // namespace synapse::loops
