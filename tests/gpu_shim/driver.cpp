// Stands in for the CUDA driver and NVRTC, so that the real runtime drives kernels on the CPU. The
// module is the library that GPU_SHIM_MODULE names, which backends.py compiles from either dialect.
// GPU_SHIM_CAPABILITY, such as 61, makes the GPU an older one, and NVRTC takes its version from the
// name of its file.
//
// A group's threads are fibers, and each runs as far as it can before the next starts. So a
// missing barrier gives a wrong result every time, and a divergent one fails the launch.
#include <dlfcn.h>
#include <ucontext.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "thread.h"

namespace {

using Function = void (*)(void** parameters);

constexpr int kDone = -1;
constexpr std::size_t kStackBytes = 128 << 10;

struct Fiber {
  ucontext_t context;
  std::unique_ptr<char[]> stack{new char[kStackBytes]};
  int line = 0;  ///< Of the barrier that it waits at.
};

std::vector<Fiber> fibers;
ucontext_t scheduler;
gpu_shim::Position current;
Function launched;
void** launched_parameters;

void run_thread() {
  launched(launched_parameters);
  fibers[current.lane].line = kDone;
}

/// Returns whether the threads always met at the same barrier.
bool run_group() {
  for (Fiber& fiber : fibers) {
    getcontext(&fiber.context);
    fiber.context.uc_stack = {fiber.stack.get(), 0, kStackBytes};
    fiber.context.uc_link = &scheduler;
    makecontext(&fiber.context, run_thread, 0);
  }
  do {
    for (current.lane = 0; current.lane < fibers.size(); ++current.lane) {
      swapcontext(&scheduler, &fibers[current.lane].context);
      if (fibers[current.lane].line != fibers[0].line) return false;
    }
  } while (fibers[0].line != kDone);
  return true;
}

template <typename Value>
int give(Value* place, Value value) {
  *place = value;
  return 0;
}

int copy(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  return 0;
}

int capability() {
  const char* given = std::getenv("GPU_SHIM_CAPABILITY");
  return given != nullptr ? std::atoi(given) : 90;
}

bool can_target(int architecture) {
  Dl_info self{};
  dladdr(&scheduler, &self);
  const std::string file = self.dli_fname;
  if (file.ends_with(".13")) return architecture >= 75 && architecture <= 121;
  if (file.ends_with(".12")) return architecture >= 50 && architecture <= 121;
  return architecture >= 35 && architecture <= 90;
}

}  // namespace

gpu_shim::Position gpu_shim::position() { return current; }

void gpu_shim::barrier(int line) {
  fibers[current.lane].line = line;
  swapcontext(&fibers[current.lane].context, &scheduler);
}

extern "C" {

int cuLaunchKernel(void* function, unsigned groups, unsigned, unsigned, unsigned threads, unsigned,
                   unsigned, unsigned, void*, void** parameters, void**) {
  launched = reinterpret_cast<Function>(function);
  launched_parameters = parameters;
  fibers.resize(threads);
  // Backwards, since no kernel may count on the groups' order.
  for (current = {groups, groups}; current.group-- > 0;) {
    if (!run_group()) return 1;
  }
  return 0;
}

int cuModuleLoadData(void** module, const void*) {
  *module = dlopen(std::getenv("GPU_SHIM_MODULE"), RTLD_NOW);
  return *module == nullptr;
}

int cuModuleGetFunction(void** function, void* module, const char* name) {
  *function = dlsym(module, (std::string("launch_") + name).c_str());
  return *function == nullptr;
}

int cuMemsetD8_v2(void* address, unsigned char value, std::size_t bytes) {
  std::memset(address, value, bytes);
  return 0;
}

int cuMemAlloc_v2(void** address, std::size_t bytes) {
  *address = std::malloc(bytes);
  return cuMemsetD8_v2(*address, 0xa5, bytes);
}

int cuMemFree_v2(void* address) {
  std::free(address);
  return 0;
}

int cuDeviceGetAttribute(int* value, int which, int) {
  constexpr int kMajor = 75, kMinor = 76;
  return give(value, which == kMajor ? capability() / 10 : which == kMinor ? capability() % 10 : 1);
}

int cuMemcpyHtoD_v2(void* to, const void* from, std::size_t bytes) { return copy(to, from, bytes); }
int cuMemcpyDtoH_v2(void* to, const void* from, std::size_t bytes) { return copy(to, from, bytes); }
int cuGetErrorString(int, const char** text) { return give(text, "threads diverged, or no code"); }
int cuDeviceGet(int* device, int) { return give(device, 0); }
int cuDevicePrimaryCtxRetain(void** context, int) { return give<void*>(context, &scheduler); }
int cuModuleUnload(void* module) { return dlclose(module); }
int cuInit(unsigned) { return 0; }
int cuCtxSetCurrent(void*) { return 0; }
int cuCtxSynchronize() { return 0; }

int nvrtcCompileProgram(void*, int, const char** options) {
  constexpr int kInvalidOption = 5;
  return can_target(std::atoi(std::strrchr(options[0], '_') + 1)) ? 0 : kInvalidOption;
}

int nvrtcCreateProgram(void**, const char*, const char*, int, void*, void*) { return 0; }
int nvrtcGetCUBINSize(void*, std::size_t* size) { return give<std::size_t>(size, 0); }
int nvrtcGetCUBIN(void*, char*) { return 0; }
int nvrtcDestroyProgram(void**) { return 0; }
}
