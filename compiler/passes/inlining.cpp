#include "compiler/passes/inlining.h"

#include <algorithm>
#include <map>

#include "compiler/ir/access.h"
#include "compiler/ir/isl/context.h"
#include "compiler/passes/cut.h"
#include "compiler/passes/helpers.h"
#include "compiler/schedule/nests/affine.h"
#include "compiler/schedule/nests/contraction.h"

namespace synapse::compiler {
namespace {

using ir::OpKind;

/// Larger statements no longer fit a small array's programs.
constexpr int kLargestStatement = 24;

/// From each instance of the statement to those whose write its read may see.
isl::union_map sources(const ir::Kernel& kernel, const ir::Statement& statement,
                       const ir::Access& read) {
  isl::union_map must = isl::union_map::empty(poly::context());
  isl::union_map may = must;
  isl::union_set involved = statement.domain;
  for (const ir::Statement& writer : kernel.statements) {
    if (writer.target.buffer != read.buffer) continue;
    isl::union_map& writes = writer.condition || !ir::is_affine(writer.target) ? may : must;
    writes = writes.unite(ir::access_relation(kernel, writer, writer.target));
    involved = involved.unite(writer.domain);
  }
  if (must.is_empty() && may.is_empty()) return must;
  return isl::union_access_info(ir::access_relation(kernel, statement, read))
      .set_must_source(must)
      .set_may_source(may)
      .set_schedule(
          isl::manage(isl_schedule_intersect_domain(kernel.order.copy(), involved.release())))
      .compute_flow()
      .may_dependence()
      .reverse();
}

/// Takes a producer out of a kernel, and puts its operations in the place of each read of its
/// values.
class Inliner {
 public:
  Inliner(const ir::Kernel& kernel, int producer)
      : kernel_(kernel), producer_(kernel.statements[producer]) {}

  std::optional<ir::Kernel> run() {
    if (producer_.condition || !ir::is_affine(producer_.target) || !find_uses() ||
        !is_otherwise_dead() || repeats_work())
      return std::nullopt;
    const ir::Statement merged = substituted();
    if (size_on_array(without_repeats(merged)) > kLargestStatement) return std::nullopt;

    // The constants' bytes play no part here.
    ir::Kernel result{.name = kernel_.name, .order = kernel_.order};
    for (const ir::Buffer& buffer : kernel_.buffers)
      result.buffers.push_back({buffer.name, buffer.type, buffer.shape, buffer.role});
    for (const ir::Statement& statement : kernel_.statements) {
      if (&statement == &producer_) continue;
      result.statements.push_back(&statement == consumer_ ? without_repeats(merged) : statement);
    }
    result.order = order_of(result.order, result);
    return sees_same_inputs(result) ? std::optional(std::move(result)) : std::nullopt;
  }

 private:
  /// Whether one other statement has all the reads of the values, and those see nothing else.
  bool find_uses() {
    for (const ir::Statement& reader : kernel_.statements) {
      for (int at = 0; at < std::ssize(reader.ops); ++at) {
        const ir::Op& op = reader.ops[at];
        if (op.kind != OpKind::Read || op.access.buffer != producer_.target.buffer) continue;
        const isl::union_map seen = sources(kernel_, reader, op.access);
        const isl::union_map own = seen.intersect_range(producer_.domain);
        if (own.is_empty()) continue;
        if (&reader == &producer_ || (consumer_ != nullptr && consumer_ != &reader) ||
            !ir::is_affine(op.access) || !seen.is_subset(own) ||
            !reader.domain.is_subset(own.domain()))
          return false;
        consumer_ = &reader;
        const isl::pw_multi_aff instance = own.as_map().as_pw_multi_aff();
        for (int loop = 0; loop < static_cast<int>(producer_.domain.tuple_dim()); ++loop) {
          if (!loops::to_affine(instance.at(loop), reader.domain)) return false;
        }
        uses_.emplace(at, instance);
      }
    }
    return consumer_ != nullptr;
  }

  isl::map instances(const isl::pw_multi_aff& use) const {
    return use.as_map().intersect_domain(consumer_->domain);
  }

  /// Whether the caller sees none of the values.
  bool is_otherwise_dead() const {
    if (kernel_.buffers[producer_.target.buffer].role == ir::Buffer::Role::Temporary) return true;
    return !consumer_->condition && std::ranges::any_of(uses_, [&](const auto& use) {
      return ir::same_element(consumer_->ops[use.first].access, consumer_->target) &&
             producer_.domain.is_subset(instances(use.second).range());
    });
  }

  bool repeats_work() const {
    if (loops::widened_read(producer_, producer_.value) ||
        producer_.ops[producer_.value].kind == OpKind::Constant)
      return false;
    isl::map all = instances(uses_.begin()->second);
    for (const auto& [at, use] : uses_) all = all.unite(instances(use));
    return !all.is_injective();
  }

  ir::Statement substituted() const {
    ir::Statement merged = *consumer_;
    merged.ops.clear();
    std::vector<int> places;  // By operation of the consumer.
    for (int at = 0; at < std::ssize(consumer_->ops); ++at) {
      const int first = static_cast<int>(merged.ops.size());
      if (!uses_.contains(at)) {
        for_each_input(merged.ops.emplace_back(consumer_->ops[at]),
                       [&](int& in) { in = places[in]; });
        places.push_back(first);
        continue;
      }
      for (const ir::Op& op : loops::reindex(producer_, uses_.at(at), consumer_->domain).ops)
        for_each_input(merged.ops.emplace_back(op), [&](int& in) { in += first; });
      places.push_back(first + producer_.value);
    }
    for_each_output(merged, [&](int& op) { op = places[op]; });
    return merged;
  }

  /// Whether the producer's reads, made at the consumer's time, see the writes that they saw.
  bool sees_same_inputs(const ir::Kernel& after) const {
    for (const auto& [at, use] : uses_) {
      const ir::Statement moved = loops::reindex(producer_, use, consumer_->domain);
      for (std::size_t op = 0; op < moved.ops.size(); ++op) {
        if (moved.ops[op].kind != OpKind::Read) continue;
        const isl::union_map before =
            isl::union_map(instances(use))
                .apply_range(sources(kernel_, producer_, producer_.ops[op].access));
        if (!before.is_equal(sources(after, moved, moved.ops[op].access))) return false;
      }
    }
    return true;
  }

  const ir::Kernel& kernel_;
  const ir::Statement& producer_;
  const ir::Statement* consumer_ = nullptr;
  /// By read of the consumer: the instance of the producer that each of its own sees.
  std::map<int, isl::pw_multi_aff> uses_;
};

/// A running sum writes each element many times, and is not worth a closer look.
bool is_elementwise(const ir::Kernel& kernel, const ir::Statement& statement) {
  return has_few_writers(kernel, statement.target.buffer) &&
         ir::access_relation(kernel, statement, statement.target).is_injective();
}

}  // namespace

bool inline_producers(ir::Kernel& kernel) {
  const std::size_t before = kernel.statements.size();
  for (int at = 0; at < std::ssize(kernel.statements);) {
    std::optional<ir::Kernel> inlined;
    if (is_elementwise(kernel, kernel.statements[at])) inlined = Inliner(kernel, at).run();
    if (!inlined) {
      ++at;
      continue;
    }
    kernel.statements = std::move(inlined->statements);
    kernel.order = inlined->order;
  }
  return kernel.statements.size() < before;
}

}  // namespace synapse::compiler
