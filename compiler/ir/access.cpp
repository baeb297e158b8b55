#include "compiler/ir/access.h"

#include <algorithm>

#include "compiler/ir/isl/context.h"

namespace synapse::ir {
namespace {

/// Such a function has only one spelling.
bool is_linear(const isl::pw_aff& function) {
  return function.isa_aff() && !function.involves_locals() &&
         isl_pw_aff_dim(function.get(), isl_dim_param) == 0;
}

}  // namespace

bool is_affine(const Access& access) {
  return std::ranges::all_of(
      access.subscripts, [](const Subscript& subscript) { return subscript.affine.has_value(); });
}

bool same_element(const Access& a, const Access& b) {
  return a.buffer == b.buffer &&
         std::ranges::equal(a.subscripts, b.subscripts, [](const Subscript& x, const Subscript& y) {
           if (!x.affine || !y.affine) return !x.affine && !y.affine && x.op == y.op;
           if (isl_pw_aff_plain_is_equal(x.affine->get(), y.affine->get()) == isl_bool_true)
             return true;
           return !(is_linear(*x.affine) && is_linear(*y.affine)) &&
                  x.affine->ne_set(*y.affine).is_empty();
         });
}

isl::set elements(const Buffer& buffer) {
  const auto rank = static_cast<unsigned>(buffer.shape.size());
  const isl::id name =
      isl::manage(isl_id_alloc(poly::context().get(), buffer.name.c_str(), nullptr));
  const isl::space space = isl::space::unit(poly::context()).add_named_tuple(name, rank);
  const isl::multi_aff indices = space.identity_multi_aff_on_domain();
  isl::set inside = space.universe_set();
  for (unsigned dim = 0; dim < rank; ++dim) {
    const isl::pw_aff index = indices.at(static_cast<int>(dim));
    const isl::pw_aff size =
        isl::manage(isl_pw_aff_project_domain_on_params(isl::pw_aff(buffer.shape[dim]).release()))
            .insert_domain(space);
    inside =
        inside.intersect(index.ge_set(space.zero_aff_on_domain())).intersect(index.lt_set(size));
  }
  return inside;
}

isl::map access_relation(const Kernel& kernel, const Statement& statement, const Access& access) {
  isl::map relation = isl::manage(isl_map_from_domain(statement.domain.copy()));
  for (const Subscript& subscript : access.subscripts) {
    relation =
        isl::manage(subscript.affine ? isl_map_flat_range_product(
                                           relation.release(), subscript.affine->as_map().release())
                                     : isl_map_add_dims(relation.release(), isl_dim_out, 1));
  }
  const isl::set inside = elements(kernel.buffers[access.buffer]);
  return relation.set_range_tuple(isl::manage(isl_set_get_tuple_id(inside.get())))
      .intersect_range(inside);
}

Accesses accesses(const Kernel& kernel, const Statement& statement) {
  const isl::union_map none = isl::union_map::empty(poly::context());
  const isl::union_map write = access_relation(kernel, statement, statement.target);
  const bool certain = !statement.condition && is_affine(statement.target);
  Accesses result{.reads = none, .may_writes = write, .must_writes = certain ? write : none};
  for (const Op& op : statement.ops) {
    if (op.kind != OpKind::Read) continue;
    result.reads = result.reads.unite(access_relation(kernel, statement, op.access));
  }
  return result;
}

Accesses accesses(const Kernel& kernel) {
  const isl::union_map none = isl::union_map::empty(poly::context());
  Accesses all{none, none, none};
  for (const Statement& statement : kernel.statements) {
    const Accesses own = accesses(kernel, statement);
    all = {all.reads.unite(own.reads), all.may_writes.unite(own.may_writes),
           all.must_writes.unite(own.must_writes)};
  }
  return all;
}

}  // namespace synapse::ir
