#include "compiler/passes/helpers.h"

#include <fmt/format.h>
#include <isl/schedule.h>

#include <algorithm>

#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/nests/affine.h"

namespace synapse::compiler {
namespace {

void for_each_subscript(ir::Access& access, const std::function<void(int&)>& visit) {
  for (ir::Subscript& subscript : access.subscripts) {
    if (!subscript.affine) visit(subscript.op);
  }
}

}  // namespace

void for_each_input(ir::Op& op, const std::function<void(int&)>& visit) {
  std::ranges::for_each(op.operands, visit);
  for_each_subscript(op.access, visit);
}

void for_each_output(ir::Statement& statement, const std::function<void(int&)>& visit) {
  visit(statement.value);
  if (statement.condition) visit(*statement.condition);
  for_each_subscript(statement.target, visit);
}

bool has_few_writers(const ir::Kernel& kernel, int buffer) {
  constexpr int kMostWriters = 12;
  const auto target = [](const ir::Statement& statement) { return statement.target.buffer; };
  return std::ranges::count(kernel.statements, buffer, target) <= kMostWriters;
}

isl::schedule order_of(const isl::schedule& order, const ir::Kernel& kernel) {
  return isl::manage(isl_schedule_intersect_domain(order.copy(), ir::instances(kernel).release()));
}

ir::Statement renamed(const ir::Statement& statement, const std::string& name,
                      const isl::set& part) {
  const isl::multi_aff same = part.space().identity_multi_aff_on_domain();
  const isl::multi_aff original =
      isl::manage(isl_multi_aff_set_tuple_name(same.copy(), isl_dim_in, name.c_str()));
  ir::Statement result = loops::reindex(statement, original, part.preimage(original));
  result.name = name;
  return result;
}

std::vector<int> closed_loops(const isl::set& domain) {
  std::vector<int> loops;
  for (int loop = ir::open_depth(domain); loop < static_cast<int>(domain.tuple_dim()); ++loop)
    loops.push_back(loop);
  return loops;
}

double closed_size(const isl::set& domain) {
  double size = 1;
  for (const int loop : closed_loops(domain))
    size *=
        static_cast<double>(domain.dim_max_val(loop).sub(domain.dim_min_val(loop)).num_si() + 1);
  return size;
}

ir::Access add_temporary(ir::Kernel& kernel, const std::string& name, ir::Type type,
                         const isl::set& domain, const std::vector<int>& loops) {
  ir::Access element{.buffer = static_cast<int>(kernel.buffers.size())};
  ir::Buffer buffer{.name = name, .type = type, .role = ir::Buffer::Role::Temporary};
  for (const int loop : loops) {
    const std::int64_t first = domain.dim_min_val(loop).num_si();
    const std::int64_t extent = domain.dim_max_val(loop).num_si() - first + 1;
    buffer.shape.emplace_back(poly::context(), fmt::format("{{ [({})] }}", extent));
    element.subscripts.push_back({to_isl(loops::loop_index(loop, 1, -first), domain.space())});
  }
  kernel.buffers.push_back(std::move(buffer));
  return element;
}

void add_helpers(ir::Kernel& kernel, int anchor, std::span<const ir::Statement> before,
                 std::span<const ir::Statement> after) {
  const std::size_t known = kernel.statements.size();
  for (const auto helpers : {before, after})
    std::ranges::copy(helpers, std::back_inserter(kernel.statements));
  isl::union_map originals = kernel.order.domain().identity();
  isl::union_set added = isl::union_set::empty(poly::context());
  for (const ir::Statement& helper : std::span(kernel.statements).subspan(known)) {
    const isl::map same = kernel.statements[anchor].domain.identity().set_domain_tuple(helper.name);
    originals = originals.unite(same.intersect_domain(helper.domain));
    added = added.unite(helper.domain);
  }
  const auto order_leaf = [&](const isl::schedule_node& node) -> isl::schedule_node {
    if (!node.isa<isl::schedule_node_leaf>()) return node;
    const isl::union_set here = isl::manage(isl_schedule_node_get_domain(node.get()));
    if (here.is_disjoint(added)) return node;
    isl::union_set_list turns(poly::context(), 0);
    for (const ir::Statement& helper : before) turns = turns.add(here.intersect(helper.domain));
    turns = turns.add(here.subtract(added));
    for (const ir::Statement& helper : after) turns = turns.add(here.intersect(helper.domain));
    return node.insert_sequence(turns);
  };
  kernel.order = kernel.order.pullback(originals.as_union_pw_multi_aff())
                     .root()
                     .map_descendant_bottom_up(order_leaf)
                     .schedule();
}

}  // namespace synapse::compiler
