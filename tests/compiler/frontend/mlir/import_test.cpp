#include "compiler/frontend/mlir/import.h"

#include <gmock/gmock.h>
#include <isl/version.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <limits>
#include <random>
#include <sstream>

#include "compiler/ir/query.h"
#include "compiler/ir/reference.h"
#include "support/error.h"
#include "support/files.h"

namespace synapse::frontend {
namespace {

using Bytes = std::vector<std::byte>;
using Role = ir::Buffer::Role;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Source file(const std::string& path) { return {read_file(path), path}; }

Function import(const std::string& text, const ImportOptions& options = {}) {
  return import_unmapped({text, "k.mlir"}, arch::Architecture(), options);
}

template <typename T>
Bytes bytes_of(const std::vector<T>& values) {
  const auto raw = std::as_bytes(std::span(values));
  return {raw.begin(), raw.end()};
}

std::vector<Bytes> seeded_data(const Function& function) {
  std::mt19937 random(1);
  std::vector<Bytes> data;
  for (const ir::Buffer& buffer : function.buffers) {
    if (buffer.role != Role::Argument && buffer.role != Role::Result) break;
    const auto limit = function.index_limits.find(static_cast<int>(data.size()));
    Bytes& bytes = data.emplace_back();
    for (std::int64_t i = ir::element_count(ir::static_shape(buffer)); i > 0; --i) {
      std::int64_t value = static_cast<std::int64_t>(random() % 41) - 20;
      if (limit != function.index_limits.end()) value = static_cast<int>(random() % limit->second);
      if (buffer.role == Role::Result) value = 0;
      Bytes one = bytes_of<std::int64_t>({value});
      if (buffer.type == ir::Type::F32) one = bytes_of<float>({static_cast<float>(value) / 7});
      if (buffer.type == ir::Type::F64) one = bytes_of<double>({static_cast<double>(value) / 7});
      bytes.insert(bytes.end(), one.begin(), one.begin() + ir::byte_size(buffer.type));
    }
  }
  return data;
}

std::vector<ir::TensorView> views(const Function& function, std::vector<Bytes>& data) {
  std::vector<ir::TensorView> all;
  for (std::size_t i = 0; i < data.size(); ++i) {
    const ir::Buffer& buffer = function.buffers[i];
    all.push_back({buffer.type, ir::static_shape(buffer), data[i].data()});
  }
  return all;
}

/// The position of the first element that differs, where all NaNs are alike; or -1.
std::int64_t first_difference(ir::Type type, const Bytes& a, const Bytes& b) {
  const std::size_t size = ir::byte_size(type);
  const auto is_nan = [&](const std::byte* at) {
    return type == ir::Type::F32 && std::isnan(*reinterpret_cast<const float*>(at));
  };
  for (std::size_t i = 0; i < a.size(); i += size) {
    if (std::memcmp(&a[i], &b[i], size) != 0 && !(is_nan(&a[i]) && is_nan(&b[i]))) return i / size;
  }
  return -1;
}

/// Returns what both give.
std::vector<Bytes> expect_agreement(const Function& function, std::vector<Bytes> data) {
  const auto& kernel = std::get<ir::Kernel>(function.parts.at(0));
  ir::validate(kernel);
  std::vector<Bytes> expected = data;
  function.reference(views(function, expected), {});
  ir::evaluate(kernel, views(function, data));
  for (std::size_t i = 0; i < data.size(); ++i) {
    EXPECT_EQ(first_difference(function.buffers[i].type, data[i], expected[i]), -1)
        << function.buffers[i].name << " of\n"
        << ir::to_string(kernel);
  }
  return data;
}

TEST(Import, LinksOurIslAndNotTheCopyInLlvm) { EXPECT_THAT(isl_version(), HasSubstr("-GMP")); }

TEST(Import, EverySuiteKernelAgreesWithMlir) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("mappings/kernels")) {
    SCOPED_TRACE(entry.path());
    const Function function = import_unmapped(file(entry.path()), arch::Architecture());
    const std::vector<Bytes> data = seeded_data(function);
    EXPECT_NE(expect_agreement(function, data), data);
    ++count;
  }
  EXPECT_GE(count, 18);
}

