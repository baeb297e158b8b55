#include "driver/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/error.h"
#include "support/text.h"

namespace synapse::driver {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr std::size_t kAlignment = 64;

ir::Type parse_type(std::string_view descriptor, const std::string& origin) {
  std::string code(descriptor.substr(std::min<std::size_t>(1, descriptor.size())));
  std::ranges::replace(code, 'u', 'i');
  for (int number = 0; number < ir::kTypeCount; ++number) {
    const auto type = static_cast<ir::Type>(number);
    if (numpy_descriptor(type).substr(1) == code) return type;
  }
  throw UserError(
      "{} has the element type '{}'; give booleans, integers or floats of up to 64 bits, as with "
      "array.astype(np.float32)",
      origin, descriptor);
}

/// The header is a Python dictionary. This is what follows a key, up to any of `ends`.
std::string header_field(std::string_view header, std::string_view key, std::string_view ends,
                         const std::string& origin) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) {
    throw UserError("{} is damaged: its header has no '{}'", origin, key);
  }
  std::string value = split(header.substr(colon + 1), ends).front();
  std::erase_if(value, [](char letter) { return std::strchr("'\"(", letter) != nullptr; });
  return value;
}

ir::Shape parse_shape(const std::string& text, const std::string& origin) {
  ir::Shape shape;
  for (const std::string& part : split(text, ",L")) {
    if (part.empty()) continue;
    const std::optional<std::int64_t> size = parse_integer(part);
    if (!size || *size < 0) throw UserError("{} is damaged: its shape is ({})", origin, text);
    shape.push_back(*size);
  }
  return shape;
}

Tensor to_row_major(const Tensor& columns) {
  Tensor rows = zeros(columns.type, columns.shape);
  const int size = ir::byte_size(rows.type);
  const std::int64_t count = ir::element_count(rows.shape);
  for (std::int64_t from = 0; from < count; ++from) {
    std::int64_t to = 0;
    std::int64_t rest = from;
    for (std::int64_t extent : rows.shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&rows.bytes[to * size], &columns.bytes[from * size], size);
  }
  return rows;
}

}  // namespace

std::string numpy_descriptor(ir::Type type) { return numpy_descriptor(type, false); }

std::string numpy_descriptor(ir::Type type, bool is_unsigned) {
  char kind = ir::is_float(type) ? 'f' : is_unsigned ? 'u' : 'i';
  if (type == ir::Type::I1) kind = 'b';
  if (type == ir::Type::BF16) kind = 'V';
  return fmt::format("{}{}{}", ir::byte_size(type) == 1 ? '|' : '<', kind, ir::byte_size(type));
}

std::string_view numpy_name(ir::Type type) {
  constexpr std::string_view kNames[] = {"bool_",   "int8",    "int16",    "int32",  "int64",
                                         "float32", "float64", "bfloat16", "float16"};
  return kNames[static_cast<int>(type)];
}

Array make_array(std::string_view descriptor, const ir::Shape& shape, std::string_view bytes,
                 const std::string& origin) {
  const ir::Type type = parse_type(descriptor, origin);
  const int size = ir::byte_size(type);
  double expected = size;
  for (std::int64_t extent : shape) expected *= static_cast<double>(extent);
  if (expected != static_cast<double>(bytes.size())) {
    throw UserError("{} is truncated or damaged: {} takes {} bytes, and it holds {}", origin,
                    describe(type, shape), expected, bytes.size());
  }
  const auto data = std::as_bytes(std::span(bytes));
  Array array{{type, shape, {data.begin(), data.end()}}, descriptor[1] == 'u'};
  if (descriptor[0] == '>') {
    for (auto at = array.tensor.bytes.begin(); at != array.tensor.bytes.end(); at += size) {
      std::reverse(at, at + size);
    }
  }
  return array;
}

Array parse_npy(std::string_view file, const std::string& origin) {
  constexpr std::size_t kLengthAt = kNpyMagic.size() + 2;
  if (!file.starts_with(kNpyMagic) || file.size() < kLengthAt + 4) {
    throw UserError("{} is not a .npy file; write one array with np.save(FILE, array)", origin);
  }
  const std::size_t length_bytes = file[kNpyMagic.size()] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &file[kLengthAt], length_bytes);
  file.remove_prefix(kLengthAt + length_bytes);
  if (length > file.size()) throw UserError("{} is truncated in its header", origin);

  const auto field = [&](std::string_view key, std::string_view ends) {
    return header_field(file.substr(0, length), key, ends, origin);
  };
  const std::string descriptor = field("descr", ",}");
  Array array =
      make_array(descriptor, parse_shape(field("shape", ")"), origin), file.substr(length), origin);
  if (field("fortran_order", ",}") == "True") array.tensor = to_row_major(array.tensor);
  return array;
}

std::string to_npy(const ir::TensorView& view) { return to_npy(view, false); }

std::string to_npy(const ir::TensorView& view, bool is_unsigned) {
  if (view.type == ir::Type::BF16) return to_npy(widened(view).view());
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   numpy_descriptor(view.type, is_unsigned),
                                   fmt::join(view.shape, ", "), view.shape.size() == 1 ? "," : "");
  header.append(kAlignment - 1 - (kNpyMagic.size() + 4 + header.size()) % kAlignment, ' ') += '\n';
  std::string file(kNpyMagic);
  file += {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  file += header;
  return file.append(reinterpret_cast<const char*>(view.data), bytes_of(view).size());
}

}  // namespace synapse::driver
