#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/frontend/mlir/input/graph.h"

// A function as the list of its memory accesses in text order, on its way to statements.
namespace synapse::frontend {

/// Refuses loops that nest too deeply.
void check_loop_depth(std::size_t depth);

struct Storage {
  ir::Type type = ir::Type::I32;
  ir::Shape shape;
  ir::Buffer::Role role = ir::Buffer::Role::Temporary;
  std::vector<std::byte> contents;
  std::vector<int> loops;  ///< Of a private temporary: those that its first dimensions follow.
};

struct Event {
  enum class Kind : std::uint8_t { Load, Store, Program };

  Kind kind = Kind::Load;
  std::vector<int> loops;  ///< A number for each loop around it, outermost first.
  isl::set domain;
  Scalar value{};  ///< The `Read` of a load, or what a store writes.
  Element target;
  std::optional<Scalar> condition;  ///< Where data decides whether it happens.
  std::vector<int> buffers;         ///< Those of a program, which may read and write them all.
  std::string source;               ///< As `file:line`.
  bool ends_loop = false;           ///< As in `ir::Statement`, like the next.
  bool is_scratch = false;
};

/// A value that a loop carries, in a temporary of its own.
struct Carried {
  int buffer = 0;
  Scalar result{};  ///< The read after the loop.
};

/// A loop bound that comes from data, and the size that it must not pass.
struct DataBound {
  Scalar bound{};
  Scalar size{};
  isl::set domain;
};

class Body {
 public:
  Graph graph;
  std::vector<Storage> buffers;
  std::vector<Event> events;
  std::vector<Carried> carried;  ///< Inner loops first.
  std::vector<DataBound> data_bounds;
  std::set<int> open_loops;
  std::string source;  ///< The `file:line` that new events get.

  int add_buffer(Storage storage);
  /// A new buffer with `shape` for each iteration of the `depth` loops around `domain`, and the
  /// subscripts of the current one. Outer loops share a place where it would be too large.
  Element add_private(ir::Type type, const ir::Shape& shape, std::size_t depth,
                      const isl::set& domain);
  /// The same inside the given loops.
  Element add_private(ir::Type type, const ir::Shape& shape, const std::vector<int>& loops,
                      const isl::set& domain);

  /// These add an event at the current point.
  Scalar load(Element element);
  void store(Element element, Scalar value);
  /// A private temporary is written whatever the data's conditions are, where that is safe.
  void store_private(Element element, Scalar value);
  /// Writes the flag that says whether the innermost loop goes on.
  void store_exit(const Element& flag, Scalar goes_on);
  void run_program(std::vector<int> program_buffers);

  /// Refuses bounds that `loop` cannot take.
  OrRefusal<void> check_bounds(Scalar lower, Scalar upper) const;
  /// Calls `content` with the induction variable, inside a new loop.
  void loop(Scalar lower, Scalar upper, std::int64_t step,
            const std::function<void(Scalar)>& content);
  void branch(Scalar condition, const std::function<void()>& if_true,
              const std::function<void()>& if_false);

  /// Calls `content` with `condition` in the place of the data's conditions, which it must imply.
  void only_if(Scalar condition, const std::function<void()>& content);
  /// Whether the data's conditions hold at the current point.
  Scalar reached();

  /// Calls `work`. Where that refuses, the body is left as it was.
  OrRefusal<void> attempt(const std::function<OrRefusal<void>()>& work);
  /// The same for work that throws. It is defined in `compat/`.
  void all_or_nothing(const std::function<void()>& work);

  std::size_t depth() const { return loops_.size(); }
  int innermost_loop() const { return loops_.back(); }
  bool is_conditional() const { return condition_.has_value(); }

  /// What a load or a store accesses.
  const Element& element(const Event& event) const;
  bool is_same(const Element& a, const Element& b) const;
  /// Whether `value` needs a read with a subscript from data, which only a condition may keep in
  /// bounds.
  bool reads_indirectly(Scalar value) const;
  /// Whether `event` may touch `place`, as it is at some point of `domain`.
  bool may_touch(const Event& event, const Element& place, const isl::set& domain) const;

 private:
  Event here(Event::Kind kind) const;
  void merge_branches(Scalar condition, std::size_t first, std::size_t middle,
                      Scalar true_condition, Scalar false_condition);

  std::vector<int> loops_;
  int loop_count_ = 0;
  std::optional<Scalar> condition_;
};

}  // namespace synapse::frontend
