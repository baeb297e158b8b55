#include "compiler/frontend/mlir/input/while_loops.h"

#include <mlir/Interfaces/SideEffectInterfaces.h>

#include <map>

#include "compiler/ir/isl/affine.h"

namespace synapse::frontend {
namespace {

namespace scf = mlir::scf;
using ir::OpKind;

/// A shorter loop gains nothing by ending early, and can share a launch with those around it.
constexpr std::int64_t kLongestWithoutExit = 32;
constexpr std::string_view kSwapsBuffers =
    "a loop that swaps buffers must run a few times, and a fixed number; swap by copying";

Element new_scalar(Body& body, ir::Type type) { return {body.add_buffer({type})}; }

/// A flag that holds while the loop goes on.
Element new_flag(Body& body) {
  const Element flag = new_scalar(body, ir::Type::I1);
  const Scalar reached = body.reached();
  body.only_if(body.graph.integer(1, ir::Type::I1), [&] { body.store(flag, reached); });
  return flag;
}

void open_loop(Body& body, const std::function<void()>& content) {
  body.loop(body.graph.integer(0), body.graph.integer(ir::kOpenTrips), 1, [&](Scalar) {
    body.open_loops.insert(body.innermost_loop());
    content();
  });
}

/// Writes a scalar in any case, so that it can stay in a register.
void update(Body& body, const Element& home, Scalar old, Scalar value, Scalar condition) {
  body.only_if(body.graph.integer(1, ir::Type::I1),
               [&] { body.store(home, body.graph.select(condition, value, old)); });
}

class WhileImporter {
 public:
  WhileImporter(Scope& scope, scf::WhileOp loop, const Induction& induction,
                const BlockImporter& import)
      : scope_(scope),
        body_(scope.body),
        graph_(scope.body.graph),
        loop_(loop),
        induction_(induction),
        import_(import) {}

  bool wraps() const { return wraps_; }

  OrRefusal<void> run() {
    if (const OrRefusal<void> kept = pass_buffers(); !kept) return kept;
    for (const auto [at, initial] : llvm::enumerate(loop_.getInits())) {
      if (is_buffer(initial)) continue;
      const Scalar value = scope_.scalar(initial);
      if (induction_.trips && induction_.steps[at]) {
        starts_[at] = *graph_[value].unwrapped();
        continue;
      }
      homes_[at] = body_.add_private(graph_[value].type, {}, induction_.trips ? body_.depth() : 0,
                                     graph_.domain);
      body_.store_private(homes_[at], value);
    }
    const auto only_reads = [](mlir::Operation& op) {
      return op.getNumRegions() == 0 && mlir::wouldOpBeTriviallyDead(&op);
    };
    const bool tests_first = llvm::all_of(loop_.getBeforeBody()->without_terminator(), only_reads);
    return induction_.is_exact && tests_first ? as_for_loop() : with_last_test();
  }

 private:
  mlir::OperandRange passed() { return loop_.getConditionOp().getArgs(); }

  /// What the test passes on, for an iteration to hand back unchanged.
  std::optional<std::size_t> forwarded(std::size_t carried) {
    const auto given = llvm::dyn_cast<mlir::BlockArgument>(loop_.getYieldOp().getOperand(carried));
    if (!given || given.getOwner() != loop_.getAfterBody()) return std::nullopt;
    return given.getArgNumber();
  }

  OrRefusal<void> pass_buffers() {
    for (const auto [at, carried] : llvm::enumerate(loop_.getBeforeArguments())) {
      if (!is_buffer(carried)) continue;
      if (!forwarded(at) || passed()[*forwarded(at)] != carried) return refuse("{}", kSwapsBuffers);
      scope_.pass(loop_.getInits()[at], carried);
    }
    return {};
  }

  /// The value of a counter after so many iterations.
  isl::pw_aff counted(std::size_t at, const isl::pw_aff& turns) const {
    return starts_.at(at).add(turns.scale(*induction_.steps[at]));
  }

