#include "compiler/ir/isl/affine.h"

#include "compiler/ir/isl/context.h"

namespace synapse::poly {

isl::id identifier(const std::string& name) {
  return isl::manage(isl_id_alloc(context().get(), name.c_str(), nullptr));
}

std::string tuple_name(const isl::set& set) {
  const char* name = isl_set_get_tuple_name(set.get());
  return name != nullptr ? name : "";
}

isl::pw_aff constant(std::int64_t value) {
  return isl::space::unit(context()).zero_aff_on_domain().add_constant(value);
}

isl::pw_aff parameter(const std::string& name) {
  const isl::id id = identifier(name);
  return isl::space::unit(context()).add_param(id).param_aff_on_domain(id);
}

std::optional<std::int64_t> constant_value(const isl::pw_aff& function) {
  const isl::val low = isl::multi_pw_aff(function).min_multi_val().at(0);
  if (!low.is_int() || low.ne(isl::multi_pw_aff(function).max_multi_val().at(0)))
    return std::nullopt;
  return low.num_si();
}

isl::pw_aff index(const isl::set& set, int dim) {
  return set.space().identity_multi_aff_on_domain().at(dim);
}

isl::pw_aff part_for(const isl::union_pw_aff& function, const isl::set& set) {
  return isl::manage(
      isl_union_pw_aff_extract_pw_aff(function.get(), set.space().add_unnamed_tuple(1).release()));
}

bool involves(const isl::pw_aff& function, int dim) {
  return isl_pw_aff_involves_dims(function.get(), isl_dim_in, dim, 1) == isl_bool_true;
}

isl::pw_aff least(const isl::set& set, int dim) {
  return isl::manage(isl_set_dim_min(set.copy(), dim)).coalesce();
}

isl::pw_aff greatest(const isl::set& set, int dim) {
  return isl::manage(isl_set_dim_max(set.copy(), dim)).coalesce();
}

isl::map range_index(const isl::map& relation, int dim) {
  return relation.apply_range(index(relation.range(), dim).as_map());
}

isl::multi_id as_parameters(const isl::space& space, const std::vector<std::string>& names) {
  isl::id_list ids(context(), 0);
  for (const std::string& name : names) ids = ids.add(identifier(name));
  return isl::multi_id(space, ids);
}

}  // namespace synapse::poly
