// Times what a host program waits for, and prints it as JSON, in microseconds.
// latency.py runs it beside Triton.
//
//   tilejit-latency TILE...

#include "Support/SharedLibrary.h"
#include "tilejit/Cache.h"
#include "tilejit/Gemm.h"
#include "tilejit/tilejit.h"

#include <algorithm>
#include <chrono>

using namespace tilejit;

constexpr int64_t kSize = 512;
constexpr DataType kType = DataType::F16;

static void report(std::string_view name, double microseconds) {
  fmt::print("[\"{}\", {}]\n", name, microseconds);
}

template <typename Body>
static Result<double> time(Body body) {
  auto start = std::chrono::steady_clock::now();
  TILEJIT_TRY(body());
  return std::chrono::duration<double, std::micro>(
             std::chrono::steady_clock::now() - start)
      .count();
}

/// Too few launches to fill the driver's queue, so only the host is timed.
template <typename Launch>
static Status timeLaunches(std::string_view name, const Device &device,
                           Launch launch) {
  constexpr int kLaunches = 200;
  std::vector<double> rounds(101);
  for (double &round : rounds) {
    TILEJIT_ASSIGN(total, time([&]() -> Status {
                     for (int count = 0; count < kLaunches; ++count)
                       if (!launch())
                         return invalidArgument("{} failed", name);
                     return Success();
                   }));
    round = total / kLaunches;
    TILEJIT_TRY(device.synchronize());
  }
  std::ranges::sort(rounds);
  report(name, rounds[rounds.size() / 2]);
  return Success();
}

/// The same kernel and arguments, as a captured graph tells them.
static Status timeDriver(const Device &device, const Gemm &gemm,
                         const GemmOperands &operands) {
  /// CUDA_KERNEL_NODE_PARAMS_v2.
  struct Node {
    void *function;
    unsigned grid[3], block[3], sharedBytes;
    void **arguments, **extra, *kernel, *context;
  } node{};
  TILEJIT_ASSIGN(driver, SharedLibrary::open("libcuda.so.1"));
  auto call = [&]<typename... Args>(const char *name, Args... args) -> Status {
    int (*function)(Args...) = nullptr;
    TILEJIT_TRY(driver.find(name, function));
    return function(args...) == 0 ? Status(Success())
                                  : invalidArgument("{} failed", name);
  };
  void *stream = device.getQueues().front();
  void *graph = nullptr;
  void *first = nullptr;
  size_t count = 1;
  TILEJIT_TRY(call("cuStreamBeginCapture_v2", stream, 0));
  TILEJIT_TRY(gemm.launch(operands));
  TILEJIT_TRY(call("cuStreamEndCapture", stream, &graph));
  TILEJIT_TRY(call("cuGraphGetNodes", graph, &first, &count));
  TILEJIT_TRY(call("cuGraphKernelNodeGetParams_v2", first, &node));
  int (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned,
                unsigned, unsigned, void *, void **, void **) = nullptr;
  TILEJIT_TRY(driver.find("cuLaunchKernel", launch));
  return timeLaunches("bare launch", device, [&] {
    return launch(node.function, node.grid[0], 1, 1, node.block[0], 1, 1,
                  node.sharedBytes, stream, node.arguments, nullptr) == 0;
  });
}

static Status timeC(const Device &device, void *context,
                    const GemmOperands &operands, const std::string &plan) {
  auto convert = [](const View &view) {
    return tilejit_view{view.data,
                        TILEJIT_F16,
                        2,
                        {kSize, kSize},
                        {view.strides[0], view.strides[1]}};
  };
  tilejit_gemm_operands given{sizeof given, convert(operands.a),
                              convert(operands.b), convert(operands.c), 1};
  tilejit_resources resources{sizeof resources, device.getQueues().data(), 1};
  tilejit_device *adopted = nullptr;
  tilejit_gemm *gemm = nullptr;
  if (tilejit_device_adopt_cuda(context, &adopted) ||
      tilejit_gemm_prepare(adopted, &given, plan.c_str(), &gemm))
    return invalidArgument("the C API failed");
  return timeLaunches("C launch", device, [&] {
    return !tilejit_gemm_launch(gemm, &given, &resources);
  });
}

static Status run(std::span<char *> tiles) {
  // The driver starts here, untimed. A host keeps its context current.
  TILEJIT_ASSIGN(driver, SharedLibrary::open("libcuda.so.1"));
  int (*start)(unsigned) = nullptr;
  int (*retain)(void **, int) = nullptr;
  int (*makeCurrent)(void *) = nullptr;
  TILEJIT_TRY(driver.find("cuInit", start));
  TILEJIT_TRY(driver.find("cuDevicePrimaryCtxRetain", retain));
  TILEJIT_TRY(driver.find("cuCtxSetCurrent", makeCurrent));
  void *context = nullptr;
  if (tiles.empty() || start(0) != 0 || retain(&context, 0) != 0 ||
      makeCurrent(context) != 0)
    return invalidArgument("give a tile shape, on a machine with a CUDA card");

  TILEJIT_ASSIGN(device, Device::adoptCuda(context));
  constexpr int64_t kBytes = 2 * kSize * kSize;
  TILEJIT_ASSIGN(memory, device.allocate(3 * kBytes));
  auto get = [&](int index) {
    return View::matrix(static_cast<char *>(memory.data()) + index * kBytes,
                        kType, kSize, kSize);
  };
  GemmOperands operands{get(0), get(1).transposed(), get(2)};
  std::optional<Gemm> gemm;
  std::string plan;
  for (const char *tile : tiles) {
    plan = fmt::format("tile={} splits=1", tile);
    TILEJIT_ASSIGN(options, parsePlanOptions(plan));
    auto prepare = [&](const Device &on) -> Status {
      TILEJIT_ASSIGN(prepared, Gemm::prepare(on, operands, options));
      gemm = prepared;
      return Success();
    };
    TILEJIT_ASSIGN(cold, time([&]() -> Status {
                     TILEJIT_TRY(prepare(device));
                     return gemm->run(operands);
                   }));
    report(tile, cold);
    // A new device has nothing in memory.
    TILEJIT_ASSIGN(another, Device::adoptCuda(context));
    TILEJIT_ASSIGN(hit, time([&] { return prepare(another); }));
    report("disk hit", hit);
    TILEJIT_TRY(prepare(device));

    TILEJIT_ASSIGN(spirv, time([&] {
                     return Gemm::compile(describeTarget(Target::Xe2),
                                          operands);
                   }));
    report("source to SPIR-V", spirv);
  }
  TILEJIT_TRY(timeLaunches("C++ launch", device, [&] {
    return static_cast<bool>(gemm->launch(operands));
  }));
  TILEJIT_TRY(timeC(device, context, operands, plan));
  return timeDriver(device, *gemm, operands);
}

int main(int argc, char **argv) {
  Status status = run(std::span(argv, argc).subspan(1));
  if (!status)
    fmt::print(stderr, "error: {}\n", status.error().message);
  return status ? 0 : 1;
}
