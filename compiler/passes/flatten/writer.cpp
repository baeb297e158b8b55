#include "compiler/passes/flatten/writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/passes/helpers.h"

namespace synapse::compiler::flatten {
namespace {

class StatementWriter {
 public:
  StatementWriter(ir::Kernel& kernel, const Values& values, const std::vector<Write>& writes,
                  const isl::set& domain, const std::string& prefix)
      : kernel_(kernel), values_(values), writes_(writes), domain_(domain), prefix_(prefix) {}

  std::vector<ir::Statement> run() {
    for (int at = 0; at < std::ssize(writes_); ++at) {
      ir::Statement outputs = as_outputs(writes_[at]);
      for_each_output(outputs, [&](int value) { find_overtaken(value, at); });
    }
    std::vector<ir::Statement> statements;
    for (int at = 0; at < std::ssize(writes_); ++at) {
      for (const auto& [read, copy] : copies_) {
        if (places_.at(read) != at) continue;
        statements.push_back(
            statement({.target = {copy}, .value = read, .source = writes_[at].source}, read));
      }
      statements.push_back(statement(as_outputs(writes_[at]), -1));
    }
    return statements;
  }

 private:
  ir::Statement as_outputs(const Write& write) const {
    ir::Statement made{.target = write.target,
                       .value = write.value,
                       .source = write.source,
                       .ends_loop = write.ends_loop};
    const ir::Op& condition = values_[write.condition];
    if (condition.kind != ir::OpKind::Constant || condition.integer == 0)
      made.condition = write.condition;
    return made;
  }

  /// The first write before which the value can be had.
  int place(int value) {
    if (const auto known = places_.find(value); known != places_.end()) return known->second;
    ir::Op op = values_[value];
    int latest = values_.version(value);
    for_each_input(op, [&](int input) { latest = std::max(latest, place(input)); });
    return places_[value] = latest;
  }

  void find_overtaken(int value, int user) {
    if (!seen_.insert({value, user}).second || copies_.contains(value)) return;
    ir::Op op = values_[value];
    const auto overtakes = [&](const Write& write) {
      return write.target.buffer == op.access.buffer;
    };
    if (op.kind == ir::OpKind::Read &&
        std::any_of(writes_.begin() + place(value), writes_.begin() + user, overtakes)) {
      copies_[value] = static_cast<int>(kernel_.buffers.size());
      kernel_.buffers.push_back({.name = fmt::format("{}kept{}", prefix_, value),
                                 .type = op.type,
                                 .role = ir::Buffer::Role::Temporary});
      user = place(value);
    }
    for_each_input(op, [&](int input) { find_overtaken(input, user); });
  }

  /// `copied` is the read that this statement copies, if it does.
  ir::Statement statement(ir::Statement made, int copied) {
    made.name = fmt::format("{}{}", prefix_, count_++);
    made.domain = isl::manage(isl_set_set_tuple_name(domain_.copy(), made.name.c_str()));
    const auto on_indices = [&](std::optional<isl::pw_aff>& function) {
      if (!function) return;
      const isl::multi_pw_aff bound = isl::multi_pw_aff(*function).unbind_params_insert_domain(
          counter_ids(made.domain.space()));
      function = isl::manage(isl_pw_aff_drop_unused_params(bound.at(0).release()));
    };
    std::map<int, int> positions;
    const std::function<void(int&)> emit = [&](int& value) {
      if (!positions.contains(value)) {
        ir::Op op = values_[value];
        if (value != copied && copies_.contains(value)) op.access = {copies_.at(value)};
        for_each_input(op, emit);
        on_indices(op.index);
        for (ir::Subscript& subscript : op.access.subscripts) on_indices(subscript.affine);
        positions[value] = static_cast<int>(made.ops.size());
        made.ops.push_back(std::move(op));
      }
      value = positions[value];
    };
    for_each_output(made, emit);
    for (ir::Subscript& subscript : made.target.subscripts) on_indices(subscript.affine);
    return made;
  }

  ir::Kernel& kernel_;
  const Values& values_;
  const std::vector<Write>& writes_;
  const isl::set& domain_;
  const std::string& prefix_;
  std::map<int, int> places_;
  std::map<int, int> copies_;  ///< By read: the buffer that keeps its value.
  std::set<std::pair<int, int>> seen_;
  int count_ = 0;
};

}  // namespace

std::vector<ir::Statement> write_statements(ir::Kernel& kernel, const Values& values,
                                            const std::vector<Write>& writes,
                                            const isl::set& domain, const std::string& prefix) {
  return StatementWriter(kernel, values, writes, domain, prefix).run();
}

}  // namespace synapse::compiler::flatten
