#include "Support/Arithmetic.h"
#include "Timing/ForeignFunction.h"
#include "Timing/Timer.h"

#include <algorithm>

using namespace tilejit;

namespace {

/// Eight times the L2 of an H100.
constexpr int64_t kCycleBytes = 400'000'000;
/// Bounds the time to capture a graph of tiny launches.
constexpr int64_t kMaxCopies = 2048;

// From cuda.h.
constexpr unsigned kStreamNonBlocking = 1;
constexpr int kCaptureModeRelaxed = 2;

struct Driver {
  ForeignFunction<int *, int> getDevice{"cuDeviceGet"};
  ForeignFunction<void **, int> retainContext{"cuDevicePrimaryCtxRetain"};
  ForeignFunction<int> releaseContext{"cuDevicePrimaryCtxRelease_v2"};
  ForeignFunction<void *, void **> getContext{"cuStreamGetCtx"};
  ForeignFunction<void *> pushContext{"cuCtxPushCurrent_v2"};
  ForeignFunction<void **> popContext{"cuCtxPopCurrent_v2"};
  ForeignFunction<void **, unsigned> createStream{"cuStreamCreate"};
  ForeignFunction<void *> destroyStream{"cuStreamDestroy_v2"};
  ForeignFunction<void *> synchronizeStream{"cuStreamSynchronize"};
  ForeignFunction<void *, int> beginCapture{"cuStreamBeginCapture_v2"};
  ForeignFunction<void *, void **> endCapture{"cuStreamEndCapture"};
  ForeignFunction<void *> destroyGraph{"cuGraphDestroy"};
  ForeignFunction<void **, void *, unsigned long long> instantiate{
      "cuGraphInstantiateWithFlags"};
  ForeignFunction<void *> destroyExecutable{"cuGraphExecDestroy"};
  ForeignFunction<void *, void *> launch{"cuGraphLaunch"};
  ForeignFunction<void **, unsigned> createEvent{"cuEventCreate"};
  ForeignFunction<void *> destroyEvent{"cuEventDestroy_v2"};
  ForeignFunction<void *, void *> recordEvent{"cuEventRecord"};
  ForeignFunction<void *, void *, unsigned> waitForEvent{"cuStreamWaitEvent"};
  ForeignFunction<float *, void *, void *> getMilliseconds{
      "cuEventElapsedTime"};
  ForeignFunction<void *, const void *, size_t, void *> copy{
      "cuMemcpyDtoDAsync_v2"};

  Status load();
};

class GraphTimer final : public Timer {
public:
  explicit GraphTimer(Device device) : device(std::move(device)) {}
  Status start();

  Queue getPeerQueue() const override { return queue; }
  Status synchronize() override {
    TILEJIT_TRY(device.synchronize());
    return driver.synchronizeStream(queue);
  }
  int countCopies(size_t operandBytes) const override {
    // Each launch on several queues ends in slow edges between them.
    return std::min(ceilDiv(kCycleBytes, operandBytes),
                    kMaxCopies / (device.getQueues().size() > 1 ? 16 : 1));
  }
  Copier getCopier() const override {
    return [this](void *to, const void *from, size_t byteCount) {
      return driver.copy(to, from, byteCount, queue);
    };
  }

private:
  Status follow(Queue later, Queue earlier);
  Status enqueue(const Contestant &contestant, int copies);
  Result<Handle> capture(const Contestant &contestant, int copies);
  Status record(std::span<const Contestant> contestants, int copies) override;
  Result<std::vector<double>> replay(std::span<const size_t> order) override;

  /// Keeps the context alive.
  Device device;
  Driver driver;
  /// Pops the context, once all that follows is gone.
  Handle current;
  Handle stream;
  Queue queue = nullptr;
  std::vector<Handle> executables;
};

} // namespace

Status Driver::load() {
  TILEJIT_ASSIGN(library, SharedLibrary::open("libcuda.so.1"));
  int (*getErrorName)(int, const char **) = nullptr;
  TILEJIT_TRY(library.find("cuGetErrorName", getErrorName));
  auto namer = [getErrorName](int result) {
    const char *name = nullptr;
    return getErrorName(result, &name) == 0 ? name : "an unknown error";
  };
  return findFunctions(library, namer, getDevice, retainContext, releaseContext,
                       getContext, pushContext, popContext, createStream,
                       destroyStream, synchronizeStream, beginCapture,
                       endCapture, destroyGraph, instantiate, destroyExecutable,
                       launch, createEvent, destroyEvent, recordEvent,
                       waitForEvent, getMilliseconds, copy);
}

