#include "compiler/passes/privatising.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "compiler/ir/access.h"
#include "compiler/ir/isl/affine.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "compiler/ir/sums.h"
#include "compiler/passes/helpers.h"
#include "compiler/schedule/nests/affine.h"
#include "compiler/schedule/tiler.h"

namespace synapse::compiler {
namespace {

/// Where the values of one buffer come from.
struct Flow {
  isl::union_map pairs;      ///< From a write to the instances that read its value.
  isl::union_map unwritten;  ///< The reads of what the buffer held at first.
  isl::union_map last;       ///< From each element to the instance that writes it last.
};

template <typename Statement, typename Visit>
void for_each_read_of(Statement& statement, int buffer, Visit visit) {
  for (auto& op : statement.ops) {
    if (op.kind == ir::OpKind::Read && op.access.buffer == buffer) visit(op.access);
  }
}

Flow flow_in(const ir::Kernel& kernel, int buffer) {
  isl::union_map reads = isl::union_map::empty(poly::context());
  isl::union_map writes = reads;
  for (const ir::Statement& statement : kernel.statements) {
    if (statement.target.buffer == buffer)
      writes = writes.unite(ir::access_relation(kernel, statement, statement.target));
    for_each_read_of(statement, buffer, [&](const ir::Access& read) {
      reads = reads.unite(ir::access_relation(kernel, statement, read));
    });
  }
  const isl::schedule order = isl::manage(
      isl_schedule_intersect_domain(kernel.order.copy(), reads.unite(writes).domain().release()));
  const isl::union_flow flow =
      isl::union_access_info(reads).set_must_source(writes).set_schedule(order).compute_flow();
  const isl::union_map times = order.map().intersect_domain(writes.domain());
  return {flow.must_dependence(), flow.must_no_source(),
          writes.reverse().apply_range(times).lexmax().apply_range(times.reverse())};
}

/// Whether the analysis of the buffer is exact and quick.
bool is_plainly_used(const ir::Kernel& kernel, int buffer) {
  bool is_plain = true;
  for (const ir::Statement& statement : kernel.statements) {
    const auto check = [&](const ir::Access& access) {
      const isl::map cells = ir::access_relation(kernel, statement, access);
      is_plain &= ir::is_affine(access) && !cells.wrap().involves_locals() &&
                  statement.domain.is_subset(cells.domain());
    };
    for_each_read_of(statement, buffer, check);
    if (statement.target.buffer != buffer) continue;
    check(statement.target);
    is_plain &= !statement.condition;
  }
  return is_plain;
}

/// Whether some statement replaces a value of the buffer again and again, with no use of it.
bool is_reused(const ir::Kernel& kernel, int buffer) {
  return std::ranges::any_of(kernel.statements, [&](const ir::Statement& statement) {
    bool reads = false;
    for_each_read_of(statement, buffer, [&](const ir::Access&) { reads = true; });
    return statement.target.buffer == buffer && !reads &&
           !ir::access_relation(kernel, statement, statement.target).is_injective();
  });
}

/// Statements that pass values to each other through one buffer, and to no others.
struct Web {
  int buffer = 0;
  std::set<int> writers;
  std::set<int> readers;
  isl::union_map pairs = isl::union_map::empty(poly::context());
};

std::vector<Web> find_webs(const ir::Kernel& kernel, int buffer, const Flow& flow) {
  // A statement's write is twice its position, and its reads are one more.
  std::vector<int> labels(2 * kernel.statements.size());
  std::iota(labels.begin(), labels.end(), 0);
  const auto join = [&](int a, int b) {
    std::ranges::replace(labels, int{labels[a]}, int{labels[b]});
  };
  const auto position = [&](const isl::id& name) {
    return ir::statement_index(kernel, name.name());
  };
  flow.pairs.foreach_map([&](const isl::map& pairs) {
    const int reader = position(pairs.range_tuple_id());
    join(2 * position(pairs.domain_tuple_id()), 2 * reader + 1);
    if (kernel.statements[reader].target.buffer == buffer) join(2 * reader, 2 * reader + 1);
  });
  std::map<int, Web> by_label;
  for (int at = 0; at < std::ssize(kernel.statements); ++at) {
    const ir::Statement& statement = kernel.statements[at];
    if (statement.target.buffer == buffer) by_label[labels[2 * at]].writers.insert(at);
    for_each_read_of(statement, buffer, [&](const ir::Access&) {
      Web& web = by_label[labels[2 * at + 1]];
      if (web.readers.insert(at).second)
        web.pairs = web.pairs.unite(flow.pairs.intersect_range(statement.domain));
    });
  }
  std::vector<Web> webs;
  for (auto& [label, web] : by_label) {
    web.buffer = buffer;
    const bool reads_old_values = std::ranges::any_of(web.readers, [&](int at) {
      return !flow.unwritten.intersect_domain(kernel.statements[at].domain).is_empty();
    });
    if (!web.readers.empty() && !reads_old_values) webs.push_back(std::move(web));
  }
  std::ranges::sort(webs, {}, [](const Web& web) { return *web.writers.begin(); });
  return webs;
}

class Privatiser {
 public:
  Privatiser(ir::Kernel& kernel, const Web& web, const Flow& flow)
      : kernel_(kernel), web_(web), members_(web.writers) {
    members_.insert(web.readers.begin(), web.readers.end());
    const auto rank = [&](int at) { return static_cast<int>(domain(at).tuple_dim()); };
    depth_ = rank(std::ranges::min(members_, {}, rank));
    web.pairs.foreach_map([&](const isl::map& pairs) {
      for (int loop = 0; loop < depth_; ++loop) {
        if (!pairs.is_subset(
                isl::manage(isl_map_equate(pairs.copy(), isl_dim_in, loop, isl_dim_out, loop))))
          depth_ = loop;
      }
    });
    // A value that stays within one iteration never reaches memory anyway.
    if (depth_ == rank(std::ranges::max(members_, {}, rank))) depth_ = 0;
    isl::union_set writers = isl::union_set::empty(poly::context());
    for (const int at : web.writers) writers = writers.unite(domain(at));
    if (kernel.buffers[web.buffer].role == ir::Buffer::Role::Temporary)
      writers = writers.subtract(writers);
    results_ = flow.last.intersect_range(writers);
  }