  /// Runs the test, and gives its outcome.
  OrRefusal<Scalar> test(const std::optional<isl::pw_aff>& turns) {
    for (const auto [at, carried] : llvm::enumerate(loop_.getBeforeArguments())) {
      if (homes_.contains(at)) scope_.scalars[carried] = body_.load(homes_[at]);
      if (starts_.contains(at))
        scope_.scalars[carried] =
            graph_.index(counted(at, *turns), scalar_type(carried.getType(), loop_));
    }
    return import_(*loop_.getBeforeBody()).map([&] {
      return scope_.scalar(loop_.getConditionOp().getCondition());
    });
  }

  OrRefusal<void> expect(bool holds) {
    wraps_ = wraps_ || !holds;
    return holds ? OrRefusal<void>{} : refuse("a counter wraps around");
  }

  /// Runs the rest of an iteration whose test has held.
  OrRefusal<void> advance(const std::optional<isl::pw_aff>& turns) {
    scope_.pass(passed(), loop_.getAfterArguments());
    OrRefusal<void> done = import_(*loop_.getAfterBody());
    for (const auto& [at, start] : starts_) {
      if (!done || graph_.domain.is_empty()) break;
      const Expression& next = graph_[scope_.scalar(loop_.getYieldOp().getOperand(at))];
      if (!next.unwrapped()) return expect(false);
      const auto [least, most] =
          value_range(next.unwrapped()->sub(counted(at, turns->add_constant(1))), graph_.domain);
      const isl::val size = isl::val(least.ctx(), 8L * ir::byte_size(next.type)).pow2();
      done = expect(least.is_int() && least.eq(most) && least.is_divisible_by(size));
    }
    return done;
  }

  /// It counts as the source does where it can, so that it looks like the same `scf.for`.
  OrRefusal<void> for_turns(const isl::pw_aff& count,
                            const std::function<OrRefusal<void>(const isl::pw_aff&)>& content) {
    const isl::pw_aff first =
        induction_.counter ? starts_.at(*induction_.counter) : poly::constant(0);
    const Scalar lower = graph_.index(first, ir::Type::I64);
    const Scalar upper = graph_.index(first.add(count), ir::Type::I64);
    OrRefusal<void> done =
        expect(graph_[lower].affine && graph_[upper].affine &&
               graph_[graph_.index(first.add(count), ir::Type::I32)].affine &&
               (graph_.domain.is_empty() ||
                value_range(count, graph_.domain).second.lt(ir::kOpenTrips - 1)));
    if (done)
      body_.loop(lower, upper, 1,
                 [&](Scalar variable) { done = content(graph_[variable].affine->sub(first)); });
    return done;
  }

  /// The last test, which fails, stands after the loop.
  OrRefusal<void> as_for_loop() {
    const auto iteration = [&](const isl::pw_aff& turns) {
      return test(turns)
          .and_then([&](Scalar holds) {
            return expect(graph_.domain.is_empty() || graph_.truth(holds) == true);
          })
          .and_then([&] { return advance(turns); })
          .map([&] {
            for (const auto& [at, home] : homes_)
              body_.store_private(home, scope_.scalar(loop_.getYieldOp().getOperand(at)));
          });
    };
    return for_turns(*induction_.trips, iteration)
        .and_then([&] { return test(induction_.trips); })
        .and_then([&](Scalar holds) {
          return expect(graph_.domain.is_empty() || graph_.truth(holds) == false);
        })
        .map([&] {
          for (const auto& [at, home] : homes_)
            body_.carried.push_back({home.buffer, scope_.scalar(loop_.getBeforeArguments()[at])});
          scope_.pass(passed(), loop_.getResults());
        });
  }

