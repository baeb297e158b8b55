#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/schedule/nests/nest.h"
#include "compiler/schedule/nests/timeline.h"

namespace synapse::loops {

/// Makes items of the groups of statements that a split has chosen. It keeps references to its
/// arguments; with no architecture, tables are never cut into parts.
class NestBuilder {
 public:
  NestBuilder(const ir::Kernel& kernel, const arch::Architecture* arch);

  const ir::Kernel& kernel() const { return kernel_; }
  bool needs_host(const Piece& piece) const { return !reasons_[piece.statement].empty(); }
  Timeline timeline(const isl::schedule& schedule) const;

  /// Nothing where the array can run every piece.
  std::optional<HostPart> host_part(const Timeline& group) const;
  /// Nothing where the pieces do not share all their loops. With `sink`, what stands before or
  /// after an inner loop becomes a further iteration of it.
  std::optional<Nest> perfect_nest(Timeline timeline, bool sink = false) const;
  /// The nest of a body whose loops are all open.
  Nest nest_of(int shared, Loops loops, std::vector<ir::Statement> body) const;
  /// Absorbs zero fills, and gives a lone nest the kernel's name.
  std::vector<Item> finish(std::vector<Item> items) const;

 private:
  const ir::Kernel& kernel_;
  const arch::Architecture* arch_;
  std::vector<std::string> reasons_;  ///< By statement: why it needs the host.
};

}  // namespace synapse::loops
