// An engine would link CUDA's driver. This finds the one that tilejit has
// loaded, so that it builds with no toolkit.

#include "Graph.h"

#include <dlfcn.h>

using namespace tilejit;

template <typename... Arguments>
static int tryCall(const char *name, Arguments... arguments) {
  static void *const driver = dlopen("libcuda.so.1", RTLD_NOW);
  void *function = dlsym(driver, name);
  return function
             ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)
             : -1;
}

static void call(const char *name, auto... arguments) {
  if (int status = tryCall(name, arguments...); status != 0)
    throw std::runtime_error(name + (" failed with " + std::to_string(status)));
}

std::function<void()> record(const Device &device, const Pass &pass) {
  if (!device.getDescription().id.starts_with("cuda:") ||
      device.getQueues().size() > 1)
    return [&pass] { pass.launch(); };
  constexpr int kThreadLocalCapture = 1;
  Queue stream = device.getQueues().front();
  void *context = nullptr;
  call("cuStreamGetCtx", stream, &context);
  call("cuCtxSetCurrent", context);
  call("cuStreamBeginCapture_v2", stream, kThreadLocalCapture);
  pass.launch();
  void *graph = nullptr;
  void *executable = nullptr;
  call("cuStreamEndCapture", stream, &graph);
  call("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);
  call("cuGraphDestroy", graph);
  std::shared_ptr<void> owner(
      executable, [](void *done) { tryCall("cuGraphExecDestroy", done); });
  return [owner, stream] { call("cuGraphLaunch", owner.get(), stream); };
}
