#pragma once

#include "compiler/ir/kernel.h"

// Accesses as ISL relations from statement instances to buffer elements.
namespace synapse::ir {

/// Whether no subscript depends on data.
bool is_affine(const Access& access);

/// Whether two accesses of one statement always name the same element.
bool same_element(const Access& a, const Access& b);

/// Every element of the buffer, as `{ A[i0, i1] : 0 <= i0 < M and 0 <= i1 < K }`.
isl::set elements(const Buffer& buffer);

/// The elements that each instance may touch. An indirect subscript may be anything in its
/// dimension, and what lies outside the buffer is left out.
isl::map access_relation(const Kernel& kernel, const Statement& statement, const Access& access);

struct Accesses {
  isl::union_map reads;
  isl::union_map may_writes;   ///< All of the writes.
  isl::union_map must_writes;  ///< Those with no condition and no indirect subscript.
};

Accesses accesses(const Kernel& kernel, const Statement& statement);
Accesses accesses(const Kernel& kernel);

}  // namespace synapse::ir
