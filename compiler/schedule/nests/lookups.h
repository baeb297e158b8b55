#pragma once

#include <map>
#include <optional>
#include <vector>

#include "compiler/schedule/nests/nest.h"

// A lookup is an access whose address a tile computes, so that the scratchpad must hold all that it
// may reach. These find ways to hold less.
namespace synapse::loops {

/// Whether holding the buffer whole is worth extra operations to avoid.
bool is_large(const ir::Buffer& buffer, const arch::Architecture& arch);

/// A few parts of the domain on each of which the function is affine, as with a wrap-around.
std::optional<std::vector<isl::set>> affine_parts(const isl::pw_aff& function,
                                                  const isl::set& domain);

/// Whether the scratchpad has room for all that the nest's lookups may reach.
bool lookups_fit(const ir::Kernel& kernel, const Nest& nest, const arch::Architecture& arch);

/// The buffers that those reach, if it has not, with the words that each would take.
std::map<int, std::int64_t> oversized_tables(const ir::Kernel& kernel, const Nest& nest,
                                             const arch::Architecture& arch);

/// Where they do not fit, and the order of the iterations is free, the nest runs once for each part
/// of a table. An iteration takes effect only in the pass that holds its element.
Nest look_up_in_parts(const ir::Kernel& kernel, Nest nest, const arch::Architecture& arch);

/// A subscript that is an affine function of the loops plus the value of an operation.
struct Displaced {
  isl::pw_aff start;
  int offset = 0;
};

/// The form that `look_up_in_parts` gives to a subscript.
std::optional<Displaced> as_displaced(const ir::Statement& statement,
                                      const ir::Subscript& subscript);

}  // namespace synapse::loops
