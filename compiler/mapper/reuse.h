#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "compiler/mapper/mapper.h"

namespace synapse::mapper {

/// Remembers the latest placements and routes. They do not depend on the scratchpad's size,
/// on main memory or on the loops' extents, so a sweep's points and a network's layers share them.
class MappingCache {
 public:
  /// While it lives, `try_map` uses the cache on this thread. Null means no cache.
  class Scope {
   public:
    explicit Scope(MappingCache* cache);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    MappingCache* previous_;
  };

  using TrySearch = std::function<OrRefusal<Mapped>(tilearray::Program, const arch::Architecture&,
                                                    const MapOptions&)>;

  /// What `search` gives or refuses, from the thread's cache where that knows it.
  static OrRefusal<Mapped> try_find_or(const TrySearch& search, tilearray::Program program,
                                       const arch::Architecture& arch, const MapOptions& options);

  using Search = Mapped (*)(tilearray::Program, const arch::Architecture&, const MapOptions&);

  /// The same, for a search and a caller that refuse by throwing. It is defined in `compat/`.
  static Mapped find_or(Search search, tilearray::Program program, const arch::Architecture& arch,
                        const MapOptions& options);

  int searches() const { return searches_; }

 private:
  struct Entry {
    arch::Description array;
    tilearray::Program program;
    MapOptions options;
    OrRefusal<Mapped> outcome;
  };

  const Entry& entry(const TrySearch& search, tilearray::Program program,
                     const arch::Architecture& arch, const MapOptions& options);

  std::vector<Entry> entries_;
  std::size_t nodes_ = 0;
  int searches_ = 0;
};

}  // namespace synapse::mapper
