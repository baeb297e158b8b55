#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/kernel.h"

namespace synapse::ir {

/// Values of symbolic sizes, by name.
using Bindings = std::map<std::string, std::int64_t>;

inline constexpr int kOpKindCount = static_cast<int>(OpKind::Atan2) + 1;

/// Lower case, as in `unsigned_cast`.
std::string_view name(OpKind kind);
int operand_count(OpKind kind);
constexpr bool is_comparison(OpKind kind) {
  return kind >= OpKind::Eq && kind <= OpKind::Unordered;
}

bool is_identifier(std::string_view name);

/// Positions in the kernel. An unknown name is a UserError that lists the known ones.
int buffer_index(const Kernel& kernel, std::string_view name);
int statement_index(const Kernel& kernel, std::string_view name);

/// The names of a statement's indices; `i0`, `i1` and so on where its domain has none.
std::vector<std::string> index_names(const Statement& statement);

/// How many of the domain's loops are open, or stand around one that is.
int open_depth(const isl::set& domain);
bool uses_f64(const Statement& statement);
/// Whether data may end one of the kernel's loops.
bool has_exits(const Kernel& kernel);

/// Every instance of every statement.
isl::union_set instances(const Kernel& kernel);

/// Throws UserError where a size depends on a parameter that `values` lacks.
Shape static_shape(const Buffer& buffer, const Bindings& values = {});

/// Replaces the named parameters by their values. Other names in `values` are ignored.
Kernel bind(const Kernel& kernel, const Bindings& values);
isl::schedule bind(const isl::schedule& schedule, const Bindings& values);

/// The number of points in a bounded set with no parameter. Independent dimensions are counted
/// apart, so a box takes no time, and a triangle time in proportion to its side.
std::uint64_t count_points(const isl::set& set);

/// Multiplications whose product is added or subtracted, over all instances of a bound kernel.
/// One whose factor is read from outside its buffer is padding, and does not count. Nor does
/// one in an open loop.
std::uint64_t count_macs(const Kernel& kernel);

/// Throws UserError, naming the statement and operation, unless names, operands, types and ranks
/// agree, domains are bounded, unconditional affine writes stay inside their buffers, and the
/// order covers every instance.
void validate(const Kernel& kernel);

/// A listing for people: buffers, then each statement's domain and assignment.
std::string to_string(const Kernel& kernel);

}  // namespace synapse::ir
