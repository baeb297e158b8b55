#include "compiler/passes/flatten/machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "compiler/ir/isl/affine.h"
#include "compiler/passes/flatten/writer.h"
#include "compiler/passes/helpers.h"
#include "compiler/schedule/nests/affine.h"

namespace synapse::compiler::flatten {
namespace {

using Choice = std::function<std::optional<int>(const Path& end)>;

/// The paths that run together: that from the start, or those from all the stops.
struct Iteration {
  std::vector<Path> paths;
  std::vector<int> contexts;  ///< By path: whether the iteration takes it.
  std::vector<Write> writes;
  std::vector<std::size_t> first_writes;  ///< By path.
};

void for_each_end(const Path& path, const std::function<void(const Path&)>& visit) {
  if (path.branches.empty()) visit(path);
  for (const Path& branch : path.branches) for_each_end(branch, visit);
}

class MachineMaker {
 public:
  MachineMaker(ir::Kernel& kernel, const poly::TreeNode& nest, int depth, const std::string& prefix,
               Stops stops)
      : kernel_(kernel), prefix_(prefix), walker_(kernel, nest, depth, prefix, values_, stops) {
    poly::instances(nest).foreach_set([&](const isl::set& instances) {
      const ir::Statement& statement =
          kernel.statements[ir::statement_index(kernel, poly::tuple_name(instances))];
      inside_.insert(statement.name);
      if (statement.ends_loop || source_.empty()) source_ = statement.source;
      const isl::set own =
          isl::manage(isl_set_reset_tuple_id(loops::leading(instances, depth).release()));
      outer_ = outer_.is_null() ? own : outer_.unite(own).coalesce();
    });
    for (const int scalar : walker_.scalars()) {
      const ir::Buffer old = kernel.buffers[scalar];
      carriers_[scalar] = add_scalar(old.name + "_carried", old.type);
    }
    for (int stop = 0; stop < walker_.stops(); ++stop) {
      at_stop_.push_back(add_scalar(fmt::format("at{}", stop), ir::Type::I1));
      true_at_.push_back(walker_.flags_at(stop));
    }
  }

  Machine make() {
    do {
      walk();
    } while (drop_false_beliefs());
    find_live();
    Machine machine{statements(start_, outer_, "start")};
    const isl::set loop = isl::manage(isl_set_add_dims(outer_.copy(), isl_dim_set, 1));
    const isl::pw_aff turn = poly::index(loop, static_cast<int>(outer_.tuple_dim()));
    const isl::set turns = loop.intersect(turn.ge_set(loop.pw_aff_on_domain(0)))
                               .intersect(turn.lt_set(loop.pw_aff_on_domain(ir::kOpenTrips)));
    machine.body = statements(
        loop_,
        isl::manage(isl_set_set_dim_name(turns.copy(), isl_dim_set, outer_.tuple_dim(), "turn")),
        "turn");
    std::set<int> used;
    for (const Write& write : loop_.writes) reach(write, used);
    machine.operations = static_cast<int>(std::ranges::count_if(
        used, [&](int value) { return values_[value].kind != ir::OpKind::Constant; }));
    return machine;
  }

 private:
  int add_scalar(const std::string& name, ir::Type type) {
    kernel_.buffers.push_back(
        {.name = prefix_ + name, .type = type, .role = ir::Buffer::Role::Temporary});
    return static_cast<int>(kernel_.buffers.size()) - 1;
  }

  /// The contexts exclude each other, so that a path need not wait for the writes of another.
  void walk() {
    start_ = {.contexts = {values_.truth(true)}, .first_writes = {0}};
    start_.paths.push_back(walker_.walk(-1, {}, values_.truth(true), start_.writes));
    loop_ = {};
    int elsewhere = values_.truth(true);
    for (int stop = 0; stop < walker_.stops(); ++stop) {
      Scalars scalars;
      for (const auto& [scalar, carrier] : carriers_)
        scalars[scalar] =
            true_at_[stop].contains(scalar) ? values_.truth(true) : walker_.untouched(carrier);
      const int here = walker_.untouched(at_stop_[stop]);
      loop_.contexts.push_back(values_.both(elsewhere, here));
      loop_.first_writes.push_back(loop_.writes.size());
      loop_.paths.push_back(walker_.walk(stop, scalars, loop_.contexts.back(), loop_.writes));
      elsewhere = values_.both(elsewhere, values_.negation(here));
    }
  }

  int value_at(const Path& end, int scalar) {
    return end.scalars.contains(scalar) ? end.scalars.at(scalar) : walker_.untouched(scalar);
  }

  /// A loop's flag is taken to hold at its stops, until a path shows that it may not.
  bool drop_false_beliefs() {
    std::size_t dropped = 0;
    for (const Iteration* iteration : {&start_, &loop_}) {
      for (const Path& path : iteration->paths) {
        for_each_end(path, [&](const Path& end) {
          if (end.stop < 0) return;
          dropped += std::erase_if(true_at_[end.stop], [&](int flag) {
            return value_at(end, flag) != values_.truth(true);
          });
        });
      }
    }
    return dropped > 0;
  }

  void reach(int value, std::set<int>& used) const {
    if (!used.insert(value).second) return;
    ir::Op op = values_[value];
    for_each_input(op, [&](int input) { reach(input, used); });
  }

  void reach(const Write& write, std::set<int>& used) const {
    ir::Statement outputs{
        .target = write.target, .value = write.value, .condition = write.condition};
    for_each_output(outputs, [&](int value) { reach(value, used); });
  }

