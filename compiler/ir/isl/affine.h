#pragma once

#include <isl/cpp.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What ISL's C++ interface lacks.
namespace synapse::poly {

/// An id of exactly this name; `isl::id` would parse it.
isl::id identifier(const std::string& name);
std::string tuple_name(const isl::set& set);

isl::pw_aff constant(std::int64_t value);
isl::pw_aff parameter(const std::string& name);
std::optional<std::int64_t> constant_value(const isl::pw_aff& function);

/// The function that picks one index of the set's tuple.
isl::pw_aff index(const isl::set& set, int dim);
/// The part of the function that belongs to the set's statement.
isl::pw_aff part_for(const isl::union_pw_aff& function, const isl::set& set);
bool involves(const isl::pw_aff& function, int dim);

/// The least and greatest value of one index, as functions of the parameters.
isl::pw_aff least(const isl::set& set, int dim);
isl::pw_aff greatest(const isl::set& set, int dim);

/// The relation with one index of its range alone.
isl::map range_index(const isl::map& relation, int dim);

/// The tuple of `space`, as parameters with these names.
isl::multi_id as_parameters(const isl::space& space, const std::vector<std::string>& names);

}  // namespace synapse::poly
