#include "runtime/program.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "compiler/backend/source/render.h"
#include "runtime/cuda/module.h"
#include "support/cache.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace synapse::runtime {
namespace {

using Views = std::span<const ir::TensorView>;
using Sizes = std::vector<std::int64_t>;
using Entry = int (*)(void* const* buffers, const std::int64_t* sizes);

// Tuned for Zen, GCC loads a vector anew for each use; and a chunk's rows are too short for memcpy.
const std::vector<std::string> kCompile = split(
    "gcc -std=c11 -O3 -march=native -mtune=generic -fno-tree-loop-distribute-patterns -fopenmp "
    "-ffp-contract=off -fno-math-errno -fno-trapping-math -shared -fPIC kernel.c -o kernel.so -lm",
    " ");

/// A forked process lacks its parent's threads, and OpenMP would wait for them for ever.
constexpr std::string_view kForkHandler = R"(
#include <omp.h>
#include <pthread.h>
static void end_threads(void) { omp_pause_resource_all(omp_pause_soft); }
__attribute__((constructor)) static void on_load(void) { pthread_atfork(end_threads, 0, 0); }
)";

/// The compiler's version and what `native` means here, since machines may share a cache.
const std::string& toolchain() {
  static const std::string description =
      run_process({"gcc", "-march=native", "-E", "-dM", "-x", "c", "/dev/null"}, "/").output;
  return description;
}

std::string entry_point(const render::Rendered& rendered) {
  std::vector<std::string> arguments;
  for (int buffer : rendered.functions[0].buffers)
    arguments.push_back(fmt::format("buffers[{}]", buffer));
  for (std::size_t at = 0; at < rendered.sizes.size(); ++at)
    arguments.push_back(fmt::format("sizes[{}]", at));
  return fmt::format("{}int entry(void* const* buffers, const i64* sizes) {{ return {}({}); }}\n",
                     kForkHandler, rendered.functions[0].name, fmt::join(arguments, ", "));
}

Entry load(const std::string& source) {
  const std::string key = fmt::format("{}\n{}{}", fmt::join(kCompile, " "), toolchain(), source);
  const std::filesystem::path folder =
      cached_folder("cpu", key, [&](const std::filesystem::path& empty) {
        write_file(empty / "kernel.c", source);
        const ProcessResult result = run_process(kCompile, empty);
        if (!result.succeeded)
          throw InternalError("gcc failed on the rendered C:\n{}", result.output);
      });
  // Never closed: unloading OpenMP under its idle threads would crash them.
  void* library = dlopen((folder / "kernel.so").c_str(), RTLD_NOW);
  if (library == nullptr) throw UserError("the compiled kernel cannot be loaded: {}", dlerror());
  return reinterpret_cast<Entry>(dlsym(library, "entry"));
}

auto on_cpu(const render::Rendered& rendered) {
  return
      [entry = load(rendered.source + entry_point(rendered))](Views tensors, const Sizes& sizes) {
        std::vector<void*> buffers;
        for (const ir::TensorView& tensor : tensors) buffers.push_back(tensor.data);
        if (entry(buffers.data(), sizes.data()) != 0)
          throw UserError("the kernel's temporaries do not fit in memory");
      };
}

std::vector<cuda::Buffer> device_buffers(const ir::Kernel& kernel,
                                         const std::vector<cuda::Launch>& launches, Views tensors,
                                         const Sizes& sizes) {
  ir::Bindings values;
  for (const std::string& name : kernel.parameters) values.emplace(name, sizes[values.size()]);
  std::vector<cuda::Buffer> buffers(kernel.buffers.size());
  for (const cuda::Launch& launch : launches) {
    for (int at : launch.buffers) {
      buffers[at] = {at < std::ssize(tensors) ? tensors[at].data : nullptr,
                     static_cast<std::size_t>(byte_size(kernel.buffers[at].type))};
      for (std::int64_t size : ir::static_shape(kernel.buffers[at], values)) {
        buffers[at].bytes *= std::max<std::int64_t>(size, 0);
      }
    }
  }
  for (const ir::Statement& statement : kernel.statements) {
    buffers[statement.target.buffer].copy_back = statement.target.buffer < std::ssize(tensors);
  }
  return buffers;
}

template <typename Action>
auto with_user_errors(Action action) {
  try {
    return action();
  } catch (const cuda::Error& error) {
    throw UserError("{}", error.what());
  }
}

auto on_gpu(const ir::Kernel& kernel, const render::Rendered& rendered) {
  std::vector<cuda::Launch> launches;
  for (const render::Function& function : rendered.functions)
    launches.push_back({function.name, function.buffers});
  const cuda::Module module = with_user_errors([&] { return cuda::Module(rendered.source); });
  return [=](Views tensors, const Sizes& sizes) {
    with_user_errors([&] {
      module.run(launches, device_buffers(kernel, launches, tensors, sizes), sizes,
                 render::kGroupThreads);
    });
  };
}

void check_tensors(const ir::Kernel& kernel, Views tensors, const ir::Bindings& sizes) {
  const auto expected = std::ranges::count_if(kernel.buffers, [](const ir::Buffer& buffer) {
    return buffer.role <= ir::Buffer::Role::Result;
  });
  if (std::ssize(tensors) != expected) {
    throw UserError("kernel {} takes {} tensors, not {}", kernel.name, expected, tensors.size());
  }
  for (std::size_t at = 0; at < tensors.size(); ++at) {
    const ir::Buffer& buffer = kernel.buffers[at];
    const ir::Shape shape = ir::static_shape(buffer, sizes);
    if (tensors[at].type == buffer.type && tensors[at].shape == shape) continue;
    throw UserError("{} must be {}[{}], not {}[{}]", buffer.name, name(buffer.type),
                    fmt::join(shape, ", "), name(tensors[at].type),
                    fmt::join(tensors[at].shape, ", "));
  }
}

}  // namespace

Program::Program(const ir::Kernel& kernel, const poly::Schedule& schedule, Device device)
    : kernel_(kernel) {
  const bool cpu = device == Device::Cpu;
  const render::Rendered rendered =
      render::render(kernel, schedule, cpu ? render::Language::C : render::Language::Cuda);
  sizes_ = rendered.sizes;
  if (cpu) {
    call_ = on_cpu(rendered);
  } else {
    call_ = on_gpu(kernel, rendered);
  }
  tile_sizes_ = poly::tile_parameters(schedule.tree());
}

void Program::run(Views tensors, const ir::Bindings& sizes) const {
  Sizes values;
  for (const std::string& name : sizes_) {
    if (!sizes.contains(name))
      throw UserError("kernel {} needs a value for {}", kernel_.name, name);
    values.push_back(sizes.at(name));
  }
  for (const std::string& name : tile_sizes_) poly::TileSize{name}.value(sizes);
  check_tensors(kernel_, tensors, sizes);
  call_(tensors, values);
}

}  // namespace synapse::runtime