Status GraphTimer::start() {
  TILEJIT_TRY(driver.load());
  const std::string &id = device.getDescription().id;
  void *context = nullptr;
  if (id.find('@') == std::string::npos) {
    TILEJIT_TRY(driver.getContext(device.getQueues().front(), &context));
  } else {
    // A partition's stream has a context of its own. Retaining is the only way
    // to learn the card's.
    int card = 0;
    TILEJIT_TRY(
        driver.getDevice(&card, std::stoi(id.substr(id.find(':') + 1))));
    TILEJIT_TRY(driver.retainContext(&context, card));
    TILEJIT_TRY(driver.releaseContext(card));
  }
  TILEJIT_TRY(driver.pushContext(context));
  current = Handle(context, [pop = driver.popContext.pointer](void *popped) {
    pop(&popped);
  });
  TILEJIT_ASSIGN(created,
                 createHandle(driver.destroyStream, driver.createStream,
                              kStreamNonBlocking));
  stream = created;
  queue = stream.get();
  return Success();
}

Status GraphTimer::follow(Queue later, Queue earlier) {
  TILEJIT_ASSIGN(event,
                 createHandle(driver.destroyEvent, driver.createEvent, 0));
  TILEJIT_TRY(driver.recordEvent(event.get(), earlier));
  return driver.waitForEvent(later, event.get(), 0);
}

/// Following the captured stream draws the device's queues into the graph.
Status GraphTimer::enqueue(const Contestant &contestant, int copies) {
  for (Queue own : device.getQueues())
    TILEJIT_TRY(follow(own, queue));
  for (int copy = 0; copy < copies; ++copy)
    TILEJIT_TRY(contestant(copy));
  for (Queue own : device.getQueues())
    TILEJIT_TRY(follow(queue, own));
  return Success();
}

Result<Handle> GraphTimer::capture(const Contestant &contestant, int copies) {
  TILEJIT_TRY(driver.beginCapture(queue, kCaptureModeRelaxed));
  Status enqueued = enqueue(contestant, copies);
  // Even after a failure, or the stream would go on capturing.
  Result<Handle> graph = createHandle(driver.destroyGraph, [&](void **result) {
    return driver.endCapture(queue, result);
  });
  TILEJIT_TRY(enqueued);
  TILEJIT_TRY(graph);
  return createHandle(driver.destroyExecutable, driver.instantiate,
                      graph->get(), 0);
}

Status GraphTimer::record(std::span<const Contestant> contestants, int copies) {
  executables.clear();
  for (const Contestant &contestant : contestants) {
    TILEJIT_ASSIGN(executable, capture(contestant, copies));
    executables.push_back(executable);
  }
  return Success();
}

Result<std::vector<double>> GraphTimer::replay(std::span<const size_t> order) {
  std::vector<Handle> events;
  while (events.size() <= order.size()) {
    TILEJIT_ASSIGN(event,
                   createHandle(driver.destroyEvent, driver.createEvent, 0));
    events.push_back(event);
  }
  // The host waits only at the end, so it runs ahead of the card, and its cost
  // of launching a graph is not timed.
  TILEJIT_TRY(driver.recordEvent(events.front().get(), queue));
  for (size_t index = 0; index < order.size(); ++index) {
    TILEJIT_TRY(driver.launch(executables[order[index]].get(), queue));
    TILEJIT_TRY(driver.recordEvent(events[index + 1].get(), queue));
  }
  TILEJIT_TRY(synchronize());
  std::vector<double> times;
  for (size_t index = 0; index < order.size(); ++index) {
    float milliseconds = 0;
    TILEJIT_TRY(driver.getMilliseconds(&milliseconds, events[index].get(),
                                       events[index + 1].get()));
    times.push_back(1e3 * milliseconds);
  }
  return times;
}

Result<std::unique_ptr<Timer>> tilejit::createGraphTimer(const Device &device) {
  auto timer = std::make_unique<GraphTimer>(device);
  TILEJIT_TRY(timer->start());
  return timer;
}
