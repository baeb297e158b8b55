#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>
#include <utility>

namespace synapse {
namespace {

std::string trimmed(std::string_view text) { return boost::trim_copy(std::string(text)); }

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i <= to.size(); ++i) {
      const std::size_t replaced = diagonal + (letter != to[i - 1] ? 1 : 0);
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, replaced}));
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  boost::split(parts, text, boost::is_any_of(separators));
  for (std::string& part : parts) boost::trim(part);
  return parts;
}

std::string normalized(std::string_view word) {
  std::string result;
  for (unsigned char letter : trimmed(word)) {
    result += letter == ' ' || letter == '-' ? '_' : static_cast<char>(std::tolower(letter));
  }
  return result;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  const std::string word = trimmed(text);
  text = word;
  if (text.starts_with('+')) text.remove_prefix(1);
  const char* end = text.end();
  const auto took_all = [&](std::from_chars_result result) {
    return result.ec == std::errc{} && result.ptr == end;
  };
  if (std::int64_t whole = 0; took_all(std::from_chars(text.begin(), end, whole))) return whole;
  // Some write a thousand as 1.000, so that is not taken for 1.
  if (text.ends_with(".000")) return std::nullopt;
  double real = 0;
  if (!took_all(std::from_chars(text.begin(), end, real))) return std::nullopt;
  if (real != std::floor(real) || std::abs(real) > 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(real);
}

std::optional<std::vector<std::int64_t>> parse_sizes(std::string_view text) {
  std::vector<std::int64_t> sizes;
  for (const std::string& part : split(text, "xX")) {
    const std::optional<std::int64_t> size = parse_integer(part);
    if (!size || *size < 1) return std::nullopt;
    sizes.push_back(*size);
  }
  return sizes;
}

std::string suggest(std::string_view word, const std::vector<std::string>& choices) {
  const auto distance = [&](const std::string& choice) { return edit_distance(word, choice); };
  const auto best = std::ranges::min_element(choices, {}, distance);
  if (best != choices.end() && distance(*best) <= std::max<std::size_t>(2, word.size() / 3) &&
      distance(*best) < word.size()) {
    return fmt::format("did you mean '{}'?", *best);
  }
  return fmt::format("the choices are {}", fmt::join(choices, ", "));
}

}  // namespace synapse
