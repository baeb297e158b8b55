#include "runtime/cuda/module.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <optional>

namespace synapse::cuda {
namespace {

// From the driver's CUdevice_attribute.
constexpr int kMultiprocessorCount = 16;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

// From NVRTC's nvrtcResult.
constexpr int kInvalidOption = 5;

/// Newest first. Each drops old GPUs: 13 targets none before sm_75, and 12 none before sm_50.
constexpr std::array kNvrtcNames = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"};

/// Enough groups to fill a multiprocessor. The kernels' loops stride over the rest.
constexpr unsigned kGroupsPerMultiprocessor = 8;

class Library {
 public:
  explicit Library(const char* name) : handle_(dlopen(name, RTLD_NOW)) {}

  bool is_loaded() const { return handle_ != nullptr; }

  /// The arguments' types must be exactly the function's.
  template <typename Result = int, typename... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    void* function = dlsym(handle_, name);
    if (function == nullptr) throw Error(std::string("CUDA is too old: it lacks ") + name);
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

 private:
  void* handle_;
};

Error missing(const std::string& what, const char* name) {
  return Error("running CUDA needs " + what + ", but " + name +
               " cannot be loaded; the CPU needs neither");
}

const Library& driver() {
  static const Library library = [] {
    const Library found("libcuda.so.1");
    if (!found.is_loaded()) throw missing("an NVIDIA GPU and its driver", "libcuda.so.1");
    return found;
  }();
  return library;
}

template <typename... Arguments>
void checked(const char* name, Arguments... arguments) {
  const int status = driver().call(name, arguments...);
  if (status == 0) return;
  const char* text = nullptr;
  driver().call("cuGetErrorString", status, &text);
  throw Error(std::string(name) + " failed: " + (text != nullptr ? text : std::to_string(status)));
}

/// Makes the first GPU current on this thread, and returns it.
int use_device() {
  static const auto [device, context] = [] {
    std::pair<int, void*> found;
    checked("cuInit", 0U);
    checked("cuDeviceGet", &found.first, 0);
    checked("cuDevicePrimaryCtxRetain", &found.second, found.first);
    return found;
  }();
  checked("cuCtxSetCurrent", context);
  return device;
}

int attribute(int which) {
  int value = 0;
  checked("cuDeviceGetAttribute", &value, which, use_device());
  return value;
}

std::string fetch(const Library& nvrtc, void* program, const char* size_function,
                  const char* function) {
  std::size_t size = 0;
  nvrtc.call(size_function, program, &size);
  std::string bytes(size, '\0');
  nvrtc.call(function, program, bytes.data());
  return bytes;
}

/// Machine code, since a driver refuses the PTX of a newer toolkit. Nothing where this NVRTC does
/// not know the GPU.
std::optional<std::string> compile_with(const Library& nvrtc, const std::string& source,
                                        const std::string& gpu) {
  const std::string architecture = "--gpu-architecture=" + gpu;
  const char* option = architecture.c_str();
  void* program = nullptr;
  if (nvrtc.call("nvrtcCreateProgram", &program, source.c_str(), "kernel.cu", 0, nullptr,
                 nullptr) != 0) {
    throw Error("nvrtcCreateProgram failed");
  }
  const std::shared_ptr<void> owner(program,
                                    [&](void* own) { nvrtc.call("nvrtcDestroyProgram", &own); });
  const int status = nvrtc.call("nvrtcCompileProgram", program, 1, &option);
  if (status == kInvalidOption) return std::nullopt;
  if (status != 0) {
    throw Error("NVRTC refused the kernel:\n" +
                fetch(nvrtc, program, "nvrtcGetProgramLogSize", "nvrtcGetProgramLog"));
  }
  return fetch(nvrtc, program, "nvrtcGetCUBINSize", "nvrtcGetCUBIN");
}

std::string compile(const std::string& source) {
  const std::string gpu = "sm_" + std::to_string(attribute(kCapabilityMajor)) +
                          std::to_string(attribute(kCapabilityMinor));
  std::string tried;
  for (const char* name : kNvrtcNames) {
    const Library nvrtc(name);
    if (!nvrtc.is_loaded()) continue;
    if (std::optional<std::string> code = compile_with(nvrtc, source, gpu)) return *std::move(code);
    tried += (tried.empty() ? "" : " or ") + std::string(name);
  }
  if (tried.empty()) throw missing("NVRTC, from the CUDA toolkit", kNvrtcNames.front());
  throw Error("the GPU is " + gpu + ", which " + tried +
              " cannot target; install a CUDA toolkit that can: 11 for sm_35 and sm_37, 12 from "
              "sm_50, or the newest from sm_75");
}

std::shared_ptr<void> upload(const Buffer& buffer) {
  void* address = nullptr;
  checked("cuMemAlloc_v2", &address, std::max<std::size_t>(buffer.bytes, 1));
  std::shared_ptr<void> memory(address, [](void* own) { driver().call("cuMemFree_v2", own); });
  if (buffer.bytes == 0) return memory;
  if (buffer.host != nullptr) {
    checked("cuMemcpyHtoD_v2", address, buffer.host, buffer.bytes);
  } else {
    checked("cuMemsetD8_v2", address, std::uint8_t{0}, buffer.bytes);
  }
  return memory;
}

}  // namespace

Module::Module(const std::string& source) {
  const std::string code = compile(source);
  void* module = nullptr;
  checked("cuModuleLoadData", &module, code.data());
  handle_ = {module, [](void* own) { driver().call("cuModuleUnload", own); }};
}

void Module::run(std::span<const Launch> launches, std::span<const Buffer> buffers,
                 std::span<const std::int64_t> sizes, unsigned threads) const {
  const unsigned groups = attribute(kMultiprocessorCount) * kGroupsPerMultiprocessor;
  std::vector<std::shared_ptr<void>> memory;
  std::vector<void*> addresses;
  for (const Buffer& buffer : buffers)
    addresses.push_back(memory.emplace_back(upload(buffer)).get());
  for (const Launch& launch : launches) {
    void* function = nullptr;
    checked("cuModuleGetFunction", &function, handle_.get(), launch.function.c_str());
    std::vector<const void*> parameters;
    for (int buffer : launch.buffers)
      parameters.push_back(static_cast<const void*>(&addresses[buffer]));
    for (const std::int64_t& size : sizes) parameters.push_back(&size);
    checked("cuLaunchKernel", function, groups, 1U, 1U, threads, 1U, 1U, 0U, nullptr,
            parameters.data(), nullptr);
  }
  checked("cuCtxSynchronize");
  for (std::size_t at = 0; at < buffers.size(); ++at) {
    if (!buffers[at].copy_back || buffers[at].bytes == 0) continue;
    checked("cuMemcpyDtoH_v2", buffers[at].host, addresses[at], buffers[at].bytes);
  }
}

}  // namespace synapse::cuda
