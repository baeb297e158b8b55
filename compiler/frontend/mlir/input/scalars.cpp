#include "compiler/frontend/mlir/input/scalars.h"

#include <algorithm>
#include <set>

#include "compiler/frontend/mlir/input/invariants.h"

namespace synapse::frontend {
namespace {

using Kind = Event::Kind;

std::vector<Scalar> inputs(const Event& store) {
  std::vector<Scalar> values = store.target.subscripts;
  values.push_back(store.value);
  if (store.condition) values.push_back(*store.condition);
  return values;
}

std::vector<Scalar> inputs(const Expression& expression) {
  return expression.kind == ir::OpKind::Read ? expression.element.subscripts : expression.operands;
}

std::ptrdiff_t count_uses(const Body& body, Scalar value) {
  std::ptrdiff_t uses = 0;
  for (const Expression& user : body.graph.expressions()) {
    uses += std::ranges::count(inputs(user), value);
  }
  for (const Event& event : body.events) {
    if (event.kind == Kind::Store) uses += std::ranges::count(inputs(event), value);
  }
  return uses;
}

void accumulate_in_place(Body& body, const Carried& carried) {
  const auto start = std::ranges::find_if(body.events, [&](const Event& event) {
    return event.kind == Kind::Store && event.target.buffer == carried.buffer;
  });
  const auto store = std::ranges::find_if(body.events, [&](const Event& event) {
    return event.kind == Kind::Store && event.value == carried.result;
  });
  if (store == body.events.end() || store->condition || store->loops != start->loops ||
      !store->domain.is_equal(start->domain) || count_uses(body, carried.result) != 1) {
    return;
  }
  const Element home = store->target;
  const auto is_affine = [&](Scalar subscript) { return body.graph[subscript].affine.has_value(); };
  const auto touches = [&](const Event& event) {
    return body.may_touch(event, home, store->domain);
  };
  if (!std::ranges::all_of(home.subscripts, is_affine) || std::any_of(start, store, touches)) {
    return;
  }
  body.events.erase(store);
  for (Event& event : body.events) {
    if (event.kind == Kind::Program || body.element(event).buffer != carried.buffer) continue;
    (event.kind == Kind::Load ? body.graph[event.value].element : event.target) = home;
  }
}

/// Whether the loaded element may change between the load and a run of the user.
bool is_overtaken(const Body& body, std::size_t load, std::size_t user) {
  const Event& read = body.events[load];
  const std::vector<int>& loops = body.events[user].loops;
  const std::size_t depth = read.loops.size();
  // An open loop would load it again in each iteration, and wait for it.
  if (loops.size() > depth && body.open_loops.contains(loops[depth]) &&
      body.element(read).subscripts.size() > body.buffers[body.element(read).buffer].loops.size())
    return true;
  for (std::size_t i = load + 1; i < body.events.size(); ++i) {
    const Event& event = body.events[i];
    const bool repeats_with_user =
        loops.size() > depth && event.loops.size() > depth && event.loops[depth] == loops[depth];
    if (i >= user && !repeats_with_user) break;
    if (event.kind != Kind::Load && body.may_touch(event, body.element(read), read.domain)) {
      return true;
    }
  }
  return false;
}

/// Inserts two events, after which every user of the load reads a copy.
void spill(Body& body, std::size_t load, std::size_t user) {
  Event original = body.events[load];
  const Scalar value = original.value;
  original.value = body.graph.add(body.graph[value]);
  Event copy = original;
  copy.kind = Kind::Store;
  copy.is_scratch = true;
  if (!body.reads_indirectly(value)) copy.condition.reset();
  // Within one loop body the copy is a scalar, which the mapper keeps in a register.
  const std::vector<int> loops =
      body.events[user].loops == original.loops ? std::vector<int>{} : original.loops;
  copy.target = body.add_private(body.graph[value].type, {}, loops, original.domain);
  body.graph[value].element = copy.target;
  body.events.insert(body.events.begin() + load, {original, copy});
}

/// Returns the store's new position.
std::size_t spill_overtaken_reads(Body& body, std::size_t store) {
  std::vector<Scalar> pending = inputs(body.events[store]);
  std::set<Scalar> seen;
  while (!pending.empty()) {
    const Scalar value = pending.back();
    pending.pop_back();
    if (!seen.insert(value).second) continue;
    if (body.graph[value].kind == ir::OpKind::Read) {
      std::size_t load = store;
      while (body.events[load].kind != Kind::Load || body.events[load].value != value) --load;
      if (is_overtaken(body, load, store)) {
        spill(body, load, store);
        store += 2;
      }
    }
    std::ranges::copy(inputs(body.graph[value]), std::back_inserter(pending));
  }
  return store;
}

/// A loop that holds an exit runs its iterations one after another, so they can share a temporary.
void share_privates(Body& body) {
  std::set<int> serial;
  for (const Event& event : body.events) {
    if (event.ends_loop) serial.insert(event.loops.begin(), event.loops.end());
  }
  const auto trim = [&](auto& by_dimension, int buffer) {
    const auto shared = std::ranges::count_if(body.buffers[buffer].loops,
                                              [&](int loop) { return serial.contains(loop); });
    by_dimension.erase(by_dimension.begin(), by_dimension.begin() + shared);
  };
  for (Event& event : body.events) {
    if (event.kind == Kind::Store) trim(event.target.subscripts, event.target.buffer);
  }
  for (int value = 0; value < std::ssize(body.graph.expressions()); ++value) {
    Element& read = body.graph[static_cast<Scalar>(value)].element;
    if (!read.subscripts.empty()) trim(read.subscripts, read.buffer);
  }
  for (int buffer = 0; buffer < std::ssize(body.buffers); ++buffer)
    trim(body.buffers[buffer].shape, buffer);
}

}  // namespace

void place_scalars(Body& body) {
  for (const Carried& carried : body.carried) accumulate_in_place(body, carried);
  // Backwards, so that the stores that spilling inserts get their turn.
  for (std::size_t i = body.events.size(); i-- > 0;) {
    if (body.events[i].kind == Kind::Store) i = spill_overtaken_reads(body, i);
  }
  std::erase_if(body.events, [&](const Event& event) {
    if (event.kind != Kind::Store) return false;
    const Expression& value = body.graph[event.value];
    return event.domain.is_empty() ||
           (value.kind == ir::OpKind::Read && body.is_same(value.element, event.target) &&
            !event.ends_loop);
  });
  hoist_invariants(body);
  share_privates(body);
}

}  // namespace synapse::frontend
