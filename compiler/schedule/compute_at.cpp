#include "compiler/schedule/compute_at.h"

#include <algorithm>

#include "compiler/ir/isl/affine.h"
#include "compiler/ir/isl/context.h"
#include "compiler/schedule/slice.h"
#include "support/error.h"

namespace synapse::poly {
namespace {

template <typename Statement, typename Visit>
void for_each_access(Statement& statement, Visit visit) {
  visit(statement.target);
  for (auto& op : statement.ops) {
    if (op.kind == ir::OpKind::Read) visit(op.access);
  }
}

template <typename Named>
std::string unused_name(const std::vector<Named>& taken, const std::string& stem) {
  std::string name = stem;
  for (int number = 2; std::ranges::count(taken, name, &Named::name) > 0; ++number) {
    name = fmt::format("{}_{}", stem, number);
  }
  return name;
}

/// One affine function that bounds the piecewise one from above.
std::optional<isl::aff> upper_bound(const isl::pw_aff& function) {
  std::optional<isl::aff> bound;
  const isl::val most = isl::multi_pw_aff(function).max_multi_val().at(0);
  if (most.is_int()) return constant(most.num_si()).as_aff();
  function.foreach_piece([&](const isl::set&, const isl::multi_aff& piece) {
    if (function.gt_set(piece.at(0)).is_empty()) bound = piece.at(0);
  });
  return bound;
}

/// Fuses the producers into one nest of consumers, and gives each slice storage of its own.
class SliceStorage {
 public:
  SliceStorage(const ir::Kernel& source, ir::Kernel& fused, int buffer)
      : source_(source), fused_(fused), buffer_(buffer) {}

  /// The slice goes to the buffer `local` of the fused kernel.
  void embed(TreeNode& nest, const isl::union_set& readers, const TreeNode& producers, int depth,
             int local) {
    local_ = local;
    TreeNode& body = descend(nest, readers, depth);
    const isl::union_map tiles = iterations(readers, members_);
    const Slice slice = producer_slice(source_, buffer_, tiles);
    check_closed(slice);
    lay_out(tiles.range().as_set(), slice.elements);
    readers.foreach_set([&](const isl::set& set) { redirect_reader(set); });
    std::vector<SlicedCopy> copies;
    for (const ir::Statement& statement : source_.statements) {
      const isl::union_map own = slice.producers.intersect_range(statement.domain.space());
      if (!own.is_empty()) copies.push_back(clone(statement, own.as_map()));
    }
    poly::embed(loops_, body, producers, copies);
  }

 private:
  const std::string& name() const { return source_.buffers[buffer_].name; }

  TreeNode& descend(TreeNode& nest, const isl::union_set& readers, int depth) {
    TreeNode* node = &nest;
    while (std::ssize(loops_) < depth) {
      if (node->kind == TreeNode::Kind::Tile &&
          std::ssize(loops_) + std::ssize(node->tiling.sizes) > depth) {
        throw UserError(
            "{} cannot be computed at depth {}, inside a symbolic tiling of its readers: give that "
            "tiling fixed sizes",
            name(), depth);
      }
      if (node->kind == TreeNode::Kind::Loop) {
        loops_.push_back(node);
        members_.push_back(*node->member);
      }
      const auto holder = std::ranges::find_if(node->children, [&](const TreeNode& child) {
        return readers.is_subset(instances(child));
      });
      if (holder == node->children.end()) {
        throw UserError("{} cannot be computed at depth {}: its readers in {} share only {} loops",
                        name(), depth, tuple_name(readers.set_list().at(0)), loops_.size());
      }
      node = &*holder;
    }
    return *node;
  }

  void check_closed(const Slice& slice) const {
    const isl::union_map own_reads =
        ir::accesses(source_).reads.intersect_range(slice.elements.space().range());
    if (slice.producers.apply_range(own_reads).is_subset(slice.elements)) return;
    throw UserError("{} cannot be computed in slices: its elements depend on each other", name());
  }