TEST(Import, EveryCaseAgreesWithMlir) {
  const Source source = file("tests/compiler/frontend/mlir/cases.mlir");
  std::istringstream lines(source.text);
  int count = 0;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("func.func @")) continue;
    const std::string name = line.substr(11, line.find('(') - 11);
    SCOPED_TRACE(name);
    EXPECT_NO_THROW({
      const Function function = import_unmapped(source, arch::Architecture(), {.function = name});
      expect_agreement(function, seeded_data(function));
    });
    ++count;
  }
  EXPECT_GE(count, 15);
}

/// Applies each operation to all pairs of the values. They leave their result in %r.
template <typename T>
void expect_operations_agree(const std::string& type, const std::vector<T>& values,
                             const std::vector<std::string>& operations) {
  const std::string in = fmt::format("memref<{}x{}>", values.size(), type);
  const std::string out = fmt::format("memref<{0}x{0}x{1}>", values.size(), type);
  std::string text = "func.func @f(%x: " + in;
  std::string body;
  for (std::size_t i = 0; i < operations.size(); ++i) {
    text += fmt::format(", %y{}: {}", i, out);
    body += fmt::format(
        "affine.for %i = 0 to {0} {{ affine.for %j = 0 to {0} {{\n"
        "%a = affine.load %x[%i] : {1}\n%b = affine.load %x[%j] : {1}\n{2}\n"
        "affine.store %r, %y{3}[%i, %j] : {4} }} }}\n",
        values.size(), in, operations[i], i, out);
  }
  const Function function = import(text + ") {\n" + body + "return }");
  std::vector<Bytes> data = seeded_data(function);
  data[0] = bytes_of(values);
  expect_agreement(function, data);
}

template <typename T>
void expect_integers_agree(const std::string& type) {
  std::vector<std::string> operations;
  for (const char* name :
       {"addi", "subi", "muli", "divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi",
        "ceildivui", "minsi", "maxsi", "minui", "maxui", "xori", "shli", "shrsi", "shrui"}) {
    operations.push_back(fmt::format("%r = arith.{} %a, %b : {}", name, type));
  }
  for (const char* test : {"eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"}) {
    operations.push_back(fmt::format(
        "%c = arith.cmpi {0}, %a, %b : {1}\n%r = arith.extsi %c : i1 to {1}", test, type));
  }
  using Limits = std::numeric_limits<T>;
  expect_operations_agree<T>(type, {0, 1, -1, 2, -7, 9, 33, Limits::min(), Limits::max()},
                             operations);
}

TEST(Import, IntegerOperationsAgreeOnEdgeValues) {
  expect_integers_agree<std::int8_t>("i8");
  expect_integers_agree<std::int32_t>("i32");
}

TEST(Import, FloatOperationsAgreeOnEdgeValues) {
  std::vector<std::string> operations = {
      "%n = arith.fptosi %a : f32 to i32\n%r = arith.sitofp %n : i32 to f32",
      "%n = arith.fptoui %a : f32 to i32\n%r = arith.uitofp %n : i32 to f32"};
  for (const char* name : {"subf", "divf", "minimumf", "maximumf", "minnumf", "maxnumf"}) {
    operations.push_back(fmt::format("%r = arith.{} %a, %b : f32", name));
  }
  for (const char* test : {"oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge",
                           "ult", "ule", "une", "uno"}) {
    operations.push_back(
        fmt::format("%c = arith.cmpf {}, %a, %b : f32\n%r = arith.uitofp %c : i1 to f32", test));
  }
  expect_operations_agree<float>("f32", {0.0F, -0.0F, 1.5F, -3e9F, 1e-40F, INFINITY, NAN},
                                 operations);
}

