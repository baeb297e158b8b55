#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/type.h"

namespace synapse::frontend::c {

/// A scalar of the MLIR that is being written.
struct Named {
  std::string name;
  ir::Type type = ir::Type::I32;
  std::optional<std::int64_t> constant;  ///< An integer's value, or a float's bits.

  bool operator==(const Named&) const = default;
};
using Names = std::vector<Named>;

/// As MLIR quotes a string.
std::string string_literal(std::string_view text);
std::string dense_text(std::span<const std::byte> bytes);

/// Writes a function's body. An operation with no effect is written once in a region.
class Text {
 public:
  const std::string& written() const { return text_; }
  void move_to(const std::string& file, unsigned line);

  Named fresh(ir::Type type);
  void line(const std::string& text);
  /// `%x = TEXT`, or the earlier value of the same text.
  Named pure(const std::string& text, ir::Type type);
  std::string as_index(const Named& value);

  Named constant(std::int64_t bits, ir::Type type = ir::Type::I32);
  Named truth(bool value) { return constant(value ? 1 : 0, ir::Type::I1); }
  /// An operation of `arith` whose operands and result have one type.
  Named apply(std::string_view operation, const Named& a, const Named& b);
  Named compare(std::string_view predicate, const Named& a, const Named& b);
  Named convert(std::string_view operation, const Named& value, ir::Type type);
  /// To an integer of another width.
  Named resize(const Named& value, ir::Type type, bool is_signed);
  Named select(const Named& condition, const Named& if_true, const Named& if_false);
  Named negation(const Named& value) { return apply("xori", value, truth(true)); }

  /// Runs `content` where the condition holds. Its results mean nothing elsewhere.
  Names guarded(const Named& condition, const std::function<Names()>& content);
  /// `test` gives the condition and then what it passes on. `step` gives the next values.
  Names repeat(const Names& initial, const std::function<Names(const Names&)>& test,
               const std::function<Names(const Names&)>& step);
  void count_to(const Named& count, const std::function<void(const Named&)>& content);

 private:
  /// The text of a region, which ends with `terminator` of what `content` gives.
  std::string region(const std::function<Names()>& content, std::string_view terminator,
                     Names& given);
  Names like(const Names& values);

  std::string text_;
  std::string location_;
  std::map<std::string, std::string> known_;
  int count_ = 0;
};

}  // namespace synapse::frontend::c