  /// Finds where each result is kept. A home serves if it ends with the same value.
  void place_results() {
    for (const auto [result, value] : llvm::enumerate(passed())) {
      if (is_buffer(value) || loop_.getResult(result).use_empty()) continue;
      const auto carried = llvm::dyn_cast<mlir::BlockArgument>(value);
      if (carried && carried.getOwner() == loop_.getBeforeBody() &&
          homes_.contains(carried.getArgNumber()))
        results_[result] = homes_[carried.getArgNumber()];
    }
    for (const auto [result, value] : llvm::enumerate(passed())) {
      if (is_buffer(value) || loop_.getResult(result).use_empty() || results_.contains(result))
        continue;
      for (const auto& [at, home] : homes_) {
        const auto is_there = [&, buffer = home.buffer](const auto& entry) {
          return entry.second.buffer == buffer;
        };
        if (!forwarded(at) || passed()[*forwarded(at)] != value || llvm::any_of(results_, is_there))
          continue;
        results_[result] = home;
        set_by_test_.insert(at);
        break;
      }
      if (results_.contains(result)) continue;
      results_[result] = body_.add_private(scalar_type(value.getType(), loop_), {},
                                           induction_.trips ? body_.depth() : 0, graph_.domain);
      kept_apart_.push_back(result);
    }
  }

  /// One iteration, whose test may fail.
  OrRefusal<void> tested_iteration(const std::optional<isl::pw_aff>& turns,
                                   const std::optional<Element>& flag) {
    const Scalar alive = flag ? body_.load(*flag) : graph_.integer(1, ir::Type::I1);
    OrRefusal<Scalar> holds;
    OrRefusal<void> done;
    const auto run = [&] {
      holds = test(turns);
      done = holds.and_then([&](Scalar goes_on) { return check_test(goes_on, turns); });
      if (!done) return;
      for (const std::size_t result : kept_apart_)
        body_.store(results_[result], scope_.scalar(passed()[result]));
      body_.branch(*holds, [&] { done = advance(turns); }, [] {});
    };
    body_.only_if(flag ? alive : body_.reached(), run);
    if (!done) return done;
    const Scalar goes_on = flag ? graph_.apply(OpKind::And, alive, *holds) : *holds;
    for (const auto& [at, home] : homes_) {
      const Scalar next = scope_.scalar(loop_.getYieldOp().getOperand(at));
      const Scalar old = scope_.scalar(loop_.getBeforeArguments()[at]);
      const Scalar changes = set_by_test_.contains(at) ? alive : goes_on;
      if (flag) {
        update(body_, home, old, next, changes);
      } else {
        body_.branch(changes, [&, &home = home] { body_.store_private(home, next); }, [] {});
      }
    }
    if (flag) {
      body_.store_exit(*flag, goes_on);
      body_.events.back().ends_loop =
          !turns || value_range(*induction_.trips, graph_.domain).second.gt(kLongestWithoutExit);
    }
    return {};
  }

  OrRefusal<void> check_test(Scalar holds, const std::optional<isl::pw_aff>& turns) {
    if (!turns) return {};
    const isl::set early = graph_.domain.intersect(turns->lt_set(*induction_.trips));
    const isl::set possible = graph_.domain.intersect(graph_.possible(holds));
    return expect(possible.is_subset(early) &&
                  (!induction_.is_exact || (graph_[holds].holds && early.is_subset(possible))));
  }

  OrRefusal<void> with_last_test() {
    place_results();
    const std::optional<Element> flag =
        induction_.is_exact ? std::nullopt : std::optional(new_flag(body_));
    OrRefusal<void> done;
    if (induction_.trips) {
      done = for_turns(induction_.trips->add_constant(1), [&](const isl::pw_aff& turns) {
        return tested_iteration(turns, flag).map([&] { note_last_values(turns); });
      });
    } else {
      open_loop(body_, [&] { done = tested_iteration(std::nullopt, flag); });
    }
    if (!done) return done;
    for (const auto [result, value] : llvm::enumerate(passed())) {
      const mlir::Value own = loop_.getResult(result);
      if (is_buffer(value)) {
        scope_.pass(value, own);
      } else if (last_values_.contains(result)) {
        scope_.scalars[own] = graph_.index(last_values_[result], scalar_type(own.getType(), loop_));
      } else if (results_.contains(result)) {
        scope_.scalars[own] = body_.load(results_[result]);
        if (!flag) body_.carried.push_back({results_[result].buffer, scope_.scalar(own)});
      }
    }
    return {};
  }