  /// Gives the buffer in which the values now live.
  std::optional<int> run(const std::string& name, std::int64_t most_elements) {
    if (depth_ == 0) return std::nullopt;
    for (const int reader : web_.readers) {
      if (move_to_target(reader)) return kernel_.statements[reader].target.buffer;
    }
    return move_to_temporary(name, most_elements);
  }

 private:
  const isl::set& domain(int statement) const { return kernel_.statements[statement].domain; }

  isl::set outer_iterations() const {
    std::optional<isl::set> all;
    for (const int at : members_) {
      const isl::set own =
          isl::manage(isl_set_reset_tuple_id(loops::leading(domain(at), depth_).release()));
      all = all ? all->unite(own) : own;
    }
    return *all;
  }

  /// `home` is over the outer loops. The old subscripts follow its own.
  void move(ir::Kernel& kernel, const ir::Access& home) const {
    const isl::space outer = home.subscripts[0].affine->space().domain();
    for (const int at : members_) {
      ir::Statement& statement = kernel.statements[at];
      const isl::space space = statement.domain.space();
      isl::multi_aff indices = isl::manage(
          isl_multi_aff_zero(isl_space_map_from_domain_and_range(space.copy(), outer.copy())));
      for (int loop = 0; loop < depth_; ++loop)
        indices = indices.set_at(loop, to_isl(loops::loop_index(loop), space));
      const auto rehouse = [&](ir::Access& access) {
        access.buffer = home.buffer;
        auto place = access.subscripts.begin();
        for (const ir::Subscript& subscript : home.subscripts)
          place = access.subscripts.insert(place, {subscript.affine->pullback(indices)}) + 1;
      };
      if (web_.readers.contains(at)) for_each_read_of(statement, web_.buffer, rehouse);
      if (web_.writers.contains(at)) rehouse(statement.target);
    }
  }

  /// Into the element that this statement writes, if each read then still gets the same value.
  bool move_to_target(int reader) {
    const ir::Access home = kernel_.statements[reader].target;
    const ir::Buffer& buffer = kernel_.buffers[web_.buffer];
    if (!buffer.shape.empty() || !results_.is_empty() || home.subscripts.empty() ||
        static_cast<int>(domain(reader).tuple_dim()) != depth_ ||
        kernel_.buffers[home.buffer].type != buffer.type ||
        !is_plainly_used(kernel_, home.buffer) ||
        !ir::access_relation(kernel_, kernel_.statements[reader], home).is_injective())
      return false;
    ir::Kernel moved = kernel_;
    move(moved, home);
    if (!is_plainly_used(moved, home.buffer)) return false;
    const Flow before = flow_in(kernel_, home.buffer);
    const Flow after = flow_in(moved, home.buffer);
    if (!after.pairs.is_equal(before.pairs.unite(web_.pairs)) ||
        !after.unwritten.is_equal(before.unwritten) || !after.last.is_equal(before.last))
      return false;
    kernel_ = std::move(moved);
    return true;
  }