  void reach(const Path& path, std::set<int>& used) {
    if (path.test >= 0) reach(path.test, used);
    for (const Path& branch : path.branches) reach(branch, used);
    if (!path.branches.empty()) return;
    for (const int scalar : live_[path.stop]) reach(value_at(path, scalar), used);
  }

  bool is_read_outside(int scalar) const {
    return kernel_.buffers[scalar].role != ir::Buffer::Role::Temporary ||
           std::ranges::any_of(kernel_.statements, [&](const ir::Statement& statement) {
             return !inside_.contains(statement.name) &&
                    std::ranges::any_of(statement.ops, [&](const ir::Op& op) {
                      return op.kind == ir::OpKind::Read && op.access.buffer == scalar;
                    });
           });
  }

  /// Returns whether it found more scalars that the path reads before it writes them.
  bool note_live(const Iteration& iteration, std::size_t path, int stop) {
    std::set<int> used;
    reach(iteration.paths[path], used);
    const std::size_t end = path + 1 < iteration.paths.size() ? iteration.first_writes[path + 1]
                                                              : iteration.writes.size();
    for (std::size_t at = iteration.first_writes[path]; at < end; ++at)
      reach(iteration.writes[at], used);
    const std::size_t known = live_[stop].size();
    for (const auto& [scalar, carrier] : carriers_) {
      // What the start reads may come from the nest's last run, if a loop stands around it.
      const bool comes_back = stop >= 0 || outer_.tuple_dim() > 0;
      if (comes_back && used.contains(walker_.untouched(stop < 0 ? scalar : carrier)))
        live_[stop].insert(scalar);
    }
    return live_[stop].size() > known;
  }

  void find_live() {
    for (const auto& [scalar, carrier] : carriers_) {
      if (is_read_outside(scalar)) live_[-1].insert(scalar);
    }
    for (bool grew = true; grew;) {
      grew = note_live(start_, 0, -1);
      for (int stop = 0; stop < walker_.stops(); ++stop) grew |= note_live(loop_, stop, stop);
    }
  }

  /// Where `choose` gives nothing, any value will do.
  std::optional<int> chosen(const Path& path, const Choice& choose) {
    if (path.branches.empty()) return choose(path);
    const std::optional<int> if_true = chosen(path.branches[0], choose);
    const std::optional<int> if_false = chosen(path.branches[1], choose);
    if (!if_true || !if_false) return if_true ? if_true : if_false;
    return values_.select(path.test, *if_true, *if_false);
  }

  std::optional<int> chosen(const Iteration& iteration, const Choice& choose) {
    std::optional<int> result;
    for (std::size_t at = iteration.paths.size(); at-- > 0;) {
      const std::optional<int> own = chosen(iteration.paths[at], choose);
      if (own)
        result = result ? values_.select(walker_.untouched(at_stop_[at]), *own, *result) : own;
    }
    return result;
  }

  /// Whether the iteration ends at that stop. After the nest has ended, none does.
  int ends_at(const Iteration& iteration, int stop) {
    int any = values_.truth(false);
    for (std::size_t at = 0; at < iteration.paths.size(); ++at) {
      const std::optional<int> own = chosen(
          iteration.paths[at], [&](const Path& end) { return values_.truth(end.stop == stop); });
      any = values_.apply(ir::OpKind::Or, any, values_.both(iteration.contexts[at], *own));
    }
    return any;
  }

  std::vector<ir::Statement> statements(Iteration& iteration, const isl::set& domain,
                                        const std::string& name) {
    const int always = values_.truth(true);
    for (const auto& [scalar, carrier] : carriers_) {
      const auto value_for = [&, scalar = scalar](bool leaves) {
        return chosen(iteration, [&](const Path& end) {
          const bool is_wanted = (end.stop < 0) == leaves && live_[end.stop].contains(scalar);
          return is_wanted ? std::optional(value_at(end, scalar)) : std::nullopt;
        });
      };
      if (const std::optional<int> last = value_for(true))
        iteration.writes.push_back({{scalar}, *last, ends_at(iteration, -1), source_});
      const std::optional<int> next = value_for(false);
      if (next && *next != walker_.untouched(carrier))
        iteration.writes.push_back({{carrier}, *next, always, source_});
    }
    int goes_on = values_.truth(false);
    for (int stop = 0; stop < walker_.stops(); ++stop) {
      iteration.writes.push_back({{at_stop_[stop]}, ends_at(iteration, stop), always, source_});
      goes_on = values_.apply(ir::OpKind::Or, goes_on, iteration.writes.back().value);
    }
    if (&iteration == &loop_) {
      if (walker_.stops() > 1)
        iteration.writes.push_back({{add_scalar("going", ir::Type::I1)}, goes_on, always, source_});
      iteration.writes.back().ends_loop = true;
    }
    return write_statements(kernel_, values_, iteration.writes, domain, prefix_ + name);
  }

  ir::Kernel& kernel_;
  std::string prefix_;
  Values values_;
  Walker walker_;
  std::set<std::string> inside_;
  std::string source_;
  isl::set outer_;
  /// By scalar: the buffer that takes it from one iteration to the next. The iterations that start
  /// after the end may leave anything there.
  std::map<int, int> carriers_;
  std::vector<int> at_stop_;            ///< By stop: the flag that an iteration starts there.
  std::vector<std::set<int>> true_at_;  ///< By stop.
  std::map<int, std::set<int>> live_;   ///< By stop, and with -1 after the nest.
  Iteration start_;
  Iteration loop_;
};

}  // namespace

Machine make_machine(ir::Kernel& kernel, const poly::TreeNode& nest, int depth,
                     const std::string& prefix, Stops stops) {
  return MachineMaker(kernel, nest, depth, prefix, stops).make();
}

}  // namespace synapse::compiler::flatten
