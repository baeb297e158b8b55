#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/passes/flatten/values.h"
#include "compiler/schedule/tree.h"

// Runs a nest of loops on symbols. The head of each innermost loop is a **stop**. Every cycle
// passes one, so the paths from a stop to the next ones form a tree, which one iteration can hold.
namespace synapse::compiler::flatten {

/// The values that scalars have been given, by buffer. The nest's counters are scalars too.
using Scalars = std::map<int, int>;

struct Write {
  ir::Access target;
  int value = 0;
  int condition = 0;
  std::string source;
  bool ends_loop = false;
};

/// A test with the paths for true and for false, or else the end of a path.
struct Path {
  int test = -1;
  std::vector<Path> branches;
  int stop = -1;  ///< -1 where it leaves the nest.
  Scalars scalars;
};

/// The parameter that stands for a loop's counter in the affine functions of `Values`.
isl::multi_id counter_ids(const isl::space& space);

/// With a stop at every head, an iteration is shorter, and each outer loop's takes one more.
enum class Stops : std::uint8_t { AtInnermostLoops, AtEveryLoop };

class Walker {
 public:
  /// Adds a buffer for each counter. `depth` loops stand around the nest, and keep their counters.
  Walker(ir::Kernel& kernel, const poly::TreeNode& nest, int depth, const std::string& prefix,
         Values& values, Stops stops);

  int stops() const { return static_cast<int>(heads_.size()); }
  /// The buffers that `Scalars` may hold.
  const std::set<int>& scalars() const { return scalars_; }
  /// The scalars that say whether data has ended a loop around the stop.
  std::set<int> flags_at(int stop) const;
  /// A scalar's value before the nest.
  int untouched(int buffer);

  /// The paths from a stop, or from the start for -1. Their writes happen only where `context`
  /// holds.
  Path walk(int stop, Scalars scalars, int context, std::vector<Write>& writes);

 private:
  struct Loop {
    int depth = 0;
    int head = 0;  ///< Its first instruction, like the next.
    int latch = 0;
    int stop = -1;
    int counter = -1;  ///< A buffer, like the next; an open loop has none.
    int flag = -1;
    isl::pw_aff first;
    isl::set repeats;
    isl::set visited;
  };
  struct Instruction {
    enum class Kind : std::uint8_t { Statement, Enter, Latch };
    Kind kind = Kind::Statement;
    int number = 0;          ///< Of the statement or the loop.
    std::vector<int> loops;  ///< Those around it; of a latch, its own too.
  };
  struct State {
    Scalars scalars;
    int context = 0;
    const Instruction* at = nullptr;
    std::vector<Write>* writes = nullptr;
  };

  void add_instructions(const poly::TreeNode& node, std::vector<int> loops,
                        const std::string& prefix);
  Loop make_loop(const poly::TreeNode& node, const std::vector<int>& around) const;
  isl::set visited(const std::vector<int>& loops) const;
  Path follow(int position, State state);
  Path enter(int loop, State state);
  void run(const ir::Statement& statement, State& state);
  int read(const ir::Access& access, const State& state, int context);
  int scalar(int buffer, const State& state, int context);
  ir::Access locate(const ir::Access& access, const std::vector<int>& operands,
                    const isl::set& domain, const State& state);
  bool moves(const isl::pw_aff& function) const;
  int computed(const isl::pw_aff& function, const isl::set& known, const State& state);
  int member(const isl::set& set, const isl::set& known, const State& state);
  int evaluate(const isl::ast_expr& expression, const State& state);
  int combine(isl_ast_expr_op_type operation, int a, int b);

  ir::Kernel& kernel_;
  int depth_;
  Values& values_;
  Stops stops_;
  isl::set outer_;
  std::vector<Instruction> instructions_;
  std::vector<Loop> loops_;
  std::vector<int> heads_;  ///< By stop: its loop.
  std::set<int> scalars_;
};

}  // namespace synapse::compiler::flatten
