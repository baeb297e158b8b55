#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "compiler/ir/interpreter/lanes.h"
#include "compiler/ir/interpreter/loops.h"
#include "compiler/ir/interpreter/watcher.h"

namespace synapse::ir::interpreter {

struct Storage {
  TensorView view;
  bool written = false;
  std::vector<std::byte> owned;  ///< What `view` points to, where the caller gave none.
  std::vector<double> errors;    ///< Of each element, where they are kept.
  /// Of an unwritten buffer: copies in which the dimension that is the key comes last.
  std::map<int, std::vector<std::byte>> transposed;
};

/// Runs one site's statement along its innermost loop. Instances that cannot see each other's
/// writes go through each operation together, which changes no bit of the result.
class Runner {
 public:
  /// `counter` goes up by `step` from one instance to the next. A `lenient` runner refuses no
  /// subscript: a read outside its buffer gives 0, and such a write is dropped.
  Runner(const Kernel& kernel, const Site& site, std::vector<Storage>& storage, int counter,
         std::int64_t step, bool keep_errors, Watcher* watcher = nullptr, bool lenient = false);

  /// At most `kLanes` instances, from the counters' values on.
  void run(Counters& counters, int count);

 private:
  struct Cursor {
    const Access* access = nullptr;
    const std::vector<Expr>* subscripts = nullptr;
    Storage* storage = nullptr;
    std::byte* data = nullptr;
    Shape strides;
    std::optional<Shape> slopes;  ///< Of each subscript, where they all have one.
    std::vector<std::int64_t> offsets;
    Places places;
    bool is_target = false;  ///< It always names the element that is written.
  };

  Cursor cursor(const Access& access, const std::vector<Expr>& subscripts, Storage& storage) const;
  void prepare_step(int at, bool keep_errors);
  void find_reduction();
  bool locate_strided(Cursor& cursor, const Counters& counters, int count) const;
  void locate(Cursor& cursor, Counters& counters, int count);
  bool independent(const Counters& counters, int count);
  void read(int at, Counters& counters, int count);
  void index(int at, Counters& counters, int count);
  void evaluate(Counters& counters, int count, bool reduce);
  void check_reads(int lane) const;
  [[noreturn]] void refuse(const Cursor& cursor, int lane, std::string_view verb) const;
  void write(Counters& counters, int instances, bool folded);

  const Kernel& kernel_;
  const Site& site_;
  const Statement& statement_;
  int counter_;
  std::int64_t step_;
  std::vector<Lanes> values_;
  std::vector<Errors> errors_;
  std::vector<Step> steps_;
  std::vector<Cursor> reads_;  ///< By operation.
  Cursor target_;
  std::vector<int> own_reads_;  ///< The reads of the buffer that is written.
  std::optional<int> total_;    ///< Of a reduction: the value's operand that is the running total.
  bool strayed_ = false;        ///< An indirect read of this run left its buffer.
  Watcher* watcher_;
  std::vector<char> watched_;  ///< By operation.
  bool lenient_;
};

}  // namespace synapse::ir::interpreter
