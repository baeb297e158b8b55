#include <isl/schedule.h>
#include <isl/schedule_node.h>

#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::ir {
namespace {

isl::set bound(isl::set set, const Bindings& values) {
  for (const auto& [name, value] : values) {
    const int at = isl_set_find_dim_by_name(set.get(), isl_dim_param, name.c_str());
    if (at < 0) continue;
    isl_set* fixed = isl_set_fix_val(set.release(), isl_dim_param, at,
                                     isl::val(poly::context(), value).release());
    set = isl::manage(isl_set_project_out(fixed, isl_dim_param, at, 1));
  }
  return set;
}

isl::union_set bound(const isl::union_set& sets, const Bindings& values) {
  isl::union_set result = isl::union_set::empty(poly::context());
  sets.foreach_set([&](const isl::set& set) { result = result.unite(bound(set, values)); });
  return result;
}

isl::aff bound(isl::aff function, const Bindings& values) {
  for (const auto& [name, value] : values) {
    const int at = isl_aff_find_dim_by_name(function.get(), isl_dim_param, name.c_str());
    if (at < 0) continue;
    isl_set* known = isl_set_fix_val(isl_set_universe(isl_aff_get_domain_space(function.get())),
                                     isl_dim_param, at, isl::val(poly::context(), value).release());
    function = isl::manage(
        isl_aff_drop_dims(isl_aff_gist(function.release(), known), isl_dim_param, at, 1));
  }
  return function;
}

isl::pw_aff bound(const isl::pw_aff& function, const Bindings& values) {
  const isl::set nowhere = bound(isl::set::empty(function.domain().space()), values);
  isl::pw_aff result = isl::pw_aff(nowhere.space().zero_aff_on_domain()).intersect_domain(nowhere);
  function.foreach_piece([&](const isl::set& where, const isl::multi_aff& piece) {
    result = result.union_add(
        isl::pw_aff(bound(piece.at(0), values)).intersect_domain(bound(where, values)));
  });
  return result;
}

void bind_access(Access& access, const Bindings& values) {
  for (Subscript& subscript : access.subscripts) {
    if (subscript.affine) subscript.affine = bound(*subscript.affine, values);
  }
}

isl::multi_union_pw_aff bound_members(const isl::schedule_node_band& band, const Bindings& values) {
  std::optional<isl::multi_union_pw_aff> members;
  for (unsigned at = 0; at < band.n_member(); ++at) {
    isl::union_pw_aff member = isl::manage(isl_union_pw_aff_empty_ctx(poly::context().get()));
    isl::manage(isl_union_pw_aff_get_pw_aff_list(band.partial_schedule().at(at).get()))
        .foreach ([&](const isl::pw_aff& part) { member = member.union_add(bound(part, values)); });
    members = members ? members->flat_range_product(member) : isl::multi_union_pw_aff(member);
  }
  return *members;
}

isl::schedule under_band(const isl::schedule& body, const isl::schedule_node_band& band,
                         const Bindings& values) {
  auto copy = body.root()
                  .child(0)
                  .insert_partial_schedule(bound_members(band, values))
                  .as<isl::schedule_node_band>()
                  .set_permutable(band.permutable());
  for (int at = 0; at < static_cast<int>(band.n_member()); ++at) {
    copy = copy.member_set_coincident(at, band.member_get_coincident(at));
    copy = isl::manage(isl_schedule_node_band_member_set_ast_loop_type(
                           copy.release(), at,
                           isl_schedule_node_band_member_get_ast_loop_type(band.get(), at)))
               .as<isl::schedule_node_band>();
  }
  return copy.schedule();
}

/// ISL cannot drop a parameter from a tree, so the tree is built again from its leaves.
isl::schedule bound(const isl::schedule_node& node, const Bindings& values) {
  const isl::union_set domain =
      bound(isl::manage(isl_schedule_node_get_domain(node.get())), values);
  if (node.n_children() == 0 || domain.is_empty()) return isl::schedule::from_domain(domain);
  isl::schedule body = bound(node.child(0), values);
  const auto join = node.isa<isl::schedule_node_set>() ? isl_schedule_set : isl_schedule_sequence;
  for (int at = 1; at < static_cast<int>(node.n_children()); ++at) {
    isl::schedule next = bound(node.child(at), values);
    if (next.domain().is_empty()) continue;
    body = body.domain().is_empty() ? next : isl::manage(join(body.release(), next.release()));
  }
  if (node.isa<isl::schedule_node_band>() && node.as<isl::schedule_node_band>().n_member() > 0) {
    return under_band(body, node.as<isl::schedule_node_band>(), values);
  }
  if (node.isa<isl::schedule_node_mark>()) {
    const isl::id mark = isl::manage(isl_schedule_node_mark_get_id(node.get()));
    return body.root().child(0).insert_mark(mark).schedule();
  }
  return body;
}

}  // namespace

Shape static_shape(const Buffer& buffer, const Bindings& values) {
  Shape shape;
  for (const isl::aff& symbolic : buffer.shape) {
    const isl::aff size = bound(symbolic, values);
    if (!size.is_cst()) {
      throw UserError("a size of {} is symbolic, {}: give its parameters values", buffer.name,
                      poly::text(size));
    }
    shape.push_back(size.constant_val().num_si());
  }
  return shape;
}

isl::schedule bind(const isl::schedule& schedule, const Bindings& values) {
  return values.empty() ? schedule : bound(schedule.root().child(0), values);
}

Kernel bind(const Kernel& kernel, const Bindings& values) {
  Kernel result = kernel;
  std::erase_if(result.parameters, [&](const std::string& name) { return values.contains(name); });
  for (Buffer& buffer : result.buffers) {
    for (isl::aff& size : buffer.shape) size = bound(size, values);
  }
  for (Statement& statement : result.statements) {
    statement.domain = bound(statement.domain, values);
    bind_access(statement.target, values);
    for (Op& op : statement.ops) {
      if (op.index) op.index = bound(*op.index, values);
      bind_access(op.access, values);
    }
  }
  result.order = ir::bind(kernel.order, values);
  return result;
}

}  // namespace synapse::ir