  /// A result that the counters decide needs no place.
  void note_last_values(const isl::pw_aff& turns) {
    const isl::set last = graph_.domain.intersect(turns.eq_set(*induction_.trips));
    for (const std::size_t result : kept_apart_) {
      const std::optional<isl::pw_aff>& form = graph_[scope_.scalar(passed()[result])].unwrapped();
      if (!form || !induction_.is_exact || last.is_empty()) continue;
      const isl::space line = isl::space::unit(last.ctx()).add_unnamed_tuple(1);
      const isl::set values = last.intersect(poly::parameter("last").eq_set(*form))
                                  .project_out_param(counter_name(body_.depth() - 1));
      last_values_[result] =
          poly::least(values.unbind_params(poly::as_parameters(line, {"last"})), 0);
      std::erase_if(body_.events, [&](const Event& event) {
        return event.kind == Event::Kind::Store && event.target.buffer == results_[result].buffer;
      });
    }
  }

  Scope& scope_;
  Body& body_;
  Graph& graph_;
  scf::WhileOp loop_;
  const Induction& induction_;
  const BlockImporter& import_;
  std::map<std::size_t, isl::pw_aff> starts_;  ///< By carried value, like the next two.
  std::map<std::size_t, Element> homes_;
  std::set<std::size_t> set_by_test_;       ///< Their homes change even where the test fails.
  std::map<std::size_t, Element> results_;  ///< By result, like the next two.
  std::vector<std::size_t> kept_apart_;
  std::map<std::size_t, isl::pw_aff> last_values_;
  bool wraps_ = false;
};

/// The next value of a counter. It stops at the bound where a whole step would overflow.
Scalar stepped(Graph& graph, Scalar counter, Scalar step, Scalar upper) {
  if (graph.constant(step) == 1) return graph.apply(OpKind::Add, counter, step);
  return graph.apply(OpKind::Add, counter,
                     graph.apply(OpKind::Umin, step, graph.apply(OpKind::Sub, upper, counter)));
}

}  // namespace

OrRefusal<bool> import_while(Scope& scope, scf::WhileOp loop, const Induction& induction,
                             const BlockImporter& import) {
  WhileImporter importer(scope, loop, induction, import);
  const OrRefusal<void> done = scope.body.attempt([&] { return importer.run(); });
  if (importer.wraps()) return false;
  return done.map([] { return true; });
}

OrRefusal<void> import_open_for(Scope& scope, mlir::Operation* loop, Scalar lower, Scalar upper,
                                Scalar step, const BlockImporter& import) {
  Body& body = scope.body;
  Graph& graph = body.graph;
  mlir::Block& content = loop->getRegion(0).front();
  const mlir::ValueRange yielded = content.getTerminator()->getOperands();
  const Element counter = new_scalar(body, graph[lower].type);
  body.store_private(counter, lower);
  std::map<std::size_t, Element> homes;
  for (const auto [at, initial] :
       llvm::enumerate(loop->getOperands().take_back(loop->getNumResults()))) {
    if (is_buffer(initial)) {
      if (yielded[at] != content.getArgument(at + 1)) return refuse("{}", kSwapsBuffers);
      scope.pass({initial, initial}, {content.getArgument(at + 1), loop->getResult(at)});
      continue;
    }
    homes[at] = new_scalar(body, graph[scope.scalar(initial)].type);
    body.store_private(homes[at], scope.scalar(initial));
  }
  const Element flag = new_flag(body);
  OrRefusal<void> done;
  open_loop(body, [&] {
    const Scalar variable = scope.scalars[content.getArgument(0)] = body.load(counter);
    for (const auto& [at, home] : homes)
      scope.scalars[content.getArgument(at + 1)] = body.load(home);
    const Scalar runs =
        graph.apply(OpKind::And, body.load(flag), graph.apply(OpKind::Lt, variable, upper));
    body.only_if(runs, [&] { done = import(content); });
    if (!done) return;
    for (const auto& [at, home] : homes)
      update(body, home, scope.scalar(content.getArgument(at + 1)), scope.scalar(yielded[at]),
             runs);
    update(body, counter, variable, stepped(graph, variable, step, upper), runs);
    body.store_exit(flag, runs);
  });
  return done.map([&] {
    for (const auto& [at, home] : homes) scope.scalars[loop->getResult(at)] = body.load(home);
  });
}

}  // namespace synapse::frontend
