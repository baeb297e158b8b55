#include "compiler/frontend/c/text.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/raw_ostream.h>

#include <utility>

namespace synapse::frontend::c {
namespace {

std::string joined(std::span<const Named> values, bool as_types) {
  std::string text;
  for (const Named& value : values)
    text +=
        fmt::format("{}{}", text.empty() ? "" : ", ", as_types ? ir::name(value.type) : value.name);
  return text;
}

std::string with_types(std::span<const Named> values) {
  return values.empty() ? "" : fmt::format(" {} : {}", joined(values, false), joined(values, true));
}

std::string assigned(const Names& results) {
  return results.empty() ? "" : joined(results, false) + " = ";
}

}  // namespace

std::string string_literal(std::string_view text) {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printEscapedString(text, stream);
  return '"' + escaped + '"';
}

std::string dense_text(std::span<const std::byte> bytes) {
  return fmt::format(
      "dense<\"0x{}\">",
      llvm::toHex(llvm::StringRef(reinterpret_cast<const char*>(bytes.data()), bytes.size())));
}

void Text::move_to(const std::string& file, unsigned line) {
  if (line != 0 || location_.empty())
    location_ = fmt::format(" loc({}:{}:0)", string_literal(file), line);
}

Named Text::fresh(ir::Type type) { return {fmt::format("%{}", count_++), type}; }

Names Text::like(const Names& values) {
  Names made;
  for (const Named& value : values) made.push_back(fresh(value.type));
  return made;
}

void Text::line(const std::string& text) { text_ += fmt::format("{}{}\n", text, location_); }

Named Text::pure(const std::string& text, ir::Type type) {
  const auto [entry, is_new] = known_.try_emplace(text);
  if (is_new) {
    entry->second = fresh(type).name;
    line(fmt::format("{} = {}", entry->second, text));
  }
  return {entry->second, type};
}

std::string Text::as_index(const Named& value) {
  return pure(fmt::format("arith.index_cast {} : i32 to index", value.name), ir::Type::I32).name;
}

Named Text::constant(std::int64_t bits, ir::Type type) {
  const int width = type == ir::Type::I1 ? 1 : 8 * ir::byte_size(type);
  bits = width == 1 ? bits & 1 : llvm::SignExtend64(bits, width);
  const std::string number =
      ir::is_float(type)
          ? fmt::format("0x{:X}", bits & llvm::maskTrailingOnes<std::uint64_t>(width))
          : std::to_string(bits);
  Named made = pure(fmt::format("arith.constant {} : {}", number, ir::name(type)), type);
  made.constant = bits;
  return made;
}

Named Text::apply(std::string_view operation, const Named& a, const Named& b) {
  const bool is_logic = a.type == ir::Type::I1 && (operation == "andi" || operation == "ori");
  if (a.constant && !b.constant && (is_logic || operation == "addi" || operation == "muli"))
    return apply(operation, b, a);
  if (is_logic && b.constant) return (*b.constant != 0) == (operation == "andi") ? a : b;
  if (b.constant == 0 &&
      (operation == "addi" || operation == "shli" || operation == "shrui" || operation == "shrsi"))
    return a;
  if (b.constant == 1 && operation == "muli") return a;
  return pure(fmt::format("arith.{} {}, {} : {}", operation, a.name, b.name, ir::name(a.type)),
              a.type);
}

Named Text::compare(std::string_view predicate, const Named& a, const Named& b) {
  return pure(fmt::format("arith.cmp{} {}, {}, {} : {}", ir::is_float(a.type) ? 'f' : 'i',
                          predicate, a.name, b.name, ir::name(a.type)),
              ir::Type::I1);
}

Named Text::convert(std::string_view operation, const Named& value, ir::Type type) {
  if (value.type == type) return value;
  if (value.constant && (operation == "bitcast" || operation == "trunci"))
    return constant(*value.constant, type);
  return pure(fmt::format("arith.{} {} : {} to {}", operation, value.name, ir::name(value.type),
                          ir::name(type)),
              type);
}

Named Text::resize(const Named& value, ir::Type type, bool is_signed) {
  return convert(type < value.type ? "trunci" : is_signed ? "extsi" : "extui", value, type);
}

Named Text::select(const Named& condition, const Named& if_true, const Named& if_false) {
  if (if_true == if_false) return if_true;
  if (condition.constant) return *condition.constant != 0 ? if_true : if_false;
  if (if_true.type == ir::Type::I1 && if_false.constant == 0)
    return apply("andi", condition, if_true);
  if (if_true.type == ir::Type::I1 && if_true.constant == 1)
    return apply("ori", condition, if_false);
  if (if_true.type == ir::Type::I1 && if_true.constant == 0)
    return apply("andi", negation(condition), if_false);
  if (if_true.type == ir::Type::I1 && if_false.constant == 1)
    return apply("ori", negation(condition), if_true);
  return pure(fmt::format("arith.select {}, {}, {} : {}", condition.name, if_true.name,
                          if_false.name, ir::name(if_true.type)),
              if_true.type);
}

std::string Text::region(const std::function<Names()>& content, std::string_view terminator,
                         Names& given) {
  const llvm::SaveAndRestore outer_values(known_);
  const llvm::SaveAndRestore outer_location(location_);
  std::string outer = std::exchange(text_, {});
  given = content();
  line(terminator == "scf.condition" ? fmt::format("scf.condition({}){}", given[0].name,
                                                   with_types(std::span(given).subspan(1)))
                                     : fmt::format("{}{}", terminator, with_types(given)));
  return std::exchange(text_, std::move(outer));
}

Names Text::guarded(const Named& condition, const std::function<Names()>& content) {
  if (condition.constant == 1) return content();
  Names given;
  const std::string inside = region(content, "scf.yield", given);
  if (given.empty()) {
    line(fmt::format("scf.if {} {{\n{}}}", condition.name, inside));
    return {};
  }
  Names zeros;
  for (const Named& value : given) zeros.push_back(constant(0, value.type));
  Names results = like(given);
  line(fmt::format("{}scf.if {} -> ({}) {{\n{}}} else {{\nscf.yield{}\n}} {{synapse.guard}}",
                   assigned(results), condition.name, joined(given, true), inside,
                   with_types(zeros)));
  return results;
}

Names Text::repeat(const Names& initial, const std::function<Names(const Names&)>& test,
                   const std::function<Names(const Names&)>& step) {
  const Names carried = like(initial);
  Names given;
  const std::string before = region([&] { return test(carried); }, "scf.condition", given);
  const Names passed = like({given.begin() + 1, given.end()});
  const std::string after = region([&] { return step(passed); }, "scf.yield", given);
  std::vector<std::string> starts;
  std::vector<std::string> arguments;
  for (const auto [own, value] : llvm::zip(carried, initial))
    starts.push_back(own.name + " = " + value.name);
  for (const Named& value : passed)
    arguments.push_back(fmt::format("{}: {}", value.name, ir::name(value.type)));
  Names results = like(passed);
  line(fmt::format("{}scf.while ({}) : ({}) -> ({}) {{\n{}}} do {{\n^next({}):\n{}}}",
                   assigned(results), fmt::join(starts, ", "), joined(initial, true),
                   joined(passed, true), before, fmt::join(arguments, ", "), after));
  return results;
}

void Text::count_to(const Named& count, const std::function<void(const Named&)>& content) {
  const auto step = [&](const Names& at) {
    content(at[0]);
    return Names{apply("addi", at[0], constant(1))};
  };
  repeat(
      {constant(0)}, [&](const Names& at) { return Names{compare("slt", at[0], count), at[0]}; },
      step);
}

}  // namespace synapse::frontend::c