  void lay_out(const isl::set& tiles, const isl::map& elements) {
    std::vector<isl::aff> shape;
    for (int dim = 0; dim < std::ssize(loops_); ++dim) {
      const std::optional<isl::aff> below = upper_bound(least(tiles, dim).neg());
      const std::optional<isl::aff> above = upper_bound(greatest(tiles, dim));
      if (!below || !above) {
        throw UserError("{} cannot be computed inside loop {}, whose range is piecewise", name(),
                        dim);
      }
      shape.push_back(isl::pw_aff(*above).add(*below).add_constant(1).as_aff());
      tile_subscripts_.push_back(
          index(tiles, dim).add(isl::pw_aff(*below).insert_domain(tiles.space())));
    }
    for (int dim = 0; dim < static_cast<int>(elements.range_tuple_dim()); ++dim) {
      const isl::fixed_box box = range_index(elements, dim).range_simple_fixed_box_hull();
      const bool fixed = !elements.is_empty() && box.is_valid();
      shape.push_back(fixed ? constant(box.size().at(0).num_si()).as_aff()
                            : source_.buffers[buffer_].shape[dim]);
      offsets_.emplace_back(fixed ? box.offset().at(0) : tiles.space().zero_aff_on_domain());
    }
    fused_.buffers[local_].shape = shape;
  }

  /// An element outside the old buffer is never written in the new one, so it still reads as 0.
  void redirect(ir::Statement& statement, const isl::pw_multi_aff& tile) const {
    for_each_access(statement, [&](ir::Access& access) {
      if (access.buffer != buffer_) return;
      if (!ir::is_affine(access)) {
        throw UserError("{} cannot be computed in slices: {} indexes it by data", name(),
                        statement.name);
      }
      ir::Access moved{local_};
      for (const isl::pw_aff& own : tile_subscripts_)
        moved.subscripts.push_back({own.pullback(tile)});
      for (std::size_t dim = 0; dim < offsets_.size(); ++dim) {
        moved.subscripts.push_back(
            {access.subscripts[dim].affine->sub(offsets_[dim].pullback(tile))});
      }
      access = moved;
    });
  }

  void redirect_reader(const isl::set& set) {
    ir::Statement& reader = fused_.statements[ir::statement_index(fused_, tuple_name(set))];
    if (!reader.domain.is_equal(set)) {
      throw UserError("{} cannot be computed at {}, which is split over nests", name(),
                      reader.name);
    }
    isl::pw_multi_aff tile = part_for(members_[0], set);
    for (std::size_t at = 1; at < members_.size(); ++at) {
      tile = tile.flat_range_product(isl::pw_multi_aff(part_for(members_[at], set)));
    }
    redirect(reader, tile);
  }

  SlicedCopy clone(const ir::Statement& producer, const isl::map& slice) {
    ir::Statement copy = producer;
    copy.name = unused_name(fused_.statements, producer.name);
    SlicedCopy sliced = copy_for_tiles(slice, copy.name);
    copy.domain = sliced.domain;
    for_each_access(copy, [&](ir::Access& access) {
      for (ir::Subscript& subscript : access.subscripts) {
        if (subscript.affine) subscript.affine = subscript.affine->pullback(sliced.original);
      }
    });
    for (ir::Op& op : copy.ops) {
      if (op.index) op.index = op.index->pullback(sliced.original);
    }
    redirect(copy, sliced.tile);
    fused_.statements.push_back(std::move(copy));
    return sliced;
  }

