#pragma once

#include <fmt/core.h>

#include <map>
#include <string>
#include <vector>

#include "compiler/backend/source/dialect.h"
#include "compiler/backend/source/storage.h"
#include "compiler/schedule/code.h"

namespace synapse::render {

/// Users' names get a suffix, so that none meets a keyword or another name.
inline constexpr const char* kSizeSuffix = "_size";
inline constexpr const char* kBufferSuffix = "_data";

/// What every part of the renderer writes with.
struct Printer {
  const ir::Kernel& kernel;
  const Dialect& dialect;
  std::vector<Storage> storage;
  poly::CodeWriter out;
  poly::ExprWriter expr{kSizeSuffix};
  bool shows_nan_bits = false;  ///< If so, every NaN that is computed must be the array's.

  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    out.line(fmt::format(format, std::forward<Args>(args)...));
  }
  template <typename... Args>
  void open(fmt::format_string<Args...> format, Args&&... args) {
    out.open(fmt::format(format, std::forward<Args>(args)...));
  }

  std::string buffer_name(int buffer) const;
  std::string buffer_type(int buffer) const;
  std::string extent(int buffer, int dim) const;
  /// The number of elements stored, and at least 1.
  std::string element_count(int buffer) const;
  /// On the CPU: has the function return 1.
  void fail_unless(const std::string& condition);
};

/// In parentheses, unless it is a name or a number.
std::string grouped(const std::string& expression);

/// A counter, which runs from 0 to below its extent.
struct Axis {
  std::string name;
  std::string extent;
};

/// On a GPU: opens a loop over the axes' points, the last one fastest, in which this work-group
/// or thread takes the point `first`, and then every `stride`th.
void open_shared_loop(Printer& printer, const std::vector<Axis>& axes, const std::string& counter,
                      const std::string& first, const std::string& stride);

/// Writes one instance of a statement, once its indices are bound to values in its domain.
class StatementPrinter {
 public:
  StatementPrinter(Printer& printer, const ir::Statement& statement);

  const std::string& index_name(int dim) const { return indices_[dim]; }
  void bind(int dim, const std::string& value);

  std::string element(const ir::Access& access) const;
  /// The element, or 0 outside the buffer.
  std::string read(const ir::Access& access) const;

  /// `given` has expressions to use in place of some operations; an empty one leaves it out.
  void operations(const std::map<int, std::string>& given = {});
  void write();
  /// Leaves the innermost loop if the element that was written is false.
  void leave_unless_true();

 private:
  std::string affine(const isl::pw_aff& function) const;
  std::vector<std::string> bounds_checks(const ir::Access& access) const;

  Printer& printer_;
  const ir::Statement& statement_;
  std::vector<std::string> indices_;
  isl::multi_id ids_;
  isl::set known_;
};

}  // namespace synapse::render
