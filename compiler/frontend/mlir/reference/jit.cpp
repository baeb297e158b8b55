#include "compiler/frontend/mlir/reference/jit.h"

#include <mlir-c/ExecutionEngine.h>
#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Support.h>

#include <csetjmp>
#include <cstring>
#include <exception>
#include <map>

#include "compiler/frontend/mlir/kernel/link.h"
#include "compiler/frontend/mlir/reference/defined_forms.h"
#include "compiler/frontend/mlir/reference/harness.h"

namespace synapse::frontend {
namespace {

constexpr std::string_view kToLlvm =
    "convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf,"
    "func.func(memref-expand),convert-math-to-llvm,convert-arith-to-llvm,"
    "finalize-memref-to-llvm{use-generic-functions},convert-func-to-llvm,convert-cf-to-llvm,"
    "convert-index-to-llvm,reconcile-unrealized-casts";
constexpr int kOptimisationLevel = 1;
constexpr std::uint64_t kTicksPerPoll = 1024;

/// What compiled code can reach through the host's functions.
struct Run {
  const Harness& harness;
  std::span<const KernelGraph> graphs;
  const std::function<void()>& poll;
  std::map<void*, std::vector<std::byte>> allocations;
  std::vector<std::byte*> bound;
  std::uint64_t ticks = 0;
  std::exception_ptr error;
  std::jmp_buf exit;
};

thread_local Run* current = nullptr;

/// An exception cannot unwind through compiled code, which has no destructors for a jump to skip.
template <typename Work>
void on_host(Work work) {
  try {
    work(*current);
    return;
  } catch (...) {
    current->error = std::current_exception();
  }
  std::longjmp(current->exit, 1);
}

void fault(std::int32_t site, std::int64_t index, std::int64_t size) {
  on_host([=](Run& run) {
    if (size < 0) throw UserError("{}", run.harness.sites[site]);
    throw UserError("{} is {} on the given data, and that dimension's size is {}",
                    run.harness.sites[site], index, size);
  });
}

void tick() {
  if (++current->ticks % kTicksPerPoll == 0 && current->poll) on_host([](Run& run) { run.poll(); });
}

void bind(std::byte* address) { current->bound.push_back(address); }

/// Zeroed, as the machine's temporaries are.
void* allocate_zeroed(std::size_t size) {
  void* address = nullptr;
  on_host([&](Run& run) {
    std::vector<std::byte> bytes(size + 1);
    address = bytes.data();
    run.allocations[address] = std::move(bytes);
  });
  return address;
}

void release(void* address) { current->allocations.erase(address); }

void program(std::int32_t number) {
  on_host(
      [=](Run& run) { run_on_host(run.graphs[number], std::exchange(run.bound, {}), run.poll); });
}

// LLVM divides 128 bits, as in the trip count of an i64 loop, by calls that it does not link.
template <typename Wide>
Wide divide(Wide dividend, Wide divisor) {
  return dividend / divisor;
}
template <typename Wide>
Wide modulo(Wide dividend, Wide divisor) {
  return dividend % divisor;
}

class Engine {
 public:
  explicit Engine(mlir::ModuleOp module)
      : engine_(mlirExecutionEngineCreate(wrap(module), kOptimisationLevel, 0, nullptr, false)) {
    if (mlirExecutionEngineIsNull(engine_)) throw InternalError("MLIR cannot compile the source");
    define("synapse_fault", fault);
    define("synapse_poll", tick);
    define("synapse_bind", bind);
    define("synapse_program", program);
    define("_mlir_memref_to_llvm_alloc", allocate_zeroed);
    define("_mlir_memref_to_llvm_free", release);
    define("__udivti3", divide<__uint128_t>);
    define("__divti3", divide<__int128_t>);
    define("__umodti3", modulo<__uint128_t>);
    define("__modti3", modulo<__int128_t>);
    for (const HostFunction& function : host_functions()) define(function.name, function.address);
  }
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() { mlirExecutionEngineDestroy(engine_); }

  void run(Run& state, std::vector<void*>& arguments) {
    const auto entry = reinterpret_cast<void (*)(void**)>(
        mlirExecutionEngineLookupPacked(engine_, wrap(llvm::StringRef("synapse_entry"))));
    if (entry == nullptr) throw InternalError("MLIR cannot link the source");
    Run* const outer = std::exchange(current, &state);
    if (setjmp(state.exit) == 0) entry(arguments.data());
    current = outer;
    if (state.error) std::rethrow_exception(state.error);
  }

 private:
  template <typename Function>
  void define(llvm::StringRef name, Function* function) {
    mlirExecutionEngineRegisterSymbol(engine_, wrap(name), reinterpret_cast<void*>(function));
  }

  MlirExecutionEngine engine_;
};

/// Two pointers, the offset, the sizes and the strides.
void append_descriptor(const void* data, const ir::Shape& shape, std::vector<std::int64_t>& words) {
  const auto address = reinterpret_cast<std::int64_t>(data);
  words.insert(words.end(), {address, address, 0});
  words.insert(words.end(), shape.begin(), shape.end());
  for (auto size = shape.begin(); size != shape.end(); ++size) {
    words.push_back(ir::element_count({size + 1, shape.end()}));
  }
}

}  // namespace

void run_source(Module& owner, mlir::Operation* function, std::span<const KernelGraph> graphs,
                std::span<const ir::TensorView> views, const std::function<void()>& poll) {
  mlir::OwningOpRef<mlir::ModuleOp> module = function->getParentOfType<mlir::ModuleOp>().clone();
  (*module)->setAttrs(llvm::ArrayRef<mlir::NamedAttribute>());
  std::vector<ir::Shape> shapes;
  for (const ir::TensorView& view : views) shapes.push_back(view.shape);
  const Harness harness = add_harness(owner, *module, shapes);
  owner.run_passes(*module, std::string(kToLlvm));

  std::map<std::int32_t*, std::vector<std::int64_t>> widened;
  std::vector<std::int64_t> words;
  for (const auto [i, view] : llvm::enumerate(views)) {
    const void* data = view.data;
    if (harness.is_index[i]) {
      auto* narrow = reinterpret_cast<std::int32_t*>(view.data);
      data = widened.try_emplace(narrow, narrow, narrow + ir::element_count(view.shape))
                 .first->second.data();
    }
    append_descriptor(data, view.shape, words);
  }
  std::vector<void*> arguments;
  for (std::int64_t& word : words) arguments.push_back(&word);

  Run state{harness, graphs, poll};
  Engine(*module).run(state, arguments);
  for (const auto& [narrow, wide] : widened) std::ranges::copy(wide, narrow);
}

}  // namespace synapse::frontend