  const ir::Kernel& source_;
  ir::Kernel& fused_;
  int buffer_;
  int local_ = 0;
  std::vector<TreeNode*> loops_;
  Members members_;
  std::vector<isl::pw_aff> tile_subscripts_;
  std::vector<isl::pw_aff> offsets_;  ///< Of the slice in the old buffer, for each tile.
};

/// The producers run later than they did, and more than once: nothing may overwrite their inputs.
void check_inputs_last(const Schedule& schedule, const isl::union_set& producers,
                       const std::string& buffer) {
  for (const Dependence& dependence : schedule.dependences()) {
    const bool from = !producers.intersect(dependence.pairs.domain()).is_empty();
    const bool to = !producers.intersect(dependence.pairs.range()).is_empty();
    if (dependence.kind == Dependence::Kind::War && from != to) {
      throw UserError("computing {} at its readers is refused: it breaks {}", buffer,
                      describe(dependence));
    }
  }
}

/// Whether the nest is one statement that reads nothing.
bool is_fill(const ir::Kernel& kernel, const TreeNode& nest) {
  const isl::set_list sets = instances(nest).set_list();
  if (sets.size() != 1) return false;
  const int statement = ir::statement_index(kernel, tuple_name(sets.at(0)));
  return ir::accesses(kernel, kernel.statements[statement]).reads.is_empty();
}

/// `users` takes each instance of the fill to those in `nest` that touch its element.
bool sink(const TreeNode& fill, const isl::union_map& users, TreeNode& nest) {
  std::vector<TreeNode*> loops;
  for (TreeNode* node = &nest; node->member; node = &node->children[0]) loops.push_back(node);
  if (loops.empty() || loops.back()->children[0].kind != TreeNode::Kind::Sequence) return false;
  if (!instances(fill).is_subset(users.domain())) return false;
  TreeNode* innermost = nullptr;
  for (TreeNode* loop : loops) {
    const isl::union_map iteration = users.apply_range(iterations(users.range(), {*loop->member}));
    if (!iteration.is_single_valued()) break;
    loop->member = loop->member->union_add(iteration.as_map().as_pw_multi_aff().at(0));
    innermost = loop;
  }
  if (innermost != nullptr) innermost->children[0] = sequence({fill, innermost->children[0]});
  return innermost != nullptr;
}

}  // namespace

TreeNode start_in_tiles(const ir::Kernel& kernel, const TreeNode& tree) {
  const ir::Accesses all = ir::accesses(kernel);
  const isl::union_map touched_by = all.reads.unite(all.may_writes).reverse();
  std::vector<TreeNode> nests = steps(tree);
  for (std::size_t at = nests.size(); at-- > 0;) {
    if (!is_fill(kernel, nests[at])) continue;
    const isl::union_map users =
        all.may_writes.intersect_domain(instances(nests[at])).apply_range(touched_by);
    for (TreeNode& later : std::span(nests).subspan(at + 1)) {
      const isl::union_map own = users.intersect_range(instances(later));
      if (own.is_empty()) continue;
      if (sink(nests[at], own, later)) nests.erase(nests.begin() + static_cast<std::ptrdiff_t>(at));
      break;
    }
  }
  return sequence(nests);
}

std::vector<std::string> consumers(const ir::Kernel& kernel, int buffer) {
  std::vector<std::string> names;
  for (const ir::Statement& statement : kernel.statements) {
    bool reads = false;
    for_each_access(statement, [&](const ir::Access& access) { reads |= access.buffer == buffer; });
    if (reads && statement.target.buffer != buffer) names.push_back(statement.name);
  }
  return names;
}

ir::Kernel compute_at(const ir::Kernel& kernel, const Schedule& schedule, int buffer, int depth) {
  const ir::Buffer& temporary = kernel.buffers[buffer];
  if (temporary.role != ir::Buffer::Role::Temporary) {
    throw UserError("{} is an input or output, and only an intermediate can be fused",
                    temporary.name);
  }
  if (depth < 1) throw UserError("the depth must be at least 1, not {}", depth);
  isl::union_set producers = isl::union_set::empty(context());
  isl::union_set readers = producers;
  ir::Kernel fused = kernel;
  std::erase_if(fused.statements, [&](const ir::Statement& statement) {
    if (statement.target.buffer == buffer) producers = producers.unite(statement.domain);
    return statement.target.buffer == buffer;
  });
  for (const std::string& name : consumers(kernel, buffer)) {
    readers = readers.unite(instances(schedule.tree(), name));
  }
  check_inputs_last(schedule, producers, temporary.name);

  std::vector<TreeNode> nests = steps(schedule.tree());
  int copies = 0;
  for (TreeNode& nest : nests) {
    const isl::union_set own = instances(nest);
    if (own.is_disjoint(readers)) {
      nest = restricted(nest, own.subtract(producers));
      continue;
    }
    if (!own.is_disjoint(producers)) {
      throw UserError("{} is computed among its readers already: distribute that nest",
                      temporary.name);
    }
    if (copies++ > 0) {
      fused.buffers.push_back(
          {unused_name(fused.buffers, temporary.name), temporary.type, {}, temporary.role});
    }
    const int local = copies == 1 ? buffer : static_cast<int>(fused.buffers.size()) - 1;
    SliceStorage(kernel, fused, buffer)
        .embed(nest, own.intersect(readers), restricted(schedule.tree(), producers), depth, local);
  }
  const TreeNode tree = sequence(nests);
  fused.order = to_schedule(restricted(tree, instances(tree)));
  ir::validate(fused);
  return fused;
}

}  // namespace synapse::poly