  /// Whether the loop's iterations write different elements already.
  bool is_a_subscript(int loop) const {
    return std::ranges::all_of(web_.writers, [&](int at) {
      const ir::Statement& writer = kernel_.statements[at];
      return poly::range_index(ir::access_relation(kernel_, writer, writer.target).reverse(), loop)
          .is_single_valued();
    });
  }

  /// Any of the outer loops may index it. It takes the innermost ones, as far as its size allows.
  std::optional<int> move_to_temporary(const std::string& name, std::int64_t most_elements) {
    const isl::set outer = outer_iterations();
    const ir::Buffer old = kernel_.buffers[web_.buffer];
    std::int64_t elements = ir::element_count(ir::static_shape(old));
    std::vector<int> indices;
    for (int loop = depth_ - 1; loop >= 0; --loop) {
      const std::int64_t extent = outer.dim_max_val(loop).sub(outer.dim_min_val(loop)).num_si() + 1;
      if (extent == 1 || is_a_subscript(loop)) continue;
      if (elements * extent > most_elements) break;
      elements *= extent;
      indices.insert(indices.begin(), loop);
    }
    if (indices.empty()) return std::nullopt;
    const ir::Access home = add_temporary(kernel_, name, old.type, outer, indices);
    std::ranges::copy(old.shape, std::back_inserter(kernel_.buffers.back().shape));
    move(kernel_, home);
    for (const int writer : web_.writers) copy_back(writer, fmt::format("{}_{}", name, writer));
    return home.buffer;
  }

  /// The caller still sees the last values. Nothing after them wrote those elements.
  void copy_back(int writer, const std::string& name) {
    const ir::Statement& source = kernel_.statements[writer];
    const isl::union_set instances = results_.range().intersect(source.domain);
    if (instances.is_empty()) return;
    const ir::Buffer& old = kernel_.buffers[web_.buffer];
    const std::vector<ir::Subscript>& subscripts = source.target.subscripts;
    const ir::Statement copy{
        .name = source.name,
        .domain = source.domain,
        .ops = {{.kind = ir::OpKind::Read, .type = old.type, .access = source.target}},
        .target = {web_.buffer, {subscripts.end() - std::ssize(old.shape), subscripts.end()}},
        .source = source.source};
    kernel_.statements.push_back(renamed(copy, name, instances.as_set().coalesce()));
    const isl::set& copied = kernel_.statements.back().domain;
    kernel_.order = poly::to_schedule(poly::sequence(
        {poly::to_tree(kernel_.order),
         poly::in_index_loops(0, static_cast<int>(copied.tuple_dim()), poly::leaf(copied))}));
  }

  ir::Kernel& kernel_;
  const Web& web_;
  std::set<int> members_;
  int depth_ = 0;           ///< No value passes from one iteration of these loops to another.
  isl::union_map results_;  ///< The part of `Flow::last` that the web writes, and someone sees.
};

}  // namespace

Tenants privatise(ir::Kernel& kernel, const std::string& prefix) {
  const auto size = [](const ir::Buffer& buffer) {
    return ir::element_count(ir::static_shape(buffer));
  };
  std::int64_t largest = 0;
  for (const ir::Buffer& buffer : kernel.buffers) largest = std::max(largest, size(buffer));
  Tenants tenants;
  for (int buffer = 0, count = static_cast<int>(kernel.buffers.size()); buffer < count; ++buffer) {
    if (2 * size(kernel.buffers[buffer]) > largest || !has_few_writers(kernel, buffer) ||
        !is_reused(kernel, buffer) || !is_plainly_used(kernel, buffer))
      continue;
    const Flow flow = flow_in(kernel, buffer);
    for (const Web& web : find_webs(kernel, buffer, flow)) {
      const std::string name = prefix + std::to_string(kernel.buffers.size());
      if (const std::optional<int> home = Privatiser(kernel, web, flow).run(name, largest))
        tenants.emplace(kernel.buffers[*home].name, kernel.buffers[buffer].name);
    }
  }
  if (tenants.empty()) return tenants;
  std::erase_if(kernel.statements, [](const ir::Statement& statement) {
    return ir::reads_own_target(statement, statement.value);
  });
  kernel.order = order_of(kernel.order, kernel);
  return tenants;
}

}  // namespace synapse::compiler