TEST(Import, AReductionThatIsOnlyStoredNeedsNoTemporary) {
  for (const char* name : {"dot", "gemv", "max_pool", "syrk"}) {
    const ir::Kernel kernel = import_kernel(file(fmt::format("mappings/kernels/{}.mlir", name)));
    EXPECT_EQ(kernel.statements.size(), 2U) << name;
    EXPECT_NE(kernel.buffers.back().role, Role::Temporary) << name;
  }
}

TEST(Import, ATemporaryHasAPlaceForEachOuterIteration) {
  const ir::Kernel kernel = import_kernel(file("mappings/kernels/atax.mlir"));
  EXPECT_THAT(ir::static_shape(kernel.buffers.back()), ElementsAre(38));
  EXPECT_THAT(ir::index_names(kernel.statements.back()), ElementsAre("i", "j"));
}

TEST(Import, TwoBranchesThatStoreToOneElementAreASelect) {
  const ir::Kernel kernel = import_kernel(file("mappings/kernels/relu.mlir"));
  ASSERT_EQ(kernel.statements.size(), 1U);
  EXPECT_FALSE(kernel.statements[0].condition);
  EXPECT_EQ(kernel.statements[0].ops.back().kind, ir::OpKind::Select);
}

TEST(Import, AStatementNamesTheLineOfItsStoreOrLinalgOperation) {
  const Function function = import(R"(func.func @f(%x: memref<4xi32>, %v: i32) -> i32 {
    linalg.fill ins(%v : i32) outs(%x : memref<4xi32>)
    affine.for %i = 0 to 2 {
      %twice = arith.addi %v, %v : i32
      affine.store %twice, %x[%i] : memref<4xi32>
    }
    return %v : i32
  })");
  std::vector<std::string> lines;
  for (const ir::Statement& statement : std::get<ir::Kernel>(function.parts.at(0)).statements) {
    lines.push_back(statement.source);
  }
  EXPECT_THAT(lines, ElementsAre("k.mlir:2", "k.mlir:5", "k.mlir:7"));
}

constexpr const char* kSized = R"(func.func @f(%n: i32, %x: memref<?x2xi32>) {
  %count = arith.index_cast %n : i32 to index
  affine.for %i = 0 to %count {
    affine.store %n, %x[%i, 1] : memref<?x2xi32>
  }
  return
})";

TEST(Import, GivenArgumentsBindSizesAndBounds) {
  Bytes three = bytes_of<int>({3});
  const ir::TensorView count{ir::Type::I32, {}, three.data()};
  const auto with_shape = [&](const ir::Shape& shape) {
    return import(kSized, {.given = {{0, count}, {1, {ir::Type::I32, shape}}}});
  };
  EXPECT_THAT(expect_agreement(with_shape({4, 2}), {three, Bytes(32)})[1],
              bytes_of<int>({0, 3, 0, 3, 0, 3, 0, 0}));
  EXPECT_THAT([&] { with_shape({4, 3}); }, ThrowsMessage<UserError>(HasSubstr("shape (4, 3)")));
  EXPECT_THAT(
      [&] { with_shape({2, 2}); },
      ThrowsMessage<UserError>(HasSubstr("k.mlir:4: out of bounds: subscript 0 reaches 2")));
  EXPECT_THAT([&] { import(kSized); }, ThrowsMessage<UserError>(HasSubstr("--in 0=")));
  EXPECT_THAT([&] { import(kSized, {.given = {{0, count}}}); },
              ThrowsMessage<UserError>(HasSubstr("--in 1=")));
}

TEST(Import, ElidedWeightsAreSeededWithAWarning) {
  const std::string text = R"(func.func @f() -> tensor<16xf32> {
    %w = arith.constant dense_resource<__elided__> : tensor<16xf32>
    return %w : tensor<16xf32>
  })";
  const auto weights = [&](std::uint64_t seed) {
    const Function function = import(text, {.seed = seed});
    EXPECT_THAT(function.warnings, ElementsAre(AllOf(HasSubstr("k.mlir:2"), HasSubstr("elided"))));
    return expect_agreement(function, seeded_data(function));
  };
  EXPECT_EQ(weights(1), weights(1));
  EXPECT_NE(weights(1), weights(2));
}

