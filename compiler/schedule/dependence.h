#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/access.h"
#include "compiler/ir/kernel.h"

namespace synapse::poly {

/// Pairs of instances that touch one element of a buffer, at least one of them to write it.
struct Dependence {
  enum class Kind : std::uint8_t { Raw, War, Waw };

  Kind kind = Kind::Raw;
  std::string buffer;
  isl::map pairs;  ///< From the earlier instance to the later one.
};

/// `RAW`, `WAR` or `WAW`.
std::string_view name(Dependence::Kind kind);

/// Its kind, its buffer and one of its pairs, for a message.
std::string describe(const Dependence& dependence);

/// All such pairs, not only the nearest: one entry for each kind, buffer and two statements.
std::vector<Dependence> dependences(const isl::schedule& order, const isl::union_map& reads,
                                    const isl::union_map& writes);
/// The same, where `sums` add to their elements and may pass each other.
std::vector<Dependence> dependences(const isl::schedule& order, const isl::union_map& reads,
                                    const isl::union_map& writes, const isl::union_map& sums);
std::vector<Dependence> dependences(const ir::Kernel& kernel);

/// The union of the pairs, of one kind or of all.
isl::union_map pairs(const std::vector<Dependence>& dependences,
                     std::optional<Dependence::Kind> kind = std::nullopt);

/// Why `schedule` may not run `instances`, or nothing if it may. It must give each instance one
/// time of its own, and keep every dependence. The reason names one pair of instances.
std::optional<std::string> find_violation(const isl::union_set& instances,
                                          const std::vector<Dependence>& dependences,
                                          const isl::schedule& schedule);

/// Throws UserError with that reason.
void check_schedule(const ir::Kernel& kernel, const isl::schedule& schedule);

}  // namespace synapse::poly
