#include "compiler/frontend/mlir/input/body.h"

#include <algorithm>
#include <set>
#include <utility>

namespace synapse::frontend {
namespace {

using ir::OpKind;

constexpr std::int64_t kMaxElements = std::int64_t{1} << 30;
constexpr std::int64_t kMaxPrivateElements = std::int64_t{1} << 24;

}  // namespace

void check_loop_depth(std::size_t depth) {
  // ISL's time grows steeply with the depth, and the hardware has few more counters.
  constexpr std::size_t kMaxLoopDepth = 20;
  if (depth > kMaxLoopDepth) throw InputError("loops may nest {} deep", kMaxLoopDepth);
}

int Body::add_buffer(Storage storage) {
  std::int64_t count = 1;
  for (const std::int64_t size : storage.shape) {
    if (size < 0) throw InputError("a buffer's size is negative");
    count *= std::min(size, kMaxElements + 1);
    if (size > kMaxElements || count > kMaxElements) {
      throw InputError("a buffer can have 2^30 elements at most");
    }
  }
  buffers.push_back(std::move(storage));
  return static_cast<int>(buffers.size()) - 1;
}

Element Body::add_private(ir::Type type, const ir::Shape& shape, std::size_t depth,
                          const isl::set& domain) {
  return add_private(
      type, shape,
      std::vector(loops_.begin(),
                  loops_.begin() + static_cast<std::ptrdiff_t>(std::min(depth, loops_.size()))),
      domain);
}

Element Body::add_private(ir::Type type, const ir::Shape& shape, const std::vector<int>& loops,
                          const isl::set& domain) {
  Element element{add_buffer({.type = type, .shape = shape})};
  if (domain.is_empty()) return element;
  ir::Shape& expanded = buffers.back().shape;
  for (std::size_t depth = loops.size(); depth-- > 0;) {
    const isl::pw_aff counter = *graph[graph.counter(depth)].affine;
    const auto [least, most] = value_range(counter, domain);
    const std::int64_t extent = most.sub(least).min(kMaxPrivateElements).num_si() + 1;
    if (ir::element_count(expanded) * extent > kMaxPrivateElements) break;
    expanded.insert(expanded.begin(), extent);
    buffers.back().loops.insert(buffers.back().loops.begin(), loops[depth]);
    element.subscripts.insert(
        element.subscripts.begin(),
        graph.add({.kind = OpKind::Index, .affine = counter.add_constant(least.neg())}));
  }
  return element;
}

Event Body::here(Event::Kind kind) const {
  return {.kind = kind,
          .loops = loops_,
          .domain = graph.domain,
          .condition = condition_,
          .source = source};
}

Scalar Body::load(Element element) {
  Event event = here(Event::Kind::Load);
  event.value = graph.add(
      {.kind = OpKind::Read, .type = buffers[element.buffer].type, .element = std::move(element)});
  events.push_back(event);
  return event.value;
}

void Body::store(Element element, Scalar value) {
  Event event = here(Event::Kind::Store);
  event.target = std::move(element);
  event.value = value;
  events.push_back(event);
}

void Body::store_private(Element element, Scalar value) {
  store(std::move(element), value);
  events.back().is_scratch = true;
  if (condition_ && !reads_indirectly(value)) events.back().condition.reset();
}

void Body::store_exit(const Element& flag, Scalar goes_on) {
  store(flag, goes_on);
  events.back().condition.reset();
  events.back().ends_loop = true;
}

void Body::only_if(Scalar condition, const std::function<void()>& content) {
  const std::optional<Scalar> outer = std::exchange(condition_, condition);
  if (graph.truth(condition) == true) condition_.reset();
  content();
  condition_ = outer;
}

Scalar Body::reached() { return condition_ ? *condition_ : graph.integer(1, ir::Type::I1); }

void Body::run_program(std::vector<int> program_buffers) {
  events.push_back(here(Event::Kind::Program));
  events.back().buffers = std::move(program_buffers);
}

OrRefusal<void> Body::check_bounds(Scalar lower, Scalar upper) const {
  if (graph[lower].affine && graph[upper].affine) return {};
  return refuse("the bounds of this loop must be affine in the outer loops, and fit 32 bits");
}

void Body::loop(Scalar lower, Scalar upper, std::int64_t step,
                const std::function<void(Scalar)>& content) {
  check_loop_depth(depth() + 1);
  required(check_bounds(lower, upper));
  const isl::set outside = graph.domain;
  const isl::pw_aff start = graph[lower].affine->gist(outside);
  const isl::pw_aff counter = *graph[graph.counter(depth())].affine;
  // With a step, the counter numbers the iterations, so that the domain has no holes.
  const isl::pw_aff variable = step == 1 ? counter : start.add(counter.scale(step));
  graph.domain = outside.intersect(variable.ge_set(start))
                     .intersect(variable.lt_set(*graph[upper].affine))
                     .coalesce();
  // A `min` or `max` bound splits the domain into cases, which tiles would have to tell apart.
  isl::set convex = outside;
  graph[lower].affine->foreach_piece([&](const isl::set&, const isl::multi_aff& bound) {
    convex = convex.intersect(variable.ge_set(bound.at(0)));
  });
  graph[upper].affine->foreach_piece([&](const isl::set&, const isl::multi_aff& bound) {
    convex = convex.intersect(variable.lt_set(bound.at(0)));
  });
  if (graph.domain.n_basic_set() > 1 && convex.is_equal(graph.domain)) graph.domain = convex;
  loops_.push_back(loop_count_++);
  content(graph.add({.kind = OpKind::Index, .type = graph[lower].type, .affine = variable}));
  loops_.pop_back();
  graph.domain = outside;
}

void Body::branch(Scalar condition, const std::function<void()>& if_true,
                  const std::function<void()>& if_false) {
  if (const std::optional<isl::set> holds = graph[condition].holds) {
    const isl::set outside = graph.domain;
    graph.domain = outside.intersect(*holds).coalesce();
    if_true();
    graph.domain = outside.subtract(*holds).coalesce();
    if_false();
    graph.domain = outside;
    return;
  }
  const std::optional<Scalar> outer = condition_;
  const auto within = [&](Scalar inner) {
    return outer ? graph.apply(OpKind::And, *outer, inner) : inner;
  };
  const Scalar true_condition = within(condition);
  const Scalar false_condition = within(graph.negate(condition));
  const std::size_t first = events.size();
  condition_ = true_condition;
  const isl::set outside = graph.domain;
  if (graph[condition].may_hold)
    graph.domain = outside.intersect(graph.possible(condition)).coalesce();
  if_true();
  graph.domain = outside;
  const std::size_t middle = events.size();
  condition_ = false_condition;
  if_false();
  condition_ = outer;
  merge_branches(condition, first, middle, true_condition, false_condition);
}

OrRefusal<void> Body::attempt(const std::function<OrRefusal<void>()>& work) {
  const auto keeper = [](auto& list) {
    return [&list, size = std::ssize(list)] { list.erase(list.begin() + size, list.end()); };
  };
  const std::function<void()> undo[] = {keeper(events), keeper(carried), keeper(data_bounds)};
  OrRefusal<void> done = work();
  if (!done) std::ranges::for_each(undo, [](const auto& step) { step(); });
  return done;
}

// A store that is its branch's last access to a buffer can move behind the whole `if`.
void Body::merge_branches(Scalar condition, std::size_t first, std::size_t middle,
                          Scalar true_condition, Scalar false_condition) {
  const auto last_access = [&](std::size_t begin, std::size_t end, int buffer) {
    while (end > begin && element(events[end - 1]).buffer != buffer) --end;
    return end > begin ? &events[end - 1] : nullptr;
  };
  const auto is_direct_store = [&](const Event* event, Scalar guard) {
    return event != nullptr && event->kind == Event::Kind::Store && event->condition == guard &&
           event->loops == loops_ && event->domain.is_equal(graph.domain);
  };
  std::size_t end = events.size();
  for (std::size_t i = middle; i-- > first;) {
    const Event* a = &events[i];
    if (!is_direct_store(a, true_condition)) continue;
    const Event* b = last_access(middle, end, a->target.buffer);
    if (last_access(first, middle, a->target.buffer) != a || !is_direct_store(b, false_condition) ||
        !is_same(a->target, b->target)) {
      continue;
    }
    Event merged = *a;
    merged.value = graph.select(condition, a->value, b->value);
    merged.condition = condition_;
    events.erase(events.begin() + (b - events.data()));
    events.erase(events.begin() + i);
    middle -= 1;
    end -= 2;
    events.insert(events.begin() + end, merged);
  }
}

const Element& Body::element(const Event& event) const {
  return event.kind == Event::Kind::Load ? graph[event.value].element : event.target;
}

bool Body::is_same(const Element& a, const Element& b) const {
  return a.buffer == b.buffer &&
         std::ranges::equal(a.subscripts, b.subscripts, [&](Scalar x, Scalar y) {
           return x == y || (graph[x].affine && graph[y].affine &&
                             graph[x].affine->ne_set(*graph[y].affine).is_empty());
         });
}

bool Body::reads_indirectly(Scalar value) const {
  const auto is_data = [&](Scalar subscript) { return !graph[subscript].affine; };
  std::set<Scalar> seen;
  for (std::vector<Scalar> pending{value}; !pending.empty();) {
    const Expression& made = graph[pending.back()];
    pending.pop_back();
    if (std::ranges::any_of(made.element.subscripts, is_data)) return true;
    for (const Scalar operand : made.operands) {
      if (seen.insert(operand).second) pending.push_back(operand);
    }
  }
  return false;
}

bool Body::may_touch(const Event& event, const Element& place, const isl::set& domain) const {
  if (event.kind == Event::Kind::Program) {
    return std::ranges::count(event.buffers, place.buffer) > 0;
  }
  const Element& other = element(event);
  if (other.buffer != place.buffer) return false;
  isl::set meeting = event.domain.intersect(domain);
  for (std::size_t i = 0; i < place.subscripts.size(); ++i) {
    const std::optional<isl::pw_aff>& a = graph[place.subscripts[i]].affine;
    const std::optional<isl::pw_aff>& b = graph[other.subscripts[i]].affine;
    if (a && b) meeting = meeting.intersect(a->eq_set(*b));
  }
  return !meeting.is_empty();
}

}  // namespace synapse::frontend