TEST(Import, TheReferenceNamesAnAccessOutOfBounds) {
  const Function function =
      import_unmapped(file("mappings/kernels/spmv.mlir"), arch::Architecture());
  EXPECT_THAT(function.index_limits, ElementsAre(std::pair(0, 128L), std::pair(1, 96L)));
  std::vector<Bytes> data = seeded_data(function);
  data[1] = bytes_of(std::vector<int>(1024, -5));
  EXPECT_THAT(
      [&] { function.reference(views(function, data), {}); },
      ThrowsMessage<UserError>(HasSubstr("spmv.mlir:10: out of bounds: subscript 0 is -5")));
}

TEST(Import, ThePollCanStopTheReference) {
  const Function function = import(R"(func.func @f(%x: memref<i32>, %v: i32) {
    affine.for %i = 0 to 2000000000 {
      affine.for %j = 0 to 2000000000 { affine.store %v, %x[] : memref<i32> }
    }
    return
  })");
  std::vector<Bytes> data = seeded_data(function);
  EXPECT_THROW(function.reference(views(function, data), [] { throw std::range_error("stop"); }),
               std::range_error);
}

TEST(Import, AMarkAndWindowsLineEndsChangeNothing) {
  const Source clean = file("mappings/kernels/fir.mlir");
  std::string saved = "\xEF\xBB\xBF";
  for (const char c : clean.text) saved += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(ir::to_string(import_kernel({saved})), ir::to_string(import_kernel(clean)));
}

TEST(Import, RefusalsGiveTheLineAndTheCause) {
  const std::string start = "func.func @f(%x: memref<4xindex>) {\n%c = arith.constant 1 : index\n";
  const std::pair<std::string, std::string> cases[] = {
      {"", "k.mlir: there is no func.func"},
      {start + "%v = arith.frob", "k.mlir:3: custom op 'arith.frob' is unknown"},
      {start + "return }\nfunc.func @g() { return }", "--function: f, g"},
      {start + "%n = memref.extract_aligned_pointer_as_index %x : memref<4xindex> -> index\n"
               "memref.store %n, %x[%c] : memref<4xindex>\nreturn }",
       "k.mlir:3: memref.extract_aligned_pointer_as_index is not supported"},
      {start + "%y = memref.alloc() : memref<4xindex>\n"
               "%r:2 = affine.for %i = 0 to 65 iter_args(%a = %x, %b = %y) -> (memref<4xindex>, "
               "memref<4xindex>) {\nmemref.store %i, %a[%c] : memref<4xindex>\n"
               "affine.yield %b, %a : memref<4xindex>, memref<4xindex> }\n"
               "return }",
       "k.mlir:4: a loop that swaps buffers can run a fixed 64 times"},
      {"func.func @f(%x: memref<4xf80>) { return }", "k.mlir:1: type f80 is not supported"},
      {"func.func @f(%x: memref<4xi32, strided<[2]>>) { return }", "row-major"},
      {"func.func @f(%x: memref<99999x99999xi32>) { return }", "2^30 elements"},
      {"func.func @f() { call @g() : () -> ()\nreturn }\n"
       "func.func @g() { call @g() : () -> ()\nreturn }",
       "k.mlir:3: calls recurse"},
      {start + "taskflow.task @t will_reads(%x : memref<4xindex>) : (memref<4xindex>) -> () {\n"
               "taskflow.yield }\nreturn }",
       "k.mlir:3: 'taskflow.task' op needs a block argument"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { import(entry.first); }, ThrowsMessage<UserError>(HasSubstr(entry.second)));
  }
}

}  // namespace
}  // namespace synapse::frontend
